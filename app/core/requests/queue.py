"""What waits on whom, derived from the state at each read."""

from collections.abc import Iterator

from app.core.model.change import Change, Context
from app.core.model.ids import derived_id
from app.core.model.state import IssueState
from app.core.requests.actions import open_actions
from app.core.requests.approvals import APPROVAL_KINDS
from app.core.requests.card import Body, Card
from app.core.requests.escalations import STOP_KINDS
from app.core.requests.no_worker import NoWorker
from app.core.requests.questions import OpenQuestion, TimedOutQuestion
from app.core.requests.request import OpenRequest
from app.core.requests.stops import QuietStep, RepositoryPaused, SilentRunner, open_stops
from app.core.runs.status import gates_of, is_closed, is_over, run_status


def unsettled(state: IssueState) -> Iterator[OpenRequest]:
    """Every request that nobody has settled, of every kind, whether or not its run has ended meanwhile."""
    yield from open_stops(state)
    if state.repository_pause:
        yield RepositoryPaused(state, state.repository_pause)
    run = state.run
    # A silent runner says the same, and more.
    if state.no_worker and state.offered_at and not (run and run.step and run.step.lapsed_lease):
        yield NoWorker(state, state.offered_at)
    if run is None:
        return
    for stop in run.stops:
        if stop.open:
            yield STOP_KINDS[stop.kind](state, run, stop)
    for question in run.questions:
        if question.state == "pending":
            yield OpenQuestion(state, run, question)
        elif question.state == "timed_out" and not question.settled:
            yield TimedOutQuestion(state, run, question)
    yield from open_actions(state, run)
    if run.approval:
        yield APPROVAL_KINDS[run.approval.kind](state, run, run.approval)
    if run.step and (lease := run.step.lapsed_lease):
        yield SilentRunner(state, run.step, lease)
    if run.step and run.step.quiet_since is not None:
        yield QuietStep(state, run.step, run.step.quiet_since)


def open_requests(state: IssueState) -> list[OpenRequest]:
    """Those that still matter. Cancelling a run, or closing a finished one's issue, leaves nothing to review."""
    run = state.run
    if run is None or not is_over(state, run):
        return list(unsettled(state))
    if run.cancel or is_closed(state, run):
        return []
    return [request for request in unsettled(state) if request.outlives_the_run]


def posted_requests(state: IssueState) -> dict[int, OpenRequest]:
    """The open ones whose comments are up, by the comment's id."""
    requests = open_requests(state) if state.run else ()
    return {each.posting.comment_id: each for each in requests if each.posting and each.posting.comment_id}


def queued(state: IssueState) -> list[OpenRequest]:
    """A closed issue keeps its requests, but bothers nobody with them."""
    own = [] if state.run and run_status(state, state.run) == "closed" else open_requests(state)
    if (pause := state.repository_pause) is None:
        return own
    # A repository's pause is one item, however many runs it holds.
    listed = [RepositoryPaused(state, pause)] if state.lists_repository_pause else []
    return [*listed, *(request for request in own if not request.stops_the_repository)]


def cards(state: IssueState, context: Context) -> list[Card]:
    found = (request.card(context) for request in queued(state))
    return sorted(found, key=lambda card: card.urgency.rank(context.now))


def cards_of_the_issue(state: IssueState, context: Context) -> list[Card]:
    """For someone who looks at this issue alone: with its repository's pause, wherever the queue lists that."""
    pause = state.repository_pause
    first = [RepositoryPaused(state, pause).card(context)] if pause else []
    return [*first, *(card for card in cards(state, context) if not card.stops_the_repository)]


def pass_deadlines(change: Change) -> None:
    for request in list(unsettled(change.state)):
        if request.deadline is not None and request.deadline <= change.context.now:
            request.expire(change)


def gates_ahead(state: IssueState, context: Context) -> list[Card]:
    run = state.run
    if run is None or run_status(state, run) != "active":
        return []
    asked = run.approval.phase if run.approval and run.approval.kind == "gate" else None
    return [
        Card(
            id=derived_id("g", run.number, phase),
            kind="gate_ahead",
            title="Gate ahead",
            what=f"{phase} will need approval when it finishes.",
            body=Body(headline=f"`{phase}` will need approval when it finishes."),
            blocks="nothing",
            unblocks="nothing yet",
            since=run.started_at,
            people=gate.eligible(context.people, context.teams),
            needs_a_person=False,
        )
        for phase, gate in gates_of(run, context).items()
        if phase not in run.approved and phase != asked
    ]
