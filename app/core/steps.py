"""Transitions: recording a finished step, and handing out the next."""

from dataclasses import dataclass

from app.core import approvals, course, runs
from app.core.briefing import brief, deliver_receipts
from app.core.course import Obstacle
from app.core.declaration import Evidence, Report
from app.core.guidance import folded_in
from app.core.state import Lease, Run, Said, Step
from app.core.turn import Conflict, Invalid, Turn

_KEPT_ATTEMPTS = 20


@dataclass(slots=True, frozen=True)
class Go:
    step: Step
    guidance: str


# None means that the run is done.
Decision = Go | Obstacle | None


def transition(turn: Turn, report: Report) -> Decision:
    state, context = turn.state, turn.context
    turn.attended = True
    if report.finished is not None and state.run is None:
        raise _stale(report.finished, None)
    run = runs.current_run(turn)
    runs.check_forced_gates(turn)
    if not run.called:
        run.called = True
        turn.record("orchestrator_called")
    _count_attempt(turn, run, report)
    if _leased_to_another(turn, report):
        found = course.obstacle(state, context)
        return found if found and found.aborts else Obstacle("leased")
    _take_report(turn, run, report)
    approvals.keep_request_current(turn)
    if found := course.obstacle(state, context):
        if run.step:
            run.step.attended, run.step.lease = False, None
        deliver_stop(turn, found)
        # Whoever took the run from the feed in vain must be offered it again.
        turn.offer_again = course.can_move(state, context)
        return found
    phase, rewinds = course.target(state, run)
    if phase is None:
        if not run.done:
            run.done = True
            turn.record("run_done", run=run.number)
            deliver_receipts(turn)
        return None
    step = run.step if run.step and course.step_stands(run, rewinds) else _hand_out(turn, phase, rewinds)
    _attend(turn, step, report)
    return Go(step, brief(turn, step))


def _count_attempt(turn: Turn, run: Run, report: Report) -> None:
    if report.cost and report.attempt and report.finished is None and report.attempt not in run.attempts:
        run.attempts = [*run.attempts, report.attempt][-_KEPT_ATTEMPTS:]
        run.spent += report.cost
        turn.record("attempt_cost", cost=report.cost)


def _leased_to_another(turn: Turn, report: Report) -> bool:
    lease = turn.run.step.lease if turn.run.step else None
    return lease is not None and lease.until > turn.context.now and lease.runner != report.runner


def _stale(finished: int, step: Step | None) -> Conflict:
    standing = f"step {step.number} is open" if step else "no step is open"
    return Conflict(
        "stale-step",
        f"Step {finished} cannot be finished: {standing}. Ask again without 'finished' to go on.",
    )


def _take_report(turn: Turn, run: Run, report: Report) -> None:
    step, wanted = run.step, _next_phase(run, report.next)
    if step and report.finished == step.number != run.last_finished:
        _finish(turn, step, report)
    elif report.finished not in (None, run.last_finished):
        raise _stale(report.finished or 0, step)
    elif report.evidence and run.last_finished_phase in run.finished and not run.done:
        approvals.show_evidence(turn, run.last_finished_phase or "", report.evidence)
    # Between two steps, the first `next` counts, whichever call brings it.
    if wanted and not (run.step or run.next or run.done):
        _choose_next(turn, run, wanted)


def _finish(turn: Turn, step: Step, report: Report) -> None:
    run = turn.run
    run.last_finished, run.last_finished_phase = step.number, step.phase
    run.spent += report.cost
    how = "step_stopped" if step.stopped else "step_finished"
    turn.record(how, step=step.number, phase=step.phase, cost=report.cost or None)
    if not step.stopped:
        run.step = None
        if not step.declared_wait:
            run.waits_in_a_row = 0
        approvals.show_evidence(turn, step.phase, report.evidence or Evidence())


def _next_phase(run: Run, word: str | None) -> str | None:
    phase = run.declaration.find(word) if word else None
    if word and phase is None:
        raise Invalid(
            f"next: this run has no phase '{word}'. Its phases are {', '.join(run.declaration.names)}."
        )
    return phase


def _choose_next(turn: Turn, run: Run, phase: str) -> None:
    names = run.declaration.names
    for gate in course.gates(run, turn.context):
        if course.reached(run) < names.index(gate) < names.index(phase):
            raise Conflict(
                "gate-ahead", f"'next' cannot jump over the gate on '{gate}'. Run that phase first."
            )
    run.next = phase


def _hand_out(turn: Turn, phase: str, rewinds: bool) -> Step:
    state, run = turn.state, turn.run
    if abandoned := run.step:
        state.redos = folded_in(state.redos, *abandoned.redos)
        state.notes = folded_in(state.notes, *abandoned.notes)
        turn.record("step_abandoned", step=abandoned.number, phase=abandoned.phase)
    taken = [redo for redo in state.redos if redo.phase == phase]
    state.redos = [redo for redo in state.redos if redo.phase != phase]
    for redo in taken:
        run.redo_marks[phase] = max(redo.position, run.redo_marks.get(phase, redo.position))
        turn.deliver(redo)
        if redo.verb == "redo":
            _applied(turn, redo)
    state.redo_count += rewinds
    state.steps += 1
    again = rewinds or (bool(taken) and phase in run.visited)
    run.step = Step(number=state.steps, phase=phase, redo=again, redos=taken)
    run.phase, run.next, run.done, run.released = phase, None, False, None
    if phase not in run.visited:
        run.visited.append(phase)
    for later in run.declaration.names[course.reached(run) :]:
        approvals.void_gate(turn, later, "runs again")
        run.finished.pop(later, None)
        run.heads.pop(later, None)
    turn.record("step_started", step=state.steps, phase=phase, redo=again)
    return run.step


def _attend(turn: Turn, step: Step, report: Report) -> None:
    if step.lease and step.lease.lapsed:
        turn.record("step_taken_over", step=step.number)
    step.attended, step.stopped, step.lease = True, False, None
    if report.runner:
        step.lease = Lease(runner=report.runner, seconds=report.lease, until=turn.context.now + report.lease)


def deliver_stop(turn: Turn, found: Obstacle) -> None:
    """The orchestrator has been told why it must stop."""
    state = turn.state
    causes = {"paused": state.pause, "operator-abort": state.abort, "cancelled": turn.run.cancel}
    if (said := causes.get(found.reason)) and not said.received:
        turn.deliver(said)
        turn.record("stop_received", reason=found.reason)
        if found.reason == "operator-abort":
            _applied(turn, said)


def _applied(turn: Turn, said: Said) -> None:
    turn.state.last_applied = max(turn.state.last_applied or 0, said.position.at)
