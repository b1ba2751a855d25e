"""A way to do a phase, and how its attempt can end."""

from dataclasses import dataclass

from steersman.runner.attempt import Attempt


@dataclass(frozen=True)
class Finished:
    """The step is reported as done, unless the attempt was stopped or held meanwhile."""


@dataclass(frozen=True)
class Unfinished:
    """The step is offered again when the run can move. Until then it occupies no job."""

    why: str


@dataclass(frozen=True)
class Failed:
    """The run escalates. `what` completes a sentence, as in "exited with status 1"."""

    what: str


Ending = Finished | Unfinished | Failed


class Way:
    """Built once from a phase of the pipeline file, and shared by every job."""

    # For messages: "The command for phase plan ...".
    noun = "command"
    # Otherwise a new workspace need not be set up for it.
    uses_files = True

    def check(self) -> None:
        """Before `work` takes anything: raise a SteersmanError that names the fix, if this cannot work here."""

    def perform(self, attempt: Attempt) -> Ending:
        """Do the phase. Nothing that it started may be left when it returns or raises."""
        raise NotImplementedError

    def recall(self, attempt: Attempt) -> Ending | None:
        """How the attempt ended, if it went on to its end after its runner died."""
        return None
