"""What holds a run without its having asked: a pause, an abort, or a runner or a step that went silent."""

from typing import ClassVar, Generic, TypeVar

from app.core import messages
from app.core.model.change import Change, Context
from app.core.model.ids import derived_id, stop_id
from app.core.model.state import IssueState, Lease, Mark, RepositoryMark, Said, Step
from app.core.requests.card import Action, Body, Kind
from app.core.requests.request import OpenRequest
from app.core.text.escape import inline

OPTIONAL_NOTE = "Note for the agent (optional)"

M = TypeVar("M", bound=Mark)


class _Marked(OpenRequest, Generic[M]):
    """A stop that a person gave, which its mark names and dates."""

    def __init__(self, state: IssueState, mark: M) -> None:
        self.state, self.mark, self.by = state, mark, mark.by

    @property
    def id(self) -> str:  # type: ignore[override]
        return stop_id(self.mark)

    def since(self, context: Context) -> float:
        return self.mark.position.at - context.clock_offset


class Paused(_Marked[Mark]):
    kind: ClassVar[Kind] = "paused"
    title = "Paused"
    blocks = "agent"
    stops_the_issue = True

    def what(self) -> str:
        return f"{self.title} by {self.by}."

    def body(self, context: Context) -> Body:
        why = tuple(note for note in self.state.notes if note.position == self.mark.position and note.text)
        return Body(headline=f"{self.title} by `{self.by}`.", notes=why)

    def actions(self) -> tuple[Action, ...]:
        return (Action("resume", "/resume", "lets the run go on", OPTIONAL_NOTE),)

    def clear(self, change: Change, said: Said) -> None:
        self.mark.lifted_by = said.by


class Aborted(Paused):
    kind = "abort"
    title = "Aborted"


class RepositoryPaused(_Marked[RepositoryMark]):
    """Of the same kind as any pause, so that whatever waits out one waits out the other."""

    kind = "paused"
    title = "Repository paused"
    blocks = "agent"
    stops_the_repository = True

    def what(self) -> str:
        return f"{self.by} paused every run in the repository, {messages.where_paused(self.mark)}."

    def body(self, context: Context) -> Body:
        headline = f"`{self.by}` paused every run in the repository, {messages.where_paused(self.mark)}."
        return Body(headline=headline, notes=(self.mark,) if self.mark.text else ())

    def actions(self) -> tuple[Action, ...]:
        return (Action("resume", "/resume all", "lets the repository's runs go on"),)

    def unblocks(self) -> str:
        return "every run in the repository"


def open_stops(state: IssueState) -> list[Paused]:
    marks = ((Aborted, state.abort), (Paused, state.pause))
    return [kind(state, mark) for kind, mark in marks if mark and state.holds(mark)]


class SilentRunner(OpenRequest):
    kind = "silent_runner"
    title = "Silent runner"
    blocks = "steps"

    def __init__(self, state: IssueState, step: Step, lease: Lease) -> None:
        self.state, self.step, self.lease = state, step, lease
        self.id = derived_id("r", step.number, lease.until)

    def since(self, context: Context) -> float:
        return self.lease.until

    def what(self) -> str:
        return messages.runner_silent(self.lease.runner, self.step.phase)

    def body(self, context: Context) -> Body:
        return Body(headline=messages.runner_silent(inline(self.lease.runner), f"`{self.step.phase}`"))

    def in_force(self, context: Context) -> bool:
        """Any runner that asks may take the step over."""
        return False


class QuietStep(OpenRequest):
    kind = "quiet"
    title = "Quiet step"
    blocks = "nothing"

    def __init__(self, state: IssueState, step: Step, since: float) -> None:
        self.state, self.step, self._since = state, step, since
        self.id = derived_id("r", step.number, "quiet", since)

    def since(self, context: Context) -> float:
        return self._since

    def what(self) -> str:
        return (
            f"{self.step.phase} has shown no activity since {messages.clock(self._since)}, and may be stuck."
        )

    def body(self, context: Context) -> Body:
        since = messages.clock(self._since)
        return Body(
            headline=f"`{self.step.phase}` has shown no activity since {since}. "
            "If its log shows that it hangs, abort the run and resume it."
        )

    def unblocks(self) -> str:
        return "nothing: this goes when the step shows activity or ends"
