"""The audit trail in words."""

from collections import defaultdict
from collections.abc import Sequence

from app.core import messages
from app.core.model.change import Event
from app.core.model.state import IssueState
from app.core.requests.queue import unsettled
from app.core.runs.status import run_status
from app.core.text.escape import inline

_SENTENCES = {
    "run_started": "Run {run} started",
    "run_done": "Run {run} is done",
    "orchestrator_called": "An orchestrator called",
    "step_started": "Step {step} started: {phase}",
    "step_finished": "Step {step} finished: {phase}",
    "step_abandoned": "Step {step} was abandoned: {phase}",
    "step_stopped": "Step {step} was stopped",
    "step_taken_over": "Another runner took over step {step}",
    "step_released": "The runner gave up step {step}",
    "agent_checked_in": "The agent checked in during step {step}",
    "runner_silent": "The runner went silent during step {step}",
    "runner_back": "The runner came back to step {step}",
    "step_quiet": "Step {step} went quiet",
    "quiet_ended": "Step {step} is no longer quiet",
    "no_worker": "No worker had taken the run after a minute",
    "worker_came": "A worker took the run",
    "stop_received": "The orchestrator was told to stop: {reason}",
    "question_asked": "The agent asked {id}",
    "approval_requested": "Approval {id} was requested for {phase}",
    "escalation": "The agent escalated: {id}",
    "flag": "The agent raised the flag {id}",
    "declared_wait": "The run went to sleep: {id}",
    "woke": "The run woke: {id}",
    "pushed": "Commit {commit} was pushed",
    "linked": "Pull request {pull_request} was linked",
    "unlinked": "Pull request {pull_request} was linked to another issue",
}
# What became of a request. Each reads well alone, under the request, as well as in the trail.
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
    "approval_voided": "Withdrawn, because the run has changed",
    "settled": "Resumed",
    "dismissed": "Dismissed",
}
_OUTCOMES = {"refused": ", which was refused", "not_understood": ", which was not understood"}


def sentence(event: Event) -> str:
    """Markdown that uses only code spans."""
    detail = event.detail
    if event.kind == "directive":
        given = f"`/{detail['verb']}`" if detail["verb"] else "a comment"
        return f"{event.by} gave {given}{_OUTCOMES.get(str(detail['outcome']), '')}"
    words = {
        name: str(value) if isinstance(value, int) else inline(str(value)) for name, value in detail.items()
    }
    if event.kind in _ENDINGS:
        about = f" for {words['phase']}" if "phase" in words else ""
        why = f" ({detail['why']})" if "why" in detail else ""
        return f"{_ending(event.kind, event)}: {words['id']}{about}{why}"
    if known := _SENTENCES.get(event.kind):
        redo = " (redo)" if detail.get("redo") else ""
        return known.format_map(defaultdict(str, words, by=event.by or "")) + redo
    by = f" by {event.by}" if event.by else ""
    rest = ", ".join(f"{name} {word}" for name, word in words.items())
    return event.kind.replace("_", " ").capitalize() + by + (rest and f": {rest}")


def _ending(kind: str, event: Event) -> str:
    return _ENDINGS[kind] + (f" by {event.by}" if event.by else "")


def _with_surface(kind: str, event: Event) -> str:
    return _ending(kind, event) + (f", from {messages.SURFACES[event.surface]}." if event.surface else ".")


def what_became_of(id_: str, kind: str | None, state: IssueState, events: Sequence[Event]) -> str:
    """How a request that was shown as `kind` ended, as plain text, from the end of the audit trail."""
    still_open = {request.id: request.kind for request in unsettled(state)}
    for event in reversed(events):
        if event.detail.get("id") == id_ and event.kind in _ENDINGS:
            # Timing out is how that kind begins, and not how it ends.
            if kind == "timed_out" and event.kind != "settled":
                break
            needs_more = event.kind == "approved" and id_ in still_open
            return _with_surface(event.kind, event) + (" It needs someone else too." if needs_more else "")
    if state.run and (status := run_status(state, state.run)) != "active":
        return "The issue was closed." if status == "closed" else "The run is over."
    if kind in ("paused", "abort"):
        if kind in still_open.values():
            return "A newer stop stands in its place."
        for event in reversed(events):
            if (event.detail.get("verb"), event.detail.get("outcome")) == ("resume", "accepted"):
                return _with_surface("settled", event)
    return "This no longer waits for you."
