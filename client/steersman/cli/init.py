"""`steersman init`: a pipeline file for this checkout, with the project's own commands."""

import json
import os
import re
from pathlib import Path

from steersman.acp import profiles, way
from steersman.cli import OK, own_command
from steersman.cli.options import Parser
from steersman.cli.pipelines import DEFAULT_FILE
from steersman.cli.project import Project, recognise
from steersman.errors import BadInput
from steersman.local import own_server
from steersman.runner.workspace import checkout


def init(arguments: list[str]) -> int:
    parser = Parser("init", issue=False)
    parser.add_argument("agent", nargs="?", help=f"{', '.join(profiles.KNOWN)} (default: the installed one)")
    parser.add_argument("-f", "--file", type=Path, default=DEFAULT_FILE, help=f"default: {DEFAULT_FILE}")
    given = parser.read(arguments)
    if (agent := (given.agent or _installed_agent(parser)).strip().casefold()) not in profiles.KNOWN:
        parser.error(f"The agent is one of {', '.join(profiles.KNOWN)}, not {given.agent!r:.40}")
    folder = checkout.find().prefix
    repository, project = checkout.repository_of(checkout.origin_url()), recognise()
    try:
        with given.file.open("x", encoding="utf-8") as file:
            file.write(_pipeline(agent, repository, project))
    except FileExistsError:
        raise BadInput(f"{given.file} exists. Edit it, remove it, or name another with --file.") from None
    except OSError as error:
        raise BadInput(f"Cannot write {given.file}: {error.strerror}.") from None
    phases = f"plan, your approval, implement, {'test, ' if project.test else ''}pull request"
    print(f"Wrote {given.file}, for {agent}: {phases}.")
    if folder:
        print(
            f"Its phases will run in {folder}. For the whole project, remove it and run this in the top folder."
        )
    print("\nNext:")
    for number, step in enumerate(_next_steps(agent, repository, project, given.file), 1):
        print(f"  {number}. {step}")
    return OK


def _installed_agent(parser: Parser) -> str:
    found = [
        name
        for name, kind in profiles.KNOWN.items()
        if profiles.find(name, os.environ) or profiles.find(kind.usual_words[0], os.environ)
    ]
    if len(found) != 1:
        why = "Several agents are installed" if found else "No agent is installed yet"
        *others, last = found or profiles.KNOWN
        parser.error(f"{why}, so name one: {', '.join(others)} or {last}, as in `steersman init {others[0]}`")
    return found[0]


def _pipeline(agent: str, repository: str | None, project: Project) -> str:
    allow = [pattern for pattern in (project.allow, "git status*", "git diff*") if pattern]
    test = f"""\
[[phases]]
name = "test"
command = "{project.test or "make test"}"
on_failure = {{ goto = "implement", max = 3 }}
timeout = "1h"
"""
    return f"""\
{f'repository = "{repository}"' if repository else '# repository = "acme/api"'}
workspace = true
{"budget = 10" if profiles.named(agent).reports_cost else f"# {agent} reports no cost, so a budget could not bind."}
on_changes_requested = "implement"
{f"setup = {json.dumps(project.setup, ensure_ascii=False)}" if project.setup else '# setup = "make install"'}
allow = {json.dumps(allow)}

[[phases]]
name = "plan"
agent = "{agent}"
prompt = "Write a plan for the task. Change no files."
gate = true

[[phases]]
name = "implement"
agent = "{agent}"
prompt = "Carry out the approved plan."
timeout = "1h"

{test if project.test else re.sub("(?m)^(?=.)", "# ", test)}
[[phases]]
name = "publish"
pull_request = true
"""


def _next_steps(agent: str, repository: str | None, project: Project, file: Path) -> list[str]:
    profile = profiles.named(agent)
    steps = [
        not repository and f"Set `repository` in {file}: the origin does not name one on GitHub.",
        f"Check the commands in {file}. Tests run as `{project.test}`."
        if project.test
        else f"No test command was found. Put yours in the phase `test` of {file}, and uncomment it.",
        way.lacks_extra() and f"An agent {way.NO_EXTRA}.",
        not profiles.find(profile.words[0], os.environ)
        and f"`{profile.words[0]}` is missing. {profile.install_advice()}",
        not os.environ.get(profile.log_in.removeprefix("Set "))
        and f"{profile.log_in}, unless {agent} is logged in.",
        not (os.environ.get("STEERSMAN_TOKEN") or (own_server() and not os.environ.get("STEERSMAN_URL")))
        and "Set up the server on this machine, or name yours in STEERSMAN_URL and STEERSMAN_TOKEN.",
        f"Run `{own_command()} work{'' if str(file) == DEFAULT_FILE else f' --file {file}'}` here.",
        "Comment /start on an issue, or give it the label `steersman`.",
    ]
    return [step for step in steps if step]
