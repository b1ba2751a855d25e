"""Changing a run's course: going back to a phase, or leaving one out."""

import re

from msgspec.structs import replace

from app.core import messages
from app.core.directives import reviews
from app.core.directives.pause import owe_receipt, written_for_an_earlier_run
from app.core.directives.registry import directive, told
from app.core.directives.steer import add_note
from app.core.model.change import Change, Verdict, accepted, confused, overtaken, refused
from app.core.model.ids import new_id
from app.core.model.inputs import Directive
from app.core.model.state import Redo, Stop, folded_in
from app.core.requests.interruption import abandon_requests
from app.core.requests.obstacles import own_obstacle
from app.core.runs.status import gates_of, is_over, reached
from app.core.text.tokens import closest

MOST_PENDING = 100


def _named_phases(change: Change, given: Directive) -> list[str] | Verdict:
    declaration, words = change.state.declaration, given.reading.phases or ("",)
    if written_for_an_earlier_run(change.state, given.position):
        return refused(messages.EARLIER_RUN)
    found = [declaration.find(word) for word in words]
    if None not in found:
        return list(filter(None, found))
    # "docs/review" names two. The closest to the whole would silently be one of them.
    parts = [part for word in words for part in re.split("[/|&+]", word) if part]
    guesses = [declaration.find(part) or closest(part, declaration.names) for part in parts] or [None]
    mended = replace(given.reading, phases=tuple(filter(None, guesses))) if all(guesses) else None
    return confused(
        messages.unknown_phase(given.reading.verb, words[found.index(None)], mended, declaration.names)
    )


@directive(
    "/redo <phase> [note]",
    example="/redo plan wrong table",
    summary="Run a phase again, once, and then what follows it.",
)
def redo(change: Change, given: Directive) -> Verdict | None:
    named = _named_phases(change, given)
    if isinstance(named, Verdict):
        return named
    state, run, phase = change.state, change.state.run, named[0]
    if run and phase not in run.redoable:
        return refused(messages.REDO_AFTER_MERGE)
    if given.verdict:
        return _redo_for_review(change, reviews.as_redo(change, given, given.verdict, phase))
    state.wanted_at = max(state.wanted_at, given.position.at)
    if run and run.cancel:
        return (refused if run.cancel.received else overtaken)(messages.RUN_CANCELLED)
    if run and phase in run.redo_marks and given.position <= run.redo_marks[phase]:
        return overtaken(messages.redo_covered(phase))
    if len(state.redos) >= MOST_PENDING:
        return refused(messages.too_many_redos(MOST_PENDING))
    queue_redo(change, Redo(**told(given), phase=phase, text=given.reading.note))
    return accepted(afterwards=_what_holds_the_redo)


def _redo_for_review(change: Change, pending: Redo | Verdict | None) -> Verdict | None:
    """Even a late one is taken, since no newer redo has carried its words."""
    if not isinstance(pending, Redo):
        return pending
    queue_redo(change, pending)
    taken = messages.review_taken(pending.by, pending.phase, len(pending.remarks))
    return accepted(taken, afterwards=_what_holds_the_redo)


def _what_holds_the_redo(change: Change) -> str | None:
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


@directive(
    "/skip <phases>", example="/skip docs, review", summary="Leave out ungated phases that are still ahead."
)
def skip(change: Change, given: Directive) -> Verdict:
    state, run = change.state, change.state.run
    if run is None or is_over(state, run):
        just_cancelled = run and run.cancel and not run.cancel.received
        return (overtaken if just_cancelled else refused)(messages.NO_ACTIVE_RUN)
    phases = _named_phases(change, given)
    if isinstance(phases, Verdict):
        return phases
    for phase in phases:
        if phase in gates_of(run, change.context):
            return refused(messages.cannot_skip(phase, "it has a gate"))
        if run.declaration.names.index(phase) <= reached(run):
            return refused(messages.cannot_skip(phase, "the run has already reached it"))
    wanted = [phase for phase in phases if any(pending.phase == phase for pending in state.redos)]
    login, now = given.author.login, change.context.now
    for phase in phases:
        if phase not in run.skipped and phase not in wanted:
            run.skipped.append(phase)
            reason = messages.skipped_by(login, phase)
            run.stops.append(
                Stop(
                    id=new_id(change, "s"),
                    opened_at=now,
                    kind="skipped",
                    reason=reason,
                    phase=phase,
                    by=login,
                )
            )
    if wanted:
        return overtaken(messages.redo_beats_skip(wanted, [phase for phase in phases if phase not in wanted]))
    add_note(change, given)
    owe_receipt(change, given)
    return accepted()
