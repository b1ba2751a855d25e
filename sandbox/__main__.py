"""Runs the sandbox as a process of its own and prints its URL."""

import argparse
import asyncio
import signal
import sys

import uvloop

from sandbox.server import serving


async def serve(port: int, attached: bool) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for each in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(each, stop.set)
    if attached:
        loop.add_reader(sys.stdin, stop.set)
    async with serving(port) as url:
        print(url, flush=True)
        await stop.wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        prog="python -m sandbox", description="A stand-in for GitHub, on loopback."
    )
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--attached", action="store_true", help="stop when standard input closes")
    options = parser.parse_args()
    try:
        uvloop.run(serve(options.port, options.attached))
    except (OSError, OverflowError) as error:
        sys.exit(f"The sandbox cannot listen on port {options.port}: {error}. Choose another with --port.")
