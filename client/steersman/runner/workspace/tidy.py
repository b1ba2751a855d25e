"""Removes the workspaces of runs that are over, unless they hold the only copy of some work."""

import contextlib
import json

from steersman.client import Client
from steersman.errors import SteersmanError
from steersman.runner.journal import Journal
from steersman.runner.workspace.checkout import Checkout
from steersman.runner.workspace.git import Git
from steersman.runner.workspace.worktree import Worktree


def tidy(checkout: Checkout, client: Client, *, only: str | None = None) -> None:
    """A run may have ended on another machine, or by a comment while it was parked."""
    pattern = f"{only.rpartition('#')[2]}[.-]*json" if only else "*.json"
    for record in sorted(checkout.home.glob(pattern)):
        # One that is in use, or cannot be removed, is left for the next time.
        with contextlib.suppress(OSError, ValueError, SteersmanError):
            issue = json.loads(record.read_bytes())["issue"]
            number = int(record.stem.partition("-")[2] or 1)
            if not _is_over(client, issue, number):
                continue
            with Journal(client.url, issue) as journal:
                tree = Worktree(checkout, record.stem, Git(checkout.root, locks=(journal.lock,)))
                if not tree.holds_unpushed_work():
                    tree.remove()


def _is_over(client: Client, issue: str, number: int) -> bool:
    run = client.state(issue).run
    return run is not None and (run.number != number or run.status != "active")
