"""How a command tells the `steersman run` above it about its step: JSON objects appended to a file."""

import json
import os

from steersman.errors import BadInput
from steersman.issue import Issue

VARIABLE = "STEERSMAN_REPORT_FILE"
HELD_SUFFIX = ".held"


def append(path: str, fields: dict[str, object]) -> None:
    # One write, so that parallel hooks cannot interleave.
    with open(path, "ab", buffering=0) as file:  # noqa: PTH123 (pathlib is slow to import)
        file.write(f"\n{json.dumps(fields)}\n".encode())


def leave_unfinished(issue: str, why: str) -> None:
    """Keep the runner, if there is one, from finishing this step, whatever the command's exit status."""
    _try_to_append(issue, {"unfinished": why})


def count_denial(issue: str) -> None:
    """The agent was told to end its turn instead of using a tool. The runner ends one that keeps trying."""
    _try_to_append(issue, {"denied": 1})


def _try_to_append(issue: str, fields: dict[str, object]) -> None:
    try:
        if path := path_for(issue):
            append(path, fields)
    except OSError:
        # A sandbox may hide the file. The runner's heartbeats then learn of the stop from the server.
        return


def set_held(issue: str, held: bool) -> None:
    """An agent that gives up while it is held has not done its phase."""
    try:
        if (path := path_for(issue)) and held:
            append(path + HELD_SUFFIX, {})
        elif path:
            os.unlink(path + HELD_SUFFIX)  # noqa: PTH108
    except OSError:
        return


def beside(name: str) -> str:
    """Another of the attempt's files."""
    return os.path.join(os.path.dirname(os.environ[VARIABLE]), name)  # noqa: PTH118, PTH120


def path_for(issue: str) -> str | None:
    path = os.environ.get(VARIABLE)
    try:
        return path if path and Issue(os.environ.get("STEERSMAN_ISSUE", "")) == Issue(issue) else None
    except BadInput:
        return None
