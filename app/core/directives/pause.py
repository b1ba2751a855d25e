"""Stopping and going on: the pause, abort and resume marks, and the end of a run."""

from msgspec.structs import replace

from app.core import messages
from app.core.comments.scope import after_all
from app.core.directives.pause_all import names_the_pause, pause_all, resume_all
from app.core.directives.registry import directive, spoken
from app.core.directives.steer import add_note
from app.core.model.change import Change, Verdict, accepted, overtaken, refused
from app.core.model.inputs import Closed, Directive, Position
from app.core.model.state import IssueState, Mark, Said, folded_in
from app.core.requests import questions
from app.core.requests.escalations import Escalation
from app.core.requests.obstacles import Obstacle, own_obstacle
from app.core.requests.queue import unsettled
from app.core.requests.request import OpenRequest
from app.core.runs.repository_pause import follow
from app.core.runs.status import is_over, run_status

# The id by which another surface names the stop of a closed issue.
CLOSING = "closed"
_KEPT_CLOSINGS = 8
_KEPT_RECEIPTS = 20


def _newer(mark: Mark | None, given: Directive) -> Mark:
    return mark if mark and mark.position >= given.position else Mark(**spoken(given))


def _stop_verdict(state: IssueState, mark: Mark, given: Directive) -> Verdict:
    """A stop is accepted only if the run is now stopped by it, or by a newer one of its kind."""
    for verb, later in (("/resume", state.resume), ("/cancel", state.cancel)):
        if later and not (Mark(**spoken(given)).outlasts(later) and mark.outlasts(later)):
            return overtaken(messages.overtaken(verb, later.by))
    if mark.lifted_by:
        return overtaken(messages.overtaken("/resume", mark.lifted_by))
    run = state.run
    return accepted(messages.stop_after_the_end(bool(run.cancel)) if run and is_over(state, run) else None)


def _if_all_was_meant(given: Directive, verdict: Verdict) -> Verdict:
    """Whoever wrote "all" must not take a 👍 for every run having stopped."""
    reading = given.reading
    if reading.scope != "unclear" or not verdict.accepted:
        return verdict
    return Verdict("confused", messages.only_this_issue(reading.verb, after_all(reading.note)), in_part=True)


def _for_the_repository(change: Change, given: Directive, verdict: Verdict) -> Verdict:
    if verdict.accepted or verdict.overtaken:
        add_note(change, given)
    follow(change)
    return verdict


@directive(
    "/pause",
    example="/pause",
    summary="Hold an agent before its next tool, and start no further step. A running command finishes. "
    "`/pause all` is for the whole repository.",
    only_stops=True,
)
def pause(change: Change, given: Directive) -> Verdict:
    if given.reading.scope == "repository":
        return _for_the_repository(change, given, pause_all(change, given))
    change.state.pause = _newer(change.state.pause, given)
    add_note(change, given)
    return _if_all_was_meant(given, _stop_verdict(change.state, change.state.pause, given))


@directive(
    "/abort [note]",
    example="/abort wrong repository",
    summary="Stop the agent and label the issue `needs-human`, until a person resumes.",
    only_stops=True,
)
def abort(change: Change, given: Directive) -> Verdict:
    change.state.abort = _newer(change.state.abort, given)
    add_note(change, given)
    verdict = _stop_verdict(change.state, change.state.abort, given)
    if change.state.run and verdict.accepted:
        questions.abandon(change, given.position)
    return _if_all_was_meant(given, verdict)


