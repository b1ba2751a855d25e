"""The agent's other stops: escalations, flags and declared waits."""

from typing import Literal

from app.core.directives.registry import directive
from app.core.model.change import Change, Conflict, Verdict, accepted, confused, refused
from app.core.model.ids import new_id
from app.core.model.inputs import Directive
from app.core.model.pipeline import StopRequest, WaitRequest
from app.core.model.state import Stop
from app.core.present import messages
from app.core.runs.lifecycle import active_run
from app.core.runs.status import open_stops, to_review
from app.core.text.tokens import take_id

Kind = Literal["escalation", "flag", "declared_wait"]

# One looping agent must not spend the installation's GitHub budget.
MOST_IN_A_RUN: dict[Kind, int] = {"escalation": 25, "flag": 10, "declared_wait": 50}
LONGEST_WAIT = 86_400
WAITS_THAT_ESCALATE = 3
_PREFIXES: dict[Kind, str] = {"escalation": "e", "flag": "f", "declared_wait": "w"}


def _repeated(change: Change, request: StopRequest, *kinds: Kind) -> Stop | None:
    for stop in change.state.run.stops if change.state.run else ():
        same_key = request.key is not None and stop.key == request.key
        if stop.kind in kinds and (same_key or (stop.open and stop.reason == request.reason)):
            return stop
    return None


def _open(change: Change, kind: Kind, request: StopRequest) -> Stop:
    run = active_run(change)
    if sum(stop.kind == kind for stop in run.stops) >= MOST_IN_A_RUN[kind]:
        raise Conflict(
            "limit",
            f"A run may open {MOST_IN_A_RUN[kind]} stops of the kind '{kind}'. "
            "If the agent is not looping, /cancel the run and start a fresh one.",
        )
    return add_stop(change, kind, request)


def add_stop(change: Change, kind: Kind, request: StopRequest) -> Stop:
    id_ = new_id(change, _PREFIXES[kind])
    stop = Stop(id=id_, opened_at=change.context.now, kind=kind, reason=request.reason, key=request.key)
    change.run.stops.append(stop)
    if kind == "escalation":
        change.await_resume(stop)
    change.record(kind, id=stop.id)
    if kind != "declared_wait":
        change.announce(stop, stops_the_run=kind == "escalation")
    return stop


def escalate(change: Change, request: StopRequest) -> Stop:
    return _repeated(change, request, "escalation") or _open(change, "escalation", request)


def flag(change: Change, request: StopRequest) -> Stop:
    return _repeated(change, request, "flag") or _open(change, "flag", request)


def declare_wait(change: Change, request: WaitRequest) -> Stop:
    wake_sleepers(change)
    if first := _repeated(change, request, "declared_wait", "escalation"):
        return first
    run = active_run(change)
    run.waits_in_a_row = (run.waits_in_a_row + 1) % WAITS_THAT_ESCALATE
    if run.step:
        run.step.declared_wait = True
    if run.waits_in_a_row == 0:
        return _open(change, "escalation", request)
    stop = _open(change, "declared_wait", request)
    now = change.context.now
    stop.until = min(max(request.until.timestamp(), now), now + LONGEST_WAIT)
    return stop


def wake_sleepers(change: Change) -> None:
    for stop in open_stops(change.run, "declared_wait") if change.state.run else ():
        if (stop.until or 0) <= change.context.now:
            stop.open = False
            change.record("woke", id=stop.id)


@directive("/dismiss <id>", example="/dismiss f-4d7q", summary="Mark a flag or a skipped phase as reviewed.")
def dismiss(change: Change, given: Directive) -> Verdict:
    run = change.state.run
    named, _ = take_id(given.reading.text)
    marks = to_review(run) if run else []
    if named is None:
        return confused(messages.dismiss_which([stop.id for stop in marks]))
    for stop in marks:
        if stop.id == named:
            stop.open = False
            change.record("dismissed", given.author.login, given.surface, id=named)
            return accepted()
    return refused(messages.no_such_request(named, "flag or skipped phase"))
