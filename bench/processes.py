"""Starting programs, and reading what they cost."""

import socket
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import psutil

from bench.figures import require


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_until(look: Callable[[], object], what: str, patience: float = 120, every: float = 0.01) -> None:
    deadline = time.monotonic() + patience
    while not look():
        require(time.monotonic() < deadline, f"Waited {patience} s for {what}.")
        time.sleep(every)


class Program:
    def __init__(self, command: Sequence[str], environment: Mapping[str, str], log: Path) -> None:
        self._command, self.environment, self._log = command, dict(environment), log
        self.start()

    def start(self) -> None:
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command,
                env=self.environment,
                cwd=self._log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def require_running(self) -> None:
        if self.process.poll() is not None:
            require(False, f"{' '.join(self._command)} has ended:\n{self._log.read_text()[-2000:]}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


def _with_children(pids: Iterable[int]) -> list[psutil.Process]:
    parents = [psutil.Process(pid) for pid in pids]
    return [each for parent in parents for each in (parent, *parent.children(recursive=True))]


def cpu_seconds(pids: Iterable[int]) -> float:
    """User and system time, of every thread and every child."""
    return sum(sum(process.cpu_times()[:4]) for process in _with_children(pids))


def megabytes(pids: Iterable[int]) -> float:
    """PSS, which splits a shared page among the processes that map it."""
    return sum(process.memory_full_info().pss for process in _with_children(pids)) / 1e6


def run_time(
    command: Sequence[str], environment: Mapping[str, str], given: bytes = b"", status: int = 0
) -> tuple[float, bytes]:
    """Milliseconds from start to exit, and the output."""
    began = time.perf_counter()
    done = subprocess.run(
        command, env=environment, cwd=environment["HOME"], input=given, capture_output=True, check=False
    )
    elapsed = time.perf_counter() - began
    require(
        done.returncode == status,
        f"{' '.join(command)} exited with {done.returncode}: {done.stderr[-1000:]!r}",
    )
    return 1000 * elapsed, done.stdout
