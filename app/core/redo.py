"""Changing a run's course: going back to a phase, or leaving one out."""

from app.core import course, wording
from app.core.directives import directive, spoken
from app.core.flow import owe_receipt, written_for_an_earlier_run
from app.core.guidance import add_note, folded_in
from app.core.ids import new_id
from app.core.inputs import Directive
from app.core.state import Redo, Stop
from app.core.turn import Turn, Verdict, accepted, confused, refused
from app.core.words import closest, first_word

MOST_PENDING = 100


def _named_phase(turn: Turn, given: Directive) -> tuple[str, str] | Verdict:
    state, declaration = turn.state, turn.state.declaration
    word, note = first_word(given.reading.text)
    if written_for_an_earlier_run(state, given.position):
        return refused(wording.EARLIER_RUN)
    phase = declaration.find(word)
    if phase is None:
        guess = closest(word, declaration.names) if word else None
        return confused(wording.unknown_phase(given.reading.verb, word, guess, declaration.names))
    return phase, note


@directive(
    "/redo <phase> [note]",
    example="/redo plan wrong table",
    summary="Run a phase again, once, and then what follows it.",
)
def redo(turn: Turn, given: Directive) -> Verdict:
    named = _named_phase(turn, given)
    if isinstance(named, Verdict):
        return named
    phase, note = named
    state, run = turn.state, turn.state.run
    state.wanted_at = max(state.wanted_at, given.position.at)
    if run and run.cancel:
        return refused(wording.RUN_CANCELLED)
    if run and phase in run.redo_marks and given.position <= run.redo_marks[phase]:
        return refused(wording.redo_covered(phase))
    if len(state.redos) >= MOST_PENDING:
        return refused(wording.too_many_redos(MOST_PENDING))
    queue_redo(turn, Redo(**spoken(given), phase=phase, text=note))
    return accepted()


def queue_redo(turn: Turn, pending: Redo) -> None:
    turn.state.redos = folded_in(turn.state.redos, pending)
    # Wanting a phase run beats wanting it left out, whichever was said first.
    if (run := turn.state.run) and pending.phase in run.skipped:
        run.skipped.remove(pending.phase)
        run.stops = [stop for stop in run.stops if stop.phase != pending.phase]


@directive("/skip <phase>", example="/skip review", summary="Leave out an ungated phase that is still ahead.")
def skip(turn: Turn, given: Directive) -> Verdict:
    state, run = turn.state, turn.state.run
    if run is None or course.is_over(state, run):
        return refused(wording.NO_ACTIVE_RUN)
    named = _named_phase(turn, given)
    if isinstance(named, Verdict):
        return named
    phase, note = named
    if phase in course.gates(run, turn.context):
        return refused(wording.cannot_skip(phase, "it has a gate"))
    if any(pending.phase == phase for pending in state.redos):
        return refused(wording.cannot_skip(phase, "a redo of it is pending"))
    if run.declaration.names.index(phase) <= course.reached(run):
        return refused(wording.cannot_skip(phase, "the run has already reached it"))
    if phase not in run.skipped:
        run.skipped.append(phase)
        reason = wording.skipped_by(given.author.login, phase)
        run.stops.append(
            Stop(id=new_id(turn, "s"), opened_at=turn.context.now, kind="skipped", reason=reason, phase=phase)
        )
    add_note(turn, given, note)
    owe_receipt(turn, given)
    return accepted()
