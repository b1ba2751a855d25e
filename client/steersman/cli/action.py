"""`steersman run --no-wait` as a step of GitHub Actions: a parked run ends the job, and is no failure."""

import atexit
import os
import re
from pathlib import Path

from steersman.cli import OK, pipelines, say
from steersman.cli.options import Parser
from steersman.errors import Aborted, BadInput, Stopped
from steersman.issue import Issue
from steersman.text import code_span


def action(arguments: list[str]) -> int:
    Parser("action", issue=False, epilog="The composite action sets its variables.").read(arguments)
    _keep_the_log_as_text()
    # Actions does not enforce `required`, and a missing secret is an empty string.
    for name in ("url", "token", "issue"):
        if not _input(name):
            raise BadInput(
                f"The action's input `{name}` is empty. Set it under `with`, and check its secret."
            )
    issue = _own_issue(_input("issue"), os.environ.get("GITHUB_REPOSITORY", ""))
    words = [issue, "--no-wait", f"--file={_input('file') or pipelines.DEFAULT_FILE}"]
    words += [f"--{name}" for name in ("fresh", "kill-on-abort") if _is_set(name)]
    if stop := _run(words):
        say(stop)
    result = "done" if stop is None else "aborted" if isinstance(stop, Aborted) else "parked"
    # Only words of our own go to the outputs, which a workflow may well put in a shell line.
    reason = stop.reason if stop and re.fullmatch(r"[a-z_-]+", stop.reason) else ""
    _append("GITHUB_OUTPUT", f"result={result}\nreason={reason}\n")
    _append("GITHUB_STEP_SUMMARY", f"{code_span(stop or f'{issue} is done.')}\n")
    return OK


def _run(words: list[str]) -> Stopped | None:
    try:
        pipelines.run(words)
    except Stopped as stop:
        return stop
    return None


def _input(name: str) -> str:
    return os.environ.get(f"STEERSMAN_{name.upper().replace('-', '_')}", "").strip()


def _is_set(name: str) -> bool:
    typed = _input(name).lower()
    if typed not in ("true", "false", ""):
        raise BadInput(f"The action's input `{name}` is true or false, not {typed!r:.40}.")
    return typed == "true"


def _own_issue(typed: str, repository: str) -> str:
    number = typed.removeprefix("#")
    issue = Issue(f"{repository}#{number}" if number.isdecimal() else typed)
    if issue != Issue(f"{repository}#{issue.number}"):
        raise BadInput(f"{issue} is not in {repository}. Run the workflow of the issue's own repository.")
    return str(issue)


def _keep_the_log_as_text() -> None:
    """Agents print people's text, in which the runner would obey any line that starts with two colons."""
    password = os.urandom(16).hex()
    print(f"::stop-commands::{password}", flush=True)
    # At exit, because an error's message may quote an input.
    atexit.register(print, f"\n::{password}::", flush=True)


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
