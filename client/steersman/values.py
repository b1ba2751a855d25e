"""What the server answers. Plain classes, because importing dataclasses costs as much as starting Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Required, TypedDict

from steersman.errors import BadInput

# "requested" starts a run only while a start label is waiting to be taken.
Fresh = bool | Literal["requested"]
AnswerType = Literal["text", "choice", "multi", "boolean", "number", "object"]


class Evidence(TypedDict, total=False):
    summary: str
    url: str
    digest: str
    commit: str


class ApprovedEvidence(TypedDict):
    summary: str | None
    url: str | None
    digest: str | None
    commit: str | None
    by: list[str]


class Phase(TypedDict, total=False):
    name: Required[str]
    aliases: list[str]
    gate: bool | dict[str, Any]


class Record:
    """A JSON object with its fields as attributes. `json` is the object as it came, newer fields included."""

    _nested: ClassVar[dict[str, type[Record]]] = {}

    def __init__(self, json: dict[str, Any]) -> None:
        self.json = json
        for name in type(self).__annotations__:
            try:
                value = json[name]
            except KeyError:
                value = getattr(self, name)
            if name in self._nested and value is not None:
                kind = self._nested[name]
                value = [kind(each) for each in value] if isinstance(value, list | tuple) else kind(value)
            setattr(self, name, value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.json == other.json

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in type(self).__annotations__ if name != "token")
        return f"{type(self).__name__}({', '.join(shown)})"


class Posted(Record):
    cursor: int


class Waiting(Record):
    reason: str
    clears: str = ""
    detail: str = ""


class RunState(Record):
    number: int
    status: Literal["active", "done", "cancelled", "closed"]
    pipeline: str | None
    phases: list[str]
    phase: str | None
    step: int
    step_open: bool
    spent: float
    budget: float | None
    pull_request: int | None
    answers_accepted: int
    answers_rejected: int
    started_at: str
    standing: str | None = None
    merged: bool = False
    budget_left: float | None = None


class RepositoryPause(Record):
    by: str
    note: str | None
    issue: str
    surface: str
    since: str


class SteeringState(Record):
    issue: str
    flow: Literal["running", "paused", "abort"]
    guidance: str | None
    redo_phase: str | None
    redo_count: int
    last_applied_ts: str | None
    waiting: Waiting | None
    run: RunState | None
    title: str | None = None
    repository_pause: RepositoryPause | None = None
    _nested = {"waiting": Waiting, "run": RunState, "repository_pause": RepositoryPause}  # noqa: RUF012


class Answer(Record):
    id: str
    hash: str
    question: str
    value: Any
    respondent: str | None
    surface: str | None
    received_at: str
    default: bool
    note: str | None = None


class Step(Record):
    """One execution of one phase. `step` is its number, and your idempotency key."""

    step: int
    phase: str
    redo: bool
    guidance: str
    answers: list[Answer]
    token: str
    state: SteeringState
    task: str = ""
    approved: Mapping[str, ApprovedEvidence] = {}
    _nested = {"answers": Answer, "state": SteeringState}  # noqa: RUF012

    def __init__(self, json: dict[str, Any]) -> None:
        super().__init__(json)
        self.cost = 0.0
        self.evidence: Evidence | None = None
        self.next: str | None = None
        self.max_loops: int | None = None
        self.feedback: str | None = None
        self.unfinished = False
        self.held = False

    @property
    def approved_commit(self) -> str | None:
        """That of the last approved phase that names one."""
        return next(
            (each["commit"] for each in reversed(list(self.approved.values())) if each["commit"]), None
        )

    def report(
        self,
        *,
        cost: float = 0,
        evidence: Evidence | None = None,
        next: str | None = None,
        max_loops: int | None = None,
        feedback: str | None = None,
    ) -> None:
        """Sent when the step finishes. Costs add up; the latest evidence and `next` win."""
        self.cost += checked_cost(cost)
        self.evidence = evidence or self.evidence
        if next:
            self.next, self.max_loops, self.feedback = next, max_loops, feedback

    def leave_unfinished(self) -> None:
        """Have this step offered again instead of finishing it."""
        self.unfinished = True


class Decision(Record):
    """A transition's answer. The fields from `step` on are set when the action is `run`."""

    action: Literal["run", "wait", "abort", "done"]
    state: SteeringState
    reason: str = ""
    clears: str = ""
    detail: str = ""
    step: int | None = None
    phase: str | None = None
    redo: bool = False
    guidance: str = ""
    answers: Sequence[Answer] = ()
    token: str | None = None
    task: str = ""
    approved: Mapping[str, ApprovedEvidence] = {}
    _nested = {"answers": Answer, "state": SteeringState}  # noqa: RUF012

    def __init__(self, json: dict[str, Any]) -> None:
        super().__init__(json)
        if self.action not in ("run", "wait", "abort", "done"):
            raise ValueError("unknown action")
        if self.action == "run" and None in (self.step, self.phase, self.token):
            raise ValueError("no step")


