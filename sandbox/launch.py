"""The two ways to start a sandbox. Each gives its URL and stops it at the end of the block."""

import asyncio
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

import uvloop

from sandbox.server import serving


@contextmanager
def in_thread(port: int) -> Iterator[str]:
    started: Future[tuple[str, Callable[[], object]]] = Future()

    async def serve() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        try:
            async with serving(port) as url:
                started.set_result((url, lambda: loop.call_soon_threadsafe(stop.set)))
                await stop.wait()
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    thread = threading.Thread(target=lambda: uvloop.run(serve()), name="sandbox", daemon=True)
    thread.start()
    url, stop = started.result()
    try:
        yield url
    finally:
        stop()
        thread.join()


@contextmanager
def in_process(port: int) -> Iterator[str]:
    # The child watches its standard input, so it ends even if this process is killed.
    command = [sys.executable, "-I", "-m", "sandbox", "--port", str(port), "--attached"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        if not (url := child.stdout.readline().strip()):
            raise OSError("The sandbox did not start; its own message is on standard error.")
        try:
            yield url
        finally:
            child.terminate()
