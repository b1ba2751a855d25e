"""Sending the outbox: many calls in the air at once, each under a lease that is renewed while it lasts."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from app.github.client import GitHub
from app.github.courier import deliver
from app.service.steering import Steering
from app.store.errors import StoreError
from app.store.intake import LEASE
from app.store.outbox import MOST_IN_THE_AIR, Claim, Landing
from workers.shift import PATIENCE, STORE_REST, Shift

_RENEW_EVERY = LEASE / 4


class Sender:
    def __init__(self, steering: Steering, github: GitHub) -> None:
        self._steering, self._github, self._outbox = steering, github, steering.store.outbox
        self._flying: dict[asyncio.Task[Landing], Claim] = {}
        self._landed: list[Landing] = []
        self._something_landed = asyncio.Event()
        self._room_freed = asyncio.Event()

    async def work(self, shift: Shift) -> None:
        claiming = asyncio.create_task(self._claim(shift))
        claiming.add_done_callback(lambda _: self._something_landed.set())
        await self._record(claiming.done)
        await claiming

    async def _claim(self, shift: Shift) -> None:
        timeout = 0.0
        # A shift ends at a quiet moment, so that one slow call never keeps the others waiting.
        while not shift.stopping and (not shift.over or self._flying):
            if len(self._flying) >= MOST_IN_THE_AIR:
                self._room_freed.clear()
                await self._room_freed.wait()
            try:
                claims, due = await asyncio.to_thread(
                    self._outbox.claim, MOST_IN_THE_AIR - len(self._flying), timeout
                )
            except StoreError:
                await asyncio.sleep(STORE_REST)
                continue
            timeout = PATIENCE if due is None else min(PATIENCE, due)
            for claim in claims:
                task = asyncio.create_task(deliver(self._steering, self._github, claim))
                self._flying[task] = claim
                task.add_done_callback(self._land)

    def _land(self, task: asyncio.Task[Landing]) -> None:
        del self._flying[task]
        if not task.cancelled():
            self._landed.append(task.result())
        self._something_landed.set()
        self._room_freed.set()

    async def _record(self, claiming_is_over: Callable[[], bool]) -> None:
        renewed_at = time.monotonic()
        while not claiming_is_over() or self._flying or self._landed:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_RENEW_EVERY):
                    await self._something_landed.wait()
            self._something_landed.clear()
            landings, self._landed = self._landed, []
            renewals = []
            if time.monotonic() > renewed_at + _RENEW_EVERY:
                renewed_at = time.monotonic()
                renewals = [Landing(claim, "flying") for claim in self._flying.values()]
            try:
                if landings or renewals:
                    await asyncio.to_thread(self._outbox.land, landings + renewals)
            except StoreError:
                # The leases lapse and the effects are sent again, which is safe.
                await asyncio.sleep(STORE_REST)
