"""`POST /webhook`: verify, store, answer. The front calls the same steps, and lets deliveries share a write."""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import structlog
from flask import Blueprint, Response, request

from app.github.deliveries import (
    LARGEST_DELIVERY,
    STORED,
    Headers,
    Receiver,
    Rejected,
    delivery_id,
    read_delivery,
)
from app.github.parsed import LiveThreads, ParsedDelivery
from app.logs import failure
from app.store.connection import LoopConnection
from app.store.errors import StoreError
from app.web import problems
from app.web.backend import Backend, backend
from app.web.problems import Problem

log = structlog.get_logger()
routes = Blueprint("webhook", __name__)

IN_MEMORY = 1024 * 1024
# An oversized body is read and thrown away up to here, so that its sender gets to see the 413.
_MOST_DISCARDED = 4 * LARGEST_DELIVERY


class Receipt(NamedTuple):
    outcome: str
    status: int
    body: bytes
    content_type: str = "text/plain"


_STORED = Receipt("stored", STORED, b"stored\n")
IGNORED = Receipt("ignored", 200, b"nothing to do\n")


def _problem(problem: Problem) -> Receipt:
    return Receipt(problem.code, problem.status, problem.body(), problems.CONTENT_TYPE)


class Upload:
    """A body of unknown length, kept out of memory until it is known to be within the limit."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._file, self.size = SpooledTemporaryFile(IN_MEMORY), 0  # noqa: SIM115 (`close` closes it)

    def add(self, chunk: bytes) -> bool:
        """False once reading on is pointless."""
        self.size += len(chunk)
        if self.size <= self._limit:
            self._file.write(chunk)
        return self.size <= _MOST_DISCARDED

    def take(self) -> bytes | None:
        """None if it was too large."""
        self._file.seek(0)
        return self._file.read() if self.size <= self._limit else None

    def close(self) -> None:
        self._file.close()


def read(
    backend: Backend, headers: Headers, body: bytes | None, live_threads: LiveThreads = None
) -> ParsedDelivery | Receipt:
    """What to store, or the receipt if there is nothing."""
    try:
        if body is None:
            raise Rejected(413, "too-large", "A delivery is at most 25 MB.")
        return read_delivery(backend.settings, headers, body, live_threads) or IGNORED
    except Rejected as rejection:
        log.warning("a delivery was rejected", delivery=delivery_id(headers), why=str(rejection))
        return _problem(Problem(rejection.status, rejection.code, str(rejection)))


def store(backend: Backend, batch: Sequence[ParsedDelivery]) -> list[Receipt]:
    try:
        return _receipts(_receiver(backend).store(batch))
    except Exception as error:
        return _turn_away(backend, batch, error)


async def store_from_loop(
    backend: Backend, line: LoopConnection, batch: Sequence[ParsedDelivery]
) -> list[Receipt]:
    try:
        return _receipts(await _receiver(backend).store_from_loop(line, batch))
    except Exception as error:
        return await asyncio.to_thread(_turn_away, backend, batch, error)


def _receiver(backend: Backend) -> Receiver:
    return Receiver(backend.settings, backend.store.intake, backend.store.directory, backend.store.issues)


def _receipts(fresh: list[bool]) -> list[Receipt]:
    return [_STORED if each else IGNORED for each in fresh]


def _turn_away(backend: Backend, batch: Sequence[ParsedDelivery], error: Exception) -> list[Receipt]:
    if not isinstance(error, StoreError):
        log.error("storing failed unexpectedly", **failure(error))
    deliveries = [parsed.arrival.entry.delivery for parsed in batch if parsed.arrival]
    log.error("deliveries cannot be stored; catch-up will fetch them", deliveries=deliveries)
    backend.store.connection.missed_something()
    return [_problem(problems.store_is_down())] * len(batch)


@routes.post("/webhook")
def webhook() -> Response:
    # Flask's own limit would silently cut a chunked body short.
    request.max_content_length = 2 * _MOST_DISCARDED
    with closing(Upload(LARGEST_DELIVERY)) as upload:
        while (chunk := request.stream.read(IN_MEMORY)) and upload.add(chunk):
            pass
        found = read(backend(), request.headers, upload.take())
    receipt = found if isinstance(found, Receipt) else store(backend(), [found])[0]
    backend().deliveries[receipt.outcome] += 1
    return Response(receipt.body, receipt.status, content_type=receipt.content_type)
