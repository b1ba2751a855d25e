"""The RQ jobs. They carry nothing: the inbox and the outbox are the truth, so a lost job loses no work."""

import asyncio
import contextlib
import time

import structlog
import uvloop

from app.github.catch_up import catch_up
from app.github.client import GitHub
from app.github.errors import GitHubError, Throttled
from app.service.drain import drain_batch
from app.store.errors import StoreError
from app.store.intake import LEASE
from app.store.server import Progress
from workers.sender import Sender
from workers.shift import PATIENCE, STORE_REST, Shift, Workplace, workplace

log = structlog.get_logger()

CATCH_UP_TURN = "catch-up"


def drain_inbox() -> None:
    steering, shift, timeout = workplace.get().steering, Shift(), 0.0
    while not shift.over:
        try:
            due = drain_batch(steering, timeout)
            timeout = PATIENCE if due is None else min(PATIENCE, due)
        except StoreError:
            time.sleep(STORE_REST)


def send_outbox() -> None:
    async def send(place: Workplace) -> None:
        async with GitHub(place.credentials) as github:
            await Sender(place.steering, github).work(Shift())

    uvloop.run(send(workplace.get()))


def check_deliveries() -> None:
    place = workplace.get()
    server = place.steering.store.server
    with contextlib.suppress(StoreError):
        if server.lock(CATCH_UP_TURN, place.name, LEASE):
            if (began := server.progress()).catch_up_is_due:
                uvloop.run(_catch_up(place, began))
            server.lock(CATCH_UP_TURN, place.name, 0)


async def _catch_up(place: Workplace, began: Progress) -> None:
    server, settings = place.steering.store.server, place.steering.settings
    async with GitHub(place.credentials) as github:
        task = asyncio.create_task(catch_up(place.steering, github, began))
        while (await asyncio.wait([task], timeout=LEASE / 3))[1]:
            server.lock(CATCH_UP_TURN, place.name, LEASE)
    if isinstance(error := task.exception(), StoreError):
        raise error
    if error:
        unexpected = f"GitHub's answer was unexpected ({type(error).__name__})"
        why = str(error) if isinstance(error, GitHubError) else unexpected
        rest = min(settings.catch_up_seconds, 2 ** min(began.failures, 10))
        if isinstance(error, Throttled):
            rest = 60 if error.seconds is None else error.seconds
        server.fail_catch_up(why, rest)
        effect = "Transitions answer `syncing` until it succeeds, or until `steersman-server release`."
        log.warning(f"Catch-up failed. {effect if began.catching_up else 'It is tried again.'}", why=why)
    elif began.catching_up:
        log.info("Caught up with GitHub's deliveries.")
