"""Codex's side of the hook. It ignores an answer that has a field it does not support, and runs the tool."""

import json
import os

from steersman import report
from steersman.agents import words
from steersman.agents.event import Event, Output

EVENTS = (
    "SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop",
)  # fmt: skip
# The call is among the transcript's last lines.
_TAIL = 2**20


def respond(event: Event, hold: float) -> Output:
    if event.name != "PreToolUse":
        return event.brief(hold, context_capped=False)
    # Read before the wait, so that every call that was held is turned back, not only the first to wake.
    told = event.told()
    if (text := event.clearance(hold)) == told.text:
        return _objection(event)
    # No hook follows a denied call, so the guidance goes with the denial.
    return event.deny(words.RECONSIDER, additionalContext=told.tell(text, capped=False))


def block(event: Event, reason: str) -> Output:
    # No hook can end a turn that is under way: the model has to.
    ending = f"{reason} Nothing is left to do but end the turn."
    if event.name == "PreToolUse":
        report.count_denial(event.issue)
        return event.deny(ending)
    if event.name in ("PostToolUse", "SubagentStart"):
        return event.specific(additionalContext=ending)
    return {"continue": False, "stopReason": reason, "systemMessage": reason}


def _objection(event: Event) -> Output:
    arguments = _shell_arguments(event)
    # No hook sees what is typed into a terminal.
    if arguments.get("tty") is True:
        return event.deny(words.NO_TERMINAL)
    # A hook cannot make Codex ask. It does so only for a command that leaves its sandbox.
    if event.must_ask() and arguments.get("sandbox_permissions") != "require_escalated":
        return event.deny(words.ASK_FIRST)
    return None


def _shell_arguments(event: Event) -> dict[str, object]:
    """Only the transcript shows more of a call than its command."""
    call = event.fields.get("tool_use_id")
    if event.fields["tool_name"] != "Bash" or not (path := event.fields.get("transcript_path")):
        return {}
    try:
        with open(path, "rb") as file:  # noqa: PTH123 (pathlib is slow to import)
            file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
            lines = [line for line in file if f'"{call}"'.encode() in line]
        for line in lines:
            match json.loads(line):
                case {"payload": {"call_id": id_, "arguments": str(arguments)}} if id_ == call:
                    return dict(json.loads(arguments))
    except (OSError, ValueError, TypeError):
        pass  # The transcript's form is Codex's own, and a change in it must not deny every command.
    return {}
