"""How a request ended, from the audit trail."""

from collections.abc import Iterable, Sequence

from app.core import messages
from app.core.model.change import Event
from app.core.model.state import IssueState
from app.core.requests.queue import unsettled
from app.core.runs.status import run_status

_ENDINGS = {
    "question_answered": "Answered",
    "question_defaulted": "Nobody answered in time, so the agent's default was used",
    "question_timed_out": "Nobody answered in time",
    "question_abandoned": "Abandoned when its step was stopped",
    "stop_abandoned": "Abandoned when its step was stopped",
    "action_abandoned": "Abandoned when its step ended or was stopped",
    "action_expired": "Abandoned, because nobody decided within a day",
    "approved": "Approved",
    "rejected": "Rejected",
    "approval_voided": "Withdrawn",
    "settled": "Resumed",
    "repository_resumed": "Resumed",
    "dismissed": "Dismissed",
}
_WITHDRAWALS = {
    "comment changed": "someone changed its comment",
    "new evidence": "the agent has reported anew",
    "merged": "the pull request was merged",
    "pushed": "a push replaced the commit",
    "runs again": "the phase runs again",
}
_CAUSES = {"redo": "asked for a redo", "cancel": "cancelled the run", "skip": "skipped a phase"}


def why_withdrawn(voided: Event, events: Iterable[Event]) -> str:
    if why := _WITHDRAWALS.get(str(voided.detail.get("why"))):
        return why
    # The events of one change share their time.
    for event in events:
        if (event.at, event.detail.get("outcome")) == (voided.at, "accepted") and (
            deed := _CAUSES.get(str(event.detail["verb"]))
        ):
            return f"{event.by} {deed}"
    return "the run has changed"


def _with_surface(kind: str, event: Event) -> str:
    by = f" by {event.by}" if event.by else ""
    return _ENDINGS[kind] + by + (f", from {messages.SURFACES[event.surface]}." if event.surface else ".")


def what_became_of(id_: str, kind: str | None, state: IssueState, events: Sequence[Event]) -> str:
    """How a request that was shown as `kind` ended, as plain text, from the end of the audit trail."""
    still_open = {request.id: request.kind for request in unsettled(state)}
    for event in reversed(events):
        if event.detail.get("id") == id_ and event.kind in _ENDINGS:
            # Timing out is how that kind begins, and not how it ends.
            if kind == "timed_out" and event.kind != "settled":
                break
            if event.kind == "approval_voided":
                return f"{_ENDINGS[event.kind]}, because {why_withdrawn(event, events)}."
            needs_more = event.kind == "approved" and id_ in still_open
            return _with_surface(event.kind, event) + (" It needs someone else too." if needs_more else "")
    if state.run and (status := run_status(state, state.run)) != "active":
        return "The issue was closed." if status == "closed" else "The run is over."
    if kind in ("silent_runner", "no_worker") and state.run and state.run.step and state.run.step.attended:
        return (
            "The run is being worked on again." if kind == "silent_runner" else "A worker has taken the run."
        )
    if kind in ("paused", "abort"):
        if kind in still_open.values():
            return "A newer stop stands in its place."
        for event in reversed(events):
            if (event.detail.get("verb"), event.detail.get("outcome")) == ("resume", "accepted"):
                return _with_surface("settled", event)
    return "This no longer waits for you."
