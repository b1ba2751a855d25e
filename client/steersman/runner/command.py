"""A phase that is a command."""

import re
import shutil
import time
from dataclasses import dataclass

from steersman.errors import BadInput, Parked
from steersman.runner.attempt import Attempt
from steersman.runner.failure import describe
from steersman.runner.way import Ending, Failed, Finished, Unfinished, Way
from steersman.text import length_of_time
from steersman.values import Checkpoint

# No hook can end Codex's turn. By its third denied tool it is not going to, and is not writing either.
MOST_DENIALS = 2
# -e, so that a failing line is not hidden by the lines after it.
SHELL = ["/bin/sh", "-ec"]


@dataclass(frozen=True)
class OnFailure:
    goto: str
    most: int
    post_output: bool


@dataclass(frozen=True)
class Command(Way):
    arguments: list[str]
    # What precedes the fenced text on standard input, or None for no input.
    prompt: str | None = None
    timeout: float | None = None
    on_failure: OnFailure | None = None

    def perform(self, attempt: Attempt) -> Ending:
        # A file, because a pipe would block on a command that does not read it.
        stdin = attempt.folder / "stdin.txt"
        parts = () if self.prompt is None else (self.prompt.rstrip("\n"), attempt.step.guidance)
        stdin.write_bytes("\n\n".join(filter(None, parts)).encode(errors="replace"))
        attempt.activity("", tool=self._program())
        with stdin.open("rb") as file, attempt.spawn(self.arguments, stdin=file) as child:
            if attempt.kill_on_abort:
                attempt.end_at_a_stop(child)
            seen, clock = None, _WorkClock(attempt, self.timeout) if self.timeout else None
            while not child.ended_within(0.1):
                if (answer := attempt.check()) is not seen and _must_end(attempt, seen := answer):
                    break
                if clock and clock.has_run_out():
                    return Failed(f"ran past its timeout of {length_of_time(clock.limit)}")
        ending = _ending(attempt.journal.status()) or Unfinished("it was ended")
        if isinstance(ending, Failed) and self.on_failure and not attempt.journal.report().unfinished:
            return _go_back(attempt, self.on_failure, ending.what)
        return ending

    def _program(self) -> str:
        """Its name alone, for the issue: arguments may be private. A script has no one name."""
        line = self.arguments[-1].strip() if self.arguments[:2] == SHELL else self.arguments[0]
        named = re.fullmatch(r"(?:[\w.-]*/)*([\w.-]+)(?: [^\n;&|]*)?", line)
        return named[1] if named else ""

    def recall(self, attempt: Attempt) -> Ending | None:
        ending = _ending(attempt.journal.status())
        # The output that going back needs was lost with the runner.
        return None if self.on_failure and isinstance(ending, Failed) else ending


class _WorkClock:
    """Counts no time in which the command is suspended, or may be waiting for people."""

    def __init__(self, attempt: Attempt, limit: float) -> None:
        self.attempt, self.limit = attempt, limit
        self._worked, self._since = 0.0, time.monotonic()

    def has_run_out(self) -> bool:
        if (passed := time.monotonic() - self._since) >= min(5, self.limit / 4):
            self._since += passed
            if not (self.attempt.suspended or self.attempt.waits_for_people()):
                self._worked += passed
        return self._worked >= self.limit


def _ending(status: int | None) -> Ending | None:
    if status is None:
        return None
    if status == Parked.exit_code:
        return Unfinished("it waits for a person")
    if status < 0:
        return Failed(f"was killed by signal {-status}")
    return Failed(f"exited with status {status}") if status else Finished()


def _go_back(attempt: Attempt, rule: OnFailure, what: str) -> Ending:
    """The server counts the rounds, and escalates after the last."""
    attempt.tell(f"{what}, so the run goes back to {rule.goto}")
    cause = f"The command for phase {attempt.step.phase} {what}"
    attempt.report(
        next=rule.goto,
        max_loops=rule.most,
        feedback=f"{attempt.output().rstrip()}\n\n{cause}.".lstrip(),
        evidence={"summary": describe(attempt, cause, post_output=rule.post_output)},
    )
    return Finished()


def _must_end(attempt: Attempt, answer: Checkpoint) -> bool:
    """A command that is told to stop is usually left to end by itself, since it may be writing."""
    if attempt.journal.report().denied > MOST_DENIALS:
        attempt.tell("is being ended (its agent keeps trying tools that are denied)")
        return True
    if answer.action != "stop":
        return False
    if attempt.kill_on_abort or answer.reason == "superseded":
        attempt.tell(f"is being ended ({answer.reason})")
        return True
    attempt.tell(f"is told to stop ({answer.reason}); waiting for its command to end")
    return False


def check_program(words: list[str], where: str) -> None:
    """A list of whole commands, as CI files have, would fail only when its turn came."""
    if re.match(r"[^/\s]+\s", words[0]) and not shutil.which(words[0]):
        raise BadInput(
            f"{where} has {words[0]!r:.60} as a program's name. A list holds the words of one command, "
            "each in quotes of its own"
        )
