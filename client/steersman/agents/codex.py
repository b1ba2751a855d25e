"""Codex's side of the hook. It ignores an answer that has a field it does not support, and runs the tool."""

from steersman.agents import words
from steersman.agents.event import Event, Output

EVENTS = (
    "SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop",
)  # fmt: skip


def respond(event: Event, hold: float) -> Output:
    if event.name != "PreToolUse":
        return event.brief(hold, context_capped=False)
    # Read before the wait, so that every call that was held is turned back, not only the first to wake.
    told = event.told()
    if (text := event.clearance(hold)) == told.text:
        return None
    # No hook follows a denied call, so the guidance goes with the denial.
    return event.deny(words.RECONSIDER, additionalContext=told.tell(text, capped=False))


def block(event: Event, reason: str) -> Output:
    # No hook can end a turn that is under way: the model has to.
    ending = f"{reason} Nothing is left to do but end the turn."
    if event.name == "PreToolUse":
        return event.deny(ending)
    if event.name in ("PostToolUse", "SubagentStart"):
        return event.specific(additionalContext=ending)
    return {"continue": False, "stopReason": reason, "systemMessage": reason}
