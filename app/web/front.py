"""The async front: it holds waiting requests, and lets concurrent deliveries share one write. It has no rules."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from flask import Flask
from granian.rsgi import RSGIProtocolClosed, RSGIReadError, Scope
from werkzeug.test import run_wsgi_app

from app.github.deliveries import LARGEST_DELIVERY
from app.github.news import News
from app.web import webhook
from app.web.backend import Backend
from app.web.calls import HOLD
from app.web.flask_app import LARGEST_REQUEST, create_app
from app.web.rsgi import Exchange, read_body, wsgi_environ
from app.web.waiting import Waiting
from app.web.webhook import Answer

_FLASK_THREADS = 8
_PORT_IS_OPEN_AFTER = 0.5
_DELIVERIES_A_WRITE = 500


class Reply(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes
    # The topic and the seconds for which the route asked to be held.
    hold: tuple[str, float] | None = None


class Front:
    def __init__(self, app: Flask) -> None:
        self._app = app
        self._backend: Backend = app.extensions["steersman"]
        self._waiting = Waiting(self._backend.steering.store.server)
        self._threads = ThreadPoolExecutor(_FLASK_THREADS, "flask")
        self._unstored: list[tuple[News, asyncio.Future[Answer]]] = []
        self._storing: asyncio.Task[None] | None = None
        self._listening: asyncio.Task[None] | None = None

    def __rsgi_init__(self, *_: object) -> None:
        self._waiting.start()
        asyncio.get_running_loop().call_later(_PORT_IS_OPEN_AFTER, self._note_listening)

    async def __rsgi__(self, scope: Scope, exchange: Exchange) -> None:
        if not (self._listening and self._listening.done()):
            await asyncio.shield(self._note_listening())
        try:
            if scope.path == "/webhook" and scope.method == "POST":
                answer = await self._deliver(scope, await read_body(scope, exchange, LARGEST_DELIVERY))
                exchange.write_bytes(answer.status, [("content-type", answer.content_type)], answer.body)
            else:
                reply = await self._pass_on(scope, exchange)
                exchange.write_bytes(reply.status, reply.headers, reply.body)
        except (RSGIProtocolClosed, RSGIReadError):
            pass  # The caller has gone.

    def _note_listening(self) -> asyncio.Task[None]:
        """The port opens after start-up, and a catch-up from before then may have missed a refused delivery."""
        connection = self._backend.steering.store.connection
        self._listening = self._listening or asyncio.create_task(
            asyncio.to_thread(connection.missed_something)
        )
        return self._listening

    async def _deliver(self, scope: Scope, body: bytes | None) -> Answer:
        if body and len(body) > webhook.IN_MEMORY:
            found = await asyncio.to_thread(webhook.read, self._backend, scope.headers, body)
        else:
            found = webhook.read(self._backend, scope.headers, body)
        answer = found if isinstance(found, Answer) else await self._store(found)
        self._backend.deliveries[answer.outcome] += 1
        return answer

    def _store(self, news: News) -> asyncio.Future[Answer]:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._unstored.append((news, answer))
        if self._storing is None or self._storing.done():
            self._storing = asyncio.create_task(self._store_batches())
        return answer

    async def _store_batches(self) -> None:
        """Whatever arrives during one write shares the next."""
        while batch := self._unstored[:_DELIVERIES_A_WRITE]:
            del self._unstored[:_DELIVERIES_A_WRITE]
            answers = await asyncio.to_thread(webhook.store, self._backend, [news for news, _ in batch])
            for (_, waiting), answer in zip(batch, answers, strict=True):
                if not waiting.done():
                    waiting.set_result(answer)

    async def _pass_on(self, scope: Scope, exchange: Exchange) -> Reply:
        body = await read_body(scope, exchange, LARGEST_REQUEST)
        loop, began, gone = asyncio.get_running_loop(), time.monotonic(), None
        try:
            while True:
                clock = self._waiting.clock
                reply = await loop.run_in_executor(self._threads, self._run_flask, scope, body)
                if reply.hold is None or (left := began + reply.hold[1] - time.monotonic()) <= 0:
                    return reply
                # A caller that has gone must not be handed a step.
                gone = gone or asyncio.ensure_future(exchange.watch())
                if not await self._waiting.wait(reply.hold[0], clock, left, unless=gone):
                    return reply
        finally:
            if gone:
                gone.cancel()

    def _run_flask(self, scope: Scope, body: bytes | None) -> Reply:
        holds: list[tuple[str, float]] = []
        # Told of a body over its limit, Flask refuses it in its own words.
        environ = wsgi_environ(scope, body or b"", LARGEST_REQUEST + 1 if body is None else len(body))
        environ[HOLD] = lambda topic, seconds: holds.append((topic, seconds))
        chunks, status, headers = run_wsgi_app(self._app, environ, buffered=True)
        return Reply(int(status[:3]), list(headers), b"".join(chunks), holds[0] if holds else None)


def create_front() -> Front:
    return Front(create_app())
