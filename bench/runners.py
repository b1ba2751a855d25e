"""What a runner needs: a repository, a pipeline file, and an agent that tells the benchmark what reaches it."""

import json
import os
import select
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path

import psutil

from app.cli.local_stack import Process
from bench.figures import require
from bench.processes import wait_until
from bench.sides import CLIENT, Steersman
from sandbox import agent

_PATIENCE = 180


def git(folder: Path, *words: str | Path, given: str = "") -> None:
    """With no settings of the user's."""
    environment = {"PATH": os.environ["PATH"]}
    done = subprocess.run(
        ["git", *words], cwd=folder, env=environment, input=given, text=True, capture_output=True
    )
    require(done.returncode == 0, f"git {words[0]} failed: {done.stderr[-500:]}")


def add_commit(origin: Path, files: int, *, first: bool = False) -> None:
    """Gives that many files new contents, a hundred to a folder."""
    mark, parent = uuid.uuid4().hex, "" if first else "from refs/heads/main^0\n"
    changes = (f"M 644 inline {n // 100}/{n}\ndata <<END\n{n} {mark}\nEND\n" for n in range(files))
    commit = (
        f"commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\n{parent}{''.join(changes)}"
    )
    git(origin, "fast-import", "--quiet", given=commit)


def add_checkout(folder: Path, files: int) -> Path:
    """A clone of `origin.git`, which is beside it. Only its first folder is checked out."""
    origin, checkout = folder / "origin.git", folder / "checkout"
    origin.mkdir(parents=True)
    git(origin, "init", "-q", "--bare", "-b", "main")
    add_commit(origin, files, first=True)
    git(folder, "clone", "-q", "--no-checkout", origin, checkout)
    git(checkout, "checkout", "-q", "HEAD", "--", "0")
    return checkout


def agent_command(side: Steersman, script: str) -> list[str]:
    file = side.directory / f"{uuid.uuid4().hex}.py"
    file.write_text(script)
    return [sys.executable, "-I", agent.__file__, str(file)]


def scripted_agent(side: Steersman, script: str) -> str:
    """The lines of a phase."""
    return f"agent = {json.dumps(agent_command(side, script))}\nprompt = 'Build.'"


def start_worker(
    side: Steersman, name: str, phase: str, top: str = "", *, folder: Path | None = None, **variables: str
) -> psutil.Process:
    """`steersman work`, for a pipeline of that name with one phase. It logs to NAME.log in its folder."""
    pipeline = side.directory / f"{name}.toml"
    pipeline.write_text(f"name = '{name}'\n{top}\n[[phases]]\nname = 'build'\n{phase}")
    log = (folder or side.directory) / f"{name}.log"
    command = [CLIENT, "work", "--jobs", "4", "--file", str(pipeline)]
    process = Process(command, side.client_environment | variables, log).start()
    side.arena.callback(process.kill)

    def is_looking() -> bool:
        if not process.running:
            raise process.failure("`steersman work` to start")
        return "Looking for runs" in log.read_text()

    wait_until(is_looking, "`steersman work` to start")
    return psutil.Process(process.popen.pid)


class Diary:
    """A pipe on which a script notes words, each with its moment by `time.monotonic`, which processes share."""

    def __init__(self, side: Steersman, name: str) -> None:
        os.mkfifo(path := side.directory / f"{name}.diary")
        # Open for writing too, so that it does not end with each script.
        self._pipe = side.arena.enter_context(path.open("r+b", buffering=0))
        # Python that defines `note(*words)`.
        self.prelude = (
            "import time\n"
            "def note(*words):\n"
            "    at = time.monotonic()\n"
            f"    with open({str(path)!r}, 'w') as diary:\n"
            "        print(at, *words, file=diary)\n"
        )

    def wait_for(self, word: str, unless: Callable[[], bool] = lambda: False) -> float:
        """When it was next noted. `unless` is for a script that may be killed before it can say so."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            if select.select([self._pipe], [], [], 0.5)[0]:
                at, *words = self._pipe.readline().decode().split()
                if word in words:
                    return float(at)
            elif unless():
                return time.monotonic()
            require(time.monotonic() < deadline, f"No script noted {word!r}.")
