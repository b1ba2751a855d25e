"""The task: the issue as it stood when someone asked for the run, and what listed people had said on it."""

from msgspec.structs import replace

from app.core import messages
from app.core.model.change import Change
from app.core.model.ids import digest
from app.core.model.inputs import Described, IssueText, TaskRead
from app.core.model.state import IssueState, Run, Said
from app.core.text.escape import cut
from app.core.text.visible import at_a_glance

LONGEST_BODY = 100_000
MOST_DISCUSSION = 60_000


def as_seen(issue: IssueText) -> IssueText:
    """Without what a reader does not see. This is slow, so it is done once, and before the rules run."""
    if issue.seen:
        return issue
    body, tucked_away = (cut(each, LONGEST_BODY) for each in at_a_glance(issue.body))
    return replace(issue, title=issue.title[:256], body=body, tucked_away=tucked_away, seen=True)


def _digest(issue: IssueText) -> str:
    return digest(issue.title, issue.body, issue.tucked_away)


def describe(change: Change, given: Described) -> None:
    """Only a digest is kept of later text, to tell people that it is not taken."""
    state, issue = change.state, given.issue
    if issue.at < state.described_at:
        return
    was_edited = state.run is not None and is_edited(state, state.run)
    state.described, state.described_at = _digest(issue), issue.at
    if state.run and is_edited(state, state.run) != was_edited:
        change.record("issue_edit_undone" if was_edited else "issue_edited", None, "github")


def is_edited(state: IssueState, run: Run) -> bool:
    frozen = run.task.issue
    if frozen is None or not state.described or state.described_at < frozen.at:
        return False
    return state.described != _digest(frozen)


def _refuse(change: Change, run: Run, asked_by: str) -> None:
    """The text that they saw is gone. Only asking again says which text they mean, so no `/resume` will do."""
    if not run.cancel:
        run.cancel = Said(position=run.began, by=asked_by)
        change.record("start_outdated")
        change.reply(f"outdated.{run.number}", messages.edited_since_the_start(asked_by))


def take(change: Change, found: TaskRead) -> None:
    run = change.state.run
    if run is None or run.task.read or run.number != found.run:
        return
    task, room = run.task, MOST_DISCUSSION
    task.read = True
    if run.started_by and set(found.edited_by) - {run.started_by}:
        _refuse(change, run, run.started_by)
        return
    task.issue = task.issue or found.issue
    # The latest words are the likeliest to still hold.
    for remark in reversed(found.discussion):
        if room <= 0:
            break
        task.discussion.insert(0, replace(remark, text=cut(remark.text, max(room, 1000))))
        room -= len(remark.text)
    task.lacks_earlier = found.lacks_earlier or len(task.discussion) < len(found.discussion)
    describe(change, Described(issue=found.issue))
