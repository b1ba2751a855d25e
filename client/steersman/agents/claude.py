"""Claude Code's side of the hook."""

import time
from typing import Any

from steersman import report
from steersman.agents import park_after, why_not_asked, words
from steersman.agents.event import Event, Halt, Output
from steersman.errors import BadInput, Refused
from steersman.values import Question

EVENTS = (
    "SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolBatch", "PreCompact", "Stop",
)  # fmt: skip


def respond(event: Event, hold: float) -> Output:
    if event.name != "PreToolUse":
        return event.brief(hold, context_capped=True)
    text, told = event.clearance(hold), event.told()
    if text != told.text:
        # PostToolBatch tells it, so the rest of this batch is turned back too.
        return event.deny(words.RECONSIDER)
    tool, given = event.fields["tool_name"], event.fields["tool_input"]
    # In an `agent` phase, the question goes on to the runner.
    if tool == "AskUserQuestion" and not event.in_agent_phase:
        return _ask_on_the_issue(event, given, hold)
    if tool == "Read" and given.get("file_path") == told.path:
        # It lies outside the project, and nobody is there to permit that.
        return event.specific(permissionDecision="allow")
    if event.must_ask():
        return event.specific(permissionDecision="ask")
    # Not "allow", which would skip the user's own permission rules.
    return None


def block(event: Event, reason: str) -> Output:
    stop = {"continue": False, "stopReason": reason, "systemMessage": reason}
    return stop | event.deny(reason) if event.name == "PreToolUse" else stop


def _ask_on_the_issue(event: Event, given: dict[str, Any], hold: float) -> Output:
    try:
        posted = [_post(event, number, question, hold) for number, question in enumerate(given["questions"])]
    except (BadInput, Refused) as error:
        if (why := why_not_asked(error)) is None:
            raise
        return event.deny(f"Steersman cannot ask this: {why}")
    if report.path_for(event.issue):
        # The runner frees its job, and runs the step again with the answers.
        hold = min(hold, time.monotonic() - event.began + park_after())
    answers = {}
    for question, asked in zip(given["questions"], posted, strict=True):
        closed = event.client(hold).question(asked.id, wait=event.left(hold))
        if closed.state == "pending":
            raise Halt(event.issue, "hold", "question", f"/answer {asked.id} <value>")
        if closed.state == "abandoned":
            raise Halt(event.issue, "stop", "question abandoned", "")
        if closed.state == "timed_out":
            return event.deny(words.UNANSWERED.format(id=asked.id))
        answers[question["question"]] = _labels(closed)
    return event.specific(permissionDecision="allow", updatedInput=given | {"answers": answers})


def _labels(closed: Question) -> str:
    """Only the agent's own labels, so that nothing that a person typed goes round the fence."""
    chosen = closed.value if closed.type == "multi" else [closed.value]
    own_words = f"The operator's own words, which Steersman gives next, under {closed.id}"
    return ", ".join(each if each in (closed.options or ()) else own_words for each in chosen)


def _post(event: Event, number: int, question: dict[str, Any], hold: float) -> Question:
    options = question["options"]
    meanings = [f"{each['label']}: {each['description']}" for each in options if each.get("description")]
    return event.client(hold).ask(
        event.issue,
        question["question"],
        reason="\n".join(meanings) or None,
        type="multi" if question.get("multiSelect") else "choice",
        options=[each["label"] for each in options],
        other=True,
        # The same words may be about something else in a later call.
        key=f"{call}.{number}" if (call := event.fields.get("tool_use_id")) else None,
        wait=0,
    )
