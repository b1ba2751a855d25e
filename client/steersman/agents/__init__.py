"""Steering from inside an agent: hooks for Claude Code and Codex, and an MCP server."""

import os

from steersman.errors import BadInput, Refused

# The step is offered afresh after these holds, so waiting for them inside it would do its work twice.
END_THE_ATTEMPT = ("escalation", "declared_wait")

# In an `agent` phase, the runner sets these variables for the hook and the MCP server that it passes,
IN_AGENT_PHASE, ASK_BEFORE = "STEERSMAN_AGENT_PHASE", "STEERSMAN_ASK_BEFORE"
# and they answer in these files, beside the report: that the hook runs, and which questions were asked.
HOOKED_FILE, ASKED_FILE = "hooked", "asked"
# The MCP server then has only these tools, since guidance comes another way.
PHASE_TOOLS = ("ask_human", "escalate", "flag", "declare_wait")


def park_after() -> float:
    """For how many seconds an agent that waits for a person keeps its job."""
    seconds = os.environ.get("STEERSMAN_PARK_AFTER", "").strip() or "60"
    if not seconds.isdecimal():
        raise BadInput(f"STEERSMAN_PARK_AFTER is a number of seconds, such as 60, not {seconds!r:.40}.")
    return float(seconds)


def why_not_asked(error: BadInput | Refused) -> str | None:
    """What an agent is told of a question that cannot be asked. None if the fault is not the question's."""
    if isinstance(error, BadInput):
        return str(error)
    return error.detail if error.code == "limit" or error.status == 422 else None
