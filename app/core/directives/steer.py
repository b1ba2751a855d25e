"""Standing guidance, and notes for the next step."""

from app.core import messages
from app.core.directives.registry import directive, spoken
from app.core.model.change import Change, Verdict, accepted, confused, refused
from app.core.model.inputs import Directive, Position
from app.core.model.state import Guidance, Note, folded_in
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
    text = given.reading.text
    # "+1 on postgres" is guidance; only a plus that stands alone adds.
    adds = text[:1] == "+" and not text[1:2].strip()
    text = text[1:].strip() if adds else text
    if not text:
        return confused(messages.NO_GUIDANCE)
    standing = change.state.standing_guidance
    length = len(text) + sum(len(entry.text) for entry in standing)
    if adds and (len(standing) > MOST_ADDITIONS or length > MOST_CHARACTERS):
        return refused(messages.guidance_full(MOST_ADDITIONS, MOST_CHARACTERS))
    return _guide(change, Guidance(**spoken(given), text=text, adds=adds))


@directive("/unsteer", example="/unsteer", summary="Clear the guidance.")
def unsteer(change: Change, given: Directive) -> Verdict:
    add_note(change, given, given.reading.text)
    return _guide(change, Guidance(**spoken(given)))


def _guide(change: Change, entry: Guidance) -> Verdict:
    state = change.state
    replaced = [old for old in state.standing_guidance if not entry.adds and old.position < entry.position]
    state.guidance = folded_in(state.guidance, entry)
    newest = state.guidance[state.superseded_guidance]
    del state.guidance[: max(0, state.superseded_guidance - _KEPT_SUPERSEDED)]
    if entry.position < newest.position:
        return refused(messages.overtaken("/steer" if newest.text else "/unsteer", newest.by))
    if entry.text and (run := state.run) and not run.cancel and not has_step_ahead(state, run):
        return accepted(messages.guidance_unreceived(run.phase))
    others = sorted({old.by for old in replaced} - {entry.by})
    unreceived = any(not old.received for old in replaced)
    return accepted(messages.guidance_replaced(others, unreceived) if others or unreceived else None)


def add_note(change: Change, given: Directive, text: str) -> None:
    if not text:
        return
    state = change.state
    note = Note(position=given.position, by=given.author.login, text=text, verb=given.reading.verb)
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
    state.guidance = [entry for entry in state.guidance if entry.position != position or not entry.text]
    state.redos = [redo for redo in state.redos if redo.position != position or redo.verb != "redo"]
    for notes in state.run.earlier_notes.values() if state.run else ():
        notes[:] = [note for note in notes if note.position != position]
    if len(state.guidance) + len(state.redos) < before:
        change.record("withdrawn", None, "github", comment=position.id)
