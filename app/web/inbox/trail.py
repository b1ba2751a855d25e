"""The audit trail in words."""

from collections import defaultdict

from app.core.model.change import Event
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
    "stop_received": "The orchestrator was told to stop: {reason}",
    "question_asked": "The agent asked {id}",
    "question_answered": "{by} answered {id}",
    "question_timed_out": "{id} timed out",
    "question_defaulted": "{id} took its default",
    "question_abandoned": "{id} was abandoned",
    "approval_requested": "Approval {id} was requested for {phase}",
    "approval_voided": "Approval {id} is void: {why}",
    "approved": "{by} approved {id} for {phase}",
    "rejected": "{by} rejected {id} for {phase}",
    "escalation": "The agent escalated: {id}",
    "flag": "The agent raised the flag {id}",
    "declared_wait": "The run went to sleep: {id}",
    "woke": "The run woke: {id}",
    "settled": "{by} settled {id}",
    "dismissed": "{by} reviewed {id}",
    "pushed": "Commit {commit} was pushed",
    "linked": "Pull request {pull_request} was linked",
}
_OUTCOMES = {"refused": ", which was refused", "not_understood": ", which was not understood"}


def sentence(event: Event) -> str:
    """Markdown that uses only code spans."""
    detail = event.detail
    if event.kind == "directive":
        return f"{event.by} gave `/{detail['verb']}`{_OUTCOMES.get(str(detail['outcome']), '')}"
    words = {
        name: str(value) if isinstance(value, int) else inline(str(value)) for name, value in detail.items()
    }
    if known := _SENTENCES.get(event.kind):
        redo = " (redo)" if detail.get("redo") else ""
        return known.format_map(defaultdict(str, words, by=event.by or "")) + redo
    by = f" by {event.by}" if event.by else ""
    rest = ", ".join(f"{name} {word}" for name, word in words.items())
    return event.kind.replace("_", " ").capitalize() + by + (rest and f": {rest}")
