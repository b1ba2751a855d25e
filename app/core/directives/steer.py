"""Standing guidance, and notes for the next step."""

from app.core import messages
from app.core.directives.registry import directive, spoken, told
from app.core.model.change import Change, Verdict, accepted, confused, overtaken, refused
from app.core.model.inputs import Directive, Position
from app.core.model.state import Guidance, Note, Said, folded_in
from app.core.runs.status import has_step_ahead

MOST_ADDITIONS = 50
MOST_CHARACTERS = 100_000
MOST_NOTES = 50
# Replaced guidance is kept for a while, since deleting its replacement brings it back.
_KEPT_SUPERSEDED = 10
_KEPT_WITHDRAWALS = 50


@directive(
    "/steer <text>",
    example="/steer keep the old API",
    summary="Set the guidance for every later step. `/steer + <text>` adds to it.",
)
def steer(change: Change, given: Directive) -> Verdict:
    text, adds = given.reading.note, given.reading.adds
    if not text:
        return confused(messages.NO_GUIDANCE)
    standing, entry = change.state.standing_guidance, Guidance(**told(given), text=text, adds=adds)
    length = sum(len(each.text) + len(each.prose) + len(each.quotation) for each in (*standing, entry))
    if adds and (len(standing) > MOST_ADDITIONS or length > MOST_CHARACTERS):
        return refused(messages.guidance_full(MOST_ADDITIONS, MOST_CHARACTERS))
    return _guide(change, entry)


@directive("/unsteer", example="/unsteer", summary="Clear the guidance.")
def unsteer(change: Change, given: Directive) -> Verdict:
    add_note(change, given)
    return _guide(change, Guidance(**spoken(given)))


def _guide(change: Change, entry: Guidance) -> Verdict:
    state = change.state
    replaced = [old for old in state.standing_guidance if not entry.adds and old.position < entry.position]
    state.guidance = folded_in(state.guidance, entry)
    newest = state.guidance[state.superseded_guidance]
    del state.guidance[: max(0, state.superseded_guidance - _KEPT_SUPERSEDED)]
    if entry.position < newest.position:
        return overtaken(messages.overtaken("/steer" if newest.text else "/unsteer", newest.by))
    others = sorted({old.by for old in replaced} - {entry.by})
    if not entry.text:
        return accepted(messages.guidance_cleared(others) if others else None)
    unreceived = any(not old.received for old in replaced)
    reply = messages.guidance_replaced(others, unreceived) if others or unreceived else None
    return accepted(reply, afterwards=_if_no_step_is_left)


def _if_no_step_is_left(change: Change) -> str | None:
    run = change.state.run
    if run is None or run.cancel or has_step_ahead(change.state, run):
        return None
    return messages.guidance_unreceived(run)


def add_note(change: Change, given: Directive) -> None:
    state, reading = change.state, given.reading
    if not (reading.note or reading.prose or reading.quotation or given.diff):
        return
    note = Note(**told(given), text=reading.note, verb=reading.verb)
    state.notes = folded_in(state.notes, note)
    if len(state.notes) > MOST_NOTES:
        # The directive itself may be a stop, which is never refused, so the oldest note gives way.
        dropped = state.notes.pop(0)
        change.reply(
            f"note.{dropped.position.at}.{dropped.position.id}", messages.note_dropped(dropped.by, MOST_NOTES)
        )


def withdraw(change: Change, position: Position) -> None:
    """Forget a deleted comment's guidance or pending redo, now and if the comment itself arrives later."""
    state = change.state
    state.withdrawn = sorted({*state.withdrawn, position})[-_KEPT_WITHDRAWALS:]
    before = len(state.guidance) + len(state.redos)

    def stays(said: Said) -> bool:
        # Not by its time, since a diff comment takes its review's.
        return said.source is None or said.source.id != position.id

    state.guidance = [entry for entry in state.guidance if stays(entry) or not entry.text]
    state.redos = [redo for redo in state.redos if stays(redo) or redo.verb != "redo"]
    for notes in state.run.earlier_notes.values() if state.run else ():
        notes[:] = filter(stays, notes)
    if len(state.guidance) + len(state.redos) < before:
        change.record("withdrawn", None, "github", comment=position.id)
