"""Which run a pull request steers. It has one owner, and a run names it only while it is that owner."""

from app.core.model.change import Change, Conflict, Invalid
from app.core.model.inputs import IssueKey
from app.core.runs.lifecycle import current_run
from app.core.runs.status import is_unfinished


def link_pull_request(change: Change, pull_request: IssueKey) -> None:
    if pull_request == change.context.key:
        raise Invalid("number: a run on a pull request already hears it. Link a different one.")
    run = current_run(change)
    change.attended = True
    if run.pull_request != pull_request:
        run.pull_request = pull_request
        change.record("linked", pull_request=pull_request.number)


def give_up_pull_request(change: Change, pull_request: IssueKey) -> None:
    """For the issue that a pull request's directives reach now, when another run wants them."""
    state, number = change.state, change.context.number
    if is_unfinished(state):
        raise Conflict(
            "already-linked",
            f"Directives on that pull request already steer #{number}, which is stopped or unfinished. "
            "Resume, finish or cancel that first.",
        )
    if change.context.unprocessed or state.undecided:
        raise Conflict(
            "syncing", f"A comment on #{number} is still unread, and may be a stop or a /redo. Try again."
        )
    if state.run and state.run.pull_request == pull_request:
        state.run.pull_request = None
        change.record("unlinked", pull_request=pull_request.number)
