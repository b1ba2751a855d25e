"""What becomes of a run when GitHub refuses an effect that it depends on."""

from app.core.model.change import Change
from app.core.model.effects import Announce, CheckPermission, Effect, WakeWorkflow
from app.core.model.pipeline import StopRequest
from app.core.requests.escalations import AgentStop, add_stop
from app.core.requests.obstacles import can_move
from app.core.runs.status import is_over

_DISPATCH = (
    "The workflow `{workflow}` could not be started. {why}. "
    "Check the workflow, and `wake` in the server's settings. Resuming tries again."
)
_PERMISSION = (
    "A directive did not act, because its author's permission could not be checked. {why}. "
    "It may have been a stop, so read the thread. `steersman-server doctor` checks the App's permissions."
)
_COMMENT = "A request that the run waits for could not be posted, and is only in the queue. {why}."


def effect_refused(change: Change, effect: Effect, why: str) -> None:
    """`why` holds GitHub's message."""
    state, why = change.state, why.rstrip(".")
    if state.run is None or is_over(state, state.run):
        return
    match effect:
        # A run that has been taken or stopped meanwhile no longer needs waking.
        case WakeWorkflow() if can_move(state, change.context):
            _tell(change, "escalation", _DISPATCH.format(workflow=effect.workflow, why=why))
        # The directive that waited for it may have been a stop.
        case CheckPermission():
            _tell(change, "escalation", _PERMISSION.format(why=why))
        # The run already waits for a person, whose answer alone should let it go on.
        case Announce(stops_the_run=True):
            _tell(change, "flag", _COMMENT.format(why=why))


def _tell(change: Change, kind: AgentStop, reason: str) -> None:
    if not any(stop.open and stop.reason == reason for stop in change.run.stops):
        add_stop(change, kind, StopRequest(reason=reason))
