"""Whether a run is over, and where it goes next. Nothing here changes anything."""

import math
from typing import Literal, NamedTuple

from app.core.model.change import Context
from app.core.model.policy import Gate
from app.core.model.state import ApprovalKind, IssueState, Redo, Run

RunStatus = Literal["active", "done", "cancelled", "closed"]
# From a merge to the closing that it causes, in seconds. The two times may be rounded apart.
_CLOSES_WITHIN = range(-2, 61)


class Target(NamedTuple):
    """The next phase to run; None when nothing is left."""

    phase: str | None
    rewinds: bool = False


def reached(run: Run) -> int:
    """The index of the phase last handed out."""
    return run.declaration.names.index(run.phase) if run.phase else -1


def earliest_redo(state: IssueState) -> str | None:
    return min((redo.phase for redo in state.redos), key=state.declaration.names.index, default=None)


def next_target(state: IssueState, run: Run) -> Target:
    names = run.declaration.names
    if run.step:
        ahead = reached(run)
    else:
        start = len(names) if run.done else names.index(run.next) if run.next else reached(run) + 1
        ahead = next((i for i in range(start, len(names)) if names[i] not in run.skipped), len(names))
    # A redo never jumps forward: one that is further ahead waits for its turn.
    if (redo := earliest_redo(state)) and names.index(redo) <= ahead:
        behind = run.done or names.index(redo) <= reached(run)
        return Target(redo, rewinds=behind)
    return Target(names[ahead] if ahead < len(names) else None)


def rewinding_redo(state: IssueState, run: Run) -> Redo | None:
    """The oldest pending redo of a phase that the run has already reached."""
    names = run.declaration.names
    return next((redo for redo in state.redos if run.done or names.index(redo.phase) <= reached(run)), None)


def has_step_ahead(state: IssueState, run: Run) -> bool:
    """A step is open, or another will be handed out."""
    return next_target(state, run).phase is not None


def step_stands(run: Run, rewinds: bool) -> bool:
    """Whether the open step is offered again, as opposed to a new one being handed out."""
    # A stopped step that was reported comes back under a new number, or a repeat of that report would finish it.
    return run.step is not None and not rewinds and run.step.number != run.last_finished


def gates_of(run: Run, context: Context) -> dict[str, Gate]:
    """The declared gates and those that the settings force, in the order of their phases."""
    found: dict[str, Gate] = {phase.name: phase.gate for phase in run.declaration.phases if phase.gate}
    for word, forced in context.policy.gates.items():
        if name := run.declaration.find(word):
            found[name] = found[name].stricter(forced) if name in found else forced
    return {name: found[name] for name in run.declaration.names if name in found}


def gate_on(run: Run, context: Context, phase: str) -> Gate:
    """Who may approve in that phase, and where. Without a gate, the defaults hold."""
    return gates_of(run, context).get(phase, Gate())


def unapproved_gate_before(run: Run, context: Context, phase: str | None) -> str | None:
    names = run.declaration.names
    limit = names.index(phase) if phase else len(names)
    return next(
        (name for name in gates_of(run, context) if names.index(name) < limit and name not in run.approved),
        None,
    )


def budget_left(run: Run) -> float | None:
    """What the run may spend before a person must approve more."""
    budget = run.declaration.budget
    # Rounded, or ten costs of 0.1 would not use up a budget of 1.
    return None if budget is None else max(0.0, round(run.window_start + budget - run.spent, 9))


def approval_needed(state: IssueState, run: Run, context: Context) -> tuple[ApprovalKind, str] | None:
    """Why the run must park before its next step, and the phase that this concerns."""
    if is_over(state, run):
        return None
    phase, rewinds = next_target(state, run)
    if gate := unapproved_gate_before(run, context, phase):
        return "gate", gate
    if phase is None:
        return None
    if budget_left(run) == 0:
        return "budget", phase
    if run.declaration.approve_each_step and run.released != phase and not step_stands(run, rewinds):
        return "step_approval", phase
    return None


def is_over(state: IssueState, run: Run) -> bool:
    return run.cancel is not None or (run.done and not state.redos)


def is_unfinished(state: IssueState) -> bool:
    """It has a run with something left to do, or a stop that waits for its first run."""
    return not is_over(state, state.run) if state.run else state.own_flow != "running"


def wants_start(state: IssueState) -> bool:
    return state.start is not None and state.start.permitted


def is_closed(state: IssueState, run: Run) -> bool:
    # A closing and a reopening in one second leave the issue as it was, whichever came first.
    closings = set(state.closed_at).difference(state.reopened_at)
    reopenings = set(state.reopened_at).difference(state.closed_at)
    if run.checks_merge:
        return False
    if (merge := run.merge) and not is_over(state, run):
        reopened = min((at for at in reopenings if at >= merge.at), default=math.inf)
        closings = {at for at in closings if at - merge.at not in _CLOSES_WITHIN or at > reopened}
    return bool(closings) and max(closings) >= max(run.began.at, state.wanted_at, *reopenings)


def run_status(state: IssueState, run: Run) -> RunStatus:
    if is_over(state, run):
        return "cancelled" if run.cancel else "done"
    return "closed" if is_closed(state, run) else "active"


def is_syncing(state: IssueState, context: Context) -> bool:
    awaits_github = bool(state.undecided) or (state.run is not None and state.run.checks_merge)
    return context.catching_up or context.unprocessed or awaits_github
