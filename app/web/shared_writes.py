"""Letting deliveries that arrive together share one write."""

import asyncio
import contextlib
import time

from app.core.model.inputs import IssueKey
from app.github.parsed import ParsedDelivery
from app.store.connection import LoopConnection
from app.store.errors import StoreError
from app.web import webhook
from app.web.backend import Backend
from app.web.webhook import Receipt

_DELIVERIES_A_WRITE = 500
# Seconds. In a burst, a write costs as much as several deliveries do.
_GATHER_FOR = 0.002
# This many deliveries of one write that turn out to be nothing are a flood of talk.
_FLOOD = 8
# Seconds. Nobody sees a run begin and talks to it that soon, and catch-up would still find such a comment.
_LIST_HOLDS_FOR = 0.25


class SharedWrites:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._line = backend, LoopConnection(backend.store.connection)
        self._unstored: list[tuple[ParsedDelivery, asyncio.Future[Receipt]]] = []
        self._storing: asyncio.Task[None] | None = None
        self._live: frozenset[IssueKey] | None = None
        self._live_until = 0.0

    @property
    def live_threads(self) -> frozenset[IssueKey] | None:
        """During a flood, the only threads on which talk can matter, so that the rest need not wait for a write."""
        return self._live if time.monotonic() < self._live_until else None

    def store(self, parsed: ParsedDelivery) -> asyncio.Future[Receipt]:
        receipt: asyncio.Future[Receipt] = asyncio.get_running_loop().create_future()
        self._unstored.append((parsed, receipt))
        if self._storing is None or self._storing.done():
            self._storing = asyncio.create_task(self._store_batches())
        return receipt

    async def _store_batches(self) -> None:
        """Whatever arrives during one write shares the next."""
        while batch := self._unstored[:_DELIVERIES_A_WRITE]:
            del self._unstored[:_DELIVERIES_A_WRITE]
            receipts = await webhook.store_from_loop(
                self._backend, self._line, [parsed for parsed, _ in batch]
            )
            if receipts.count(webhook.IGNORED) >= _FLOOD and time.monotonic() >= self._live_until:
                await self._list_live_threads()
            for (_, waiting), receipt in zip(batch, receipts, strict=True):
                if not waiting.done():
                    waiting.set_result(receipt)
            if len(batch) > 1:
                await asyncio.sleep(_GATHER_FOR)

    async def _list_live_threads(self) -> None:
        asked_at = time.monotonic()
        with contextlib.suppress(StoreError):
            self._live = await self._backend.store.intake.live_threads(self._line)
            self._live_until = asked_at + _LIST_HOLDS_FOR
