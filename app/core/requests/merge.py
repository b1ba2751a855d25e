"""Merging is success: the closing that it causes is no stop, and it may end the run."""

from app.core.model.change import Change
from app.core.model.effects import CheckMerge
from app.core.model.inputs import Merged
from app.core.model.state import Merge, Run
from app.core.requests import approvals, questions
from app.core.runs.status import is_closed, is_over


def merged(change: Change, given: Merged) -> None:
    state, run = change.state, change.state.run
    if run is None or given.pull_request != (run.pull_request or change.context.key):
        return
    run.checks_merge = False
    if run.is_merged or run.cancel or given.at < run.began.at:
        return
    # The delivery may come after a later phase has begun.
    began_later = run.step and change.context.on_github(run.step.started_at) > given.at
    before = [phase for phase in run.visited if not (began_later and phase == run.phase)]
    run.merge = Merge(pull_request=run.pull_request, at=given.at, phases=tuple(before))
    state.redos = [redo for redo in state.redos if redo.phase in run.redoable]
    change.record("merged", None, "github", pull_request=given.pull_request.number)
    if run.declaration.ends_on_merge:
        _end(change, run)


def _end(change: Change, run: Run) -> None:
    if step := run.step:
        # Its runner may still report it, and is then told that the run is done.
        run.step, run.last_finished, run.last_finished_phase = None, step.number, step.phase
        change.record("step_abandoned", step=step.number, phase=step.phase)
    approvals.void_request(change, "merged")
    questions.abandon(change, change.position_after_everything())
    for stop in run.stops:
        stop.open = False
    if not run.done:
        run.done, run.done_at, run.next = True, change.context.now, None
        change.record("run_done", run=run.number)


def doubt_closing(change: Change) -> None:
    """A closing's delivery may come before that of the merge behind it. The run holds until GitHub has said."""
    state, run = change.state, change.state.run
    if run and run.pull_request and not run.is_merged and not is_over(state, run) and is_closed(state, run):
        run.checks_merge = True
        change.effects.append(CheckMerge(pull_request=run.pull_request))


def merge_known(change: Change, check: CheckMerge, merged_at: int | None) -> None:
    if run := change.state.run:
        if merged_at:
            merged(change, Merged(pull_request=check.pull_request, at=merged_at))
        if run.checks_merge:
            run.checks_merge = False
            change.record("closed_without_merge", None, "github")
