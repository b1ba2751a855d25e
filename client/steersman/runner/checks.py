"""What `work` tries before it takes an issue, while someone is still at the terminal to mend it."""

import contextlib

from steersman.errors import Refused, SteersmanError, Unreachable
from steersman.runner.pipeline import Pipeline
from steersman.runner.runner import Runner
from steersman.runner.workspace.checkout import Checkout, EmptyOrigin, list_origin
from steersman.runner.workspace.git import Git, GitFailed

_PROBE = "steersman/check"


def before_work(runner: Runner, pipeline: Pipeline, repository: str | None) -> None:
    # A refusal ends it here. An outage does not: the worker says so, and waits it out.
    with contextlib.suppress(Unreachable):
        runner.prompt_client.feed(pipeline=pipeline.name)
        if repository:
            _check_served(runner, repository)
    if runner.checkout:
        _check_origin(runner.checkout)
    for way in pipeline.ways.values():
        way.check()


def _check_served(runner: Runner, repository: str) -> None:
    """Otherwise it would wait in silence. It goes on, since the App can be installed while it does."""
    try:
        runner.prompt_client.state(f"{repository}#1")
    except Refused as refusal:
        if refusal.code in ("not-installed", "forbidden"):
            runner.say(f"No work can come from {repository} yet. {refusal.detail}")


def _check_origin(checkout: Checkout) -> None:
    git = Git(checkout.root)
    try:
        if list_origin(git, "steersman").branch:
            raise SteersmanError(
                "The origin has a branch `steersman`, beside which git allows no `steersman/42`. "
                "Rename or delete it, and run `git fetch --prune` here."
            )
        # Deleting what is not there needs no commit, and a dry run sends nothing. Both need leave to write.
        git.transfer("push", "--quiet", "--dry-run", "origin", f":refs/heads/{_PROBE}")
    except EmptyOrigin as error:
        raise SteersmanError(error.words) from None
    except GitFailed as error:
        raise SteersmanError(
            f"Cannot {'push to' if error.command == 'push' else 'read'} the origin. Git says: {error.words}\n"
            "Make `git push` work here without a prompt, with `gh auth setup-git` or an SSH key."
        ) from None
