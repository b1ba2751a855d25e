"""Waiting for programs, and reading what they cost."""

import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

import psutil

from bench.figures import require


def wait_until(look: Callable[[], object], what: str, patience: float = 120, every: float = 0.01) -> None:
    deadline = time.monotonic() + patience
    while not look():
        require(time.monotonic() < deadline, f"Waited {patience} s for {what}.")
        time.sleep(every)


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
