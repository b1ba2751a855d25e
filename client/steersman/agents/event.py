"""One call of a hook: waiting until the agent may go on, and finding what it has not been told."""

import json
import os
import time
from typing import Any

from steersman import report
from steersman.agents import ASK_BEFORE, END_THE_ATTEMPT, HOOKED_FILE, IN_AGENT_PHASE, words
from steersman.agents.told import Told
from steersman.client import Client
from steersman.errors import Unreachable
from steersman.values import Checkpoint

Output = dict[str, Any] | None

# Long enough for the server to restart.
TIMEOUT = 30


class Halt(Exception):
    """The agent must not go on."""

    def __init__(self, issue: str, action: str, reason: str, clears: str) -> None:
        super().__init__(words.halted(issue, action, reason, clears))
        self.reason = reason


class Event:
    def __init__(self, issue: str, fields: dict[str, Any]) -> None:
        self.issue, self.fields, self.began = issue, fields, time.monotonic()
        self.name: str = fields["hook_event_name"]
        self.in_agent_phase = IN_AGENT_PHASE in os.environ

    def must_ask(self) -> bool:
        """Whether this is a command that the phase's `ask_before` names."""
        if self.fields["tool_name"] != "Bash" or not (wanted := json.loads(os.environ.get(ASK_BEFORE, "[]"))):
            return False
        from steersman.agents import patterns

        return patterns.mentions(wanted, self.fields["tool_input"]["command"])

    def told(self) -> Told:
        return Told(str(self.fields.get("session_id")), str(self.fields.get("agent_id") or "main"))

    def left(self, hold: float) -> float:
        return max(self.began + hold - time.monotonic(), 0)

    def client(self, hold: float) -> Client:
        return Client(retry_for=min(self.left(hold), TIMEOUT), on_retry=lambda error: None)

    def clearance(self, hold: float) -> str:
        """Wait out a hold, then return all the fenced text that stands. Raises Halt otherwise.

        The server hands out "new" once a step, which would leave it with whichever subagent asked first.
        """
        answer = self._checkpoint(hold, 0)
        while answer.action == "hold" and answer.reason not in END_THE_ATTEMPT and self.left(hold):
            try:
                answer = self._checkpoint(hold, min(self.left(hold), 25))
            except Unreachable:
                continue  # An outage changes nothing for an agent that is held anyway.
        if answer.action != "continue":
            raise Halt(self.issue, answer.action, answer.reason, answer.clears)
        return answer.guidance

    def _checkpoint(self, hold: float, wait: float) -> Checkpoint:
        return self.client(hold).checkpoint(self.issue, guidance="all", wait=wait)

    def specific(self, **fields: object) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": self.name, **fields}}

    def deny(self, reason: str, **fields: object) -> dict[str, Any]:
        return self.specific(permissionDecision="deny", permissionDecisionReason=reason, **fields)

    def brief(self, hold: float, *, context_capped: bool) -> Output:
        """The answer that both agents take at every event but PreToolUse."""
        if self.in_agent_phase and self.name == "SessionStart":
            report.append(report.beside(HOOKED_FILE), {})
            # The runner's prompt has the guidance.
            if self.fields.get("source") != "compact":
                return None
        told = self.told()
        if self.name in ("SessionStart", "PreCompact"):
            told.forget()
        if self.name == "PreCompact" or (text := self.clearance(hold)) == told.text:
            return None
        if self.name == "Stop":
            return {"decision": "block", "reason": told.tell(text, capped=True)}
        return self.specific(additionalContext=told.tell(text, capped=context_capped))
