"""The job that sends notices and polls Telegram. One worker at a time holds the lock, and the others stand by."""

import asyncio
import contextlib
import time

import uvloop

from app.github.client import GitHub
from app.github.job import WorkerContext, worker_context
from app.settings.channels import Channel
from app.store.errors import StoreError
from workers.deadline import POLL, STORE_RETRY_DELAY, Deadline

LOCK = "notices"
_LEASE = 5.0
_RENEW_EVERY = 1.0
# Less than what is left of the lease, and than a stopping worker waits.
_TIME_TO_FINISH = 2.5

# The channels that each worker last started afresh with.
_started: dict[str, dict[str, Channel]] = {}


def send_notices() -> None:
    worker = worker_context.get()
    server, deadline = worker.store.server, Deadline(worker.stop)
    while not deadline.passed:
        try:
            if server.lock(LOCK, worker.name, _LEASE):
                uvloop.run(_notify(worker, deadline))
                server.lock(LOCK, worker.name, 0)
            else:
                worker.stop.wait(POLL)
        except StoreError:
            time.sleep(STORE_RETRY_DELAY)


async def _notify(worker: WorkerContext, deadline: Deadline) -> None:
    # Imported here, so that a server without notices, or a worker that stands by, carries none of it.
    from app.notify.service import Notifier, telegram_bot

    steering = worker.steering
    channels = steering.settings.rulebook.channels
    async with GitHub(worker.credentials) as github, telegram_bot(steering) as bot:
        notifier, timeout, renewed_at = Notifier(steering, worker.store, github, bot), 0.0, 0.0
        try:
            # It ends at a quiet moment, so that one slow destination never keeps the others waiting.
            while not deadline.stopping and not (deadline.passed and notifier.quiet):
                # A notifier keeps its channels, so an edit of them takes a new one.
                if steering.settings.rulebook.channels != channels:
                    return
                if time.monotonic() > renewed_at + _RENEW_EVERY:
                    if not worker.store.server.lock(LOCK, worker.name, _LEASE):
                        return
                    renewed_at = time.monotonic()
                if _started.get(worker.name) != channels:
                    notifier.start_afresh()
                    _started[worker.name] = channels
                due = await notifier.step(timeout)
                timeout = POLL if due is None else min(POLL, due)
        except StoreError:
            await _outlast(worker, deadline)
            raise
        finally:
            await notifier.wind_down(_TIME_TO_FINISH)


async def _outlast(worker: WorkerContext, deadline: Deadline) -> None:
    """Stay until the store is back, so that what was sent meanwhile gets recorded."""
    while not deadline.stopping:
        with contextlib.suppress(StoreError):
            worker.store.server.lock(LOCK, worker.name, _LEASE)
            return
        await asyncio.sleep(STORE_RETRY_DELAY)
