"""The real server, worker and git in a temporary folder, pointed at the sandbox and at nothing else."""

import contextlib
import ctypes
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import sandbox.agent
from app.cli.demo import agent, project
from app.cli.errors import Misconfigured, Unreachable
from app.cli.private_store import PrivateStore, StoreWontStart, find_program
from app.cli.supervisor import PR_SET_PDEATHSIG
from sandbox import Sandbox
from steersman import Client

T = TypeVar("T")
REPOSITORY = "acme/api"
PEOPLE = ("maya", "sam")
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_TIMEOUT = 90
_NO_GIT_SETTINGS = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


@dataclass(frozen=True)
class Stage:
    github: Sandbox
    folder: Path
    url: str
    token: str
    _processes: dict[str, subprocess.Popen[bytes]] = field(default_factory=dict)

    @property
    def origin(self) -> Path:
        return self.folder / "origin.git"

    def client(self) -> Client:
        return Client(self.url, self.token)

    def git(self, *words: str, cwd: Path | None = None) -> str:
        """In the origin, unless told."""
        identity = ("-c", f"user.name={PEOPLE[0]}", "-c", f"user.email={PEOPLE[0]}@example.com")
        return subprocess.check_output(
            ["git", *identity, *words], cwd=cwd or self.origin, env=self._variables(), text=True
        )

    def set_pace(self, seconds: float) -> None:
        """From the agent's next prompt on."""
        (draft := self.folder / "agent.draft").write_text(agent.script(seconds))
        draft.replace(self.folder / "agent.py")

    def start(self, name: str, words: list[str], cwd: Path, variables: dict[str, str]) -> None:
        with (self.folder / f"{name}.log").open("wb") as log:
            self._processes[name] = subprocess.Popen(
                [sys.executable, "-I", "-m", *words],
                cwd=cwd,
                env=self._variables() | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=_ending_with_us(),
            )

    def stop(self) -> None:
        for process in reversed(self._processes.values()):
            process.terminate()
            process.wait()

    def wait_for(self, what: str, look: Callable[[], T | None]) -> T:
        deadline = time.monotonic() + _TIMEOUT
        while not (found := look()):
            ended = [name for name, process in self._processes.items() if process.poll() is not None]
            if ended or time.monotonic() > deadline:
                name = (ended or list(self._processes))[-1]
                log = (self.folder / f"{name}.log").read_text(errors="replace")[-2000:]
                raise Unreachable(f"The demo waited in vain for {what}. Its {name}'s log ends:\n{log}")
            time.sleep(0.05)
        return found

    def _variables(self) -> dict[str, str]:
        """Built from nothing, so that the user's own App, store, proxy and git settings stay out of it."""
        return {
            **{name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
            "HOME": str(self.folder),
            "NO_PROXY": "*",
            **_NO_GIT_SETTINGS,
        }


@contextlib.contextmanager
def set_stage() -> Iterator[Stage]:
    _check_programs()
    # The sandbox runs git from this process.
    os.environ.update(_NO_GIT_SETTINGS)
    with TemporaryDirectory(prefix="steersman-demo-") as temporary, Sandbox.start() as github:
        folder, port = Path(temporary), _free_port()
        stage = Stage(github, folder, f"http://127.0.0.1:{port}", secrets.token_urlsafe(18))
        try:
            stage.start("server", ["app.cli", "up"], folder, _server_settings(stage, port))
            checkout = _make_repository(stage)
            github.deliver_to(f"{stage.url}/webhook")
            stage.wait_for("its server", lambda: _is_ready(port))
            work = ["steersman", "work", "--jobs", str(len(project.TASKS))]
            stage.start(
                "worker", work, checkout, {"STEERSMAN_URL": stage.url, "STEERSMAN_TOKEN": stage.token}
            )
            yield stage
        finally:
            # An impatient second Ctrl-C must not cut the tidying short.
            for number in ENDING_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            stage.stop()
            # Under a long temporary path, the store's socket has a folder of its own.
            with contextlib.suppress(OSError):
                PrivateStore(folder).socket.parent.rmdir()


def _check_programs() -> None:
    try:
        find_program()
    except StoreWontStart as error:
        # REDIS_URL, which the message offers, is no way out here.
        raise Misconfigured(str(error).replace(", or set REDIS_URL", "")) from None
    if not shutil.which("git"):
        raise Misconfigured("The demo needs `git`, which is not on the PATH. Install it.")
    if not (find_spec("acp") and find_spec("mcp")):
        raise Misconfigured(
            "The demo needs the `acp` extra. In a clone of Steersman, run `script/demo`, "
            "or `pipx install --force '.[channels,acp]'`."
        )


def _make_repository(stage: Stage) -> Path:
    """An origin, its issues, and a checkout, which is returned."""
    checkout = stage.folder / "api"
    for words in (("--bare", str(stage.origin)), (str(checkout),)):
        stage.git("init", "--quiet", "--initial-branch=main", *words, cwd=stage.folder)
    stage.set_pace(0)
    scripted = [sys.executable, "-I", sandbox.agent.__file__, str(stage.folder / "agent.py")]
    pipeline = project.PIPELINE.format(repository=REPOSITORY, agent=json.dumps(scripted, ensure_ascii=False))
    for name, text in (project.FILES | {"steersman.toml": pipeline}).items():
        (checkout / name).write_text(text)
    stage.git("add", ".", cwd=checkout)
    stage.git("commit", "--quiet", "--message", "List orders", cwd=checkout)
    stage.git("remote", "add", "origin", str(stage.origin), cwd=checkout)
    stage.git("push", "--quiet", "origin", "main", cwd=checkout)

    stage.github.add_repo(REPOSITORY, collaborators=dict.fromkeys(PEOPLE, "write"))
    stage.github.set_origin(REPOSITORY, str(stage.origin))
    for number, task in project.TASKS.items():
        stage.github.add_issue(REPOSITORY, number=number, title=task.title, body=task.body, by=PEOPLE[1])
    return checkout


def _server_settings(stage: Stage, port: int) -> dict[str, str]:
    return {
        **stage.github.environment(),
        "PORT": str(port),
        "STEERSMAN_DATA_DIR": str(stage.folder),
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
    """On Linux a process stops even if the demo is killed outright."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM))


def _is_ready(port: int) -> bool:
    with contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        try:
            connection.request("GET", "/readyz")
            response = connection.getresponse()
            return response.status == 200 and not json.load(response)["catching_up"]
        except (OSError, HTTPException):
            return False
