"""A phase that is an agent."""

import json
import re
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from steersman.acp import profiles
from steersman.acp.profiles import Profile
from steersman.agents import patterns
from steersman.errors import BadInput, SteersmanError
from steersman.runner.attempt import Attempt
from steersman.runner.command import check_program
from steersman.runner.way import Ending, Failed, Way

NO_EXTRA = "needs the client's `acp` extra. Install it again from a clone of Steersman, as `'./client[acp]'`"
# No budget can stop an agent that reports no cost, or reports it only when it has finished.
TIMEOUT = 3600
# Claude Code's `Bash(git push:*)`, several commands in one, a regular expression, or Markdown's backticks.
_OTHER_SYNTAX = re.compile(r"^\s*\w+\(.*\)\s*$|[\w*]\s*,\s|^\s*[\^`(]|\w\|\w")
# Several phases often share one agent, which takes seconds to start.
_usable: set[Profile] = set()


@dataclass(frozen=True)
class Agent(Way):
    profile: Profile
    prompt: str
    allow: tuple[str, ...] = ()
    ask_before: tuple[str, ...] = ()
    timeout: float = TIMEOUT

    noun = "agent"

    def perform(self, attempt: Attempt) -> Ending:
        if lacks_extra():
            return Failed(NO_EXTRA)
        from steersman.acp.launch import perform

        return perform(self, attempt)

    def check(self) -> None:
        if lacks_extra():
            raise SteersmanError(f"An `agent` phase {NO_EXTRA}.")
        from steersman.acp.launch import check

        if self.profile not in _usable:
            check(self.profile)
            _usable.add(self.profile)


def lacks_extra() -> bool:
    return not all(map(find_spec, ("acp", "aiohttp", "mcp")))


def read(phase: str, table: dict[str, Any], top: dict[str, Any], timeout: float | None) -> Agent:
    """From a phase of the pipeline file, whose keys have the right types."""
    if other := table.keys() & {"command", "stdin"}:
        raise BadInput(f"phase `{phase}` has an agent, so it takes no `{min(other)}`. Remove one of them")
    if not (prompt := table.get("prompt", "").strip()):
        raise BadInput(f'phase `{phase}` needs a prompt for its agent, as in prompt = "Plan the work."')
    allow, ask_before = _patterns(top, "allow"), _patterns(top, "ask_before")
    if joined := next((each for each in allow if len(patterns.commands(each) or ()) != 1), None):
        raise BadInput(
            f"{joined!r:.60} in `allow` would never match. A pattern is for one plain command, with no "
            "`&&`, `;`, pipe, redirection or `$`. Give each command its own"
        )
    return Agent(_profile(phase, table["agent"]), prompt, allow, ask_before, timeout or TIMEOUT)


def _profile(phase: str, agent: str | list[Any]) -> Profile:
    if isinstance(agent, str):
        if (name := agent.strip().casefold()) in profiles.KNOWN:
            return profiles.named(name)
    elif agent and agent[0] and all(isinstance(word, str) and "\x00" not in word for word in agent):
        check_program(agent, f"`agent` in phase `{phase}`")
        # Started so, it would wait for a person at its terminal.
        if agent[0] in profiles.KNOWN and not any("acp" in word for word in agent):
            usual = json.dumps([*profiles.KNOWN[agent[0]].usual_words, *agent[1:]], ensure_ascii=False)
            raise BadInput(
                f"`agent` in phase `{phase}` would not speak the Agent Client Protocol. Write {usual}"
            )
        return profiles.started_by(agent)
    raise BadInput(
        f"`agent` in phase `{phase}` cannot be {agent!r:.60}. Write one of {', '.join(profiles.KNOWN)}, "
        'or the words that start an Agent Client Protocol agent, as in ["qwen", "--acp"]'
    )


def _patterns(top: dict[str, Any], key: str) -> tuple[str, ...]:
    if not all(isinstance(each, str) and each.strip() for each in top.get(key, ())):
        raise BadInput(f'`{key}` is a list of patterns that are not empty, as in ["git status*"]')
    # In `ask_before`, a pattern that never matches would let the command run unasked.
    if odd := next(filter(_OTHER_SYNTAX.search, top.get(key, ())), None):
        raise BadInput(
            f"{odd!r:.60} in `{key}` would never match. "
            'Write each command as it is typed, in quotes of its own: ["git push*", "rm *"]'
        )
    return tuple(each.strip() for each in top.get(key, ()))
