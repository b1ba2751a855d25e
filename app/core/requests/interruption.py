"""A redo of the running phase, or of an earlier one, takes effect at once: nothing that the step asked holds it up."""

from app.core.model.change import Change
from app.core.requests.questions import abandon
from app.core.requests.queue import unsettled
from app.core.runs.status import rewinding_redo


def abandon_requests(change: Change) -> None:
    """If such a redo is pending. A step that loses a request has not done its work, even if the redo is then deleted."""
    state, events = change.state, len(change.events)
    if (run := state.run) is None or (redo := rewinding_redo(state, run)) is None:
        return
    abandon(change, redo.position)
    for request in list(unsettled(state)):
        request.abandon(change)
    if run.step and len(change.events) > events:
        run.step.move("told_to_stop")
