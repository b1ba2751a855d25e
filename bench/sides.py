"""The systems under test. Each has a store of its own with the same settings, and all share one sandbox."""

import http.client
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import requests
from redis import Redis

from app.cli.private_store import PrivateStore
from app.service.steering import Steering
from app.settings import load_settings
from app.store import keys
from app.store.store import Store
from bench import wire
from bench.figures import require
from bench.processes import Program, free_port, wait_until
from sandbox import Sandbox

PEOPLE = ("maya", "sam", "noor")
TOKEN = "bench-token"
# Seconds for each call to GitHub, where a measure is of what people feel.
GITHUB_LATENCY = 0.3
_UNPACED = {
    f"STEERSMAN_{limit}": "0"
    for limit in ("GITHUB_WRITES_PER_MINUTE", "GITHUB_WRITES_PER_HOUR", "DIRECTIVES_PER_MINUTE")
}
SERVER, CLIENT = (str(Path(sys.executable).with_name(name)) for name in ("steersman-server", "steersman"))
PEER = Path(__file__).with_name("peer")
_FLOOR = (sys.executable, "-I", str(Path(__file__).with_name("floor.py")))
_AUTHORIZED = {"Authorization": f"Bearer {TOKEN}"}


class Arena(ExitStack):
    """A sandbox in its own process. Whatever is started in the arena ends with it."""

    def __init__(self) -> None:
        super().__init__()
        others = set(psutil.Process().children())
        self.github = self.enter_context(Sandbox.start(process=True))
        (sandbox,) = set(psutil.Process().children()) - others
        self.github_pid = sandbox.pid


