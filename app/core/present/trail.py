"""The audit trail as a story: who did what, and in which words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from app.core.model.change import Event, Words
from app.core.model.inputs import Source
from app.core.model.state import IssueState
from app.core.present.events import why_withdrawn
from app.core.text.escape import inline
from app.core.text.gist import gist
from app.core.text.units import money

_SENTENCES = {
    "run_started": "Run {run} started",
    "run_done": "Run {run} is done",
    "start_requested": "{by} asked for a run",
    "start_outdated": "The run was cancelled, because someone else edited the issue after it was asked for",
    "start_withdrawn": "{by} took the start label off",
    "orchestrator_called": "The pipeline asked for its first step",
    "step_started": "Step {step} started: {phase}",
    "step_finished": "Step {step} finished: {phase}",
    "step_abandoned": "Step {step} was abandoned: {phase}",
    "step_stopped": "Step {step} was stopped",
    "step_taken_over": "Another runner took over step {step}",
    "step_released": "The runner gave up step {step}",
    "attempt_cost": "An attempt ended unfinished",
    "agent_checked_in": "The agent checked in during step {step}",
    "runner_silent": "The runner went silent during step {step}",
    "runner_back": "The runner came back to step {step}",
    "step_quiet": "Step {step} went quiet",
    "quiet_ended": "Step {step} is no longer quiet",
    "no_worker": "No worker had taken the run after a minute",
    "worker_came": "A worker took the run",
    "repository_paused": "{by} paused every run in the repository",
    "repository_resumed": "{by} lifted the repository's pause",
    "stop_received": "The pipeline was told to stop",
    "question_asked": "The agent asked",
    "question_answered": "{by} answered {request}",
    "question_defaulted": "Nobody answered {request} in time, so the default was used",
    "question_timed_out": "Nobody answered {request} in time",
    "question_abandoned": "The step was stopped, and no longer waits for {request}",
    "stop_abandoned": "The step was stopped, and no longer waits for {request}",
    "approval_requested": "Approval was requested for {approval}",
    "approved": "{by} approved {approval}",
    "rejected": "{by} rejected {approval}",
    "approval_voided": "The approval for {phase} was withdrawn, because {why}",
    "action_abandoned": "The step no longer waits for {request}",
    "action_expired": "Nobody decided on {request} within a day",
    "request_tampered": "Someone changed the comment of a request, so it was posted anew",
    "escalation": "The run stopped for a person",
    "settled": "{by} settled {request}",
    "flag": "The agent flagged something",
    "dismissed": "{by} reviewed {request}",
    "declared_wait": "The run went to sleep",
    "woke": "The run woke",
    "withdrawn": "A comment was deleted, and what it had asked for was withdrawn",
    "redo_dropped": "The run has no phase {phase}, so the redo from {by} was dropped",
    "skip_dropped": "The run has no ungated phase {phase}, so its skip was dropped",
    "pushed": "Commit {commit} was pushed",
    "linked": "Pull request #{pull_request} was linked",
    "unlinked": "Pull request #{pull_request} was linked to another issue",
    "published": "Pull request #{pull_request} is ready for review",
    "review_addressed": "A review was addressed in {commit}",
    "review_withdrawn": "The review by {by} no longer requests changes",
    "merged": "Pull request #{pull_request} was merged",
    "closed_without_merge": "No merge had closed the issue",
    "issue_edited": "The issue was edited, which the run does not take",
    "issue_edit_undone": "The issue is again as the run has it",
    "issue_closed": "The issue was closed",
    "issue_reopened": "The issue was reopened",
    "issue_arrived": "The issue was transferred here",
}
_DEEDS = {
    "steer": "gave guidance",
    "unsteer": "cleared the guidance",
    "pause": "paused the run",
    "abort": "aborted the run",
    "resume": "resumed the run",
    "cancel": "cancelled the run",
    "redo": "asked to redo {phases}",
    "skip": "skipped {phases}",
}
# What these did has an event of its own, which says more.
_TOLD_BY_THEIR_EFFECT = ("answer", "approve", "reject", "dismiss", "start", "pause all", "resume all")
_OUTCOMES = {"refused": " (refused)", "not_understood": " (not understood)"}
_APPROVALS = {"action": "{request}", "budget": "more budget", "step_approval": "a step of {phase}"}
_OPENINGS = ("question_asked", "approval_requested", "escalation", "flag", "declared_wait")


class Entry(NamedTuple):
    event: Event
    # Our own words, as Markdown that uses only code spans.
    sentence: str
    # A person's or the agent's.
    quoted: str
    source: Source | None


def entries(shown: Sequence[Event], around: Iterable[Event], state: IssueState) -> Iterator[Entry]:
    """`around` tells what the requests were that `shown` settles, and which comments have been deleted since."""
    subjects: dict[object, str] = {}
    deleted: set[object] = {position.id for position in state.withdrawn}
    for event in (known := (*around, *shown)):
        if event.kind in _OPENINGS and event.words:
            subjects[event.detail["id"]] = event.words.text
        elif event.kind == "withdrawn":
            deleted.add(event.detail["comment"])
    for event in shown:
        if event.detail.get("outcome") == "accepted" and event.detail["verb"] in _TOLD_BY_THEIR_EFFECT:
            continue
        words = event.words or Words()
        sentence = (
            _directive(event, words) if event.kind == "directive" else _sentence(event, subjects, known)
        )
        if words.source and words.source.id in deleted:
            yield Entry(event, f"{sentence}, in a comment that was deleted", "", None)
        else:
            yield Entry(event, sentence, words.text, words.source)


def _directive(event: Event, words: Words) -> str:
    verb, outcome = str(event.detail["verb"] or ""), str(event.detail["outcome"])
    if outcome == "accepted" and verb in _DEEDS:
        phases = ", ".join(map(inline, words.phases)) or "a phase"
        return f"{event.by} {_DEEDS[verb].format(phases=phases)}"
    return f"{event.by} gave {f'`/{verb}`' if verb else 'a comment'}{_OUTCOMES.get(outcome, '')}"


def _sentence(event: Event, subjects: Mapping[object, str], known: Sequence[Event]) -> str:
    detail, subject = event.detail, subjects.get(event.detail.get("id"))
    if event.kind == "approval_requested" and subject:
        return "The agent asked for permission"
    if event.kind not in _SENTENCES:
        return event.kind.replace("_", " ").capitalize() + (f" by {event.by}" if event.by else "")
    parts = defaultdict(str, {name: str(value) for name, value in detail.items()})
    parts["phase"], parts["commit"] = inline(parts["phase"]), inline(parts["commit"][:12])
    parts["request"] = inline(gist(subject, 80)) if subject else "a request"
    parts.update(
        by=event.by or "",
        approval=_APPROVALS.get(parts["kind"], "{phase}").format_map(parts),
        why=why_withdrawn(event, known) if event.kind == "approval_voided" else "",
    )
    cost = f", for {money(spent)}" if isinstance(spent := detail.get("cost"), int | float) else ""
    return _SENTENCES[event.kind].format_map(parts) + (" (redo)" if detail.get("redo") else "") + cost