@directive(
    "/resume [id] [note]",
    example="/resume",
    summary="Lift a pause or an abort, and settle an escalation or a timed-out question. "
    "`/resume all` lifts a `/pause all`, and nothing else.",
)
def resume(change: Change, given: Directive) -> Verdict:
    if given.reading.scope == "repository" or names_the_pause(change, given):
        verdict = _for_the_repository(change, given, resume_all(change, given))
        return verdict._replace(afterwards=_what_remains) if verdict.accepted else verdict
    state, named = change.state, given.reading.request
    by_id = bool(named) or given.surface != "github"
    ids = (named,) if named else given.displayed
    waiting = [request for request in _resumable(state) if request.id in ids or not by_id]
    if by_id and not (waiting or (CLOSING in ids and state.run and run_status(state, state.run) == "closed")):
        pause = None if named else state.repository_pause
        return refused(
            messages.repository_still_paused(pause) if pause else messages.nothing_to_resume(named)
        )
    add_note(change, given)
    if by_id:
        for request in waiting:
            request.clear(change, Said(**spoken(given)))
        owe_receipt(change, given)
    else:
        state.resume = _newer(state.resume, given)
        settle_seen(change)
    if not named and (given.surface == "github" or CLOSING in given.displayed):
        state.wanted_at = max(state.wanted_at, given.position.at)
    for verb, stop in (("/abort", state.abort), ("/pause", state.pause)):
        if stop and state.holds(stop) and stop.outlasts(Mark(**spoken(given))) and not named:
            return overtaken(messages.overtaken(verb, stop.by))
    asking = (each for each in waiting if isinstance(each, Escalation) and each.asks_something)
    has_decision = given.reading.note or given.reading.prose
    undecided = [] if has_decision else [each.id for each in asking if each.record.decided == given.position]
    return accepted(messages.no_decision(undecided) if undecided else None, afterwards=_what_remains)


def _what_remains(change: Change) -> str | None:
    pause = change.state.repository_pause
    found = own_obstacle(replace(change.state, repository_pause=None), change.context)
    remarks = (
        _still_waiting(found) if found else None,
        messages.repository_still_paused(pause) if pause else None,
    )
    return " ".join(filter(None, remarks)) or None


def unnoticed_stop(change: Change) -> str | None:
    """For someone who has decided, and would leave thinking that the run goes on. No directive here stopped it."""
    found = own_obstacle(change.state, change.context)
    if found and found.reason == "issue-closed":
        return _still_waiting(found)
    pause = change.state.repository_pause
    return messages.repository_still_paused(pause) if pause else None


def _still_waiting(found: Obstacle) -> str | None:
    request = found.request
    if request and request.posting and request.takes("resume"):
        # Until our comment has its position, this `/resume` may yet settle it; if not, that comment says what does.
        return (
            messages.still_waiting(found.reason, f"/resume {request.id}")
            if request.posting.position
            else None
        )
    command = next((action.command for action in request.actions()), None) if request else "/resume"
    return messages.still_waiting(found.reason, command)


def _resumable(state: IssueState) -> list[OpenRequest]:
    return [
        request
        for request in unsettled(state)
        if request.takes("resume") and not request.stops_the_repository
    ]


def settle_seen(change: Change) -> None:
    """Settle what was announced before the newest `/resume`: nobody clears what they have not seen."""
    if mark := change.state.resume:
        for request in _resumable(change.state):
            posted = request.posting
            if posted and posted.position and posted.position < mark.position != posted.earlier_resume:
                request.clear(change, mark)


def owe_receipt(change: Change, given: Directive) -> None:
    if given.source:
        change.state.receipts = folded_in(change.state.receipts, Said(**spoken(given)))[-_KEPT_RECEIPTS:]


def written_for_an_earlier_run(state: IssueState, position: Position) -> bool:
    return state.run is not None and state.run.number > 1 and position <= state.run.began


@directive(
    "/cancel[: note]", example="/cancel", summary="End the run for good, so that a fresh one may start."
)
def cancel(change: Change, given: Directive) -> Verdict:
    state, run = change.state, change.state.run
    if run is None:
        return refused(messages.NO_RUN_TO_CANCEL)
    if written_for_an_earlier_run(state, given.position):
        return refused(messages.EARLIER_RUN)
    waiting = (run.approval.id, run.approval.phase) if run.approval else ()
    for named in (given.reading.request, *given.reading.phases):
        if named and named not in waiting:
            return refused(messages.cancel_names_something_else(named))
    if run.cancel is None or given.position < run.cancel.position:
        run.cancel = Said(**spoken(given))
    state.redos, state.cancel = [], _newer(state.cancel, given)
    add_note(change, given)
    questions.abandon(change, given.position)
    return accepted()


def close_or_reopen(change: Change, closing: Closed) -> None:
    times = change.state.reopened_at if closing.reopened else change.state.closed_at
    times[:] = sorted({*times, closing.at})[-_KEPT_CLOSINGS:]
    if not closing.reopened and change.state.start and closing.at >= change.state.start.at:
        change.state.start = None
    change.record("issue_reopened" if closing.reopened else "issue_closed", None, "github")
