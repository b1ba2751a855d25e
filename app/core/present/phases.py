"""How far a run has got, phase by phase."""

from typing import Literal, NamedTuple

from app.core.model.change import Context
from app.core.model.state import IssueState
from app.core.runs.status import gates_of

PhaseProgress = Literal["finished", "current", "skipped", "ahead"]


class PhaseMark(NamedTuple):
    name: str
    # `aside` is for a row of a picture that is no phase.
    progress: PhaseProgress | Literal["aside"]
    gated: bool


def phase_marks(state: IssueState, context: Context) -> list[PhaseMark]:
    if (run := state.run) is None:
        return []
    gates = gates_of(run, context)

    def progress(name: str) -> PhaseProgress:
        if run.step and run.step.phase == name:
            return "current"
        return "skipped" if name in run.skipped else "finished" if name in run.finished else "ahead"

    return [PhaseMark(name, progress(name), name in gates) for name in run.declaration.names]
