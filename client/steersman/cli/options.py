"""Arguments that several commands share."""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from typing import Any, NoReturn, cast

from steersman.cli import COMMANDS, say
from steersman.client import Client
from steersman.errors import BadInput
from steersman.issue import Issue
from steersman.text import seconds_in
from steersman.values import Evidence, checked_cost

EVIDENCE = {
    "summary": "what a gate shows its approvers",
    "url": "where they can see the work",
    "digest": "identifies the work: a change voids approvals",
    "commit": "the commit to approve: a push that replaces it voids approvals",
}
# No argument can hold it, so it marks those that argparse must not take for options.
_TEXT = "\x00"


class Parser(argparse.ArgumentParser):
    def __init__(self, name: str, *, issue: bool = True, epilog: str | None = None) -> None:
        self._valued: set[str] = set()
        super().__init__(
            prog=f"steersman {name}",
            description=COMMANDS[name][2] + ".",
            epilog=epilog,
            allow_abbrev=False,
            add_help=False,
            # Given a width, argparse does not import shutil and three compression libraries.
            formatter_class=lambda prog: argparse.HelpFormatter(prog, width=100),
        )
        # Added to the parser itself, an argument would make Python 3.14 import its colours, and `inspect` for them.
        self._words, self._options = map(self.add_argument_group, ("positional arguments", "options"))
        self.add_argument("-h", "--help", action="help", help="show this help message and exit")
        if issue:
            self.add_argument("issue", nargs="?", help="acme/api#42 or its URL (default: STEERSMAN_ISSUE)")

    def add_argument(self, *names: str, **options: Any) -> argparse.Action:
        action = (self._options if names[0].startswith("-") else self._words).add_argument(*names, **options)
        if action.nargs is None:
            self._valued.update(action.option_strings)
        return action

    def add_mutually_exclusive_group(self, **options: Any) -> argparse._MutuallyExclusiveGroup:
        return self._options.add_mutually_exclusive_group(**options)

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message.replace(_TEXT, '')}. See `{self.prog} --help`.")

    def read(self, arguments: list[str]) -> argparse.Namespace:
        arguments = self._keep_text(arguments)
        several = len(self._get_positional_actions()) > 1
        given = self.parse_intermixed_args(arguments) if several else self.parse_args(arguments)
        for name, value in vars(given).items():
            setattr(given, name, _unmarked(value))
        if "issue" in given:
            typed = os.environ.get("STEERSMAN_ISSUE") if given.issue is None else given.issue
            if not typed:
                self.error(
                    "An argument is missing: name the issue, as in acme/api#42, or set STEERSMAN_ISSUE"
                )
            given.issue = str(Issue(typed))
        return given

    def _keep_text(self, arguments: list[str]) -> list[str]:
        """Text that opens with a dash is text, unless it stands alone and is spelled like an option."""
        kept, rest = [], iter(arguments)
        for word in rest:
            if word == "--":
                kept += [_TEXT + each for each in rest]
            elif word in self._valued and (value := next(rest, None)) is not None:
                kept.append(f"{word}={_TEXT if value == '--' else ''}{value}")
            elif not word.startswith("-") or re.match(r"--[a-z][a-z_-]*(=|\Z)|-[a-z]\S*\Z", word):
                kept.append(word)
            else:
                kept.append(_TEXT + word)
        return kept

    def add_wait(self, what: str, default: float = 0) -> None:
        self.add_argument(
            "--wait", type=duration, default=default, metavar="TIME", help=f"{what}: 30, 10m, 2h or forever"
        )

    def add_report(self) -> None:
        self.add_argument(
            "--next", metavar="PHASE", help="the phase to run next, instead of the declared one"
        )
        self.add_argument("--cost", type=cost, help="what the step cost, counted against the budget")
        for name, meaning in EVIDENCE.items():
            self.add_argument(f"--{name}", help=f"evidence: {meaning}")
        self.add_argument(
            "--summary-file",
            dest="summary",
            type=text_of,
            metavar="PATH",
            help="the summary, from a file or -",
        )


def _unmarked(value: object) -> object:
    if isinstance(value, list):
        return [_unmarked(each) for each in value]
    return value.removeprefix(_TEXT) if isinstance(value, str) else value


def text_of(path: str) -> str:
    try:
        with open(0 if path == "-" else path, encoding="utf-8-sig", errors="replace") as file:  # noqa: PTH123
            return file.read()
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot read {path}: {error.strerror}") from None


def evidence(given: argparse.Namespace) -> Evidence | None:
    return cast(Evidence, {name: value for name in EVIDENCE if (value := getattr(given, name))}) or None


def duration(typed: str) -> float:
    if (seconds := seconds_in(typed)) is not None:
        return seconds
    raise argparse.ArgumentTypeError(f"{typed!r} is not a length of time, such as 30, 10m or 2h")


def cost(typed: str) -> float:
    try:
        return checked_cost(float(typed))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{typed!r} is not an amount, such as 0.25") from None


def names(typed: str) -> list[str]:
    return typed.replace(",", " ").split()


def connect(wait: float = 0) -> Client:
    """Rides out a blip, or an outage as long as the caller would wait anyway."""
    return Client(retry_for=max(wait, 2), on_retry=say if wait > 2 else lambda error: None)


def show(value: object) -> None:
    # ASCII only, so no text can reach the terminal as an escape.
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None))
