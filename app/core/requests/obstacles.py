"""What is in a run's way, and so where it stands. Nothing here changes anything."""

from dataclasses import dataclass, field
from typing import Literal

from app.core.model import holds
from app.core.model.change import Context
from app.core.model.state import IssueState, Run
from app.core.requests.queue import unsettled
from app.core.requests.request import OpenRequest
from app.core.runs.status import is_closed, is_over, is_syncing, next_target, run_status

RunStanding = Literal["working", "no_worker", "waiting", "paused", "aborted", "done", "cancelled", "closed"]
Standing = Literal[RunStanding, "not started"]
_STOPPED: dict[str, RunStanding] = {"abort": "aborted", "paused": "paused"}
_ABORT_REASONS = frozenset({"operator-abort", "cancelled", "issue-closed"})


@dataclass(slots=True, frozen=True)
class Obstacle:
    reason: str
    # The comment that clears it.
    clears: str = ""
    request: OpenRequest | None = field(default=None, compare=False)
    # Of a hold: why, and what ends it.
    detail: str = ""

    @property
    def aborts(self) -> bool:
        return self.reason in _ABORT_REASONS

    @property
    def stops_the_agent(self) -> bool:
        return self.aborts or self in (SUPERSEDED, REDO)


SUPERSEDED = Obstacle("superseded")
REDO = Obstacle("redo")


def find_obstacle(state: IssueState, context: Context, *, inside_step: bool = False) -> Obstacle | None:
    """What a call would wait for. It fails closed: unread deliveries come before everything."""
    if is_syncing(state, context):
        return Obstacle("syncing")
    found = own_obstacle(state, context, inside_step=inside_step)
    over = state.run is not None and is_over(state, state.run)
    if context.hold and not over and not (found and found.aborts):
        return Obstacle("hold", detail=holds.explain(context.hold))
    return found


def own_obstacle(state: IssueState, context: Context, *, inside_step: bool = False) -> Obstacle | None:
    """What stops this run, whatever the server is busy with."""
    run, resume = state.run, context.command("/resume")
    if run and is_over(state, run):
        return Obstacle("cancelled") if run.cancel else None
    if state.flow == "abort":
        return Obstacle("operator-abort", resume)
    # A last step that closes its own issue, by merging, still ends in `done`.
    if run and is_closed(state, run) and (next_target(state, run).phase or run.approval):
        return Obstacle("issue-closed", resume)
    blocking = [
        request
        for request in unsettled(state)
        if request.in_force(context) and (request.blocks == "agent" or not inside_step)
    ]
    if not blocking:
        return None
    first = min(blocking, key=lambda request: (not request.needs_a_person, request.blocks != "agent"))
    # A bare `/resume` clears everything that takes one.
    actions = first.actions()
    takes_resume = first.takes("resume") and not first.stops_the_repository
    clears = resume if takes_resume else context.command(actions[0].command) if actions else ""
    return Obstacle(first.kind, clears, first)


def can_move(state: IssueState, context: Context) -> bool:
    """A transition would get somewhere, and nobody is working on the run."""
    run = state.run
    if run is None or is_over(state, run) or (run.step and run.step.attended):
        return False
    return own_obstacle(state, context) is None


def standing(state: IssueState, context: Context) -> Standing:
    """Where the issue's run stands, in the one word that every surface shows."""
    if state.run:
        return run_standing(state, state.run, context)
    flow = state.flow if state.start or state.lists_repository_pause else state.own_flow
    return _STOPPED.get(flow) or ("no_worker" if state.no_worker else "not started")


def run_standing(state: IssueState, run: Run, context: Context) -> RunStanding:
    if (status := run_status(state, run)) != "active":
        return status
    if own_obstacle(state, context):
        return _STOPPED.get(state.flow, "waiting")
    return "no_worker" if state.no_worker or (run.step and run.step.lapsed_lease) else "working"
