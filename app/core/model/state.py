"""Everything that is stored about one issue. A new field needs a default, so that stored states still open."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import JsonValue, TypeAdapter

from app.core.answers.types import Shape, placeholder
from app.core.model.inputs import Directive, IssueKey, Position, Source
from app.core.model.pipeline import Declaration, Evidence
from app.core.model.policy import Surface

Flow = Literal["running", "paused", "abort"]
ApprovalKind = Literal["gate", "step_approval", "budget"]


@dataclass(slots=True, kw_only=True)
class Said:
    """Something that a person said, and the comment that gets a rocket once an orchestrator has it."""

    position: Position
    by: str
    text: str = ""
    source: Source | None = None
    received: bool = False


@dataclass(slots=True, kw_only=True)
class Mark(Said):
    # Set when it was lifted by its id, which moves no mark.
    lifted_by: str | None = None

    def outlasts(self, resume: "Mark") -> bool:
        """Comments and reviews are numbered apart, so between the two, within one second, the stop wins."""
        if self.source and resume.source and self.source.kind != resume.source.kind:
            return self.position.at >= resume.position.at
        return self.position > resume.position


@dataclass(slots=True, kw_only=True)
class Guidance(Said):
    """Replaces all earlier guidance, unless it `adds`. `/unsteer` replaces it with nothing."""

    adds: bool = False


@dataclass(slots=True, kw_only=True)
class Redo(Said):
    phase: str
    verb: str = "redo"


@dataclass(slots=True, kw_only=True)
class Note(Said):
    verb: str


@dataclass(slots=True, kw_only=True)
class Request:
    """Takes the position of the comment that announces it, once that is posted."""

    id: str
    opened_at: float
    position: Position | None = None
    comment_id: int | None = None
    posting: int = 1
    # The resume mark when it began to need one: that `/resume` has not seen it, whatever the clocks say.
    earlier_resume: Position | None = None


@dataclass(slots=True, kw_only=True)
class Answer:
    value: JsonValue
    at: float
    said: Said | None = None  # None when the deadline supplied the default
    surface: Surface | None = None


@dataclass(slots=True, kw_only=True)
class Question(Request):
    hash: str
    text: str
    shape: Shape
    ttl: float
    deadline: float
    reason: str | None = None
    respondents: tuple[str, ...] | None = None
    default: JsonValue = None
    keys: list[str] = field(default_factory=list)
    state: Literal["pending", "answered", "timed_out", "abandoned"] = "pending"
    answer: Answer | None = None
    closed: Position | None = None
    settled: bool = False

    @property
    def command(self) -> str:
        return f"/answer {self.id} {placeholder(self.shape)}"


@dataclass(slots=True, kw_only=True)
class Approval(Request):
    kind: ApprovalKind
    phase: str
    digest: str
    votes: list[Said] = field(default_factory=list)

    @property
    def command(self) -> str:
        return f"/approve {self.id}"


@dataclass(slots=True, frozen=True, kw_only=True)
class Decided:
    """What someone who comes too late to an approval is told."""

    id: str
    kind: ApprovalKind
    phase: str
    by: tuple[str, ...] = ()
    rejected: bool = False


@dataclass(slots=True, kw_only=True)
class Stop(Request):
    kind: Literal["escalation", "flag", "declared_wait", "skipped"]
    reason: str
    key: str | None = None
    until: float | None = None
    phase: str | None = None
    open: bool = True


@dataclass(slots=True, kw_only=True)
class Lease:
    runner: str
    seconds: float
    until: float
    lapsed: bool = False


@dataclass(slots=True, kw_only=True)
class Step:
    number: int
    phase: str
    redo: bool = False
    redos: list[Redo] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    attended: bool = False
    # A checkpoint told its agent to stop, so its work is not done, however the agent exits.
    stopped: bool = False
    lease: Lease | None = None
    runners_lost: int = 0
    declared_wait: bool = False
    told_guidance: list[Position] = field(default_factory=list)
    told_answers: list[str] = field(default_factory=list)
    checkpoint_key: str | None = None
    checkpoint_text: str = ""


class Push(NamedTuple):
    before: str
    after: str
    # The phases whose evidence has followed it. A force-push can return to a commit, so none follows it twice.
    followed_by: list[str]


@dataclass(slots=True, kw_only=True)
class Run:
    number: int
    declaration: Declaration
    started_at: float
    began: Position
    implicit: bool = False
    called: bool = False
    checked_in: bool = False
    phase: str | None = None
    step: Step | None = None
    last_finished: int | None = None
    last_finished_phase: str | None = None
    next: str | None = None
    done: bool = False
    cancel: Said | None = None
    visited: list[str] = field(default_factory=list)
    redo_marks: dict[str, Position] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    # Phases finished since they were last handed out, with what they showed.
    finished: dict[str, Evidence] = field(default_factory=dict)
    heads: dict[str, str] = field(default_factory=dict)
    pushes: list[Push] = field(default_factory=list)
    approval: Approval | None = None
    last_decided: Decided | None = None
    approved: dict[str, Approval] = field(default_factory=dict)
    released: str | None = None
    spent: float = 0
    window_start: float = 0
    # The latest unfinished attempts whose cost is in `spent`.
    attempts: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    rounds: int = 0
    answers_accepted: int = 0
    answers_rejected: int = 0
    stops: list[Stop] = field(default_factory=list)
    waits_in_a_row: int = 0
    pull_request: IssueKey | None = None


@dataclass(slots=True, kw_only=True)
class Start:
    label: str
    by: str
    at: int
    # On a public repository, false until GitHub confirms write permission.
    permitted: bool


@dataclass(slots=True, kw_only=True)
class IssueState:
    pause: Mark | None = None
    abort: Mark | None = None
    resume: Mark | None = None
    newest: Position = Position(0, 0)  # noqa: RUF009 (a tuple)
    guidance: list[Guidance] = field(default_factory=list)
    redos: list[Redo] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    withdrawn: list[Position] = field(default_factory=list)
    # Accepted directives that owe their comment a rocket at the next step.
    receipts: list[Said] = field(default_factory=list)
    undecided: list[Directive] = field(default_factory=list)
    # The keys of the latest directives from other surfaces.
    acted: list[str] = field(default_factory=list)
    redo_count: int = 0
    last_applied: int | None = None
    closed_at: list[int] = field(default_factory=list)
    reopened_at: list[int] = field(default_factory=list)
    wanted_at: int = 0
    run: Run | None = None
    start: Start | None = None
    steps: int = 0
    events: int = 0
    touched_at: float = 0
    can_move: bool = False
    owes_wake: bool = False
    labelled: bool = False
    told_unlisted: bool = False
    replies_hour: int = 0
    replies: int = 0

    @property
    def flow(self) -> Flow:
        return "abort" if self.holds(self.abort) else "paused" if self.holds(self.pause) else "running"

    def holds(self, stop: Mark | None) -> bool:
        if stop is None or stop.lifted_by:
            return False
        return self.resume is None or stop.outlasts(self.resume)

    @property
    def standing_guidance(self) -> list[Guidance]:
        return [entry for entry in self.guidance[self.superseded_guidance :] if entry.text]

    @property
    def superseded_guidance(self) -> int:
        """How many entries come before the newest one that replaces."""
        return max((index for index, entry in enumerate(self.guidance) if not entry.adds), default=0)

    @property
    def declaration(self) -> Declaration:
        return self.run.declaration if self.run else _DEFAULT_DECLARATION


_DEFAULT_DECLARATION = Declaration()
_ADAPTER = TypeAdapter(IssueState)


def encode(state: IssueState) -> bytes:
    return _ADAPTER.dump_json(state, exclude_defaults=True)


def decode(stored: bytes) -> IssueState:
    return _ADAPTER.validate_json(stored)
