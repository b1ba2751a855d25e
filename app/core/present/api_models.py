"""What orchestrators see: the API's answers, derived from the state."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from app.core.answers.types import AnswerType
from app.core.model.change import Context, Detail, Event
from app.core.model.policy import Surface
from app.core.model.state import Flow, IssueState, Question, Run, Stop
from app.core.requests import questions
from app.core.requests.card import Card, Kind
from app.core.requests.obstacles import RunStanding, find_obstacle, run_standing
from app.core.runs.status import RunStatus, budget_left, earliest_redo, run_status
from app.core.steps import task


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)


HoldDetail = Annotated[
    str,
    Field(
        description="Only during the server's hold: why, and what ends it.", exclude_if=lambda text: not text
    ),
]


class Waiting(BaseModel):
    reason: str
    clears: str
    detail: HoldDetail = ""


class RunView(BaseModel):
    number: int
    status: RunStatus
    standing: RunStanding
    pipeline: str | None
    phases: list[str]
    phase: str | None
    step: int | None
    step_open: bool
    spent: float
    budget: float | None
    budget_left: float | None
    pull_request: int | None
    merged: bool
    answers_accepted: int
    answers_rejected: int
    started_at: datetime


class RepositoryPause(BaseModel):
    by: str
    note: str | None
    issue: str = Field(description="The issue on which `/pause all` was given.")
    surface: Surface
    since: datetime


class SteeringState(BaseModel):
    issue: str
    title: str | None
    flow: Flow
    repository_pause: RepositoryPause | None
    guidance: str | None
    redo_phase: str | None
    redo_count: int
    last_applied_ts: datetime | None
    waiting: Waiting | None
    run: RunView | None


def steering_state(state: IssueState, context: Context) -> SteeringState:
    found = find_obstacle(state, context)
    return SteeringState(
        issue=context.issue,
        title=state.title or None,
        flow=state.flow,
        repository_pause=_repository_pause(state, context),
        guidance="\n".join(entry.text for entry in state.standing_guidance) or None,
        redo_phase=earliest_redo(state),
        redo_count=state.redo_count,
        last_applied_ts=moment(state.last_applied) if state.last_applied else None,
        waiting=Waiting(reason=found.reason, clears=found.clears, detail=found.detail) if found else None,
        run=_run(state, state.run, context) if state.run else None,
    )


def _repository_pause(state: IssueState, context: Context) -> RepositoryPause | None:
    if (pause := state.repository_pause) is None:
        return None
    return RepositoryPause(
        by=pause.by,
        note=pause.text or None,
        issue=f"{context.repository.name}#{pause.number}",
        surface=pause.surface,
        since=moment(pause.position.at),
    )


def _run(state: IssueState, run: Run, context: Context) -> RunView:
    return RunView(
        number=run.number,
        status=run_status(state, run),
        standing=run_standing(state, run, context),
        pipeline=run.declaration.pipeline,
        phases=run.declaration.names,
        phase=run.phase,
        step=state.steps if run.phase else None,
        step_open=run.step is not None,
        spent=run.spent,
        budget=run.declaration.budget,
        budget_left=budget_left(run),
        pull_request=run.pull_request.number if run.pull_request else None,
        merged=run.is_merged,
        answers_accepted=run.answers_accepted,
        answers_rejected=run.answers_rejected,
        started_at=moment(run.started_at),
    )


class AnswerView(BaseModel):
    id: str
    hash: str
    question: str
    value: JsonValue
    note: str | None
    respondent: str | None
    surface: Surface | None
    received_at: datetime | None
    default: bool


class QuestionView(AnswerView):
    state: Literal["pending", "answered", "timed_out", "abandoned"]
    issue: str
    run: int
    reason: str | None
    type: AnswerType
    options: list[str]
    other: bool
    respondents: list[str]
    ttl: float
    effective_ttl: float
    deadline: datetime


def answer(question: Question) -> AnswerView:
    given = question.answer
    said = given.said if given else None
    return AnswerView(
        id=question.id,
        hash=question.hash,
        question=question.text,
        value=given.value if given else None,
        note="\n\n".join(filter(None, (said.prose, said.text))) or None if said else None,
        respondent=said.by if said else None,
        surface=given.surface if given else None,
        received_at=moment(given.at) if given else None,
        default=given is not None and given.said is None,
    )


def answers(state: IssueState) -> list[AnswerView]:
    return [answer(question) for question in state.run.questions if question.answer] if state.run else []


def question(asked: Question, state: IssueState, context: Context) -> QuestionView:
    return QuestionView(
        **dict(answer(asked)),
        state=asked.state,
        issue=context.issue,
        run=state.run.number if state.run else 0,
        reason=asked.reason,
        type=asked.shape.type,
        options=list(asked.shape.options),
        other=asked.shape.other,
        respondents=sorted(questions.respondents(asked, context)),
        ttl=asked.ttl,
        effective_ttl=min(asked.ttl, questions.LONGEST_TTL),
        deadline=moment(asked.deadline),
    )


class ApprovedView(BaseModel):
    summary: str | None
    url: str | None
    digest: str | None
    commit: str | None
    by: list[str]


def approved(run: Run) -> dict[str, ApprovedView]:
    return {phase: ApprovedView(**dict(shown), by=by) for phase, (shown, by) in task.approved(run).items()}


class RunDecision(BaseModel):
    action: Literal["run"] = "run"
    step: int
    phase: str
    redo: bool
    task: str
    approved: dict[str, ApprovedView]
    guidance: str
    answers: list[AnswerView]
    token: str
    state: SteeringState


class StopDecision(BaseModel):
    action: Literal["wait", "abort"]
    reason: str
    clears: str
    detail: HoldDetail = ""
    state: SteeringState


class DoneDecision(BaseModel):
    action: Literal["done"] = "done"
    state: SteeringState


Decision = Annotated[RunDecision | StopDecision | DoneDecision, Field(discriminator="action")]


class Continue(BaseModel):
    action: Literal["continue"] = "continue"
    guidance: str = ""


class Halt(BaseModel):
    action: Literal["hold", "stop"]
    reason: str
    clears: str
    detail: HoldDetail = ""
    guidance: str = ""


Signal = Annotated[Continue | Halt, Field(discriminator="action")]


class StopView(BaseModel):
    id: str
    kind: str
    reason: str
    until: datetime | None


def stop(opened: Stop) -> StopView:
    until = datetime.fromtimestamp(opened.until, UTC) if opened.until else None
    return StopView(id=opened.id, kind=opened.kind, reason=opened.reason, until=until)


class EventView(BaseModel):
    seq: int
    at: datetime
    kind: str
    by: str | None
    surface: Surface | None
    detail: dict[str, Detail]


class Events(BaseModel):
    events: list[EventView]
    more: bool


def event(entry: Event) -> EventView:
    return EventView.model_validate(entry, from_attributes=True)


class NoteView(BaseModel):
    by: str
    text: str


class QueueItem(BaseModel):
    id: str
    kind: Kind
    issue: str
    title: str | None
    url: str
    what: str
    text: str | None = Field(description="The whole of what the agent wrote, as Markdown.")
    notes: list[NoteView] = Field(description="What people wrote as they stopped the run or gave their vote.")
    unblocks: str
    command: str
    since: datetime
    people: list[str]


class Queue(BaseModel):
    summary: str
    items: list[QueueItem]
    ahead: list[QueueItem]


def queue_item(item: Card, state: IssueState, context: Context, web_url: str) -> QueueItem:
    return QueueItem(
        id=item.id,
        kind=item.kind,
        issue=context.issue,
        title=state.title or None,
        url=f"{web_url}/{context.repository.name}/issues/{context.number}",
        what=item.what,
        text=item.body.prose,
        notes=[NoteView(by=note.by, text=note.text) for note in item.body.notes],
        unblocks=item.unblocks,
        command=item.command,
        since=moment(item.since),
        people=sorted(item.people),
    )


class FeedItem(BaseModel):
    issue: str
    kind: Literal["run", "start"]
    pipeline: str | None
    label: str | None


class Feed(BaseModel):
    cursor: int
    items: list[FeedItem]
    detail: HoldDetail = ""


def feed_item(state: IssueState, context: Context) -> FeedItem:
    if state.start and not state.can_move:
        return FeedItem(issue=context.issue, kind="start", pipeline=None, label=state.start.label)
    return FeedItem(issue=context.issue, kind="run", pipeline=state.declaration.pipeline, label=None)