class Checkpoint(Record):
    action: Literal["continue", "hold", "stop"]
    guidance: str = ""
    reason: str = ""
    clears: str = ""
    detail: str = ""

    def __init__(self, json: dict[str, Any]) -> None:
        super().__init__(json)
        if self.action not in ("continue", "hold", "stop"):
            raise ValueError("unknown action")

    @property
    def digest(self) -> str:
        from hashlib import sha256

        return sha256((self.reason or self.guidance).encode()).hexdigest()


class Question(Record):
    id: str
    hash: str
    state: Literal["pending", "answered", "timed_out", "abandoned"]
    issue: str
    run: int
    question: str
    type: str
    deadline: str
    effective_ttl: float
    ttl: float | None = None
    reason: str | None = None
    options: list[str] | None = None
    other: bool = False
    respondents: list[str] | None = None
    value: Any = None
    note: str | None = None
    respondent: str | None = None
    surface: str | None = None
    received_at: str | None = None
    default: bool = False


class Approval(Record):
    """Leave for one action. It is true only once it has been given."""

    id: str
    state: Literal["pending", "approved", "rejected", "abandoned"]
    issue: str
    step: int
    summary: str
    deadline: str
    by: str | None = None
    note: str | None = None
    expired: bool = False

    def __bool__(self) -> bool:
        return self.state == "approved"


class PullRequest(Record):
    number: int
    url: str
    commit: str
    created: bool


class Stop(Record):
    """An escalation, a flag or a declared wait."""

    id: str
    kind: str
    reason: str
    until: str | None = None


class Event(Record):
    seq: int
    at: str
    kind: str
    by: str | None = None
    surface: str | None = None
    detail: Any = None


class EventPage(Record):
    events: list[Event]
    more: bool
    _nested = {"events": Event}  # noqa: RUF012


class Activity(Record):
    """The end of a step's log. `step` is None while no step has one."""

    step: int | None
    text: str
    cursor: int
    skipped: int
    tool: str | None
    at: str | None
    steps: list[int]

    @property
    def next_step(self) -> int | None:
        return next((step for step in self.steps if step > (self.step or 0)), None)


class Note(Record):
    by: str
    text: str


class QueueItem(Record):
    id: str
    kind: str
    issue: str
    url: str
    what: str
    unblocks: str
    command: str
    since: str
    people: list[str]
    title: str | None = None
    # The agent's summary or question, whole, as Markdown.
    text: str | None = None
    # What people wrote as they stopped the run or gave their vote.
    notes: Sequence[Note] = ()
    _nested = {"notes": Note}  # noqa: RUF012


class Queue(Record):
    summary: str
    items: list[QueueItem]
    ahead: list[QueueItem]
    _nested = {"items": QueueItem, "ahead": QueueItem}  # noqa: RUF012


class FeedItem(Record):
    issue: str
    kind: Literal["run", "start"]
    pipeline: str | None = None
    label: str | None = None


class Feed(Record):
    cursor: int
    items: list[FeedItem]
    detail: str = ""
    _nested = {"items": FeedItem}  # noqa: RUF012


def checked_cost(cost: object) -> float:
    if isinstance(cost, bool) or not isinstance(cost, int | float) or not 0 <= cost < 1e300:
        raise BadInput(f"A cost is a finite number that is not negative, such as 0.25, not {cost!r:.40}.")
    return cost
