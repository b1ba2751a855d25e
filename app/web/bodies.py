"""Reading requests' bodies. Anyone may begin one, so they share a deadline and a cap on what they hold."""

import asyncio
import time
from collections import OrderedDict
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from app.github.deliveries import Headers
from app.web.rsgi import Exchange
from app.web.webhook import Upload

# GitHub gives up on a delivery after 10 seconds, and Enterprise Server after 30.
DEADLINE = 30.0
MOST_BYTES = 32 * 1024 * 1024
# Up to here a body is read in one go, and counts as long as it claims. A longer one counts as it arrives.
_SMALL = 64 * 1024


class TooSlow(Exception):
    """The body ran out of time, or had to make room for newer ones."""


@dataclass(slots=True)
class _Arriving:
    due: float
    size: int = 0


class Bodies:
    def __init__(self) -> None:
        # By the task that reads it, oldest first.
        self._arriving: OrderedDict[Any, _Arriving] = OrderedDict()
        self._bytes = 0
        # One for all: a timer for each would slow every delivery down.
        self._timer: asyncio.TimerHandle | None = None

    async def read(self, headers: Headers, exchange: Exchange, limit: int) -> bytes | None:
        """None if it is over the limit."""
        length = None if headers.get("transfer-encoding", None) else int(headers.get("content-length", 0))
        if length == 0:
            return b""
        task: Any = asyncio.current_task()
        self._arriving[task] = _Arriving(time.monotonic() + DEADLINE)
        if self._timer is None:
            self._cut_overdue()
        try:
            if length and length <= _SMALL:
                self._count(task, length)
                return await exchange.read()
            with closing(Upload(limit)) as upload:
                async for chunk in exchange.reader():
                    if not upload.add(chunk):
                        break
                    self._count(task, min(upload.size, limit))
                return upload.take()
        except asyncio.CancelledError:
            if task in self._arriving:
                raise
            task.uncancel()
            raise TooSlow from None
        finally:
            if body := self._arriving.pop(task, None):
                self._bytes -= body.size

    def _count(self, task: Any, size: int) -> None:
        body = self._arriving[task]
        self._bytes += size - body.size
        body.size = size
        # The oldest goes, not the newest, or else stalled bodies could keep every real delivery out.
        while self._bytes > MOST_BYTES:
            self._cut(next(each for each in self._arriving if each is not task))

    def _cut_overdue(self) -> None:
        self._timer = None
        while self._arriving:
            task, body = next(iter(self._arriving.items()))
            if (left := body.due - time.monotonic()) > 0:
                self._timer = asyncio.get_running_loop().call_later(left, self._cut_overdue)
                return
            self._cut(task)

    def _cut(self, task: Any) -> None:
        self._bytes -= self._arriving.pop(task).size
        task.cancel()
