"""The pipeline file. The server checks names and gates, so those rules are not repeated here."""

import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from steersman import toml_hints
from steersman.acp import way as agent
from steersman.errors import BadInput
from steersman.runner.command import SHELL, Command, OnFailure, check_program
from steersman.runner.phase import Setup, Surroundings
from steersman.runner.pull_request import PullRequest
from steersman.runner.way import Way
from steersman.runner.workspace.checkout import repository_of
from steersman.text import seconds_in
from steersman.values import Phase

LARGEST_FILE = 2**20
_Keys = dict[str, tuple[tuple[type, ...], str]]
_Tables = list[dict[str, Any]]
_TOP: _Keys = {
    "name": ((str,), '"backend"'),
    "repository": ((str,), '"acme/api"'),
    "workspace": ((bool,), "true"),
    "setup": ((str, list, dict), '"uv sync"'),
    "max_loops": ((int,), "10"),
    "on_changes_requested": ((str,), '"implement"'),
    "ends_on_merge": ((bool,), "true"),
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
    "on_reject": ((str,), '"implement"'),
    "pull_request": ((bool,), "true"),
    "show": ((str,), '"PLAN.md"'),
    "on_failure": ((dict, str), '{ goto = "implement", max = 3 }'),
    "credentials": ((bool,), "true"),
}
_ON_FAILURE: _Keys = {"goto": ((str,), '"implement"'), "max": ((int,), "3")}
_SETUP: _Keys = {key: _PHASE[key] for key in ("command", "timeout", "credentials")}
_MOST_PHASES, _MOST_LOOPS = 100, 100
_SETUP_TIMEOUT = 3600.0


@dataclass(frozen=True)
class Pipeline:
    name: str | None
    phases: list[Phase]
    ways: dict[str, Way]
    surroundings: dict[str, Surroundings]
    # "*" for any, and None for the checkout's own.
    repository: str | None
    workspace: bool
    on_changes_requested: str | None
    ends_on_merge: bool
    max_loops: int | None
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
        cause = (
            f"{error.strerror}. Write a pipeline file there with `steersman init`, or name one with --file"
        )
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text. Save it as UTF-8"
    except tomllib.TOMLDecodeError as error:
        cause = f"it {toml_hints.explain(error, saved.decode('utf-8-sig'))}"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise BadInput(f"{path}: {cause}.")


def _pipeline(top: dict[str, Any]) -> Pipeline:
    if top.keys() & {"defaults", "repositories", "channels"}:
        raise BadInput(
            "it has the server's settings, which belong in the file of that name in the server's data folder. "
            "A pipeline file has [[phases]]"
        )
    _check(top, _TOP, "")
    if not top.get("phases"):
        raise BadInput("it has no phases. Add a [[phases]] table with a name and a command")
    if len(top["phases"]) > _MOST_PHASES:
        raise BadInput(f"it has over {_MOST_PHASES} phases")
    tables: dict[str, dict[str, Any]] = {}
    for position, table in enumerate(top["phases"], 1):
        if not isinstance(table, dict):
            raise BadInput(f"phase {position} must be a [[phases]] table with a name and a command")
        _check(table, _PHASE, f" in phase {position}")
        if not (name := table.get("name", "").strip()):
            raise BadInput(f'phase {position} needs a name, as in name = "plan"')
        if name.casefold() in tables:
            raise BadInput(f"two phases are called `{name}`. Rename one")
        aliases = [alias.strip() if isinstance(alias, str) else alias for alias in table.get("aliases", [])]
        tables[name.casefold()] = table | {"name": name, "aliases": aliases}
    ordered = list(tables.values())
    # For each phase: itself and those before it, and those after it.
    places = {key: (ordered[:end], ordered[end:]) for end, key in enumerate(tables, 1)}
    setup, reviewed = _setup(top), top.get("on_changes_requested")
    return Pipeline(
        name=top.get("name", "").strip() or None,
        phases=[_declared(so_far) for so_far, _ in places.values()],
        ways={key: _way(*place, top) for key, place in places.items()},
        surroundings={
            key: _surroundings(tables[key], later, top, setup) for key, (_, later) in places.items()
        },
        repository=_repository(top),
        workspace=top.get("workspace", False),
        on_changes_requested=None
        if reviewed is None
        else _named(reviewed, ordered, "`on_changes_requested`"),
        ends_on_merge=top.get("ends_on_merge", ordered[-1].get("pull_request", False)),
        max_loops=_loops(top["max_loops"], "`max_loops`") if "max_loops" in top else None,
        budget=top.get("budget"),
        approve_each_step=top.get("approve_each_step", False),
        kill_on_abort=top.get("kill_on_abort", False),
        post_output=top.get("post_output", False),
    )


def _repository(top: dict[str, Any]) -> str | None:
    if "repository" not in top:
        return None
    if (typed := top["repository"].strip()) == "*":
        if top.get("workspace"):
            raise BadInput('a workspace is in one repository. Name it, as in repository = "acme/api"')
        return "*"
    if found := repository_of(typed) or repository_of(f"github.com/{typed}"):
        return found
    raise BadInput(f'`repository` cannot be {typed!r:.60}. Write "acme/api", or "*" for any')


def _setup(top: dict[str, Any]) -> Setup | None:
    if "setup" not in top:
        return None
    if not top.get("workspace"):
        raise BadInput("`setup` runs in each new workspace. Add workspace = true, or remove it")
    table = top["setup"] if isinstance(top["setup"], dict) else {"command": top["setup"]}
    _check(table, _SETUP, " in `setup`")
    command = Command(_words(table, "`setup`"), timeout=_timeout(table, "`setup`") or _SETUP_TIMEOUT)
    return Setup(command, table.get("credentials", False))


