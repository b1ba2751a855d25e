"""The blocking client, on the standard library."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import wraps
from http.client import HTTPConnection, HTTPException
from typing import Concatenate, ParamSpec, cast
from urllib.parse import unquote, urlsplit

from steersman import calls
from steersman.api import LARGEST_RESPONSE, Api, Outcome, Plan, Request, Response, T
from steersman.loop import Loop
from steersman.values import Step

P = ParamSpec("P")


def _on_client(plan: Callable[Concatenate[Api, P], Plan[T]]) -> Callable[Concatenate[Client, P], T]:
    @wraps(plan)
    def method(self: Client, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._carry_out(plan(self, *args, **kwargs))

    return method


def _on_run(plan: Callable[Concatenate[Api, str, P], Plan[T]]) -> Callable[Concatenate[Run, P], T]:
    @wraps(plan)
    def method(self: Run, /, *args: P.args, **kwargs: P.kwargs) -> T:
        self._client._carry_out(self._started())
        return self._client._carry_out(plan(self._client, self.issue, *args, **kwargs))

    return method


def _factory(kind: Callable[Concatenate[Client, P], Run]) -> Callable[Concatenate[Client, P], Run]:
    @wraps(kind.__init__, assigned=())
    def run(self: Client, /, *args: P.args, **kwargs: P.kwargs) -> Run:
        """The run's steps, to loop over. See Run."""
        return kind(self, *args, **kwargs)

    return run


class Run(Loop["Client"]):
    """`for step in run`: a step is finished when the loop asks for the next, and in no other way."""

    def __iter__(self) -> Iterator[Step]:
        self._abandon()
        while step := self.next_step():
            yield step

    def next_step(self) -> Step | None:
        """Finish the current step and get the next, or None when the run is done."""
        return self._client._carry_out(self._next_step())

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


class Client(Api):
    """Defaults to STEERSMAN_URL and STEERSMAN_TOKEN, then to this user's own server. Safe to share between threads."""

    run = _factory(Run)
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

    def sleep(self, seconds: float) -> None:
        """Every pause between two requests. Override it with one that raises, to give a call up early."""
        time.sleep(seconds)

    def _carry_out(self, plan: Plan[T]) -> T:
        outcome: Outcome = None
        while True:
            try:
                need = plan.send(outcome)
            except StopIteration as end:
                return cast(T, end.value)
            outcome = None
            if isinstance(need, Request):
                outcome = self._send(need)
            else:
                self.sleep(need)

    def _send(self, request: Request) -> Outcome:
        connection = self._connection(request.timeout)
        try:
            connection.request(
                request.method, urlsplit(self.url).path + request.path, request.body, self._headers()
            )
            with connection.getresponse() as response:
                return Response(
                    response.status, response.read(LARGEST_RESPONSE), response.getheader("Location")
                )
        except (OSError, HTTPException, UnicodeError) as error:
            return error
        finally:
            connection.close()

    def _connection(self, timeout: float) -> HTTPConnection:
        server = urlsplit(self.url)
        if server.scheme == "http":
            return HTTPConnection(server.netloc, timeout=timeout)
        from base64 import b64encode
        from http.client import HTTPSConnection

        if not (address := self._proxy()):
            return HTTPSConnection(server.netloc, timeout=timeout)
        proxy, headers = urlsplit(address), {}
        if proxy.username:
            login = unquote(f"{proxy.username}:{proxy.password or ''}")
            headers["Proxy-Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
        connection = HTTPSConnection(proxy.hostname or "", proxy.port or 80, timeout=timeout)
        connection.set_tunnel(server.netloc, headers=headers)
        return connection
