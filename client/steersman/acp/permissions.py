"""Which of an agent's requests are routine, and how the others are put to a person."""

import hashlib
import json
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from acp import schema

from steersman.acp.transcript import ToolCall
from steersman.acp.way import Agent
from steersman.agents import PHASE_TOOLS, patterns
from steersman.text import code_span, exact_block, plain

LONGEST_SHOWN = 8000
# An edit to one of these would let the agent run commands, or change what it is allowed, without asking.
_GUARDED = {
    ".git", ".claude", ".codex", ".gemini", ".opencode", ".mcp.json", "opencode.json", "opencode.jsonc",
    "steersman.toml",
}  # fmt: skip


@dataclass(frozen=True)
class Action:
    # Markdown. None if a command is too long to show, since nobody can approve what they cannot read.
    summary: str | None
    # The same for the same action, however the model describes it the next time.
    digest: str


class Permissions:
    def __init__(self, agent: Agent, workspace: Path) -> None:
        self._agent, self._profile, self._workspace = agent, agent.profile, workspace.resolve()

    def is_routine(self, call: ToolCall) -> bool:
        if line := self._command(call):
            allow = (*self._agent.allow, *self._profile.harmless)
            return (
                self._elsewhere(call) is None
                and patterns.allows(allow, line)
                and not patterns.mentions(self._agent.ask_before, line)
            )
        if call.kind in ("edit", "delete", "move"):
            return bool(call.paths) and all(map(self._is_ours_to_edit, call.paths))
        if call.kind in ("read", "search"):
            return self._profile.asks_for_all
        own = map(self._profile.own_tool.format, PHASE_TOOLS) if self._profile.own_tool else ()
        return call.kind in ("other", "execute") and call.title in own

    def action(self, call: ToolCall) -> Action:
        if line := self._command(call):
            where = f" in {code_span(folder)}" if (folder := self._elsewhere(call)) else ""
            short = len(line) <= 200 and plain(line) == line
            whole = (
                f"Run {code_span(line)}{where}" if short else f"Run this{where}:\n\n{exact_block(line, 'sh')}"
            )
            summary = whole if len(whole) <= LONGEST_SHOWN else None
        else:
            detail = _detail(call)
            title = code_span(f"{call.title or 'a tool with no name':.300}")
            heading = f"Use {title}" + "".join(f"\n- {code_span(path):.300}" for path in call.paths[:10])
            whole = f"{heading} {call.paths} {detail}"
            rest = len(detail) - LONGEST_SHOWN // 2
            parts = (
                heading,
                f"And {len(call.paths) - 10} more paths." if len(call.paths) > 10 else "",
                exact_block(detail[: LONGEST_SHOWN // 2]) if detail else "",
                f"{rest:,} more characters are not shown." if rest > 0 else "",
            )
            summary = "\n\n".join(filter(None, parts))
        return Action(summary, hashlib.sha256(whole.encode(errors="backslashreplace")).hexdigest())

    def _command(self, call: ToolCall) -> str | None:
        """Never from a title that may be the model's description of the command."""
        if call.kind != "execute":
            return None
        match call.input.get("command"):
            case str(line):
                return line
            case list(words) if all(isinstance(word, str) for word in words):
                return shlex.join(words)
        return call.title if self._profile.title_is_command else None

    def _elsewhere(self, call: ToolCall) -> str | None:
        """The folder in which a command would run, if that is outside the workspace."""
        folders = (str(call.input[name]) for name in ("cwd", "workdir") if call.input.get(name))
        return next((folder for folder in folders if self._inside(folder) is None), None)

    def _is_ours_to_edit(self, path: str) -> bool:
        inside = self._inside(path)
        return inside is not None and _GUARDED.isdisjoint(part.casefold() for part in inside.parts)

    def _inside(self, path: str) -> Path | None:
        try:
            real = Path(os.path.realpath(self._workspace / Path(path).expanduser()))
            return real.relative_to(self._workspace)
        except (ValueError, RuntimeError):
            return None


def _detail(call: ToolCall) -> str:
    diffs = [each for each in call.content if isinstance(each, schema.FileEditToolCallContent)]
    if diffs:
        return "\n".join(each.new_text for each in diffs)
    given = {name: value for name, value in call.input.items() if name != "description"}
    return json.dumps(given, indent=2, ensure_ascii=False, sort_keys=True) if given else call.text
