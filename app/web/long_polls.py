"""Holding requests until something changes, without a thread for each."""

import asyncio
import threading
import time

from app.store.errors import StoreError
from app.store.server import EVERYTHING, ServerState

_REMEMBERED_TOPICS = 20_000


class LongPolls:
    def __init__(self, server: ServerState) -> None:
        self._server = server
        self._waiters: dict[str, set[asyncio.Future[None]]] = {}
        self._changed_at: dict[str, int] = {}
        # Counts announcements, so that a request can tell if one came while Flask was answering it.
        self.clock = 0

    def start(self) -> None:
        threading.Thread(
            target=self._listen, args=(asyncio.get_running_loop(),), name="changes", daemon=True
        ).start()

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        while True:
            try:
                for topics in self._server.changes():
                    if topics:
                        loop.call_soon_threadsafe(self._announce, topics)
            except StoreError:
                time.sleep(0.1)

    def _announce(self, topics: list[str]) -> None:
        self.clock += 1
        if len(self._changed_at) > _REMEMBERED_TOPICS:
            # Counting all as changed only makes the requests now in Flask run once more.
            self._changed_at = {EVERYTHING: self.clock}
        for topic in topics:
            self._changed_at[topic] = self.clock
        for topic in list(self._waiters) if EVERYTHING in topics else topics:
            for waiter in self._waiters.pop(topic, ()):
                if not waiter.done():
                    waiter.set_result(None)

    async def wait(self, topic: str, since: int, seconds: float, unless: asyncio.Future[None]) -> bool:
        """True once the topic has changed since that reading of the clock; False if time or the caller goes first."""
        if max(self._changed_at.get(topic, 0), self._changed_at.get(EVERYTHING, 0)) > since:
            return True
        waiter: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        waiters = self._waiters.setdefault(topic, set())
        waiters.add(waiter)
        try:
            await asyncio.wait((waiter, unless), timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            return waiter.done() and not unless.done()
        finally:
            waiters.discard(waiter)
            if not waiters and self._waiters.get(topic) is waiters:
                del self._waiters[topic]
