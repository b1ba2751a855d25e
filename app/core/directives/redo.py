"""Changing a run's course: going back to a phase, or leaving one out."""

from app.core import messages
from app.core.directives.pause import owe_receipt, written_for_an_earlier_run
from app.core.directives.registry import directive, spoken
from app.core.directives.steer import add_note
from app.core.model.change import Change, Verdict, accepted, confused, refused
from app.core.model.ids import new_id
from app.core.model.inputs import Directive
from app.core.model.state import Redo, Stop, folded_in
from app.core.requests.approvals import keep_request_current
from app.core.requests.interruption import abandon_requests
from app.core.requests.obstacles import own_obstacle
from app.core.runs.status import gates_of, is_over, reached
from app.core.text.tokens import closest, first_word

MOST_PENDING = 100


def _named_phase(change: Change, given: Directive) -> tuple[str, str] | Verdict:
    state, declaration = change.state, change.state.declaration
    word, note = first_word(given.reading.text)
    if written_for_an_earlier_run(state, given.position):
        return refused(messages.EARLIER_RUN)
    phase = declaration.find(word)
    if phase is None:
        guess = closest(word, declaration.names) if word else None
        return confused(messages.unknown_phase(given.reading.verb, word, guess, declaration.names))
    return phase, note


@directive(
    "/redo <phase> [note]",
    example="/redo plan wrong table",
    summary="Run a phase again, once, and then what follows it.",
)
def redo(change: Change, given: Directive) -> Verdict:
    named = _named_phase(change, given)
    if isinstance(named, Verdict):
        return named
    phase, note = named
    state, run = change.state, change.state.run
    state.wanted_at = max(state.wanted_at, given.position.at)
    if run and run.cancel:
        return refused(messages.RUN_CANCELLED)
    if run and phase in run.redo_marks and given.position <= run.redo_marks[phase]:
        return refused(messages.redo_covered(phase))
    if len(state.redos) >= MOST_PENDING:
        return refused(messages.too_many_redos(MOST_PENDING))
    queue_redo(change, Redo(**spoken(given), phase=phase, text=note))
    return accepted(_what_holds_the_redo(change))


def _what_holds_the_redo(change: Change) -> str | None:
    keep_request_current(change)
    found = own_obstacle(change.state, change.context)
    if found is None or found.reason not in ("operator-abort", "paused", "budget"):
        return None
    return messages.redo_waits(
        found.reason, found.request.actions()[0].command if found.request else "/resume"
    )


def queue_redo(change: Change, pending: Redo) -> None:
    change.state.redos = folded_in(change.state.redos, pending)
    # Wanting a phase run beats wanting it left out, whichever was said first.
    if (run := change.state.run) and pending.phase in run.skipped:
        run.skipped.remove(pending.phase)
        run.stops = [stop for stop in run.stops if stop.phase != pending.phase]
    abandon_requests(change)


@directive("/skip <phase>", example="/skip review", summary="Leave out an ungated phase that is still ahead.")
def skip(change: Change, given: Directive) -> Verdict:
    state, run = change.state, change.state.run
    if run is None or is_over(state, run):
        return refused(messages.NO_ACTIVE_RUN)
    named = _named_phase(change, given)
    if isinstance(named, Verdict):
        return named
    phase, note = named
    if phase in gates_of(run, change.context):
        return refused(messages.cannot_skip(phase, "it has a gate"))
    if any(pending.phase == phase for pending in state.redos):
        return refused(messages.cannot_skip(phase, "a redo of it is pending"))
    if run.declaration.names.index(phase) <= reached(run):
        return refused(messages.cannot_skip(phase, "the run has already reached it"))
    if phase not in run.skipped:
        run.skipped.append(phase)
        login, now = given.author.login, change.context.now
        reason = messages.skipped_by(login, phase)
        run.stops.append(
            Stop(id=new_id(change, "s"), opened_at=now, kind="skipped", reason=reason, phase=phase, by=login)
        )
    add_note(change, given, note)
    owe_receipt(change, given)
    return accepted()
