"""Everything that is stored about one issue. A new field needs a default, so that stored states still open."""

from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec import field

from app.core.answers.types import Shape, placeholder
from app.core.model.codec import Frozen, Stored, decoder, to_json
from app.core.model.inputs import DiffLine, Directive, IssueKey, IssueText, Labelled, Position, Remark, Source
from app.core.model.pipeline import Declaration, Evidence
from app.core.model.policy import Surface

Flow = Literal["running", "paused", "abort"]
ApprovalKind = Literal["gate", "step_approval", "budget"]


class Said(Stored, kw_only=True):
    """Something that a person said, and the comment that gets a rocket once an orchestrator has it."""

    position: Position
    by: str
    text: str = ""
    # What stood above the directive in its comment.
    prose: str = ""
    quotation: str = ""
    diff: DiffLine | None = None
    # A review's comments on the diff.
    remarks: tuple[Remark, ...] = ()
    source: Source | None = None
    received: bool = False


S = TypeVar("S", bound=Said)


def folded_in(entries: list[S], *added: S) -> list[S]:
    """One entry for each position, in order, however they arrive."""
    return sorted(
        {entry.position: entry for entry in (*added, *entries)}.values(), key=attrgetter("position")
    )


class Mark(Said, kw_only=True):
    # Set when it was lifted by its id, which moves no mark.
    lifted_by: str | None = None

    def outlasts(self, resume: "Mark") -> bool:
        """Comments and reviews are numbered apart, so between the two, within one second, the stop wins."""
        if self.source and resume.source and self.source.kind != resume.source.kind:
            return self.position.at >= resume.position.at
        return self.position > resume.position


class RepositoryMark(Mark, kw_only=True):
    """A `/pause all` or a `/resume all`, and where it was given."""

    number: int
    surface: Surface


class RepositoryMarks(Frozen, kw_only=True, frozen=True):
    """The newest of each. They are stored with the repository, so they outlast the issues that they came from."""

    pause: RepositoryMark | None = None
    resume: RepositoryMark | None = None
    # The one issue under which the queue lists the pause. None once that has been transferred.
    listed_on: int | None = None

    @property
    def standing(self) -> RepositoryMark | None:
        pause = self.pause
        is_lifted = pause is None or pause.lifted_by or (self.resume and not pause.outlasts(self.resume))
        return None if is_lifted else pause


NO_MARKS = RepositoryMarks()


class Guidance(Said, kw_only=True):
    """Replaces all earlier guidance, unless it `adds`. `/unsteer` replaces it with nothing."""

    adds: bool = False


class Redo(Said, kw_only=True):
    phase: str
    verb: str = "redo"
    # The one that was reviewed, if the verb is "review".
    commit: str | None = None


class Note(Said, kw_only=True):
    verb: str


class Request(Stored, kw_only=True):
    """Takes the position of the comment that announces it, once that is posted."""

    id: str
    opened_at: float
    position: Position | None = None
    comment_id: int | None = None
    posting: int = 1
    # The resume mark when it began to need one: that `/resume` has not seen it, whatever the clocks say.
    earlier_resume: Position | None = None
    # The directive that settled it, whose note is the decision.
    decided: Position | None = None


class Answer(Stored, kw_only=True):
    value: Any
    at: float
    said: Said | None = None  # None when the deadline supplied the default
    surface: Surface | None = None


class Question(Request, kw_only=True):
    hash: str
    text: str
    shape: Shape
    ttl: float
    deadline: float
    reason: str | None = None
    respondents: tuple[str, ...] | None = None
    default: Any = None
    keys: list[str] = []
    state: Literal["pending", "answered", "timed_out", "abandoned"] = "pending"
    answer: Answer | None = None
    closed: Position | None = None
    settled: bool = False
    # The number of the step that asked it, or that had last been handed out.
    step: int = 0
    # Whoever asked has been told how it ended.
    fetched: bool = False

    @property
    def command(self) -> str:
        return f"/answer {self.id} {placeholder(self.shape)}"


class Approval(Request, kw_only=True):
    kind: ApprovalKind
    phase: str
    digest: str
    votes: list[Said] = []

    @property
    def command(self) -> str:
        return f"/approve {self.id}"


class ActionApproval(Request, kw_only=True):
    step: int
    phase: str
    summary: str
    deadline: float
    # The newest directive when it was asked. An abort after that abandons it, in any order of delivery.
    after: Position
    key: str | None = None
    state: Literal["pending", "approved", "rejected", "abandoned"] = "pending"
    expired: bool = False
    said: Said | None = None
    settled_at: float | None = None