def _declared(so_far: _Tables) -> Phase:
    table = so_far[-1]
    gate = table.get("gate", False)
    if "on_reject" in table:
        where = f"`on_reject` in phase `{table['name']}`"
        if gate is False:
            raise BadInput(f"{where} needs a gate. Add gate = true")
        gate = ({} if gate is True else gate) | {"on_reject": _named(table["on_reject"], so_far, where)}
    return {"name": table["name"], "aliases": table["aliases"], "gate": gate}


def _way(so_far: _Tables, later: _Tables, top: dict[str, Any]) -> Way:
    table = so_far[-1]
    phase = f"phase `{table['name']}`"
    if table.get("pull_request"):
        if other := table.keys() - {"name", "aliases", "gate", "on_reject", "pull_request"}:
            raise BadInput(
                f"{phase} opens the pull request, so it takes no `{min(other)}`. Remove one of them"
            )
        if not top.get("workspace"):
            raise BadInput(f"{phase} needs a branch for its pull request. Add workspace = true at the top")
        return PullRequest(is_last=not later)
    if "agent" in table:
        if "on_failure" in table:
            raise BadInput(f"{phase} has `on_failure`, which is for a command. An agent's failure escalates")
        return agent.read(table["name"], table, top, _timeout(table, phase))
    words = _words(table, phase)
    if "prompt" in table and table.get("stdin") is False:
        raise BadInput(f"{phase} has a prompt, which goes to standard input. Remove stdin = false")
    prompt = table.get("prompt", "" if table.get("stdin") else None)
    return Command(words, prompt, _timeout(table, phase), _on_failure(so_far, top))


def _surroundings(
    table: dict[str, Any], later: _Tables, top: dict[str, Any], setup: Setup | None
) -> Surroundings:
    show = table["show"].strip() if "show" in table else None
    if show is not None and (
        not show or "\x00" in show or show.startswith(("/", "~")) or ".." in Path(show).parts
    ):
        raise BadInput(
            f"`show` in phase `{table['name']}` cannot be {show!r:.60}. "
            'Name a file inside the folder where it runs, as in "PLAN.md"'
        )
    # A gate that an agent's work still follows approves a plan, and the runner's own push would void it.
    decisive = (each for each in later if each.get("pull_request") or _has_gate(each) or "agent" in each)
    return Surroundings(
        credentials=table.get("credentials", not (top.get("workspace") or "agent" in table)),
        show=show,
        setup=setup,
        later_phases=[each["name"] for each in later],
        binds_commit=_has_gate(table) and next(decisive, {}).get("pull_request", False),
    )


def _has_gate(table: dict[str, Any]) -> bool:
    return table.get("gate", False) is not False


def _on_failure(so_far: _Tables, top: dict[str, Any]) -> OnFailure | None:
    if (rule := so_far[-1].get("on_failure")) is None:
        return None
    where = f"`on_failure` in phase `{so_far[-1]['name']}`"
    rule = {"goto": rule} if isinstance(rule, str) else rule
    _check(rule, _ON_FAILURE, f" in {where}")
    goto = _named(rule.get("goto", ""), so_far, f"`goto` of {where}")
    return OnFailure(goto, _loops(rule.get("max", 3), f"`max` of {where}"), top.get("post_output", False))


def _named(typed: str, among: _Tables, where: str) -> str:
    for table in among:
        if typed.strip().casefold() in (str(each).casefold() for each in (table["name"], *table["aliases"])):
            return str(table["name"])
    names = ", ".join(table["name"] for table in among)
    raise BadInput(f"{where} cannot be {typed!r:.60}. Name a phase to go back to: {names:.300}")


def _loops(count: int, where: str) -> int:
    if not 1 <= count <= _MOST_LOOPS:
        raise BadInput(f"{where} is from 1 to {_MOST_LOOPS}, not {count}")
    return count


def _timeout(table: dict[str, Any], owner: str) -> float | None:
    if "timeout" not in table:
        return None
    if seconds := seconds_in(str(table["timeout"])):
        return seconds
    raise BadInput(f'`timeout` in {owner} cannot be {table["timeout"]!r:.60}. Write "30m" or "1h"')


def _words(table: dict[str, Any], owner: str) -> list[str]:
    command = table.get("command", "")
    if isinstance(command, str):
        command = [*SHELL, command] if command.strip() else []
    if not command or not all(isinstance(word, str) and "\x00" not in word for word in command):
        raise BadInput(f"{owner} needs a command, as in command = {_PHASE['command'][1]}")
    check_program(command, owner)
    return list(command)


def _check(table: dict[str, Any], keys: _Keys, where: str) -> None:
    for key, value in table.items():
        if key not in keys:
            if key in _TOP and keys is _PHASE:
                fix = "Move it above the first [[phases]]"
            elif key in _PHASE and keys is _TOP:
                fix = "Move it into a [[phases]] table"
            elif guess := get_close_matches(key.lower(), keys, n=1):
                fix = f"Did you mean `{guess[0]}`? Fix or remove it"
            else:
                fix = f"The keys are {', '.join(keys)}"
            raise BadInput(f"unknown key `{key}`{where}. {fix}")
        types, example = keys[key]
        if type(value) not in types:
            bare = ", with no quotes" if isinstance(value, str) and {bool, int} & {*types} else ""
            raise BadInput(f"`{key}`{where} cannot be {value!r:.60}. Write {example}{bare}")
