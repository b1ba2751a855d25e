"""The real server, worker and git in a temporary folder, pointed at the sandbox and at nothing else."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import sandbox.agent
from app.cli.demo import agent, project
from app.cli.errors import Misconfigured, Unreachable
from app.cli.local_stack import LocalStack, Process, StackFailed
from app.cli.private_store import StoreWontStart, find_program
from sandbox import Sandbox
from steersman import Client

REPOSITORY = "acme/api"
PEOPLE = ("maya", "sam")
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_NO_GIT_SETTINGS = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


class Stage(LocalStack):
    """`up` runs its store, web and worker, as it would for a user."""

    def __init__(self, folder: Path, github: Sandbox) -> None:
        super().__init__(folder, github, secrets.token_urlsafe(18), 0, 0)
        self.bare_environment |= {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
            "NO_PROXY": "*",
            **_NO_GIT_SETTINGS,
        }
        self.environment |= self.bare_environment | {
            "STEERSMAN_PUBLIC_URL": self.url,
            "STEERSMAN_AUTHORIZED_USERS": ",".join(PEOPLE),
        }

    @property
    def origin(self) -> Path:
        return self.directory / "origin.git"

    def client(self) -> Client:
        return Client(self.url, self.token)

    def git(self, *words: str, cwd: Path | None = None) -> str:
        """In the origin, unless told."""
        identity = ("-c", f"user.name={PEOPLE[0]}", "-c", f"user.email={PEOPLE[0]}@example.com")
        return subprocess.check_output(
            ["git", *identity, *words], cwd=cwd or self.origin, env=self.bare_environment, text=True
        )

    def set_pace(self, seconds: float) -> None:
        """From the agent's next prompt on."""
        (draft := self.directory / "agent.draft").write_text(agent.script(seconds))
        draft.replace(self.directory / "agent.py")

    def run(self, name: str, words: list[str], cwd: Path, environment: dict[str, str]) -> None:
        process = Process(
            [sys.executable, "-I", "-m", *words], environment, self.directory / f"{name}.log", cwd
        )
        self.processes.append(process.start(supervised=True))


@contextlib.contextmanager
def set_stage() -> Iterator[Stage]:
    _check_programs()
    # The sandbox runs git from this process.
    os.environ.update(_NO_GIT_SETTINGS)
    with TemporaryDirectory(prefix="steersman-demo-") as temporary, Sandbox.start() as github:
        stage = Stage(Path(temporary), github)
        try:
            stage.run("server", ["app.cli", "up"], stage.directory, stage.environment)
            checkout = _make_repository(stage)
            github.deliver_to(f"{stage.url}/webhook")
            stage.wait_until_ready(stage.ports[0])
            work = ["steersman", "work", "--jobs", str(len(project.TASKS))]
            server = {"STEERSMAN_URL": stage.url, "STEERSMAN_TOKEN": stage.token}
            stage.run("worker", work, checkout, stage.bare_environment | server)
            yield stage
        except StackFailed as error:
            raise Unreachable(f"The demo cannot go on. {error}") from None
        finally:
            # An impatient second Ctrl-C must not cut the tidying short.
            for number in ENDING_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            for process in reversed(stage.processes):
                process.stop(timeout=None)
            # Under a long temporary path, the store's socket has a folder of its own.
            with contextlib.suppress(OSError):
                stage.store.socket.parent.rmdir()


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
    checkout = stage.directory / "api"
    for words in (("--bare", str(stage.origin)), (str(checkout),)):
        stage.git("init", "--quiet", "--initial-branch=main", *words, cwd=stage.directory)
    stage.set_pace(0)
    scripted = [sys.executable, "-I", sandbox.agent.__file__, str(stage.directory / "agent.py")]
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
