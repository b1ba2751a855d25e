"""Serves the API, the pages and the control calls on one loopback port."""

import asyncio
import inspect
import json
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

from aiohttp import ClientSession, DummyCookieJar, TCPConnector, web
from aiohttp.typedefs import Handler
from pydantic import ConfigDict, ValidationError, validate_call

from sandbox import pages
from sandbox.control import comments, conditions, issues, pulls, repos, teams, watch
from sandbox.model import Refusal
from sandbox.rest import gateway
from sandbox.world import World

OPERATIONS: dict[str, Callable[..., Awaitable[Any]]] = {
    name: function
    for module in (comments, conditions, issues, pulls, repos, teams, watch)
    for name, function in inspect.getmembers(module, inspect.iscoroutinefunction)
    if not name.startswith("_")
}


@cache
def _checked(name: str) -> Callable[..., Awaitable[Any]]:
    if name not in OPERATIONS:
        raise Refusal(404, f"The sandbox has no operation {name}.")
    return validate_call(config=ConfigDict(arbitrary_types_allowed=True))(OPERATIONS[name])


@web.middleware
async def _refusals_as_text(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        return web.Response(status=refusal.status, text=refusal.message)


def _application(w: World) -> web.Application:
    async def control(request: web.Request) -> web.Response:
        # A page from elsewhere cannot send this type without a preflight, which is never granted.
        if request.content_type != "application/json":
            raise Refusal(415, "Send application/json.")
        try:
            given = await request.json()
            operation = _checked(request.match_info["name"])
            result = await operation(w, *given.get("args", []), **given.get("kwargs", {}))
        except (ValidationError, json.JSONDecodeError) as error:
            raise Refusal(422, str(error)) from None
        return web.Response(text=json.dumps(result, default=vars), content_type="application/json")

    application = web.Application(client_max_size=256 * 2**20, middlewares=[_refusals_as_text])
    application.router.add_post("/_sandbox/{name}", control)
    gateway.mount(w, application.router)
    pages.mount(w, application.router)
    return application


@asynccontextmanager
async def serving(port: int) -> AsyncIterator[str]:
    """Serves until the block ends, and gives the URL."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        async with ClientSession(connector=TCPConnector(limit=0), cookie_jar=DummyCookieJar()) as http:
            w = World(url, http)
            runner = web.AppRunner(_application(w), access_log=None, shutdown_timeout=0.05)
            await runner.setup()
            await web.SockSite(runner, listener, backlog=4096).start()
            try:
                yield url
            finally:
                await runner.cleanup()
                for task in w.tasks:
                    task.cancel()
                await asyncio.gather(*w.tasks, return_exceptions=True)
