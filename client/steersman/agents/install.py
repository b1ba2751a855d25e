"""`steersman hook install`: our entries in an agent's settings, and nothing else in them changed."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from steersman.agents import claude, codex
from steersman.agents.hook import AGENTS, DAY, LAUNCHED
from steersman.agents.settings_file import SettingsFile
from steersman.cli import OK, say
from steersman.cli.options import Parser, duration

# agent: (the variable that moves its folder, the folder, the file, the events)
_PLACES = {
    "claude": ("CLAUDE_CONFIG_DIR", ".claude", "settings.json", claude.EVENTS),
    "codex": ("CODEX_HOME", ".codex", "hooks.json", codex.EVENTS),
}
# The agent's own timer overflows at 24 days.
LONGEST_HOLD = 14 * DAY
# The hook's last request may outlast its hold, and it must answer before the agent gives up on it.
MARGIN = 120
_OURS = r"""(\[ -z "\$STEERSMAN_ISSUE" \] \|\| )?('.*steersman'|(\S*/)?steersman) hook %s( --hold \d+)?( \|\| exit 2)?"""
TRUST = (
    "Codex silently skips new or changed hooks until you trust them. "
    "Start `codex`, type /hooks and trust these; until then nothing steers it inside a step."
)


def main(arguments: list[str]) -> int:
    parser = Parser(
        "hook", issue=False, epilog="The agents themselves run `steersman hook AGENT [--hold SECONDS]`."
    )
    parser.add_argument("action", choices=["install", "uninstall"])
    parser.add_argument("agent", choices=AGENTS)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--project", action="store_true", help="this folder's settings instead of your own")
    where.add_argument("--file", type=Path, help="another settings file")
    parser.add_argument(
        "--hold", type=duration, default=DAY, metavar="TIME", help="how long a hook waits (default: 1d)"
    )
    given = parser.read(arguments)
    if given.hold > LONGEST_HOLD:
        parser.error("--hold is 14d at most; tools stay blocked after it")
    variable, folder, name, events = _PLACES[given.agent]
    home = Path(folder) if given.project else Path(os.environ.get(variable) or Path.home() / folder)
    file = SettingsFile(given.file or home / name)

    installing = given.action == "install"
    # A project's settings are shared with people whose paths differ.
    call = f"{'steersman' if given.project else _program()} hook {given.agent}"
    hold = int(given.hold)
    wanted = {
        event: _handler(given.agent, event, f"{call} --hold {hold}", hold) for event in events if installing
    }
    changed = file.save(merged(file.settings, given.agent, wanted))
    if installing:
        say(f"Installed the hooks in {file.path}." if changed else f"{file.path} already has the hooks.")
        if given.agent == "codex":
            say(TRUST)
        if file.settings.get("disableAllHooks"):
            say("That file sets disableAllHooks, so they will not run until you remove it.")
    else:
        say(f"Removed the hooks from {file.path}." if changed else f"{file.path} has none of our hooks.")
    return OK


def for_launch(agent: str, program: str) -> dict[str, Any]:
    """The hooks that an `agent` phase passes. The runner itself sees to the start and the end of a turn."""
    call = f"{program} hook {agent} {LAUNCHED}"
    events = (event for event in _PLACES[agent][3] if event not in ("UserPromptSubmit", "Stop"))
    return {event: [{"hooks": [_handler(agent, event, call, DAY)]}] for event in events}


def _program() -> str:
    beside = shutil.which("steersman", path=Path(sys.executable).parent)
    return shlex.quote(beside or shutil.which("steersman") or "steersman")


def _handler(agent: str, event: str, call: str, hold: int) -> dict[str, Any]:
    # The shell's test spares other sessions Python's start, and any harm if the program is gone.
    command = f'[ -z "$STEERSMAN_ISSUE" ] || {call}'
    handler = {"type": "command", "command": command, "timeout": hold + MARGIN}
    if event == "PreToolUse":
        handler |= {"command": f"{command} || exit 2", "onFailure": "block"}
    if agent == "codex" and event not in ("PreCompact", "Stop"):
        handler["additionalContextLimit"] = 0  # no limit
    return handler


def merged(settings: dict[str, Any], agent: str, wanted: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The settings, with `wanted` as our only handlers."""

    def ours(handler: dict[str, Any]) -> bool:
        return bool(re.fullmatch(_OURS % agent, str(handler.get("command"))))

    before = settings.get("hooks") or {}
    hooks = {}
    for event in before | wanted:
        # Ours keeps its place, because Codex records trust by position.
        missing = [{"hooks": [wanted[event]]}] if event in wanted else []
        groups = []
        for group in before.get(event, []):
            handlers = group.get("hooks", [])
            others = [handler for handler in handlers if not ours(handler)]
            if others == handlers:
                groups.append(group)
            elif others:
                groups.append(group | {"hooks": others})
            else:
                groups, missing = groups + missing, []
        if groups or missing or not before[event]:
            hooks[event] = groups + missing
    if hooks == before:
        return settings
    return settings | {"hooks": hooks} if hooks else {k: v for k, v in settings.items() if k != "hooks"}