class Decided(Frozen, kw_only=True, frozen=True):
    """What someone who comes too late to an approval is told."""

    id: str
    kind: ApprovalKind
    phase: str
    by: tuple[str, ...] = ()
    rejected: bool = False
    # How many steps the issue had been handed by then.
    steps: int = 0


class Stop(Request, kw_only=True):
    kind: Literal["escalation", "flag", "declared_wait", "skipped"]
    reason: str
    key: str | None = None
    until: float | None = None
    # Of a skip: the phase, and who skipped it.
    phase: str | None = None
    by: str | None = None
    open: bool = True


class Lease(Stored, kw_only=True):
    runner: str
    seconds: float
    until: float


StepState = Literal["working", "unattended", "stopping", "stopped"]
StepEvent = Literal["offered", "runner_left", "runner_back", "told_to_stop"]
_STEP_MOVES: dict[StepEvent, dict[StepState, StepState]] = {
    "offered": {"unattended": "working", "stopping": "working", "stopped": "working"},
    "runner_left": {"working": "unattended", "stopping": "stopped"},
    "runner_back": {"unattended": "working", "stopped": "stopping"},
    "told_to_stop": {"working": "stopping", "unattended": "stopped"},
}


class Feedback(Frozen, kw_only=True, frozen=True):
    """What a phase reported with its `next`, for the step that follows."""

    phase: str
    text: str


class Step(Stored, kw_only=True):
    number: int
    phase: str
    started_at: float = 0
    redo: bool = False
    redos: list[Redo] = []
    notes: list[Note] = []
    feedback: Feedback | None = None
    state: StepState
    lease: Lease | None = None
    runners_lost: int = 0
    # For a step that posts activity: whether it waits for a person or a runner, and when that last ended.
    waiting: bool = False
    free_since: float = 0
    quiet_since: float | None = None
    declared_wait: bool = False
    told_guidance: list[Position] = []
    told_answers: list[str] = []
    checkpoint_key: str | None = None
    checkpoint_text: str = ""

    @property
    def attended(self) -> bool:
        return self.state in ("working", "stopping")

    @property
    def was_stopped(self) -> bool:
        """Its agent was told to stop, so its work is not done, however the agent exits."""
        return self.state in ("stopping", "stopped")

    @property
    def lapsed_lease(self) -> Lease | None:
        """The lease of a runner that went silent, and may yet come back."""
        return None if self.attended else self.lease

    def move(self, event: StepEvent) -> None:
        self.state = _STEP_MOVES[event].get(self.state, self.state)


class Push(NamedTuple):
    before: str
    after: str
    # The phases whose evidence has followed it. A force-push can return to a commit, so none follows it twice.
    followed_by: list[str]


class Summary(Frozen, kw_only=True, frozen=True):
    version: int
    step: int
    at: float
    text: str


class Task(Stored, kw_only=True):
    issue: IssueText | None = None
    # When a person asked for the run, if the issue's text did not come with that.
    asked_at: int | None = None
    note: Said | None = None
    discussion: list[Remark] = []
    lacks_earlier: bool = False
    read: bool = False


class Merge(Frozen, kw_only=True, frozen=True):
    # The link at the time. A run on a pull request itself has none.
    pull_request: IssueKey | None
    at: int
    # Those that had begun by then.
    phases: tuple[str, ...]


