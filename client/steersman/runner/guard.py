"""The process between a runner and its command, which outlives the runner to end the command.

The runner writes the lease's end to a pipe after each heartbeat. When that time nears, the guard suspends
everything that the command started, until a later time comes through the pipe. When the pipe closes, as it
does however the runner dies, the guard ends it all. Only a command that ends by itself gets its exit status
recorded. This file runs as a script, and imports nothing of the package.
"""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

STATUS_FILE = "status"
# A timeout stands still while the machine sleeps, so this is how long a command may run after it wakes.
_TICK = 0.05
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 1, 4, 36


def clock() -> float:
    """The same in every process, and still counting while the machine sleeps, as the server's lease does."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def hide_environment() -> None:
    """Keep the runner's token from commands that would read it in /proc."""
    _prctl(_PR_SET_DUMPABLE, 0)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def guard(pipe: int, lease_end: float, grace: float, folder: Path, command: list[str]) -> None:
    # What the command detaches or orphans becomes our child, and so can be found.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for each in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(each, lambda *_: None)
    if clock() >= lease_end:
        return
    try:
        child = subprocess.Popen(
            command, process_group=0, preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        )
    except OSError as error:
        print(f"steersman: Cannot start {command[0]!r}: {error.strerror}.", file=sys.stderr)
        _record(folder, 127)
        return

    suspended: list[int] = []
    try:
        (folder / "pid").write_text(str(child.pid))
        while (status := _reap(child.pid)) is None:
            if clock() >= lease_end:
                suspended = suspended or _suspend(child.pid)
            else:
                while suspended:
                    _signal(suspended.pop(), signal.SIGCONT)
            ready = select.select([pipe, woken], [], [], None if suspended else _TICK)[0]
            if woken in ready and set(os.read(woken, 4096)) != {signal.SIGCHLD}:
                break
            if pipe in ready:
                if not (renewals := os.read(pipe, 65536).split()):
                    status = _reap(child.pid)
                    break
                lease_end = float(renewals[-1])
        if status is not None:
            _record(folder, status)
    finally:
        # Past the lease's end there is no time to tidy up: the step may be another runner's by now.
        _end_everything(child.pid, kill_at=min(clock() + grace, max(clock(), lease_end)))


def _suspend(group: int) -> list[int]:
    """Parents come first, and go on last, so that no shell sees its child stop."""
    stopped: list[int] = []
    # Again until nothing is new, since a process may fork just as it is stopped. Another user's never stops.
    for _ in range(20):
        if not (new := [target for target in _descendants() or [-group] if target not in stopped]):
            break
        for target in new:
            _signal(target, signal.SIGSTOP)
        stopped += new
        time.sleep(0.01)
    return stopped


def _descendants() -> list[int]:
    """Linux only."""
    children: dict[int, list[int]] = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            parent = (process / "stat").read_bytes().rpartition(b")")[2].split()[1]
            children.setdefault(int(parent), []).append(int(process.name))
    family = [os.getpid()]
    for member in family:
        family += children.pop(member, [])
    return family[1:]


def _reap(child: int) -> int | None:
    status = None
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                status = os.waitstatus_to_exitcode(ended[1])
    return status


def _record(folder: Path, status: int) -> None:
    draft = folder / "status.draft"
    draft.write_text(str(status))
    draft.replace(folder / STATUS_FILE)


def _end_everything(group: int, kill_at: float) -> None:
    asked: set[int] = set()
    # A process stuck in the kernel never goes, and must not hold the issue for ever.
    while clock() < max(kill_at, 0) + 5 or not asked:
        _reap(group)
        # A negative number names a process group.
        alive = [target for target in (-group, *_adopted(group)) if _signal(target, 0)]
        if not alive:
            return
        for target in alive:
            if clock() >= kill_at:
                _signal(target, signal.SIGKILL)
            elif target not in asked:
                _signal(target, signal.SIGTERM)
            asked.add(target)
        time.sleep(0.01)


def _adopted(group: int) -> list[int]:
    """Our children outside the command's process group. Linux only."""
    try:
        children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        return [pid for pid in map(int, children) if os.getpgid(pid) != group]
    except OSError:
        return []


def _signal(target: int, number: int) -> bool:
    try:
        os.kill(target, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


if __name__ == "__main__":
    guard(int(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3]), Path(sys.argv[4]), sys.argv[5:])
