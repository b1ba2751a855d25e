"""When a run may open or update its pull request, and what follows once it has."""

from app.core import messages
from app.core.model.change import Change, Conflict
from app.core.model.effects import RequestReview
from app.core.model.state import Run
from app.core.runs.status import is_syncing, rewinding_redo, run_status


def may_publish(change: Change) -> Run:
    state, run = change.state, change.run
    if is_syncing(state, change.context):
        raise Conflict("syncing", "Something on this issue is still unread, and may be a stop. Try again.")
    if run.is_merged:
        raise Conflict(
            "merged", "The run's pull request has been merged, so there is nothing more to publish."
        )
    status = "aborted" if state.flow == "abort" else run_status(state, run)
    if status not in ("active", "done") or rewinding_redo(state, run):
        why = "is to go back to an earlier phase" if status == "active" else f"is {status}"
        raise Conflict("run-stopped", f"The run {why}. Stop work; a transition says when it may go on.")
    return run


def published(change: Change, commit: str) -> None:
    """The linked pull request now shows that commit. Doing this twice says nothing twice."""
    run = change.run
    if (pull_request := run.pull_request) is None:
        return
    reviewers = {review.by for review in run.addressed}
    if run.published != pull_request.number:
        run.published = pull_request.number
        reviewers |= {run.started_by} if run.started_by else set()
        change.record("published", pull_request=pull_request.number)
    if run.addressed:
        changed = any(review.commit != commit for review in run.addressed)
        said = messages.review_addressed({review.by for review in run.addressed}, commit, changed=changed)
        change.reply(f"addressed.{run.addressed[-1].position.id}", said, pull_request)
        change.record("review_addressed", commit=commit)
        run.addressed = []
    change.effects += [
        RequestReview(pull_request=pull_request.number, login=each) for each in sorted(reviewers)
    ]
