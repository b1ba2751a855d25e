"""A phase that is a command."""

import re
from dataclasses import dataclass

from steersman.cli import WAIT
from steersman.runner.attempt import Attempt
from steersman.runner.way import Ending, Failed, Finished, Unfinished, Way
from steersman.values import Checkpoint

# No hook can end Codex's turn. By its third denied tool it is not going to, and is not writing either.
MOST_DENIALS = 2
# -e, so that a failing line is not hidden by the lines after it.
SHELL = ["/bin/sh", "-ec"]


@dataclass(frozen=True)
class Command(Way):
    arguments: list[str]
    # What precedes the fenced text on standard input, or None for no input.
    prompt: str | None

    def perform(self, attempt: Attempt) -> Ending:
        # A file, because a pipe would block on a command that does not read it.
        stdin = attempt.folder / "stdin.txt"
        parts = () if self.prompt is None else (self.prompt.rstrip("\n"), attempt.step.guidance)
        stdin.write_bytes("\n\n".join(filter(None, parts)).encode(errors="replace"))
        attempt.activity("", tool=self._program())
        with stdin.open("rb") as file, attempt.spawn(self.arguments, stdin=file) as child:
            seen = None
            while not child.ended_within(0.1):
                if (answer := attempt.check()) is not seen and _must_end(attempt, seen := answer):
                    break
        return self.recall(attempt) or Unfinished("it was ended")

    def _program(self) -> str:
        """Its name alone, for the issue: arguments may be private. A script has no one name."""
        line = self.arguments[-1].strip() if self.arguments[:2] == SHELL else self.arguments[0]
        named = re.fullmatch(r"(?:[\w.-]*/)*([\w.-]+)(?: [^\n;&|]*)?", line)
        return named[1] if named else ""

    def recall(self, attempt: Attempt) -> Ending | None:
        match attempt.journal.status():
            case None:
                return None
            case 0:
                return Finished()
            case status if status == WAIT:
                return Unfinished("it waits for a person")
            case status if status > 0:
                return Failed(f"exited with status {status}")
            case status:
                return Failed(f"was killed by signal {-status}")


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
