"""What differs between agents: how each is started, and how it is made to stop before its tools."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from steersman.agents import install

# -P, or a file in the workspace could take the place of one of our modules.
STEERSMAN = (sys.executable, "-P", "-m", "steersman")
Environment = dict[str, str]
# npm's own folder is root's where Node came with the system.
_PREFIX = "~/.local"


@dataclass(frozen=True)
class Profile:
    """Any agent that speaks the protocol. The subclasses are those whose ways are known."""

    words: tuple[str, ...]

    usual_words: ClassVar[tuple[str, ...]] = ()
    # On npm, in the version that the tests run.
    package: ClassVar[str] = ""
    log_in: ClassVar[str] = "Log in to it as the user who runs Steersman"
    # The mode in which it asks us, instead of letting a model approve.
    mode: ClassVar[str | None] = None
    # We made it ask before tools that it would just run, so that a pause can hold them.
    asks_for_all: ClassVar[bool] = False
    # Commands that stay as free as they are in the other agents.
    harmless: ClassVar[tuple[str, ...]] = ()
    title_is_command: ClassVar[bool] = False
    # The title that it gives to a tool of our own MCP server, if its model cannot choose titles.
    own_tool: ClassVar[str | None] = None
    reports_cost: ClassVar[bool] = True

    def start(self, env: Environment, folder: Path) -> tuple[list[str], Environment]:
        """Its command line and its environment. `folder` may hold files for it."""
        return list(self.words), env

    def session_meta(self, budget: float | None) -> dict[str, Any]:
        """`budget` is what it may spend from here on."""
        return {}

    def install_advice(self) -> str:
        if not self.package:
            return "Install it, or correct `agent` in the pipeline file"
        return f"Install it, with Node 22 or newer: `npm install --global --prefix {_PREFIX} {self.package}`"


def find(program: str, env: Mapping[str, str]) -> str | None:
    """On the PATH, or else where `install_advice` puts it, which many a PATH lacks."""
    folders = (env.get("PATH", os.defpath), os.path.expanduser(f"{_PREFIX}/bin"))  # noqa: PTH111 (Path's may raise)
    return shutil.which(program, path=os.pathsep.join(folders))


def _hooks(agent: str) -> dict[str, Any]:
    return install.for_launch(agent, shlex.join(STEERSMAN))


class Claude(Profile):
    usual_words = ("claude-agent-acp",)
    package = "@agentclientprotocol/claude-agent-acp@0.117.1"
    log_in = "Set ANTHROPIC_API_KEY"
    mode = "default"
    own_tool = "steersman: {}"

    def session_meta(self, budget: float | None) -> dict[str, Any]:
        # Its own plan mode ends by asking to carry the plan out, which is for the pipeline's gate to decide.
        settings = {"hooks": _hooks("claude"), "permissions": {"deny": ["EnterPlanMode"]}}
        # We hear of a turn's cost only at its end, so Claude must count for itself.
        limit = {"maxBudgetUsd": budget} if budget else {}
        return {"claudeCode": {"options": {"settings": settings, **limit}}}


class Codex(Profile):
    usual_words = ("codex-acp",)
    package = "@agentclientprotocol/codex-acp@2.14.1"
    log_in = "Run `codex login`"
    mode = "workspace-write"
    own_tool = "steersman: {}"
    reports_cost = False
    # Codex runs a hook only if it is given the hook's hash, which only Codex can tell. See `launch`.
    trusted: ClassVar[dict[str, str]] = {}

    def start(self, env: Environment, folder: Path) -> tuple[list[str], Environment]:
        state = {key: {"trusted_hash": digest} for key, digest in self.trusted.copy().items()}
        config = _json_object(env, "CODEX_CONFIG") | {"hooks": _hooks("codex") | {"state": state}}
        return list(self.words), env | {"CODEX_CONFIG": json.dumps(config), "NO_BROWSER": "1"}


_GEMINI_POLICY = """
[[rule]]
toolName = ["glob", "grep_search", "list_directory", "read_file", "read_many_files"]
decision = "ask_user"
priority = 0

[[rule]]
toolName = "write_todos"
decision = "allow"
priority = 0

[[rule]]
toolName = "enter_plan_mode"
decision = "deny"
priority = 0

[[rule]]
mcpName = "steersman"
toolName = "*"
decision = "allow"
priority = 0
"""


class Gemini(Profile):
    usual_words = ("gemini", "--acp")
    package = "@google/gemini-cli@0.72.0"
    log_in = "Set GEMINI_API_KEY"
    mode = "default"
    asks_for_all = True
    title_is_command = True
    reports_cost = False

    def start(self, env: Environment, folder: Path) -> tuple[list[str], Environment]:
        (ours := folder / "policy.toml").write_text(_GEMINI_POLICY)
        # The option replaces the user's folder of policies, so that is named too.
        theirs = Path(env.get("GEMINI_CLI_HOME") or Path.home(), ".gemini/policies")
        policies = [f"--policy={path}" for path in (theirs, ours) if path.exists()]
        # It starts no MCP server in a folder that it does not trust.
        return [*self.words, *policies], {"GEMINI_CLI_TRUST_WORKSPACE": "true", "NO_BROWSER": "1"} | env


class OpenCode(Profile):
    usual_words = ("opencode", "acp")
    package = "opencode-ai@1.19.5"
    log_in = "Run `opencode auth login`, or set your provider's API key"
    asks_for_all = True
    harmless = ("ls", "ls *", "pwd")
    own_tool = "steersman_{}"

    def start(self, env: Environment, folder: Path) -> tuple[list[str], Environment]:
        # Each by name as well, because a user's rule for one tool outranks the star.
        asked = dict.fromkeys(("*", "bash", "edit", "glob", "grep", "webfetch", "external_directory"), "ask")
        permission = asked | {
            "read": {"*": "ask", "*.env": "deny", "*.env.*": "deny", "*.env.example": "ask"},
            "todowrite": "allow",
            "skill": "allow",
            # Neither a subagent's requests nor this tool's questions reach us, so they would wait for ever.
            "task": "deny",
            "question": "deny",
        }
        no_downloads = {"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_LSP_DOWNLOAD": "1"}
        return list(self.words), no_downloads | env | {"OPENCODE_PERMISSION": json.dumps(permission)}


KNOWN: dict[str, type[Profile]] = {"claude": Claude, "codex": Codex, "gemini": Gemini, "opencode": OpenCode}


def named(name: str) -> Profile:
    return KNOWN[name](KNOWN[name].usual_words)


def started_by(words: list[str]) -> Profile:
    """A known agent is recognised with options of its own, by its path, and behind `npx`."""
    programs = {_program(word) for word in words}
    for kind in KNOWN.values():
        if programs & {kind.usual_words[0], _program(kind.package)} and {*kind.usual_words[1:]} <= {*words}:
            return kind(tuple(words))
    return Profile(tuple(words))


def _program(word: str) -> str:
    return word.rpartition(os.sep)[2].partition("@")[0]


def _json_object(env: Environment, name: str) -> dict[str, Any]:
    try:
        return dict(json.loads(env.get(name) or "{}"))
    except (ValueError, TypeError):
        raise ValueError(f"{name} is not a JSON object. Correct it, or unset it") from None
