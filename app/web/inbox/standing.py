"""Where a run stands, in a word and phase by phase."""

from typing import NamedTuple

from app.core.model.change import Context
from app.core.model.state import IssueState
from app.core.runs.status import gates_of, own_obstacle, run_status

STANDINGS = ("running", "waiting", "paused", "aborted", "done", "cancelled", "closed")


class PhaseMark(NamedTuple):
    name: str
    # `finished`, `current`, `skipped` or `ahead`.
    progress: str
    gated: bool


def standing(state: IssueState, context: Context) -> str:
    status = run_status(state, state.run) if state.run else "active"
    if status != "active":
        return status
    if state.flow != "running":
        return "aborted" if state.flow == "abort" else "paused"
    if state.run is None:
        return "not started"
    return "waiting" if own_obstacle(state, context) else "running"


def phase_marks(state: IssueState, context: Context) -> list[PhaseMark]:
    if (run := state.run) is None:
        return []
    gates = gates_of(run, context)

    def progress(name: str) -> str:
        if run.step and run.step.phase == name:
            return "current"
        return "skipped" if name in run.skipped else "finished" if name in run.finished else "ahead"

    return [PhaseMark(name, progress(name), name in gates) for name in run.declaration.names]
