"""Sending effects: many calls in flight at once, each under a lease that is renewed while it lasts."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Coroutine
from typing import Any

from app.store.connection import LoopConnection
from app.store.errors import StoreError
from app.store.intake import LEASE
from app.store.outbox import MOST_IN_FLIGHT, Claim, SendResult
from app.store.work import Work
from workers.deadline import STORE_RETRY_DELAY

_RENEW_EVERY = LEASE / 4
# Calls that end close together are recorded in one write. Their places stand empty meanwhile, so this is short.
_GATHER_FOR = 0.001


class Sender:
    def __init__(self, work: Work, send: Callable[[Claim], Coroutine[Any, Any, SendResult]]) -> None:
        self._work, self._send = work, send
        self.in_flight: dict[asyncio.Task[SendResult], Claim] = {}
        self._results: list[SendResult] = []
        self._changed = asyncio.Event()
        # The places of calls that have ended. Each is kept for the effect that its record may claim.
        self._kept = 0

    @property
    def room(self) -> int:
        return MOST_IN_FLIGHT - len(self.in_flight) - len(self._results) - self._kept

    async def start(self, claims: list[Claim]) -> None:
        """Returns once the calls are on their way, since people wait for them and not for what follows."""
        for claim in claims:
            task = asyncio.create_task(self._send(claim))
            self.in_flight[task] = claim
            task.add_done_callback(self._ended)
        if claims:
            # One turn of the loop for the task, and one for that in which aiohttp writes the body.
            await asyncio.sleep(0)
            await asyncio.sleep(0)

    def _ended(self, task: asyncio.Task[SendResult]) -> None:
        del self.in_flight[task]
        if not task.cancelled():
            self._results.append(task.result())
        self._changed.set()

    async def record_until(self, line: LoopConnection, claiming: asyncio.Task[None]) -> None:
        """Record results and renew leases, until claiming has ended and nothing is in flight."""
        claiming.add_done_callback(lambda _: self._changed.set())
        renewed_at = time.monotonic()
        while not claiming.done() or self.in_flight or self._results:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_RENEW_EVERY):
                    await self._changed.wait()
            if self.in_flight:
                await asyncio.sleep(_GATHER_FOR)
            self._changed.clear()
            results, self._results, self._kept = self._results, [], len(self._results)
            if time.monotonic() > renewed_at + _RENEW_EVERY:
                renewed_at = time.monotonic()
                results += [SendResult(claim, "in_flight") for claim in self.in_flight.values()]
            try:
                if results:
                    room = 0 if claiming.done() else self._kept
                    claims = await self._work.record(line, results, room=room)
                    self._kept = 0
                    await self.start(claims)
            except StoreError:
                # The leases lapse and the effects are sent again, which is safe.
                self._kept = 0
                await asyncio.sleep(STORE_RETRY_DELAY)
