"""Every change of state: `decide(state, context, rule) -> (state, events, effects)`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from app.core.directives import dispatch, pause_all
from app.core.model.change import Change, Context, Event
from app.core.model.effects import Effect, ReadTitle, SetLabel, ShowStatus, WakeWorkflow
from app.core.model.inputs import IssueKey
from app.core.model.state import IssueState, RepositoryMarks, decode, encode
from app.core.present.outcomes import show_outcomes
from app.core.requests import actions, approvals, no_worker
from app.core.requests.interruption import abandon_requests
from app.core.requests.obstacles import can_move, find_obstacle
from app.core.requests.queue import gates_ahead, pass_deadlines, posted_requests, queued, unsettled
from app.core.runs import repository_pause
from app.core.runs.status import is_syncing, is_unfinished, run_status, wants_start
from app.core.steps import activity, checkpoints

_LOOK_AGAIN = 5.0

T = TypeVar("T")


class Handles(NamedTuple):
    """The other names by which an issue is found."""

    # Action approvals too.
    questions: frozenset[str] = frozenset()
    pull_request: IssueKey | None = None


_NO_HANDLES = Handles()


@dataclass(slots=True, kw_only=True)
class Outcome(Generic[T]):
    state: IssueState
    stored: bytes
    handles: Handles
    former_handles: Handles
    # A transfer has joined two audit trails.
    renumbers_events: bool
    events: list[Event]
    effects: list[Effect]
    result: T
    # When the clock alone will next change the state.
    due: float | None
    in_queue: bool
    in_feed: bool
    offer_again: bool
    unfinished: bool
    expired: bool
    moved_to: IssueKey | None
    marks: RepositoryMarks
    # A `/pause all` waits here for GitHub's word.
    holds_repository: bool


def decide(stored: bytes, context: Context, rule: Callable[[Change], T]) -> Outcome[T]:
    """The state comes encoded, so the rule changes a copy of its own and a failure leaves nothing behind."""
    change = Change(state := decode(stored), context)
    former_handles, former_events = _handles(state), state.events
    checkpoints.allow_for_outage(change)
    posted = posted_requests(state).keys()
    wanted_start = wants_start(state)
    # Every run of the repository has these events at once, so they edit no status comment at once.
    shared_events = repository_pause.follow(change)
    result = rule(change)
    _settle(change)
    has_news = len(change.events) > shared_events and (state.run or wanted_start)
    is_its_turn = state.status_due is not None and state.status_due <= context.now
    if has_news or is_its_turn or wants_start(state) != wanted_start:
        state.status_due = None
        change.effects.append(ShowStatus())
    if settled := posted - posted_requests(state).keys():
        show_outcomes(change, decode(stored), settled)
    expires = _expiry(state, context)
    expired = expires is not None and expires <= context.now
    return Outcome(
        state=state,
        stored=encode(state),
        handles=_NO_HANDLES if expired else _handles(state),
        former_handles=former_handles,
        renumbers_events=state.events != former_events + len(change.events),
        events=change.events,
        effects=change.effects,
        result=result,
        due=min(filter(None, (*_timers(state, context), expires)), default=None),
        in_queue=not expired and bool(queued(state) or gates_ahead(state, context)),
        in_feed=(state.can_move or wants_start(state)) and not (context.unprocessed or state.undecided),
        offer_again=change.offer_again,
        unfinished=is_unfinished(state),
        expired=expired,
        moved_to=change.moved_to,
        marks=change.marks,
        holds_repository=bool(state.undecided) and pause_all.is_undecided(state),
    )


def _handles(state: IssueState) -> Handles:
    run = state.run
    if run is None:
        return _NO_HANDLES
    return Handles(frozenset([each.id for each in (*run.questions, *run.actions)]), run.pull_request)


def _settle(change: Change) -> None:
    """Let time pass, and bring everything that follows from the state in line with it."""
    state, context = change.state, change.context
    if state.undecided:
        dispatch.retry_undecided(change)
    repository_pause.follow(change)
    if state.run:
        if change.asked:
            abandon_requests(change)
        actions.abandon_stale(change)
        pass_deadlines(change)
        checkpoints.notice_silence(change)
        approvals.keep_request_current(change)
        activity.notice_quiet(change)
    _wake_workflow(change)
    no_worker.watch(change)
    if state.title is None and (state.run or state.start or state.pause or state.abort):
        state.title = ""
        change.effects.append(ReadTitle())
    if state.labelled != (state.flow == "abort"):
        state.labelled = not state.labelled
        change.effects.append(SetLabel(present=state.labelled))
    if change.events or not state.touched_at:
        state.touched_at = context.now


def _wake_workflow(change: Change) -> None:
    """Once each time the run becomes able to move, but not while the workflow would only be told to wait."""
    state, context = change.state, change.context
    could_move, state.can_move = state.can_move, can_move(state, context)
    wake = context.policy.wake
    turned_away = change.attended and change.offer_again
    became_able = not could_move and not change.attended
    state.owes_wake = bool(wake) and state.can_move and (state.owes_wake or became_able or turned_away)
    if not state.can_move:
        state.woken_at = 0
    elif wake and state.owes_wake and find_obstacle(state, context) is None:
        state.owes_wake, state.woken_at = False, state.events
        change.effects.append(WakeWorkflow(workflow=wake.workflow, ref=wake.ref, at=state.woken_at))


def _timers(state: IssueState, context: Context) -> list[float | None]:
    waits_for_the_server = state.owes_wake or any(
        not context.slug or each.author.teams == "reading" for each in state.undecided
    )
    timers: list[float | None] = [context.now + _LOOK_AGAIN] if waits_for_the_server else []
    timers += [no_worker.deadline(state), state.status_due]
    if run := state.run:
        deadlines = (request.deadline for request in unsettled(state) if request.deadline is not None)
        # One that has passed is waiting for unread deliveries.
        timers += [at if at > context.now else context.now + _LOOK_AGAIN for at in deadlines]
        if run.step and run.step.lease and run.step.attended:
            timers.append(run.step.lease.until)
        if run.step and run.step.quiet_since is None:
            timers.append(activity.turns_quiet(state, context))
    return timers


def _expiry(state: IssueState, context: Context) -> float | None:
    if state.run:
        dormant = run_status(state, state.run) != "active"
    else:
        dormant = state.own_flow == "running" and not state.standing_guidance and not state.redos
    if not dormant or state.lists_repository_pause:
        return None
    expires = state.touched_at + context.policy.retention_days * 86_400
    return max(expires, context.now + _LOOK_AGAIN) if is_syncing(state, context) else expires
