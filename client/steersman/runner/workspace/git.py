"""The `git` program, as the runner itself runs it."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from steersman.errors import SteersmanError

PUSH_TOKEN = "STEERSMAN_PUSH_TOKEN"
LONGEST_TRANSFER = 30 * 60
# Both name programs that an agent can write, and that would run with our credentials.
_NO_HOOKS = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")
_TOKEN_HELPER = f'!f() {{ echo username=x-access-token; echo "password=${PUSH_TOKEN}"; }}; f'
# Set when the runner is started by a hook or an alias, they would point every command at the checkout.
LOCATION = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Steersman"), ("EMAIL", "noreply@steersman.invalid"))
}


class GitFailed(SteersmanError):
    def __init__(self, command: str, words: str) -> None:
        lines = (line.rstrip() for line in words.splitlines() if not line.startswith("hint:"))
        self.command, self.words = command, "\n".join(filter(None, lines))
        super().__init__(f"`git {command}` failed: {self.words}")


@dataclass(frozen=True)
class Git:
    cwd: Path
    options: tuple[str, ...] = ()
    # Inherited, so that after a crash the next runner waits for a command that is still writing.
    locks: tuple[int, ...] = ()
    # Raises when a transfer is no longer wanted.
    check: Callable[[], object] = lambda: None

    def __call__(self, *words: str, input: str = "") -> str:
        return self.ask(*words, input=input, answers=(0,))[1]

    def ask(self, *words: str, input: str = "", answers: tuple[int, ...] = (0, 1)) -> tuple[bool, str]:
        """For commands that exit 1 to say no."""
        with self._start(words, subprocess.PIPE, self.locks, {}) as process:
            out, err = process.communicate(os.fsencode(input))
        if process.returncode not in answers:
            raise _failure(words[0], process.returncode, err)
        return not process.returncode, os.fsdecode(out).removesuffix("\n")

    def transfer(self, *words: str) -> str:
        """A command that talks to the origin. A helper's daemon may outlive it, so it gets no lock."""
        token = os.environ.get(PUSH_TOKEN, "").strip()
        helper = ("-c", "credential.helper=", "-c", f"credential.helper={_TOKEN_HELPER}") if token else ()
        until = time.monotonic() + LONGEST_TRANSFER
        with self._start((*helper, *words), subprocess.DEVNULL, (), {PUSH_TOKEN: token}) as process:
            try:
                while time.monotonic() < until:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        out, err = process.communicate(timeout=0.2)
                        if process.returncode:
                            raise _failure(words[0], process.returncode, err)
                        return os.fsdecode(out)
                    self.check()
                raise GitFailed(words[0], f"It had not ended after {LONGEST_TRANSFER // 60} minutes.")
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGTERM)

    def _start(
        self, words: tuple[str, ...], stdin: int, locks: tuple[int, ...], variables: dict[str, str]
    ) -> subprocess.Popen[bytes]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name not in LOCATION and not name.startswith("STEERSMAN_")
        }
        # In its own session it has no terminal to prompt on, and Ctrl-C does not look like its failure.
        return subprocess.Popen(
            ["git", *_NO_HOOKS, "-c", "maintenance.auto=false", *self.options, *words],
            cwd=self.cwd,
            env=_IDENTITY | inherited | {"GIT_TERMINAL_PROMPT": "0"} | variables,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=locks,
            start_new_session=True,
        )


def _failure(command: str, status: int, said: bytes) -> GitFailed:
    return GitFailed(command, said.decode(errors="replace").strip() or f"It ended with status {status}.")
