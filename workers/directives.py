"""The job that reads and applies inputs, and sends their effects.

It takes no arguments: the intake and the outbox are the truth, so a lost job loses no work.
"""

import asyncio
import contextlib
from functools import partial

import uvloop

from app.github.client import GitHub
from app.github.job import WorkerContext, worker_context
from app.github.send_effect import send_effect
from app.service.drain import Drain, log_applied
from app.store.connection import LoopConnection
from app.store.errors import StoreError
from app.store.issues import Commit
from workers.deadline import POLL, STORE_RETRY_DELAY, Deadline
from workers.sender import Sender


def apply_and_send() -> None:
    async def run(worker: WorkerContext) -> None:
        outbox, connection = worker.store.outbox, worker.store.connection
        async with (
            GitHub(worker.credentials) as github,
            LoopConnection(connection) as for_claims,
            LoopConnection(connection) as for_results,
        ):
            sender = Sender(worker.store.work, partial(send_effect, worker.steering, outbox, github))
            claiming = asyncio.create_task(_claim(worker, for_claims, sender, Deadline(worker.stop)))
            await sender.record_until(for_results, claiming)
            await claiming

    uvloop.run(run(worker_context.get()))


async def _claim(worker: WorkerContext, line: LoopConnection, sender: Sender, deadline: Deadline) -> None:
    drain, store, timeout = Drain(worker.steering, worker.store.intake, line), worker.store, 0.0
    commits: list[Commit] = []
    # It ends at a quiet moment, so that one slow call never keeps the others waiting.
    while not deadline.stopping and (commits or sender.in_flight or not deadline.passed):
        room = sender.room
        try:
            claimed = await store.work.claim(line, commits, room=room, timeout=timeout)
            await sender.start(claimed.effects)
            log_applied(commits, claimed.committed)
            timeout = POLL if claimed.next_due is None else min(POLL, claimed.next_due)
            commits = await drain.decide(claimed.batch)
        except StoreError:
            # The leases lapse, and the inputs are claimed again.
            commits = []
            await asyncio.sleep(STORE_RETRY_DELAY)
    if commits:
        with contextlib.suppress(StoreError):
            log_applied(commits, await asyncio.to_thread(store.issues.commit, commits))
