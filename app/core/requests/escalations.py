"""The agent's other stops: escalations, flags and declared waits."""

import re
from typing import ClassVar, Literal

from app.core import messages
from app.core.model.change import Change, Conflict, Context
from app.core.model.ids import new_id
from app.core.model.pipeline import StopRequest, WaitRequest
from app.core.model.state import IssueState, Note, Run, Said, Stop, folded_in
from app.core.requests.card import Action, Body, Kind
from app.core.requests.request import RecordedRequest
from app.core.runs.lifecycle import active_run

AgentStop = Literal["escalation", "flag", "declared_wait"]

# One looping agent must not spend the installation's GitHub budget.
MOST_IN_A_RUN: dict[AgentStop, int] = {"escalation": 25, "flag": 10, "declared_wait": 50}
LONGEST_WAIT = 86_400
WAITS_THAT_ESCALATE = 3
_PREFIXES: dict[AgentStop, str] = {"escalation": "e", "flag": "f", "declared_wait": "w"}
# One that ends a sentence, as that of a URL does not.
_QUESTION_MARK = re.compile(r"[?؟](?![\w=&%/])|？")


class _OpenStop(RecordedRequest[Stop]):
    def __init__(self, state: IssueState, run: Run, record: Stop) -> None:
        super().__init__(state, run, record)
        self.by, self.deadline = record.by, record.until

    def what(self) -> str:
        return self.record.reason

    def abandon(self, change: Change) -> None:
        if self.blocks != "nothing":
            # Without its key, the step that takes this one's place can open it anew.
            self.record.open, self.record.key = False, None
            change.record("stop_abandoned", id=self.id)


class Escalation(_OpenStop):
    kind = "escalation"
    title = "Escalation"
    blocks = "agent"

    def actions(self) -> tuple[Action, ...]:
        effect = "lets the run go on" + ("" if self.asks_something else ", and the decision may be left out")
        return (Action("resume", f"/resume {self.id} <decision>", effect, "Your decision"),)

    def body(self, context: Context) -> Body:
        return Body(headline="The run stopped for a person.", text=self.record.reason)

    def clear(self, change: Change, said: Said) -> None:
        self.record.open, self.record.decided = False, said.position
        change.record("settled", said.by, id=self.id)
        if self.asks_something:
            # Empty unless the person gave a note, so that the step learns that nothing was decided.
            decision = Note(position=said.position, by=said.by, verb="resume")
            change.state.notes = folded_in(change.state.notes, decision)

    @property
    def asks_something(self) -> bool:
        return _QUESTION_MARK.search(self.record.reason) is not None


class Flag(_OpenStop):
    kind: ClassVar[Kind] = "flag"
    title = "Flag"
    blocks = "nothing"
    outlives_the_run = True

    def actions(self) -> tuple[Action, ...]:
        return (Action("dismiss", f"/dismiss {self.id}", "marks it as reviewed"),)

    def body(self, context: Context) -> Body:
        return Body(headline="The agent flagged something.", text=self.record.reason)

    def clear(self, change: Change, said: Said) -> None:
        self.record.open = False


class SkippedPhase(Flag):
    kind = "skipped"
    title = "Skipped phase"
    posted = False

    def body(self, context: Context) -> Body:
        return Body(headline=f"`{self.by}` skipped `{self.record.phase}`.")


class DeclaredWait(_OpenStop):
    kind = "declared_wait"
    title = "Sleeping"
    blocks = "agent"
    posted = False
    needs_a_person = False

    def what(self) -> str:
        return f"Wakes at {messages.clock(self.deadline or 0)}: {self.record.reason}"

    def in_force(self, context: Context) -> bool:
        return (self.deadline or 0) > context.now

    def expire(self, change: Change) -> None:
        self.record.open = False
        change.record("woke", id=self.id)


STOP_KINDS: dict[str, type[_OpenStop]] = {
    each.kind: each for each in (Escalation, Flag, SkippedPhase, DeclaredWait)
}


def _repeated(change: Change, request: StopRequest, *kinds: AgentStop) -> Stop | None:
    for stop in change.state.run.stops if change.state.run else ():
        same_key = request.key is not None and stop.key == request.key
        standing = stop.open and (stop.until is None or stop.until > change.context.now)
        if stop.kind in kinds and (same_key or (standing and stop.reason == request.reason)):
            return stop
    return None


def _open(change: Change, kind: AgentStop, request: StopRequest) -> Stop:
    run = active_run(change)
    if sum(stop.kind == kind for stop in run.stops) >= MOST_IN_A_RUN[kind]:
        raise Conflict(
            "limit",
            f"A run may open {MOST_IN_A_RUN[kind]} stops of the kind '{kind}'. "
            "If the agent is not looping, /cancel the run and start a fresh one.",
        )
    return add_stop(change, kind, request)


def add_stop(change: Change, kind: AgentStop, request: StopRequest) -> Stop:
    id_ = new_id(change, _PREFIXES[kind])
    stop = Stop(id=id_, opened_at=change.context.now, kind=kind, reason=request.reason, key=request.key)
    change.run.stops.append(stop)
    if kind == "escalation":
        change.await_resume(stop)
    change.record(kind, id=stop.id)
    change.quote(stop.reason)
    if STOP_KINDS[kind].posted:
        change.announce(stop, stops_the_run=STOP_KINDS[kind].blocks != "nothing")
    return stop


def escalate(change: Change, request: StopRequest) -> Stop:
    return _repeated(change, request, "escalation") or _open(change, "escalation", request)


def flag(change: Change, request: StopRequest) -> Stop:
    return _repeated(change, request, "flag") or _open(change, "flag", request)


def declare_wait(change: Change, request: WaitRequest) -> Stop:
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
