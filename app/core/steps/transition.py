"""Transitions: recording a finished step, and handing out the next."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import convert
from msgspec.structs import replace

from app.core import messages
from app.core.model.change import Change, Conflict, Invalid
from app.core.model.effects import ShowStatus
from app.core.model.pipeline import Evidence, Report
from app.core.model.state import Feedback, Lease, Note, Redo, Run, Said, Step, folded_in
from app.core.requests import approvals
from app.core.requests.obstacles import Obstacle, can_move, find_obstacle
from app.core.runs import lifecycle
from app.core.runs.status import gates_of, has_step_ahead, next_target, reached, step_stands
from app.core.steps import loops
from app.core.steps.prompt import brief, deliver_receipts
from app.core.steps.task import task_text

_KEPT_ATTEMPTS = 20
_KEPT_NOTES = 20


@dataclass(slots=True, frozen=True)
class Go:
    step: Step
    guidance: str
    run: Run

    @property
    def task(self) -> str:
        return task_text(self.run, self.step)


# None means that the run is done.
Decision = Go | Obstacle | None


def transition(change: Change, report: Report) -> Decision:
    state, context = change.state, change.context
    change.attended = True
    if report.finished is not None and state.run is None:
        # The run of a transferred issue may be among what is unread.
        if context.unprocessed:
            return Obstacle("syncing")
        raise _stale(report.finished, None)
    run = lifecycle.current_run(change)
    lifecycle.check_forced_gates(change)
    if not run.called:
        run.called = True
        change.record("orchestrator_called")
    _count_attempt(change, run, report)
    if _leased_to_another(change, report):
        found = find_obstacle(state, context)
        return found if found and found.aborts else Obstacle("leased")
    _take_report(change, run, report)
    approvals.keep_request_current(change)
    if found := find_obstacle(state, context):
        if run.step:
            run.step.move("runner_left")
            run.step.lease = None
        deliver_stop(change, found)
        # Whoever took the run from the feed in vain must be offered it again.
        change.offer_again = can_move(state, context)
        return found
    phase, rewinds = next_target(state, run)
    if phase is None:
        if not run.done:
            run.done, run.done_at = True, context.now
            change.record("run_done", run=run.number)
            deliver_receipts(change)
        return None
    step = run.step if run.step and step_stands(run, rewinds) else _hand_out(change, phase, rewinds)
    _attend(change, step, report)
    return Go(step, brief(change, step), run)


def _count_attempt(change: Change, run: Run, report: Report) -> None:
    if report.cost and report.attempt and report.finished is None and report.attempt not in run.attempts:
        run.attempts = [*run.attempts, report.attempt][-_KEPT_ATTEMPTS:]
        run.spent += report.cost
        change.record("attempt_cost", cost=report.cost)


def _leased_to_another(change: Change, report: Report) -> bool:
    lease = change.run.step.lease if change.run.step else None
    return lease is not None and lease.until > change.context.now and lease.runner != report.runner


def _stale(finished: int, step: Step | None) -> Conflict:
    standing = f"step {step.number} is open" if step else "no step is open"
    return Conflict(
        "stale-step",
        f"Step {finished} cannot be finished: {standing}. Ask again without 'finished' to go on.",
    )


def _take_report(change: Change, run: Run, report: Report) -> None:
    step, wanted = run.step, _next_phase(run, report.next)
    if step and report.finished == step.number != run.last_finished:
        _finish(change, step, report)
    elif report.finished not in (None, run.last_finished):
        raise _stale(report.finished or 0, step)
    elif report.evidence and run.last_finished_phase in run.finished and not run.done:
        approvals.show_evidence(change, run.last_finished_phase or "", report.evidence)
    # Between two steps, the first `next` counts, whichever call brings it.
    if wanted and not (run.step or run.next or run.done):
        _choose_next(change, run, wanted, report)
    unreceived = [entry for entry in change.state.standing_guidance if not entry.received]
    if step and unreceived and not run.cancel and not has_step_ahead(change.state, run):
        change.reply(f"unreceived.{step.number}", messages.guidance_unreceived(run))


def _finish(change: Change, step: Step, report: Report) -> None:
    run = change.run
    run.last_finished, run.last_finished_phase = step.number, step.phase
    run.spent += report.cost
    how = "step_stopped" if step.was_stopped else "step_finished"
    change.record(how, step=step.number, phase=step.phase, cost=report.cost or None)
    if not step.was_stopped:
        run.step = None
        _keep_notes(run, step.phase, [*step.redos, *step.notes])
        reviews = (replace(redo, text="", remarks=()) for redo in step.redos if redo.verb == "review")
        run.addressed = [*run.addressed, *reviews][-_KEPT_NOTES:]
        if not step.declared_wait:
            run.waits_in_a_row = 0
        approvals.show_evidence(change, step.phase, report.evidence or Evidence())


def _keep_notes(run: Run, phase: str, given: Sequence[Note | Redo]) -> None:
    """A note stays with its phase, for each time that it runs again."""
    worded = (
        said for said in given if said.text or said.prose or said.quotation or said.diff or said.remarks
    )
    if notes := [convert(said, Note, from_attributes=True) for said in worded]:
        run.earlier_notes[phase] = folded_in(run.earlier_notes.get(phase, []), *notes)[-_KEPT_NOTES:]


def _next_phase(run: Run, word: str | None) -> str | None:
    phase = run.declaration.find(word) if word else None
    if word and phase is None:
        raise Invalid(
            f"next: this run has no phase '{word}'. Its phases are {', '.join(run.declaration.names)}."
        )
    return phase


def _choose_next(change: Change, run: Run, phase: str, report: Report) -> None:
    names = run.declaration.names
    for gate in gates_of(run, change.context):
        if reached(run) < names.index(gate) < names.index(phase):
            raise Conflict(
                "gate-ahead", f"'next' cannot jump over the gate on '{gate}'. Run that phase first."
            )
    run.next = phase
    if run.phase and report.feedback:
        run.feedback = Feedback(phase=run.phase, text=report.feedback)
    if names.index(phase) <= reached(run):
        loops.go_back(change, report, phase)


def _hand_out(change: Change, phase: str, rewinds: bool) -> Step:
    state, run = change.state, change.run
    # A step that takes the place of a stopped one is still owed what that was told.
    feedback = run.step.feedback if run.step else run.feedback
    feedback, run.feedback = feedback if phase == (run.next or run.phase) else None, None
    loops.forget_rounds(run, phase, rewinds=rewinds)
    if abandoned := run.step:
        state.redos = folded_in(state.redos, *abandoned.redos)
        _keep_notes(run, abandoned.phase, abandoned.notes)
        change.record("step_abandoned", step=abandoned.number, phase=abandoned.phase)
    taken = [redo for redo in state.redos if redo.phase == phase]
    state.redos = [redo for redo in state.redos if redo.phase != phase]
    for redo in taken:
        run.redo_marks[phase] = max(redo.position, run.redo_marks.get(phase, redo.position))
        change.deliver(redo)
        if redo.verb == "redo":
            _applied(change, redo)
    state.redo_count += rewinds
    state.steps += 1
    again = rewinds or (bool(taken) and phase in run.visited)
    run.step = Step(
        number=state.steps,
        phase=phase,
        started_at=change.context.now,
        state="unattended",
        redo=again,
        redos=taken,
        feedback=feedback,
    )
    run.phase, run.next, run.done, run.released, run.rounds = phase, None, False, None, 0
    if phase not in run.visited:
        run.visited.append(phase)
    for later in run.declaration.names[reached(run) :]:
        approvals.void_gate(change, later, "runs again")
        run.finished.pop(later, None)
        run.heads.pop(later, None)
    change.record("step_started", step=state.steps, phase=phase, redo=again)
    return run.step


def _attend(change: Change, step: Step, report: Report) -> None:
    if step.lapsed_lease:
        change.record("step_taken_over", step=step.number)
    elif not step.attended and not change.events:
        # A parked step goes on with no event, and the status would say that it is only ready.
        change.effects.append(ShowStatus())
    step.move("offered")
    step.lease = None
    if report.runner:
        step.lease = Lease(
            runner=report.runner, seconds=report.lease, until=change.context.now + report.lease
        )


def deliver_stop(change: Change, found: Obstacle) -> None:
    """The orchestrator has been told why it must stop."""
    state = change.state
    # What pauses the run may be its repository's pause, which is no comment on this issue.
    pause = state.pause if state.holds(state.pause) else None
    causes = {"paused": pause, "operator-abort": state.abort, "cancelled": change.run.cancel}
    if (said := causes.get(found.reason)) and not said.received:
        change.deliver(said)
        change.record("stop_received", reason=found.reason)
        if found.reason == "operator-abort":
            _applied(change, said)


def _applied(change: Change, said: Said) -> None:
    change.state.last_applied = max(change.state.last_applied or 0, said.position.at)
