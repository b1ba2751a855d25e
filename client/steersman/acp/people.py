"""The people who steer an agent, as the server passes them on. Every wait is one held request."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from steersman.agents import END_THE_ATTEMPT
from steersman.aio import AsyncClient
from steersman.api import FOREVER
from steersman.runner.attempt import Attempt
from steersman.values import Approval, Checkpoint, Question


class Stop(Exception):
    """The attempt must end unfinished. Its text says why."""


class People:
    def __init__(self, attempt: Attempt) -> None:
        self._issue = attempt.issue
        # It never gives up: the lease ends an attempt that has lost the server.
        self._client = AsyncClient(
            attempt.client.url, attempt.step.token, retry_for=FOREVER, on_retry=lambda error: None
        )
        self._client.masks = True
        # What the agent now waits for.
        self.awaited: list[str] = []
        # The hold that stands, and the fenced text as it last stood.
        self.hold: str | None = None
        self.guidance = attempt.step.guidance
        self._heard = asyncio.Event()

    async def _next(self, last: Checkpoint | None = None) -> Checkpoint:
        """How things stand, once that differs from `last`."""
        answer = await self._client.checkpoint(self._issue, guidance="all", after=last, wait=last is not None)
        if answer.action == "stop" or answer.reason in END_THE_ATTEMPT:
            raise Stop(answer.reason)
        return answer

    async def follow(self, changed: Callable[[], None]) -> None:
        """Keep `hold` and `guidance` current, until a stop."""
        answer = None
        while True:
            answer = await self._next(answer)
            self.hold = answer.reason or None
            if not self.hold:
                self.guidance = answer.guidance
            self._heard.set()
            changed()

    async def clearance(self, *, waits_out_a_pause: bool = True) -> str:
        """Wait until the agent may go on, and return the fenced text.

        It asks afresh, so that no tool starts past a comment that is stored but unread.
        """
        while True:
            self._heard.clear()
            answer = await self._next()
            if answer.reason == "paused" and not waits_out_a_pause:
                return self.guidance
            if answer.action == "hold":
                with self._waiting(answer.reason):
                    await self._next(answer)
            elif (self.hold, self.guidance) == (None, answer.guidance):
                return answer.guidance
            else:
                # Until `follow` agrees, or what it heard earlier would interrupt what starts now.
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._heard.wait(), 1)

    async def request(self, summary: str) -> Approval:
        # With no key each request is a new one, so one yes is never found twice.
        return await self._client.confirm(self._issue, summary, wait=0)

    async def decision(self, id_: str) -> Approval:
        with self._waiting("it waits for an approval"):
            return await self._client.approval(id_, wait=True)

    async def ask(self, **question: Any) -> Question:
        return await self._client.ask(self._issue, wait=0, **question)

    async def answer(self, id_: str) -> Question:
        with self._waiting("it waits for an answer"):
            return await self._client.question(id_, wait=True)

    async def flag(self, reason: str, key: str) -> None:
        await self._client.flag(self._issue, reason, key=key)

    @contextlib.contextmanager
    def _waiting(self, reason: str) -> Iterator[None]:
        self.awaited.append(reason)
        try:
            yield
        finally:
            self.awaited.remove(reason)
