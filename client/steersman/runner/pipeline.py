"""The pipeline file. The server checks names and gates, so those rules are not repeated here."""

import contextlib
import tomllib
from argparse import ArgumentTypeError
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from steersman.acp import way as agent
from steersman.cli.options import duration
from steersman.errors import BadInput
from steersman.runner.command import SHELL, Command
from steersman.runner.way import Way
from steersman.values import Phase

LARGEST_FILE = 2**20
_Keys = dict[str, tuple[tuple[type, ...], str]]
_TOP: _Keys = {
    "name": ((str,), '"backend"'),
    "budget": ((int, float), "5.0"),
    "approve_each_step": ((bool,), "true"),
    "kill_on_abort": ((bool,), "true"),
    "post_output": ((bool,), "true"),
    "allow": ((list,), '["pytest*", "git status*"]'),
    "ask_before": ((list,), '["git push*"]'),
    "phases": ((list,), "one [[phases]] table for each phase, with double brackets"),
}
_PHASE: _Keys = {
    "name": ((str,), '"plan"'),
    "command": ((str, list), '"make plan" or ["make", "plan"]'),
    "agent": ((str, list), '"claude" or ["qwen", "--acp"]'),
    "timeout": ((str, int, float), '"1h"'),
    "prompt": ((str,), '"Plan the work."'),
    "stdin": ((bool,), "true"),
    "aliases": ((list,), '["build"]'),
    "gate": ((bool, dict), "true or {approvals = 2}"),
}


@dataclass(frozen=True)
class Pipeline:
    name: str | None
    phases: list[Phase]
    ways: dict[str, Way]
    budget: float | None
    approve_each_step: bool
    kill_on_abort: bool
    post_output: bool


def load(path: Path) -> Pipeline:
    try:
        with path.open("rb") as file:
            saved = file.read(LARGEST_FILE + 1)
        if len(saved) > LARGEST_FILE:
            raise BadInput("it is over 1 MB")
        return _pipeline(tomllib.loads(saved.decode("utf-8-sig")))
    except OSError as error:
        cause = f"{error.strerror}. Write a pipeline file there, or name one with --file"
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text. Save it as UTF-8"
    except tomllib.TOMLDecodeError as error:
        cause = f"it is not valid TOML: {error}{_toml_hint(saved.decode('utf-8-sig'))}"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise BadInput(f"{path}: {cause}.")


def _toml_hint(text: str) -> str:
    if text.lstrip().startswith("```"):
        return ". Remove the Markdown code fence around it"
    for found, hint in (
        ("\x00", "Save it as UTF-8, not UTF-16"),
        ("“”‘’", "It has curly quotes: use straight ones"),
        ("\xa0\u202f\u200b", "It has no-break or invisible spaces: use plain ones"),
    ):
        if any(character in text for character in found):
            return f". {hint}"
    return ". Save it with LF or CRLF line ends" if "\r" in text and "\n" not in text else ""


def _pipeline(top: dict[str, Any]) -> Pipeline:
    if top.keys() & {"defaults", "repositories", "channels"}:
        raise BadInput(
            "it has the server's settings, which belong in the file of that name in the server's data folder. "
            "A pipeline file has [[phases]]"
        )
    _check(top, _TOP, "")
    if not top.get("phases"):
        raise BadInput("it has no phases. Add a [[phases]] table with a name and a command")
    phases: list[Phase] = []
    ways: dict[str, Way] = {}
    for position, table in enumerate(top["phases"], 1):
        if not isinstance(table, dict):
            raise BadInput(f"phase {position} must be a [[phases]] table with a name and a command")
        _check(table, _PHASE, f" in phase {position}")
        if not (name := table.get("name", "").strip()):
            raise BadInput(f'phase {position} needs a name, as in name = "plan"')
        if name.casefold() in ways:
            raise BadInput(f"two phases are called `{name}`. Rename one")
        aliases = [alias.strip() if isinstance(alias, str) else alias for alias in table.get("aliases", [])]
        phases.append({"name": name, "aliases": aliases, "gate": table.get("gate", False)})
        ways[name.casefold()] = _way(name, table, top)
    return Pipeline(
        name=top.get("name", "").strip() or None,
        phases=phases,
        ways=ways,
        budget=top.get("budget"),
        approve_each_step=top.get("approve_each_step", False),
        kill_on_abort=top.get("kill_on_abort", False),
        post_output=top.get("post_output", False),
    )


def _way(phase: str, table: dict[str, Any], top: dict[str, Any]) -> Way:
    if "agent" in table:
        return agent.read(phase, table, top, _timeout(phase, table))
    if "timeout" in table:
        raise BadInput(f"phase `{phase}` has a timeout, which only an agent takes")
    return _command(phase, table)


def _timeout(phase: str, table: dict[str, Any]) -> float | None:
    if "timeout" not in table:
        return None
    with contextlib.suppress(ArgumentTypeError):
        if seconds := duration(str(table["timeout"])):
            return seconds
    raise BadInput(f'`timeout` in phase `{phase}` cannot be {table["timeout"]!r:.60}. Write "30m" or "1h"')


def _command(phase: str, table: dict[str, Any]) -> Command:
    command = table.get("command", "")
    if isinstance(command, str):
        command = [*SHELL, command] if command.strip() else []
    if not command or not all(isinstance(word, str) and "\x00" not in word for word in command):
        raise BadInput(f"phase `{phase}` needs a command, as in command = {_PHASE['command'][1]}")
    if "prompt" in table and table.get("stdin") is False:
        raise BadInput(f"phase `{phase}` has a prompt, which goes to standard input. Remove stdin = false")
    return Command(command, table.get("prompt", "" if table.get("stdin") else None))


def _check(table: dict[str, Any], keys: _Keys, where: str) -> None:
    for key, value in table.items():
        if key not in keys:
            if key in _TOP:
                fix = "Move it above the first [[phases]]"
            elif guess := get_close_matches(key.lower(), keys, n=1):
                fix = f"Did you mean `{guess[0]}`? Fix or remove it"
            else:
                fix = f"The keys are {', '.join(keys)}"
            raise BadInput(f"unknown key `{key}`{where}. {fix}")
        types, example = keys[key]
        if type(value) not in types:
            raise BadInput(f"`{key}`{where} cannot be {value!r:.60}. Write {example}")