class Side:
    def __init__(self, arena: Arena, name: str, **variables: str) -> None:
        self.arena, self.github, self.name = arena, arena.github, name
        self.directory = Path(arena.enter_context(TemporaryDirectory(prefix="bench-")))
        self.store = PrivateStore(self.directory)
        arena.callback(self.store.kill)
        self.store.start()
        self.redis = arena.enter_context(Redis.from_url(self.store.url))
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.directory),
            "STEERSMAN_AUTHORIZED_USERS": ",".join(PEOPLE),
            **self.github.environment(),
            **variables,
        }
        self.repository = self.add_repository()
        self.ports: list[int] = []
        self.programs: list[Program] = []
        self.workers: list[Program] = []

    def add_repository(self, suffix: str = "") -> str:
        name = f"acme/{self.directory.name}{suffix}"
        self.github.add_repo(name, collaborators=dict.fromkeys(PEOPLE, "write"))
        return name

    def _launch(self, *command: str, **variables: str) -> Program:
        program = Program(command, self.environment | variables, self.directory / "server.log")
        self.arena.callback(program.kill)
        self.programs.append(program)
        return program

    def _serve(self, *command: str) -> int:
        self._launch(*command, PORT=str(port := free_port()))
        return port

    def _send(self, port: int, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request("POST" if body else "GET", path, body, _AUTHORIZED)
            response = connection.getresponse()
            return response.status, response.read()

    def _is_ready(self, port: int) -> bool:
        for program in self.programs:
            program.require_running()
        try:
            status, body = self._send(port, "/readyz")
        except ConnectionError:
            return False
        return status == 200 and b'"catching_up":true' not in body

    def wait_until_ready(self, *more_ports: int) -> None:
        ports = (*self.ports, *more_ports)
        wait_until(lambda: all(map(self._is_ready, ports)), f"{self.name} to be ready")

    @property
    def pids(self) -> list[int]:
        assert self.store.process
        return [self.store.process.pid, *(program.process.pid for program in self.programs)]

    @contextmanager
    def workers_frozen(self) -> Iterator[None]:
        """Frozen rather than ended, so that they stay warm."""
        for worker in self.workers:
            worker.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            for worker in self.workers:
                worker.process.send_signal(signal.SIGCONT)

    def state(self, issue: str) -> dict[str, Any]:
        stored: Any = self.redis.hgetall(f"issue:{issue}")
        return {"flow": "running"} | {name.decode(): value.decode() for name, value in stored.items()}

    def start_runs(self, issues: Sequence[str]) -> None:
        """Only Steersman has runs."""

    def settle(self) -> None:
        """Wait for the work that follows the reactions, which only Steersman has."""


class Steersman(Side):
    def __init__(
        self, arena: Arena, name: str = "Steersman", *, each: int = 1, paced: bool = False, **variables: str
    ) -> None:
        super().__init__(arena, name, **({} if paced else _UNPACED), **variables)
        self.environment |= {"STEERSMAN_DATA_DIR": str(self.directory), "STEERSMAN_API_TOKEN": TOKEN}
        settings = load_settings(self.environment)
        self.stored = Store(settings)
        self.steering = Steering(settings, self.stored)
        self.ports = [self._serve(SERVER, "web") for _ in range(each)]
        self.workers = [self._launch(SERVER, "worker") for _ in range(each)]
        self.url = f"http://127.0.0.1:{self.ports[0]}"
        self.client_environment = {
            "HOME": str(self.directory),
            "STEERSMAN_URL": self.url,
            "STEERSMAN_TOKEN": TOKEN,
        }
        # As on GitHub, the App hears of its own comments.
        self.github.deliver_to(f"{self.url}/webhook")
        self.wait_until_ready()

    def start_again_paced(self) -> None:
        """After its programs were killed. Setting a scene under the default limits would take minutes."""
        for program in self.programs:
            for name in _UNPACED:
                program.environment.pop(name, None)
            program.start()

    def sign_in(self) -> dict[str, str]:
        """The header with which a browser is signed in to the inbox."""
        with requests.Session() as browser:
            browser.trust_env = False
            consent = browser.get(f"{self.url}/auth/sign-in")
            require(browser.post(consent.url, {"user": PEOPLE[0]}).ok, "Signing in failed.")
            return {"Cookie": "; ".join(f"{each.name}={each.value}" for each in browser.cookies)}

    def decision(self, issue: str, *, every: float = 0.02, **report: object) -> dict[str, Any]:
        """A transition's first answer that is not `syncing`."""
        deadline = time.monotonic() + 300
        while (answer := self.post(issue, "transition", **report)).get("reason") == "syncing":
            require(time.monotonic() < deadline, f"{issue} never stopped syncing.")
            time.sleep(every)
        return answer

    def serve_empty_route(self) -> int:
        """The port of one more web process, whose Flask app also has `/empty`."""
        self.wait_until_ready(port := self._serve(*_FLOOR, "flask"))
        return port

    def answers(self) -> bool:
        try:
            return self._send(self.ports[0], "/healthz")[0] == 200
        except ConnectionError:
            return False

    def post(self, issue: str, what: str, **body: object) -> dict[str, Any]:
        return self.read(f"{path_of(issue)}/{what}", json.dumps(body).encode())

    def read(self, path: str, sent: bytes | None = None) -> dict[str, Any]:
        status, body = self._send(self.ports[0], path, sent)
        require(status == 200, f"{path} answered {status}: {body[:300]!r}")
        return dict(json.loads(body))

    def state(self, issue: str) -> dict[str, Any]:
        return self.read(f"{path_of(issue)}/state")

    def start_runs(
        self, issues: Sequence[str], phases: Sequence[object] = ("plan", "implement", "review")
    ) -> None:
        wire.flood(self.ports, [call("PUT", issue, "run", phases=phases) for issue in issues])
        wire.flood(self.ports, [call("POST", issue, "transition", wait=50) for issue in issues])

    def settle(self) -> None:
        wait_until(
            lambda: not self.redis.exists(keys.BACKLOG, keys.OUTBOX), "the outbox to empty", every=0.05
        )


class Probot(Side):
    def __init__(self, arena: Arena, *, queue: bool = True) -> None:
        install_peer()
        super().__init__(arena, "Probot + BullMQ" if queue else "Probot alone", NODE_ENV="production")
        self.environment["STORE_SOCKET"] = str(self.store.socket)
        self.ports = [self._serve("node", str(PEER / "web.js"), *([] if queue else ["--no-queue"]))]
        self.workers = [self._launch("node", str(PEER / "worker.js"))] if queue else []
        self.wait_until_ready()


class Floor(Side):
    def __init__(self, arena: Arena) -> None:
        super().__init__(arena, "floor")
        self.ports = [self._serve(*_FLOOR, "constant")]
        self.wait_until_ready()


@cache
def install_peer() -> None:
    wanted, stamp = (PEER / "package-lock.json").read_text(), PEER / "node_modules/.installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        command = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(command, cwd=PEER, stdout=subprocess.DEVNULL, check=True)
        stamp.write_text(wanted)


def path_of(issue: str) -> str:
    return f"/v1/repos/{issue.replace('#', '/issues/')}"


def get(path: str) -> bytes:
    return wire.request("GET", path, _AUTHORIZED)


def page_of(issue: str) -> str:
    return f"/runs/{issue.replace('#', '/')}"


def call(method: str, issue: str, what: str, **body: object) -> bytes:
    return call_with(method, f"{path_of(issue)}/{what}", json.dumps(body).encode())


def call_with(method: str, path: str, body: bytes) -> bytes:
    return wire.request(method, path, _AUTHORIZED | {"Content-Type": "application/json"}, body)
