"""Keeps the processes of `up` running. It stays in memory, so it imports little but the standard library."""

import contextlib
import ctypes
import json
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from app.cli.disk import full_disk

PR_SET_PDEATHSIG = 1
SETTLED_SECONDS = 5
LONGEST_DELAY_SECONDS = 2
GRACE_SECONDS = 8


class Plan(NamedTuple):
    name: str
    command: list[str]
    lock: int | None = None  # the store keeps it open, so that no second store starts on its files
    log: str | None = None

    @property
    def is_store(self) -> bool:
        return self.lock is not None


class Child:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.process: subprocess.Popen[bytes] | None = None
        self.starts = 0
        self.started_at = 0.0
        self.delay = 0.0
        self.due_at = 0.0

    def start(self) -> None:
        supervisor = os.getpid()
        self.starts += 1
        self.started_at = time.monotonic()
        self.process = subprocess.Popen(
            self.plan.command,
            stdin=subprocess.DEVNULL,
            pass_fds=() if self.plan.lock is None else (self.plan.lock,),
            start_new_session=True,  # Ctrl-C then reaches us alone, and we choose the order of stopping
            preexec_fn=lambda: _die_with(
                supervisor, signal.SIGTERM if self.plan.is_store else signal.SIGKILL
            ),
        )
        say("info", "Started", process=self.plan.name, pid=self.process.pid)

    def reap(self) -> int | None:
        """If it has ended, the exit code; its next start is then scheduled."""
        if self.process is None or (code := self.process.poll()) is None:
            return None
        self.send(signal.SIGKILL)  # whatever it forked
        self.process = None
        self.delay = 0 if self.settled else min(LONGEST_DELAY_SECONDS, self.delay * 2 or 0.1)
        self.due_at = time.monotonic() + self.delay
        return code

    @property
    def settled(self) -> bool:
        return time.monotonic() - self.started_at > SETTLED_SECONDS

    def never_could_start(self, code: int) -> bool:
        gave_up = code > 0 and not self.settled if self.plan.is_store else code == os.EX_CONFIG
        return self.starts == 1 and gave_up

    def send(self, number: signal.Signals) -> None:
        if self.process:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, number)


def store_advice(log: str) -> str:
    return f"See {log}. If its files are damaged, `steersman-server restore FILE --replace` sets them aside."


def supervise(plans: list[Plan]) -> int:
    children = [Child(plan) for plan in plans]
    signals = _listen_for_signals()
    try:
        while True:
            for child in children:
                if (code := child.reap()) is not None:
                    facts = {"process": child.plan.name, "exit_code": code}
                    if child.plan.log and (fault := full_disk(Path(child.plan.log).parent)):
                        say("error", f"{fault} The store is restarted until then.", **facts)
                    elif child.never_could_start(code):
                        advice = store_advice(child.plan.log) if child.plan.log else "See the error above."
                        say("error", f"Could not start. {advice}", **facts)
                        return os.EX_CONFIG
                    else:
                        say("warning", "Ended, and will be restarted", **facts)
                if child.process is None and child.due_at <= time.monotonic():
                    child.start()
            waits = [max(0, child.due_at - time.monotonic()) for child in children if child.process is None]
            woken, _, _ = select.select([signals], [], [], min(waits, default=None))
            if woken and set(os.read(signals, 4096)) - {signal.SIGCHLD}:
                return os.EX_OK
    finally:
        _stop([child for child in children if not child.plan.is_store])
        _stop([child for child in children if child.plan.is_store])


def _listen_for_signals() -> int:
    """A pipe that receives each signal's number."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing)
    numbers = [signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGQUIT]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda *_: None)
    return reading


def _stop(children: list[Child]) -> None:
    for child in children:
        child.send(signal.SIGTERM)
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        if child.process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.process.wait(max(0, deadline - time.monotonic()))
            child.send(signal.SIGKILL)
            say("info", "Stopped", process=child.plan.name, exit_code=child.process.wait())


def _die_with(supervisor: int, number: signal.Signals) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(number))
    if os.getppid() != supervisor:
        os._exit(1)


def say(level: str, event: str, **facts: object) -> None:
    """A line in the shape that app.logs gives, without the memory that structlog takes."""
    now = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime()) + f".{time.time_ns() // 1000 % 10**6:06}Z"
    if sys.stderr.isatty():
        line = f"{now} [{level:9}] {event:30} " + " ".join(f"{name}={fact}" for name, fact in facts.items())
    else:
        line = json.dumps({**facts, "event": event, "level": level, "timestamp": now})
    with contextlib.suppress(OSError):  # a closed terminal must not keep us from stopping the children
        os.write(sys.stderr.fileno(), f"{line}\n".encode())


if __name__ == "__main__":
    sys.exit(supervise([Plan(*plan) for plan in json.loads(sys.argv[1])]))
