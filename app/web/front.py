"""The async front: it holds waiting requests, and lets concurrent deliveries share one write. It has no rules."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import NamedTuple

from flask import Flask
from granian.rsgi import RSGIProtocolClosed, RSGIReadError, Scope

from app.github.deliveries import LARGEST_DELIVERY, Headers
from app.settings import Settings
from app.web import problems, webhook
from app.web.backend import MOST_ASKING_GITHUB, STEP_ASIDE, Backend
from app.web.bodies import Bodies, TooSlow
from app.web.calls import LONG_POLL
from app.web.flask_app import LARGEST_REQUEST, create_app
from app.web.long_polls import LongPolls
from app.web.presence import keep_present
from app.web.rsgi import Exchange, call_wsgi, wsgi_environ
from app.web.shared_writes import SharedWrites
from app.web.webhook import Receipt

_FLASK_TURNS = 8
_PORT_IS_OPEN_AFTER = 0.5


class FlaskResponse(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes
    # The topic and the seconds for which the route asked to be held.
    long_poll: tuple[str, float]


class Front:
    def __init__(self, app: Flask) -> None:
        self._app = app
        self._backend: Backend = app.extensions["steersman"]
        self._bodies = Bodies()
        self._long_polls = LongPolls(self._backend.store.server)
        # Few requests run at a time. One that waits for GitHub keeps its thread, but not its turn.
        self._turns = asyncio.Semaphore(_FLASK_TURNS)
        self._threads = ThreadPoolExecutor(_FLASK_TURNS + 2 * MOST_ASKING_GITHUB, "flask")
        self._writes = SharedWrites(self._backend)
        self._listening: asyncio.Task[None] | None = None

    def __rsgi_init__(self, *_: object) -> None:
        self._long_polls.start()
        self._presence = asyncio.create_task(keep_present(self._backend.store.server))
        asyncio.get_running_loop().call_later(_PORT_IS_OPEN_AFTER, self._note_listening)

    async def __rsgi__(self, scope: Scope, exchange: Exchange) -> None:
        if not (self._listening and self._listening.done()):
            await asyncio.shield(self._note_listening())
        is_delivery = scope.path == "/webhook" and scope.method == "POST"
        try:
            if is_delivery:
                # Granian copies the headers each time that it is asked for them.
                sent = scope.headers
                receipt = await self._deliver(sent, await self._bodies.read(sent, exchange, LARGEST_DELIVERY))
                exchange.write_bytes(receipt.status, [("content-type", receipt.content_type)], receipt.body)
            else:
                response = await self._pass_on(scope, exchange)
                exchange.write_bytes(response.status, response.headers, response.body)
        except TooSlow:
            problem = problems.Problem(408, "too-slow", "The body did not arrive in time. Try again.")
            if is_delivery:
                self._backend.deliveries[problem.code] += 1
            headers = [("content-type", problems.CONTENT_TYPE), ("connection", "close")]
            with suppress(RSGIProtocolClosed):
                exchange.write_bytes(problem.status, headers, problem.body())
        except (RSGIProtocolClosed, RSGIReadError):
            pass  # The caller has gone.

    def _note_listening(self) -> asyncio.Task[None]:
        """The port opens after start-up, and a catch-up from before then may have missed a refused delivery."""
        connection = self._backend.store.connection
        self._listening = self._listening or asyncio.create_task(
            asyncio.to_thread(connection.missed_something)
        )
        return self._listening

    async def _deliver(self, headers: Headers, body: bytes | None) -> Receipt:
        if body and len(body) > webhook.IN_MEMORY:
            found = await asyncio.to_thread(webhook.read, self._backend, headers, body)
        else:
            found = webhook.read(self._backend, headers, body, self._writes.live_threads)
        receipt = found if isinstance(found, Receipt) else await self._writes.store(found)
        self._backend.deliveries[receipt.outcome] += 1
        return receipt

    async def _pass_on(self, scope: Scope, exchange: Exchange) -> FlaskResponse:
        body = await self._bodies.read(scope.headers, exchange, LARGEST_REQUEST)
        began, gone = time.monotonic(), None
        try:
            while True:
                clock = self._long_polls.clock
                response = await self._run_flask(scope, body)
                topic, seconds = response.long_poll
                if (left := began + seconds - time.monotonic()) <= 0:
                    return response
                # A caller that has gone must not be handed a step.
                gone = gone or asyncio.ensure_future(exchange.watch())
                if not await self._long_polls.wait(topic, clock, left, unless=gone):
                    return response
        finally:
            if gone:
                gone.cancel()

    async def _run_flask(self, scope: Scope, body: bytes | None) -> FlaskResponse:
        loop, polls = asyncio.get_running_loop(), [("", 0.0)]
        await self._turns.acquire()
        with ExitStack() as turn:
            turn.callback(self._turns.release)
            # Told of a body over its limit, Flask refuses it in its own words.
            environ = wsgi_environ(scope, body or b"", LARGEST_REQUEST + 1 if body is None else len(body))
            environ[LONG_POLL] = lambda topic, seconds: polls.append((topic, seconds))
            environ[STEP_ASIDE] = lambda: loop.call_soon_threadsafe(turn.close)
            served = await loop.run_in_executor(self._threads, call_wsgi, self._app, environ)
        return FlaskResponse(*served, polls[-1])


def create_front(settings: Settings) -> Front:
    return Front(create_app(settings, follow=True))