class Run(Stored, kw_only=True):
    number: int
    declaration: Declaration
    started_at: float
    started_by: str | None = None
    label: str | None = None
    task: Task = field(default_factory=Task)
    began: Position
    implicit: bool = False
    called: bool = False
    checked_in: bool = False
    phase: str | None = None
    step: Step | None = None
    last_finished: int | None = None
    last_finished_phase: str | None = None
    next: str | None = None
    feedback: Feedback | None = None
    # How often in a row each phase has gone back: with no word from a person, and under a limit of its own.
    loops: dict[str, int] = {}
    retries: dict[str, int] = {}
    done: bool = False
    done_at: float = 0
    cancel: Said | None = None
    visited: list[str] = []
    redo_marks: dict[str, Position] = {}
    skipped: list[str] = []
    # The notes that each phase's earlier steps were given.
    earlier_notes: dict[str, list[Note]] = {}
    # Phases finished since they were last handed out, with what they showed.
    finished: dict[str, Evidence] = {}
    # The latest few of each phase, oldest first. They stay while the phase runs again.
    summaries: dict[str, list[Summary]] = {}
    heads: dict[str, str] = {}
    pushes: list[Push] = []
    approval: Approval | None = None
    last_decided: Decided | None = None
    approved: dict[str, Approval] = {}
    released: str | None = None
    spent: float = 0
    window_start: float = 0
    # The latest unfinished attempts whose cost is in `spent`.
    attempts: list[str] = []
    actions: list[ActionApproval] = []
    questions: list[Question] = []
    # Of questions, in the current step.
    rounds: int = 0
    answers_accepted: int = 0
    answers_rejected: int = 0
    stops: list[Stop] = []
    waits_in_a_row: int = 0
    pull_request: IssueKey | None = None
    # The number of the one that the App has opened or taken over for it.
    published: int | None = None
    # Each person's latest, which replaces their earlier requests for changes.
    approving_reviews: dict[str, Position] = {}
    dismissed_reviews: list[int] = []
    # Reviews whose redo has finished, and that have not been told so.
    addressed: list[Redo] = []
    merge: Merge | None = None
    # The issue was closed, and GitHub is being asked whether a merge did that.
    checks_merge: bool = False

    @property
    def is_merged(self) -> bool:
        return self.merge is not None and self.merge.pull_request == self.pull_request

    @property
    def redoable(self) -> list[str]:
        """What went into a merge is final."""
        names = self.declaration.names
        if self.merge is None or not self.is_merged:
            return names
        return (
            []
            if self.declaration.ends_on_merge
            else [each for each in names if each not in self.merge.phases]
        )


class Start(Stored, kw_only=True):
    label: str
    by: str
    at: int
    # On a public repository, false until GitHub confirms write permission.
    permitted: bool
    issue: IssueText | None = None
    note: Said | None = None


class IssueState(Stored, kw_only=True):
    # Empty once GitHub has been asked for it.
    title: str | None = None
    titled_at: int = 0
    # The digest of the newest title and body that we know of.
    described: str = ""
    described_at: int = 0
    pause: Mark | None = None
    abort: Mark | None = None
    resume: Mark | None = None
    # The newest `/cancel`. The stops before it ended with its run.
    cancel: Mark | None = None
    # A copy of the `/pause all` that stands, brought up to date whenever the state is loaded.
    repository_pause: RepositoryMark | None = None
    lists_repository_pause: bool = False
    # When the status comment gets its turn to show a change of that.
    status_due: float | None = None
    newest: Position = Position(0, 0)
    guidance: list[Guidance] = []
    redos: list[Redo] = []
    notes: list[Note] = []
    withdrawn: list[Position] = []
    # Accepted directives that owe their comment a rocket at the next step.
    receipts: list[Said] = []
    undecided: list[Directive] = []
    # A start label whose giver may be in a team that is being read.
    undecided_label: Labelled | None = None
    # Their authors are on no list, unless they have only just joined a team. Unlike `undecided`, they hold nothing.
    from_strangers: list[Directive] = []
    # The keys of the latest directives from other surfaces.
    acted: list[str] = []
    redo_count: int = 0
    last_applied: int | None = None
    closed_at: list[int] = []
    reopened_at: list[int] = []
    wanted_at: int = 0
    run: Run | None = None
    start: Start | None = None
    steps: int = 0
    events: int = 0
    touched_at: float = 0
    can_move: bool = False
    # Since when a worker could have taken the run, and whether that has been too long.
    offered_at: float | None = None
    no_worker: bool = False
    owes_wake: bool = False
    # The count of events when a dispatch was asked for, until the run is taken or stopped.
    woken_at: int = 0
    labelled: bool = False
    told_unlisted: bool = False
    replies_hour: int = 0
    replies: int = 0

    @property
    def flow(self) -> Flow:
        own = self.own_flow
        return "paused" if own == "running" and self.repository_pause else own

    @property
    def own_flow(self) -> Flow:
        return "abort" if self.holds(self.abort) else "paused" if self.holds(self.pause) else "running"

    def holds(self, stop: Mark | None) -> bool:
        if stop is None or stop.lifted_by:
            return False
        resume, cancel = self.resume, self.cancel
        return (resume is None or stop.outlasts(resume)) and (cancel is None or stop.outlasts(cancel))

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
_DECODER = decoder(IssueState)


def encode(state: IssueState) -> bytes:
    return to_json(state)


def decode(stored: bytes) -> IssueState:
    return _DECODER.decode(stored)
