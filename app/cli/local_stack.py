"""The real server in one folder, pointed at the sandbox and at nothing else. For the demo, tests and benchmark."""

import contextlib
import ctypes
import errno
import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Self, TypeVar

from app.cli.private_store import PrivateStore
from app.cli.supervisor import PR_SET_PDEATHSIG
from sandbox import Sandbox

T = TypeVar("T")
SERVER = str(Path(sys.executable).with_name("steersman-server"))
PEOPLE = ("maya", "sam", "noor")
UNLIMITED = {
    "STEERSMAN_GITHUB_WRITES_PER_MINUTE": "0",
    "STEERSMAN_GITHUB_WRITES_PER_HOUR": "0",
    "STEERSMAN_DIRECTIVES_PER_MINUTE": "0",
}
_PATIENCE_SECONDS = 90
# Above the ports that browsers refuse, and below those that the kernel gives to outgoing connections.
_PORTS = range(11_000, 30_000)
_MOST_CLAIMS = 64
_claims: deque[socket.socket] = deque()


class StackFailed(OSError):
    """A process has ended, or what was waited for did not come."""


def free_port() -> int:
    """A port that stays free while its process starts or restarts.

    Holding the UDP port of the same number keeps this function in other processes from choosing it.
    """
    while True:
        address = "127.0.0.1", random.SystemRandom().choice(_PORTS)
        with socket.socket() as probe, socket.socket(type=socket.SOCK_DGRAM) as claim:
            try:
                claim.bind(address)
                probe.bind(address)
            except OSError as error:
                if error.errno == errno.EADDRINUSE:
                    continue
                raise
            _claims.append(claim.dup())
        if len(_claims) > _MOST_CLAIMS:
            _claims.popleft().close()
        return address[1]


class Process:
    """A program that can be started again. It runs in its log's folder, unless told."""

    popen: subprocess.Popen[bytes]

    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], log: Path, cwd: Path | None = None
    ) -> None:
        self.command, self.environment = list(command), dict(environment)
        self.log, self._cwd = log, cwd or log.parent

    def start(self, *, supervised: bool = False) -> Self:
        """Ctrl-C does not reach a supervised process. On Linux it stops when this thread ends, however that is."""
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command,
                env=self.environment,
                cwd=self._cwd,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=supervised,
                preexec_fn=_ending_with_us() if supervised else None,
            )
        return self

    @property
    def running(self) -> bool:
        return hasattr(self, "popen") and self.popen.poll() is None

    def kill(self) -> None:
        if self.running:
            self.popen.kill()
            self.popen.wait()

    def stop(self, timeout: float | None = 20) -> int:
        self.popen.terminate()
        return self.popen.wait(timeout)

    def failure(self, what: str) -> StackFailed:
        last_lines = self.log.read_text(errors="replace")[-4000:]
        return StackFailed(f"Waited in vain for {what}. The end of {self.log.name}:\n{last_lines}")


class LocalStack:
    """A private store, and web and worker processes. `variables` override the defaults, and None unsets one."""

    probe = "/readyz"

    def __init__(
        self,
        directory: Path,
        github: Sandbox,
        token: str,
        webs: int,
        workers: int,
        /,
        **variables: str | None,
    ) -> None:
        self.directory, self.github, self.token = directory, github, token
        self.store = PrivateStore(directory)
        self.ports = [free_port() for _ in range(max(1, webs))]
        self.url = f"http://127.0.0.1:{self.ports[0]}"
        # Built from nothing, so that the user's own App, store and proxy stay out of it.
        self.bare_environment = {
            **{name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ},
            "HOME": str(directory),
        }
        defaults = {
            **self.bare_environment,
            "PORT": str(self.ports[0]),
            "STEERSMAN_DATA_DIR": str(directory),
            "STEERSMAN_AUTHORIZED_USERS": ",".join(PEOPLE),
            "STEERSMAN_API_TOKEN": token,
            **UNLIMITED,
            **github.environment(),
        }
        self.environment = {
            name: value for name, value in (defaults | variables).items() if value is not None
        }
        self.processes: list[Process] = []
        self.webs = [self.add(SERVER, "web", PORT=str(port)) for port in self.ports[:webs]]
        self.workers = [self.add(SERVER, "worker") for _ in range(workers)]

    def add(self, *command: str, **variables: str) -> Process:
        """One more process with the server's settings, not yet started."""
        self.processes.append(Process(command, self.environment | variables, self.directory / "server.log"))
        return self.processes[-1]

    def start(self, *, synced: bool = True) -> Self:
        """Start whatever is not running, and wait until it serves."""
        if self.store.process is None or self.store.process.poll() is not None:
            self.store.start()
        for process in self.processes:
            if not process.running:
                process.start()
        for port in self.ports if self.processes else ():
            self.wait_until_ready(port, synced=synced)
        return self

    def wait_until_ready(self, port: int, *, synced: bool = True) -> None:
        """`synced` also waits until it has caught up with GitHub."""

        def is_ready() -> bool:
            try:
                status, _, body = self.request("GET", self.probe, port=port)
            except (OSError, HTTPException):
                return False
            return status == 200 and not (synced and re.search(rb'"catching_up":\s*true', body))

        self.wait_for("the server", is_ready, every=0.01)

    def wait_for(self, what: str, look: Callable[[], T | None], every: float = 0.05) -> T:
        """What `look` returns, once that is true. Every process must run meanwhile."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            for process in self.processes:
                if not process.running:
                    raise process.failure(what)
            if found := look():
                return found
            if time.monotonic() > deadline:
                raise self.processes[-1].failure(what)
            time.sleep(every)

    def request(
        self,
        method: str,
        path: str,
        body: bytes | str | None = None,
        headers: Mapping[str, str] | None = None,
        port: int | None = None,
    ) -> tuple[int, list[tuple[str, str]], bytes]:
        """The answer's status, headers and body."""
        with contextlib.closing(HTTPConnection("127.0.0.1", port or self.ports[0], timeout=70)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.getheaders(), response.read()

    def kill(self) -> None:
        for process in self.processes:
            process.kill()
        self.store.kill()


def _ending_with_us() -> Callable[[], object] | None:
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM))
