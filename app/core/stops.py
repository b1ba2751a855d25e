"""The agent's other stops: escalations, flags and declared waits."""

from typing import Literal

from app.core import course, wording
from app.core.declaration import StopRequest, WaitRequest
from app.core.directives import directive
from app.core.ids import new_id
from app.core.inputs import Directive
from app.core.runs import active_run
from app.core.state import Stop
from app.core.turn import Conflict, Turn, Verdict, accepted, confused, refused
from app.core.words import take_id

Kind = Literal["escalation", "flag", "declared_wait"]

# One looping agent must not spend the installation's GitHub budget.
MOST_IN_A_RUN: dict[Kind, int] = {"escalation": 25, "flag": 10, "declared_wait": 50}
LONGEST_WAIT = 86_400
WAITS_THAT_ESCALATE = 3
_PREFIXES: dict[Kind, str] = {"escalation": "e", "flag": "f", "declared_wait": "w"}


def _repeated(turn: Turn, request: StopRequest, *kinds: Kind) -> Stop | None:
    for stop in turn.state.run.stops if turn.state.run else ():
        same_key = request.key is not None and stop.key == request.key
        if stop.kind in kinds and (same_key or (stop.open and stop.reason == request.reason)):
            return stop
    return None


def _open(turn: Turn, kind: Kind, request: StopRequest) -> Stop:
    run = active_run(turn)
    if sum(stop.kind == kind for stop in run.stops) >= MOST_IN_A_RUN[kind]:
        raise Conflict(
            "limit",
            f"A run may open {MOST_IN_A_RUN[kind]} stops of the kind '{kind}'. "
            "If the agent is not looping, /cancel the run and start a fresh one.",
        )
    return add_stop(turn, kind, request)


def add_stop(turn: Turn, kind: Kind, request: StopRequest) -> Stop:
    id_ = new_id(turn, _PREFIXES[kind])
    stop = Stop(id=id_, opened_at=turn.context.now, kind=kind, reason=request.reason, key=request.key)
    turn.run.stops.append(stop)
    if kind == "escalation":
        turn.await_resume(stop)
    turn.record(kind, id=stop.id)
    if kind != "declared_wait":
        turn.announce(stop, stops_the_run=kind == "escalation")
    return stop


def escalate(turn: Turn, request: StopRequest) -> Stop:
    return _repeated(turn, request, "escalation") or _open(turn, "escalation", request)


def flag(turn: Turn, request: StopRequest) -> Stop:
    return _repeated(turn, request, "flag") or _open(turn, "flag", request)


def declare_wait(turn: Turn, request: WaitRequest) -> Stop:
    wake_sleepers(turn)
    if first := _repeated(turn, request, "declared_wait", "escalation"):
        return first
    run = active_run(turn)
    run.waits_in_a_row = (run.waits_in_a_row + 1) % WAITS_THAT_ESCALATE
    if run.step:
        run.step.declared_wait = True
    if run.waits_in_a_row == 0:
        return _open(turn, "escalation", request)
    stop = _open(turn, "declared_wait", request)
    now = turn.context.now
    stop.until = min(max(request.until.timestamp(), now), now + LONGEST_WAIT)
    return stop


def wake_sleepers(turn: Turn) -> None:
    for stop in course.open_stops(turn.run, "declared_wait") if turn.state.run else ():
        if (stop.until or 0) <= turn.context.now:
            stop.open = False
            turn.record("woke", id=stop.id)


@directive("/dismiss <id>", example="/dismiss f-4d7q", summary="Mark a flag or a skipped phase as reviewed.")
def dismiss(turn: Turn, given: Directive) -> Verdict:
    run = turn.state.run
    named, _ = take_id(given.reading.text)
    marks = course.to_review(run) if run else []
    if named is None:
        return confused(wording.dismiss_which([stop.id for stop in marks]))
    for stop in marks:
        if stop.id == named:
            stop.open = False
            turn.record("dismissed", given.author.login, given.surface, id=named)
            return accepted()
    return refused(wording.no_such_request(named, "flag or skipped phase"))
