"""The Redis or Valkey that `up` runs when REDIS_URL is not set."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

from app.cli.supervisor import say, store_advice
from app.settings.files import store_socket, store_url

PROGRAMS = ("valkey-server", "redis-server")
_BLOCK = 65_536


class StoreWontStart(Exception):
    pass


class StoreGaveUp(StoreWontStart):
    """It ended by itself, as it does on files that it cannot read."""


def find_program() -> str:
    # Beside Python first: `script/bootstrap` puts one there when the one on PATH is missing or too old.
    for folder in (Path(sys.executable).parent, None):
        for name in PROGRAMS:
            if found := shutil.which(name, path=folder):
                return found
    raise StoreWontStart(
        "Neither valkey-server nor redis-server is on PATH. Install one (`apt install redis-server`, "
        "`brew install valkey`, or without root `conda install -c conda-forge valkey-server`), or set REDIS_URL. "
        "In a checkout, `script/server` fetches one by itself."
    )


class PrivateStore:
    """A store that only its owner can reach, and that has written to disk whatever it acknowledges."""

    def __init__(self, data_dir: Path) -> None:
        self.directory = data_dir.resolve() / "store"
        self.socket = store_socket(data_dir)
        self.url = store_url(data_dir)
        self.files = self.directory / "appendonlydir"
        self.log = self.directory / "store.log"
        self.process: subprocess.Popen[bytes] | None = None

    def prepare(self) -> list[str]:
        """Make the store's folders, and return the command that runs it."""
        for folder in (self.directory, self.socket.parent):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            folder.chmod(0o700)
        options = {
            "port": "0",
            "unixsocket": str(self.socket),
            "unixsocketperm": "600",
            "dir": str(self.directory),
            "appendonly": "yes",
            "appendfsync": "always",
            "save": "",
            "maxmemory-policy": "noeviction",
            "logfile": str(self.log),
            "loglevel": "warning",
        }
        return [find_program(), *(word for name, value in options.items() for word in (f"--{name}", value))]

    def trim_zeros(self) -> None:
        """A power cut can leave zeros in place of a write that was never acknowledged, and the store refuses them.

        Call it only with the store's lock held. A whole command ends in a line break, so none is touched.
        """
        for path in self.files.glob("*.incr.aof"):
            with path.open("r+b") as file:
                end = size = file.seek(0, os.SEEK_END)
                while end and not any(os.pread(file.fileno(), 1, end - 1)):
                    start = file.seek(max(0, end - _BLOCK))
                    end = start + len(file.read(end - start).rstrip(b"\0"))
                if end < size:
                    file.truncate(end)
                    say("warning", "Removed zeros from the end of a file", file=str(path), bytes=size - end)

    def start(self, timeout: float = 30) -> None:
        """Start it, or start it again on the same data, and wait until it answers."""
        self.process = subprocess.Popen(self.prepare(), stdin=subprocess.DEVNULL)
        deadline = time.monotonic() + timeout
        while not self.answers():
            if self.process.poll() is not None:
                raise StoreGaveUp(f"The private store did not start. {store_advice(str(self.log))}")
            if time.monotonic() > deadline:
                self.kill()
                raise StoreWontStart(f"The private store did not start in time. See {self.log}.")
            time.sleep(0.01)

    def start_afresh(self) -> None:
        """Start it empty, and keep the files that it had beside it."""
        aside = self.files.rename(self.files.with_name(f"damaged-{time.time_ns()}"))
        try:
            self.start()
        except StoreWontStart:
            # So the files were not the cause.
            shutil.rmtree(self.files, ignore_errors=True)
            aside.rename(self.files)
            raise
        say("warning", "The store could not read its files, so they were set aside", folder=str(aside))

    def answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(1)
            try:
                connection.connect(str(self.socket))
                connection.sendall(b"PING\r\n")
                return connection.recv(64).startswith(b"+PONG")
            except OSError:
                return False

    def kill(self) -> None:
        """End it as a crash would."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
