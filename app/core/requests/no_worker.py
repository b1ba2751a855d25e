"""A run that could move, or be started, and that nobody takes."""

from app.core import messages
from app.core.model.change import Change, Context
from app.core.model.ids import derived_id
from app.core.model.state import IssueState
from app.core.requests.card import Body
from app.core.requests.request import OpenRequest
from app.core.runs.status import is_syncing, wants_start

GRACE = 60.0


class NoWorker(OpenRequest):
    kind = "no_worker"
    title = "No worker"
    blocks = "steps"
    # A start label may be waiting to replace the finished run.
    outlives_the_run = True

    def __init__(self, state: IssueState, offered_at: float) -> None:
        self.state, self.offered_at, self.id = state, offered_at, derived_id("r", "no worker", offered_at)

    def since(self, context: Context) -> float:
        return self.offered_at

    def what(self) -> str:
        return "The run can go on, but no worker has taken it. Start one, or check that one is free."

    def body(self, context: Context) -> Body:
        return Body(headline=f"The run can go on, but no worker has taken it. {messages.CHECK_THE_WORKER}")

    def in_force(self, context: Context) -> bool:
        """It goes when a worker comes, and keeps none away."""
        return False


def watch(change: Change) -> None:
    state, context = change.state, change.context
    if not (state.can_move or wants_start(state)):
        # Only an event brings the status and the notices up to date.
        if state.no_worker and not change.events:
            change.record("worker_came")
        state.offered_at, state.no_worker = None, False
    elif state.offered_at is None:
        state.offered_at = context.now
    elif (due := deadline(state)) and due <= context.now:
        # No worker is offered a run while the server holds it.
        if context.hold or is_syncing(state, context):
            state.offered_at = context.now
        else:
            state.no_worker = True
            change.record("no_worker")
            _tell_whoever_asked(change)


def _tell_whoever_asked(change: Change) -> None:
    """They may have gone to bed, and an edit of the status tells nobody."""
    state, run = change.state, change.state.run
    if state.start and not state.can_move:
        change.reply(f"no_worker.{state.start.at}", messages.no_worker_came(state.start.by))
    # A workflow that is woken often takes longer than this to start.
    elif run and run.started_by and not change.context.policy.wake:
        lost = run.step.phase if run.step and run.step.lapsed_lease else None
        change.reply(
            f"no_worker.{state.offered_at}", messages.no_worker_came(run.started_by, lost_during=lost)
        )


def deadline(state: IssueState) -> float | None:
    return None if state.offered_at is None or state.no_worker else state.offered_at + GRACE
