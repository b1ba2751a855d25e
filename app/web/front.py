"""The async front: it holds waiting requests, and lets concurrent deliveries share one write. It has no rules."""

import asyncio
import io
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from a2wsgi.wsgi import build_environ
from flask import Flask
from werkzeug.test import run_wsgi_app

from app.github.events import News
from app.web import webhook
from app.web.backend import Backend
from app.web.calls import HOLD
from app.web.flask_app import LARGEST_REQUEST, create_app
from app.web.waiting import Waiting
from app.web.webhook import Answer, Upload

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_FLASK_THREADS = 8
_PORT_IS_OPEN_AFTER = 0.5
_DELIVERIES_A_WRITE = 500


class Reply(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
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

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._live(receive, send)
        if not (self._listening and self._listening.done()):
            await asyncio.shield(self._note_listening())
        is_delivery = scope["path"] == "/webhook" and scope["method"] == "POST"
        reply = await (self._deliver if is_delivery else self._pass_on)(scope, receive)
        await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
        return await send({"type": "http.response.body", "body": reply.body})

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        self._waiting.start()
        asyncio.get_running_loop().call_later(_PORT_IS_OPEN_AFTER, self._note_listening)
        await send({"type": "lifespan.startup.complete"})
        await receive()
        self._waiting.close()
        await send({"type": "lifespan.shutdown.complete"})

    def _note_listening(self) -> asyncio.Task[None]:
        """The port opens after start-up, and a catch-up from before then may have missed a refused delivery."""
        connection = self._backend.steering.store.connection
        self._listening = self._listening or asyncio.create_task(
            asyncio.to_thread(connection.missed_something)
        )
        return self._listening

    async def _deliver(self, scope: Message, receive: Receive) -> Reply:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        body = await _read_body(receive)
        if body and len(body) > webhook.IN_MEMORY:
            found = await asyncio.to_thread(webhook.read, self._backend, headers, body)
        else:
            found = webhook.read(self._backend, headers, body)
        answer = found if isinstance(found, Answer) else await self._store(found)
        self._backend.deliveries[answer.outcome] += 1
        return Reply(answer.status, [(b"content-type", answer.content_type.encode())], answer.body)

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

    async def _pass_on(self, scope: Message, receive: Receive) -> Reply:
        body = await _read_body(receive)
        loop, began, gone = asyncio.get_running_loop(), time.monotonic(), None
        try:
            while True:
                clock = self._waiting.clock
                reply = await loop.run_in_executor(self._threads, self._run_flask, scope, body)
                if reply.hold is None or (left := began + reply.hold[1] - time.monotonic()) <= 0:
                    return reply
                # A caller that has gone must not be handed a step.
                gone = gone or asyncio.create_task(_disconnection(receive))
                if not await self._waiting.wait(reply.hold[0], clock, left, unless=gone):
                    return reply
        finally:
            if gone:
                gone.cancel()

    def _run_flask(self, scope: Message, body: bytes | None) -> Reply:
        holds: list[tuple[str, float]] = []
        environ: Any = build_environ(scope, io.BytesIO(body or b""))  # type: ignore[arg-type]
        environ.pop("HTTP_TRANSFER_ENCODING", None)
        environ["CONTENT_LENGTH"] = str(LARGEST_REQUEST + 1 if body is None else len(body))
        environ[HOLD] = lambda topic, seconds: holds.append((topic, seconds))
        chunks, status, headers = run_wsgi_app(self._app, environ, buffered=True)
        encoded = [(name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in headers]
        return Reply(int(status[:3]), encoded, b"".join(chunks), holds[0] if holds else None)


async def _read_body(receive: Receive) -> bytes | None:
    """None if it is too large."""
    message = await receive()
    chunks, size = [message.get("body", b"")], 0
    while message.get("more_body") and size < webhook.IN_MEMORY:
        message = await receive()
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
    if not message.get("more_body"):
        return b"".join(chunks)
    upload = Upload()
    upload.add(b"".join(chunks))
    while message.get("more_body") and upload.add((message := await receive()).get("body", b"")):
        pass
    return upload.take()


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def create_front() -> Front:
    return Front(create_app())
