"""Stopping and going on: the pause, abort and resume marks, and the end of a run."""

from app.core import course, questions, wording
from app.core.directives import directive, spoken
from app.core.guidance import add_note, folded_in
from app.core.ids import stop_id
from app.core.inputs import Closed, Directive, Position
from app.core.state import IssueState, Mark, Question, Said, Stop
from app.core.turn import Turn, Verdict, accepted, refused
from app.core.words import take_id

# The id by which another surface names the stop of a closed issue.
CLOSING = "closed"
_KEPT_CLOSINGS = 8
_KEPT_RECEIPTS = 20


def _newer(mark: Mark | None, given: Directive) -> Mark:
    return mark if mark and mark.position >= given.position else Mark(**spoken(given))


def _stop_verdict(state: IssueState, mark: Mark, given: Directive) -> Verdict:
    """A stop is accepted only if the run is now stopped by it, or by a newer one of its kind."""
    if state.resume and not (Mark(**spoken(given)).outlasts(state.resume) and mark.outlasts(state.resume)):
        return refused(wording.overtaken("/resume", state.resume.by))
    return refused(wording.overtaken("/resume", mark.lifted_by)) if mark.lifted_by else accepted()


@directive(
    "/pause", example="/pause", summary="Start no further step. The running step finishes.", only_stops=True
)
def pause(turn: Turn, given: Directive) -> Verdict:
    turn.state.pause = _newer(turn.state.pause, given)
    add_note(turn, given, given.reading.text)
    return _stop_verdict(turn.state, turn.state.pause, given)


@directive(
    "/abort [note]",
    example="/abort wrong repository",
    summary="Stop the agent and label the issue `needs-human`, until a person resumes.",
    only_stops=True,
)
def abort(turn: Turn, given: Directive) -> Verdict:
    turn.state.abort = _newer(turn.state.abort, given)
    add_note(turn, given, given.reading.text)
    verdict = _stop_verdict(turn.state, turn.state.abort, given)
    if turn.state.run and verdict.accepted:
        questions.abandon(turn, given.position)
    return verdict


@directive(
    "/resume [id] [note]",
    example="/resume",
    summary="Lift a pause or an abort, and settle an escalation or a timed-out question.",
)
def resume(turn: Turn, given: Directive) -> Verdict:
    state = turn.state
    named, note = take_id(given.reading.text)
    if named or given.surface != "github":
        if not _lift_named(turn, given, (named,) if named else given.displayed):
            return refused(wording.nothing_to_resume(named))
        owe_receipt(turn, given)
    else:
        state.resume = _newer(state.resume, given)
        settle_seen(turn)
    add_note(turn, given, note)
    if not named and (given.surface == "github" or CLOSING in given.displayed):
        state.wanted_at = max(state.wanted_at, given.position.at)
    for verb, stop in (("/abort", state.abort), ("/pause", state.pause)):
        if stop and state.holds(stop) and stop.outlasts(Mark(**spoken(given))) and not named:
            return refused(wording.overtaken(verb, stop.by))
    return accepted(_what_remains(turn))


def _what_remains(turn: Turn) -> str | None:
    found = course.own_obstacle(turn.state, turn.context)
    if found is None or found.reason not in ("escalation", "timed_out"):
        return wording.still_waiting(found) if found else None
    # Until our comment has its position, this `/resume` may yet settle it; if not, that comment says what does.
    request = _awaiting_resume(turn.state)[0]
    return wording.still_waiting(found, request.id) if request.position else None


def _awaiting_resume(state: IssueState) -> list[Stop | Question]:
    run = state.run
    return [*course.open_stops(run, "escalation"), *course.unsettled_timeouts(run)] if run else []


def _settle(turn: Turn, request: Stop | Question, by: str) -> None:
    if isinstance(request, Stop):
        request.open = False
    else:
        request.settled = True
    turn.record("settled", by, id=request.id)


def settle_seen(turn: Turn) -> None:
    """Settle what was announced before the newest `/resume`: nobody clears what they have not seen."""
    if mark := turn.state.resume:
        for request in _awaiting_resume(turn.state):
            if request.position and request.position < mark.position != request.earlier_resume:
                _settle(turn, request, mark.by)


def _lift_named(turn: Turn, given: Directive, ids: tuple[str, ...]) -> bool:
    state = turn.state
    marks = [
        mark for mark in (state.pause, state.abort) if mark and state.holds(mark) and stop_id(mark) in ids
    ]
    requests = [request for request in _awaiting_resume(state) if request.id in ids]
    closed = state.run is not None and course.status(state, state.run) == "closed" and CLOSING in ids
    for mark in marks:
        mark.lifted_by = given.author.login
    for request in requests:
        _settle(turn, request, given.author.login)
    return bool(marks or requests or closed)


def owe_receipt(turn: Turn, given: Directive) -> None:
    if given.source:
        turn.state.receipts = folded_in(turn.state.receipts, Said(**spoken(given)))[-_KEPT_RECEIPTS:]


def written_for_an_earlier_run(state: IssueState, position: Position) -> bool:
    return state.run is not None and state.run.number > 1 and position <= state.run.began


@directive(
    "/cancel [note]", example="/cancel", summary="End the run for good, so that a fresh one may start."
)
def cancel(turn: Turn, given: Directive) -> Verdict:
    state, run = turn.state, turn.state.run
    if run is None:
        return refused(wording.NO_RUN_TO_CANCEL)
    if written_for_an_earlier_run(state, given.position):
        return refused(wording.EARLIER_RUN)
    if run.cancel is None or given.position < run.cancel.position:
        run.cancel = Said(**spoken(given))
    state.redos = []
    add_note(turn, given, given.reading.text)
    questions.abandon(turn, given.position)
    return accepted()


def close_or_reopen(turn: Turn, change: Closed) -> None:
    times = turn.state.reopened_at if change.reopened else turn.state.closed_at
    times[:] = sorted({*times, change.at})[-_KEPT_CLOSINGS:]
    if not change.reopened and turn.state.start and change.at >= turn.state.start.at:
        turn.state.start = None
    turn.record("issue_reopened" if change.reopened else "issue_closed", None, "github")
