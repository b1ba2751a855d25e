"""How the project in the current folder is set up and tested, judging by its files."""

import re
import shlex
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from steersman.runner.workspace.git import Git

_FOR_TESTS = ("test", "tests", "testing", "dev")


@dataclass(frozen=True)
class Project:
    setup: str | None
    test: str | None
    # A pattern for the test command. It has no star where a further word would be another task, as `deploy` is.
    allow: str | None = None


def recognise() -> Project:
    """Many a project has a second language's files for its tooling, so the one with tests wins."""
    found = list(_candidates())
    return next((each for each in found if each.test), found[0])


def _candidates() -> Iterator[Project]:
    if _has("uv.lock", "poetry.lock", "pyproject.toml", "setup.py", "requirements.txt"):
        setup, pytest = _python()
        # With no tests pytest fails, and every run would go back to the agent for it.
        tested = Git(Path.cwd())("ls-files", "--", ":(glob)**/test_*.py", ":(glob)**/*_test.py")
        yield Project(setup, f"{pytest} -q", f"{pytest}*") if tested else Project(setup, None)
    if _has("package.json"):
        locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
        tool = next((tool for lock, tool in locks.items() if _has(lock)), None)
        npm = "npm ci" if _has("package-lock.json") else "npm install"
        # `npm init` writes a test script that only fails.
        has_script = re.search(r'"test"\s*:\s*"(?!echo \\"Error: no test)', _text("package.json"))
        test = {"bun": "bun run test"}.get(tool or "", f"{tool or 'npm'} test") if has_script else None
        yield Project(f"{tool} install" if tool else npm, test, test and f"{test}*")
    for name, test, allow in (
        ("Cargo.toml", "cargo test", "cargo test*"),
        ("go.mod", "go test ./...", "go test*"),
        ("gradlew", "./gradlew test", "./gradlew test"),
        ("pom.xml", "mvn test", "mvn test"),
    ):
        if _has(name):
            yield Project(None, test, allow)
    test = "make test" if re.search(r"^test\s*:", _text("Makefile"), re.MULTILINE) else None
    yield Project(None, test, test)


def _python() -> tuple[str, str]:
    """The commands that install it with what its tests need, and that start pytest."""
    try:
        declared = tomllib.loads(_text("pyproject.toml"))
    except tomllib.TOMLDecodeError:
        declared = {}
    extras = _for_tests(declared.get("project", {}).get("optional-dependencies", {}))
    groups = _for_tests(declared.get("dependency-groups", {}))
    if _has("uv.lock"):
        options = [f"--extra {name}" for name in extras] + [
            f"--group {name}" for name in groups if name != "dev"
        ]
        return " ".join(["uv sync", *options]), "uv run pytest"
    if _has("poetry.lock"):
        return " ".join(["poetry install", *(f"--extras {name}" for name in extras)]), "poetry run pytest"
    files = ["requirements.txt", *(f"requirements{dash}{name}.txt" for name in _FOR_TESTS for dash in "-_")]
    wanted = [word for name in files if _has(name) for word in ("-r", name)]
    if _has("setup.py") or declared.keys() & {"project", "build-system"}:
        wanted += ["-e", f".[{','.join(extras)}]" if extras else "."]
    # One by one, since the pip that comes with most Pythons has no --group.
    wanted += [each for group in groups.values() for each in group if isinstance(each, str)]
    # Its own environment, or the tests would import the checkout's code instead of the workspace's.
    setup = f"python3 -m venv .venv && .venv/bin/pip install -q {shlex.join([*wanted, 'pytest'])}"
    return setup, ".venv/bin/python -m pytest"


def _for_tests(lists: dict[str, Any]) -> dict[str, Any]:
    return {name: lists[name] for name in _FOR_TESTS if name in lists}


def _has(*names: str) -> bool:
    return any(Path(name).is_file() for name in names)


def _text(name: str) -> str:
    return Path(name).read_text(encoding="utf-8-sig", errors="replace") if _has(name) else ""
