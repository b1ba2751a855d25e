"""The real server in a temporary folder, pointed at the sandbox and at nothing else."""

import contextlib
import ctypes
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory

from app.cli.errors import Misconfigured, Unreachable
from app.cli.private_store import PrivateStore, StoreWontStart, find_program
from app.cli.supervisor import PR_SET_PDEATHSIG
from sandbox import Sandbox
from steersman import Client

PEOPLE = ("maya", "sam")
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_TIMEOUT = 90


@dataclass(frozen=True)
class Stage:
    github: Sandbox
    url: str
    token: str

    def client(self) -> Client:
        return Client(self.url, self.token)

    def add_issue(self, name: str) -> str:
        repository, number = name.split("#")
        return self.github.add_issue(repository, number=int(number))


@contextlib.contextmanager
def set_stage(repository: str) -> Iterator[Stage]:
    try:
        find_program()
    except StoreWontStart as error:
        # REDIS_URL, which the message offers, is no way out here.
        raise Misconfigured(str(error).replace(", or set REDIS_URL", "")) from None
    with TemporaryDirectory(prefix="steersman-demo-") as temporary, Sandbox.start() as github:
        folder, port = Path(temporary), _free_port()
        stage = Stage(github, f"http://127.0.0.1:{port}", secrets.token_urlsafe(18))
        github.add_repo(repository, collaborators=dict.fromkeys(PEOPLE, "write"))
        github.deliver_to(f"{stage.url}/webhook")
        with (folder / "server.log").open("wb") as log:
            server = subprocess.Popen(
                [sys.executable, "-I", "-m", "app.cli", "up"],
                cwd=folder,
                env=_environment(stage, folder, port),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=_ending_with_us(),
            )
        try:
            _wait_until_ready(server, port, folder / "server.log")
            yield stage
        finally:
            # An impatient second Ctrl-C must not cut the tidying short.
            for number in ENDING_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            server.terminate()
            server.wait()
            # Under a long temporary path, the store's socket has a folder of its own.
            with contextlib.suppress(OSError):
                PrivateStore(folder).socket.parent.rmdir()


def _environment(stage: Stage, folder: Path, port: int) -> dict[str, str]:
    """Built from nothing, so that the user's own App, store and proxy stay out of it."""
    return {
        **{name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ},
        **stage.github.environment(),
        "HOME": str(folder),
        "NO_PROXY": "*",
        "PORT": str(port),
        "STEERSMAN_DATA_DIR": str(folder),
        "STEERSMAN_PUBLIC_URL": stage.url,
        "STEERSMAN_API_TOKEN": stage.token,
        "STEERSMAN_AUTHORIZED_USERS": ",".join(PEOPLE),
        "STEERSMAN_GITHUB_WRITES_PER_MINUTE": "0",
        "STEERSMAN_GITHUB_WRITES_PER_HOUR": "0",
    }


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _ending_with_us() -> Callable[[], object] | None:
    """On Linux the server stops even if the demo is killed outright."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM))


def _wait_until_ready(server: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + _TIMEOUT
    while not _is_ready(port):
        if server.poll() is not None or time.monotonic() > deadline:
            raise Unreachable(f"The demo's server did not start. Its log ends:\n{log.read_text()[-2000:]}")
        time.sleep(0.05)


def _is_ready(port: int) -> bool:
    with contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        try:
            connection.request("GET", "/readyz")
            response = connection.getresponse()
            return response.status == 200 and not json.load(response)["catching_up"]
        except (OSError, HTTPException):
            return False
