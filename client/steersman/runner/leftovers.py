"""Gives back the leases that this machine's runners no longer need, so that nobody waits them out."""

import contextlib
import json
import os
import time

from steersman.errors import Refused, Unreachable
from steersman.runner.journal import Journal, state_folder
from steersman.runner.runner import Runner

# A dead runner's guard keeps the lock while it ends the command, which takes it at most ten seconds.
_LONGEST_ENDING = 15


def release(runner: Runner, issue: str, journal: Journal) -> None:
    if lease := journal.notes.get("lease"):
        # If this fails, the lease runs out by itself. A full disk must not hide why the step ended.
        with contextlib.suppress(Unreachable, OSError):
            with contextlib.suppress(Refused):
                runner.prompt_client.heartbeat(issue, step=lease[0], runner=lease[1], release=True)
            journal.note(lease=None)


def release_those_of_the_dead(runner: Runner) -> None:
    """The feed offers no leased run, so a worker that was restarted would not even look at these."""
    give_up = time.monotonic() + _LONGEST_ENDING
    for path in sorted(state_folder().glob("*/notes.json")):
        try:
            notes = json.loads(path.read_bytes())
        except (OSError, ValueError):
            continue
        while notes.get("lease") and (issue := notes.get("issue")):
            try:
                # For another server's issue, this is another journal, and empty.
                with Journal(runner.client.url, issue) as journal:
                    release(runner, issue, journal)
                break
            except BlockingIOError:
                if _is_alive(notes["pid"]) or time.monotonic() > give_up:
                    break
                runner.client.sleep(0.1)


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
