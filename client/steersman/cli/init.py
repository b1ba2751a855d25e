"""`steersman init`: a pipeline file for this checkout, with the project's own commands."""

import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from steersman.acp import profiles, way
from steersman.cli import OK
from steersman.cli.options import Parser
from steersman.cli.pipelines import DEFAULT_FILE
from steersman.errors import BadInput
from steersman.runner.workspace import checkout


@dataclass(frozen=True)
class Project:
    setup: str | None
    test: str | None
    # A pattern for the test command. It has no star where a further word would be another task, as `deploy` is.
    allow: str | None = None


def init(arguments: list[str]) -> int:
    parser = Parser("init", issue=False)
    parser.add_argument("agent", help=", ".join(profiles.KNOWN))
    parser.add_argument("-f", "--file", type=Path, default=DEFAULT_FILE, help=f"default: {DEFAULT_FILE}")
    given = parser.read(arguments)
    if (agent := given.agent.strip().casefold()) not in profiles.KNOWN:
        parser.error(f"The agent is one of {', '.join(profiles.KNOWN)}, not {given.agent!r:.40}")
    checkout.find()
    repository, project = checkout.repository_of(checkout.origin_url()), _project()
    try:
        with given.file.open("x", encoding="utf-8") as file:
            file.write(_pipeline(agent, repository, project))
    except FileExistsError:
        raise BadInput(f"{given.file} exists. Edit it, remove it, or name another with --file.") from None
    except OSError as error:
        raise BadInput(f"Cannot write {given.file}: {error.strerror}.") from None
    print(
        f"Wrote {given.file}: plan, your approval, implement, {'test, ' if project.test else ''}pull request."
    )
    print("\nNext:")
    for number, step in enumerate(_next_steps(agent, repository, project, given.file), 1):
        print(f"  {number}. {step}")
    return OK


def _project() -> Project:
    if _has("uv.lock"):
        return Project("uv sync", "uv run pytest -q", "uv run pytest*")
    if _has("poetry.lock"):
        return Project("poetry install", "poetry run pytest -q", "poetry run pytest*")
    if _has("pyproject.toml", "setup.py", "requirements.txt"):
        # Its own environment, or the tests would import the checkout's code instead of the workspace's.
        wanted = [f"-r {name}" for name in ("requirements.txt", "requirements-dev.txt") if _has(name)]
        if _has("setup.py") or re.search(
            r"^\[(project|build-system)\]", _text("pyproject.toml"), re.MULTILINE
        ):
            wanted.append("-e .")
        setup = f"python3 -m venv .venv && .venv/bin/pip install -q {' '.join([*wanted, 'pytest'])}"
        return Project(setup, ".venv/bin/python -m pytest -q", ".venv/bin/python -m pytest*")
    if _has("package.json"):
        locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
        tool = next((tool for lock, tool in locks.items() if _has(lock)), None)
        npm = "npm ci" if _has("package-lock.json") else "npm install"
        # `npm init` writes a test script that only fails.
        tested = re.search(r'"test"\s*:\s*"(?!echo \\"Error: no test)', _text("package.json"))
        test = {"bun": "bun run test"}.get(tool or "", f"{tool or 'npm'} test") if tested else None
        return Project(f"{tool} install" if tool else npm, test, test and f"{test}*")
    for name, test, allow in (
        ("Cargo.toml", "cargo test", "cargo test*"),
        ("go.mod", "go test ./...", "go test*"),
        ("gradlew", "./gradlew test", "./gradlew test"),
        ("pom.xml", "mvn test", "mvn test"),
    ):
        if _has(name):
            return Project(None, test, allow)
    test = "make test" if re.search(r"^test\s*:", _text("Makefile"), re.MULTILINE) else None
    return Project(None, test, test)


def _has(*names: str) -> bool:
    return any(Path(name).is_file() for name in names)


def _text(name: str) -> str:
    return Path(name).read_text(encoding="utf-8-sig", errors="replace") if _has(name) else ""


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
{f'setup = "{project.setup}"' if project.setup else '# setup = "make install"'}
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
        not shutil.which(profile.words[0]) and f"`{profile.words[0]}` is missing. {profile.install_advice()}",
        f"{profile.log_in}, unless {agent} is logged in.",
        not (os.environ.get("STEERSMAN_URL") and os.environ.get("STEERSMAN_TOKEN"))
        and "Set STEERSMAN_URL and STEERSMAN_TOKEN to your server and a token of it.",
        f"Run `steersman work{'' if str(file) == DEFAULT_FILE else f' --file {file}'}` here.",
        "Give an issue the label `steersman`, or comment /start on it.",
    ]
    return [step for step in steps if step]
