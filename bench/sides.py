"""The systems under test. Each has a store of its own with the same settings, and all share one sandbox."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import requests
from redis import Redis

from app.cli.local_stack import PEOPLE, UNLIMITED, LocalStack, free_port
from app.service.steering import Steering
from app.settings import load_settings
from app.store import keys
from app.store.store import Store
from bench import wire
from bench.figures import require
from bench.processes import wait_until
from sandbox import Sandbox

TOKEN = "bench-token"
# Seconds for each call to GitHub, where a measure is of what people feel.
GITHUB_LATENCY = 0.3
CLIENT = str(Path(sys.executable).with_name("steersman"))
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


class Side(LocalStack):
    """With `each` of Steersman's web and worker processes. Only the store is started."""

    def __init__(self, arena: Arena, name: str, each: int = 0, /, **variables: str | None) -> None:
        directory = Path(arena.enter_context(TemporaryDirectory(prefix="bench-")))
        super().__init__(directory, arena.github, TOKEN, each, each, **variables)
        self.arena, self.name = arena, name
        arena.callback(self.kill)
        self.store.start()
        self.redis = arena.enter_context(Redis.from_url(self.store.url))
        self.repository = self.add_repository()

    def add_repository(self, suffix: str = "") -> str:
        name = f"acme/{self.directory.name}{suffix}"
        self.github.add_repo(name, collaborators=dict.fromkeys(PEOPLE, "write"))
        return name

    @property
    def pids(self) -> list[int]:
        assert self.store.process
        return [self.store.process.pid, *(process.popen.pid for process in self.processes)]

    @contextmanager
    def workers_frozen(self) -> Iterator[None]:
        """Frozen rather than ended, so that they stay warm."""
        for worker in self.workers:
            worker.popen.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            for worker in self.workers:
                worker.popen.send_signal(signal.SIGCONT)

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
        super().__init__(arena, name, each, **(dict.fromkeys(UNLIMITED if paced else ()) | variables))
        settings = load_settings(self.environment)
        self.stored = Store(settings)
        self.steering = Steering(settings, self.stored)
        self.client_environment = {
            "HOME": str(self.directory),
            "STEERSMAN_URL": self.url,
            "STEERSMAN_TOKEN": TOKEN,
        }
        # As on GitHub, the App hears of its own comments.
        self.github.deliver_to(f"{self.url}/webhook")
        self.start()

    def start_again_paced(self) -> None:
        """After its programs were killed. Setting a scene under the default limits would take minutes."""
        for process in self.processes:
            for name in UNLIMITED:
                process.environment.pop(name, None)
            process.start()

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
        self.add(*_FLOOR, "flask", PORT=str(port := free_port())).start()
        self.wait_until_ready(port)
        return port

    def answers(self) -> bool:
        try:
            return self.request("GET", "/healthz", headers=_AUTHORIZED)[0] == 200
        except ConnectionError:
            return False

    def post(self, issue: str, what: str, **body: object) -> dict[str, Any]:
        return self.read(f"{path_of(issue)}/{what}", json.dumps(body).encode())

    def read(self, path: str, sent: bytes | None = None) -> dict[str, Any]:
        status, _, body = self.request("POST" if sent else "GET", path, sent, _AUTHORIZED)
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
        self.add("node", str(PEER / "web.js"), *([] if queue else ["--no-queue"]))
        self.workers = [self.add("node", str(PEER / "worker.js"))] if queue else []
        self.start()


class Floor(Side):
    def __init__(self, arena: Arena) -> None:
        super().__init__(arena, "floor")
        self.add(*_FLOOR, "constant")
        self.start()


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
