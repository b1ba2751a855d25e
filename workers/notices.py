"""The job that sends notices and polls Telegram. One worker at a time has the turn, and the others stand by."""

import asyncio
import contextlib
import time

import uvloop

from app.github.client import GitHub
from app.store.errors import StoreError
from workers.shift import PATIENCE, STORE_REST, Shift, Workplace, workplace

TURN = "notices"
_LEASE = 5.0
_RENEW_EVERY = 1.0
# Less than what is left of the lease, and than a stopping worker waits.
_TIME_TO_FINISH = 2.5

_started: set[str] = set()


def send_notices() -> None:
    place, shift = workplace.get(), Shift()
    server = place.steering.store.server
    while not shift.over:
        try:
            if server.lock(TURN, place.name, _LEASE):
                uvloop.run(_have_turn(place, shift))
                server.lock(TURN, place.name, 0)
            else:
                place.stop.wait(PATIENCE)
        except StoreError:
            time.sleep(STORE_REST)


async def _have_turn(place: Workplace, shift: Shift) -> None:
    # Imported here, so that a server without notices, or a worker that stands by, carries none of it.
    from app.notify.service import Notifier, telegram_bot

    steering = place.steering
    async with GitHub(place.credentials) as github, telegram_bot(steering) as bot:
        notifier, timeout, renewed_at = Notifier(steering, steering.store, github, bot), 0.0, 0.0
        try:
            # A shift ends at a quiet moment, so that one slow destination never keeps the others waiting.
            while not shift.stopping and not (shift.over and notifier.quiet):
                if time.monotonic() > renewed_at + _RENEW_EVERY:
                    if not steering.store.server.lock(TURN, place.name, _LEASE):
                        return
                    renewed_at = time.monotonic()
                if place.name not in _started:
                    notifier.start_afresh()
                    _started.add(place.name)
                due = await notifier.step(timeout)
                timeout = PATIENCE if due is None else min(PATIENCE, due)
        except StoreError:
            await _outlast(place, shift)
            raise
        finally:
            await notifier.wind_down(_TIME_TO_FINISH)


async def _outlast(place: Workplace, shift: Shift) -> None:
    """Stay until the store is back, so that what was sent meanwhile gets recorded."""
    while not shift.stopping:
        with contextlib.suppress(StoreError):
            place.steering.store.server.lock(TURN, place.name, _LEASE)
            return
        await asyncio.sleep(STORE_REST)
