"""The asyncio client, on aiohttp. A held request takes no thread, and cancelling it closes the connection."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, cast

from steersman import calls
from steersman.api import LARGEST_RESPONSE, Api, Outcome, Plan, Request, Response, T
from steersman.loop import Loop
from steersman.values import Step

P = ParamSpec("P")


def _on_client(
    plan: Callable[Concatenate[Api, P], Plan[T]],
) -> Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]]:
    @wraps(plan)
    async def method(self: AsyncClient, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._carry_out(plan(self, *args, **kwargs))

    return method


def _on_run(
    plan: Callable[Concatenate[Api, str, P], Plan[T]],
) -> Callable[Concatenate[AsyncRun, P], Coroutine[Any, Any, T]]:
    @wraps(plan)
    async def method(self: AsyncRun, /, *args: P.args, **kwargs: P.kwargs) -> T:
        await self._client._carry_out(self._started())
        return await self._client._carry_out(plan(self._client, self.issue, *args, **kwargs))

    return method


def _factory(
    kind: Callable[Concatenate[AsyncClient, P], AsyncRun],
) -> Callable[Concatenate[AsyncClient, P], AsyncRun]:
    @wraps(kind.__init__, assigned=())
    def run(self: AsyncClient, /, *args: P.args, **kwargs: P.kwargs) -> AsyncRun:
        """The run's steps, to loop over. See AsyncRun."""
        return kind(self, *args, **kwargs)

    return run


class AsyncRun(Loop["AsyncClient"]):
    """`async for step in run`: a step is finished when the loop asks for the next, and in no other way."""

    async def __aiter__(self) -> AsyncIterator[Step]:
        self._abandon()
        while step := await self.next_step():
            yield step

    async def next_step(self) -> Step | None:
        """Finish the current step and get the next, or None when the run is done."""
        return await self._client._carry_out(self._next_step())

    state = _on_run(calls.state)
    events = _on_run(calls.events)
    ask = _on_run(calls.ask)
    confirm = _on_run(calls.confirm)
    escalate = _on_run(calls.escalate)
    flag = _on_run(calls.flag)
    declare_wait = _on_run(calls.declare_wait)
    checkpoint = _on_run(calls.checkpoint)
    heartbeat = _on_run(calls.heartbeat)
    link = _on_run(calls.link)
    open_pull_request = _on_run(calls.open_pull_request)
    activity = _on_run(calls.activity)
    post_activity = _on_run(calls.post_activity)


class AsyncClient(Api):
    """Client, with `await`. Needs the `async` extra."""

    run = _factory(AsyncRun)
    state = _on_client(calls.state)
    events = _on_client(calls.events)
    start = _on_client(calls.start)
    transition = _on_client(calls.transition)
    ask = _on_client(calls.ask)
    question = _on_client(calls.question)
    confirm = _on_client(calls.confirm)
    approval = _on_client(calls.approval)
    escalate = _on_client(calls.escalate)
    flag = _on_client(calls.flag)
    declare_wait = _on_client(calls.declare_wait)
    checkpoint = _on_client(calls.checkpoint)
    heartbeat = _on_client(calls.heartbeat)
    link = _on_client(calls.link)
    open_pull_request = _on_client(calls.open_pull_request)
    activity = _on_client(calls.activity)
    post_activity = _on_client(calls.post_activity)
    queue = _on_client(calls.queue)
    feed = _on_client(calls.feed)

    async def sleep(self, seconds: float) -> None:
        """Every pause between two requests."""
        await asyncio.sleep(seconds)

    async def _carry_out(self, plan: Plan[T]) -> T:
        outcome: Outcome = None
        while True:
            try:
                need = plan.send(outcome)
            except StopIteration as end:
                return cast(T, end.value)
            outcome = await (self._send(need) if isinstance(need, Request) else self.sleep(need))

    async def _send(self, request: Request) -> Outcome:
        try:
            import aiohttp
        except ImportError as error:
            raise ImportError(
                "AsyncClient needs aiohttp: install steersman with its `async` extra."
            ) from error
        try:
            async with aiohttp.request(
                request.method,
                self.url + request.path,
                data=request.body,
                headers=self._headers(),
                proxy=self._proxy(),
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=request.timeout),
            ) as response:
                body = bytearray()
                while chunk := await response.content.read(LARGEST_RESPONSE - len(body)):
                    body += chunk
                return Response(response.status, bytes(body), response.headers.get("Location"))
        except (OSError, aiohttp.ClientError) as error:
            return error
