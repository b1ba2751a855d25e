import asyncio
import contextlib
import logging
import os
import resource
import signal
from collections.abc import Callable

import click
import structlog
import uvloop
from granian.constants import HTTPModes, Interfaces
from granian.http import HTTP1Settings
from granian.log import LogLevels
from granian.server.embed.asyncio import Server

from app.cli.preflight import announce_surprises, check_rules, check_store, listen
from app.logs import configure_logging
from app.runtime import ease_garbage_collection, take_short_turns
from app.settings import load_settings

CONNECTIONS = 65_536  # each held long poll is an open file
BUFFER_BYTES = 65_536  # for each connection, and so the most that its headers may take
CLOSING_SECONDS = 1  # ordinary requests finish; held ones are cut, and their clients ask again


@click.command("web")
def command() -> None:
    """Receive webhooks, and serve the API and the pages."""
    configure_logging()
    settings = load_settings()
    check_rules(settings)
    with listen(settings) as probe:
        address = probe.getsockname()[0]
    check_store(settings)
    announce_surprises(settings)

    from app.web.front import create_front

    structlog.get_logger().info("Serving", url=settings.local_url)
    serve(lambda: create_front(settings), address, settings.port)


def serve(factory: Callable[[], object], address: str, port: int) -> None:
    """Run granian inside this process. Never returns.

    Its ordinary server would add two Pythons, and its worker would keep the port after we were killed.
    """
    _allow_open_files(CONNECTIONS)
    loop = uvloop.new_event_loop()
    loop.run_until_complete(_serve_until_signalled(factory, address, port))
    # An ordinary exit would wait for the threads of any requests that are still held.
    os._exit(0)


async def _serve_until_signalled(factory: Callable[[], object], address: str, port: int) -> None:
    server = Server(
        factory(),
        address=address,
        port=port,
        interface=Interfaces.RSGI,
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(max_buffer_size=BUFFER_BYTES),
        websockets=False,
        backlog=4096,
        backpressure=CONNECTIONS,
        log_level=LogLevels.error,
        log_dictconfig={"handlers": {}, "loggers": {}},  # leaves its records to our handler
    )
    ease_garbage_collection()
    take_short_turns()
    serving = asyncio.create_task(server.serve())
    signalled = asyncio.Event()
    serving.add_done_callback(lambda _: signalled.set())
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)

    await signalled.wait()
    server.stop()  # type: ignore[no-untyped-call]
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(serving, CLOSING_SECONDS)
    logging.shutdown()


def _allow_open_files(wanted: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS reports no hard limit, yet may refuse more than 10,240.
    for limit in (wanted if hard == resource.RLIM_INFINITY else min(wanted, hard), 10_240):
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, limit), hard))
            return
