"""What a near miss is told: why nothing changed, and the comment that would do what was meant."""

from msgspec.structs import replace

from app.core import messages
from app.core.comments.grammar import with_parts
from app.core.comments.parse import MOST_DIRECTIVES
from app.core.comments.scope import after_all
from app.core.directives.addressing import answered_by
from app.core.directives.registry import DECLARED
from app.core.messages import to_paste
from app.core.model.inputs import Miss, Reading
from app.core.model.state import IssueState
from app.core.requests.queue import open_requests
from app.core.requests.request import OpenRequest
from app.core.runs.status import run_status
from app.core.text.escape import inline
from app.core.text.tokens import closest, is_placeholder, take_id

_WHY: dict[Miss, str] = {
    "typo": "That looks like a typo",
    "question": "That reads as a question",
    "quoted": "With no blank line above it, that became part of the quotation",
    "inline_code": "A directive in backticks does not act",
    "formatted": "A directive in a list, a heading, a link or HTML does not act",
    "unsure": "After broken HTML or an unusual footnote, it is not certain that GitHub shows that line",
    "example": "After a line that ends in a colon, that reads as an example",
    "bent": "A shell, an input method or quotes seem to have changed that directive",
    "synonym": "That word is not one of this App's directives",
    "new_sentence": "A directive acts only at the start of a line",
    "line_end": "A directive acts only at the start of a line",
    "mention": "Only directives act",
    "bare": "Only directives act",
    "no_mention": "In this repository each directive must mention the App",
    "placeholder": "That still holds a placeholder",
    "extra_words": "That cannot be taken back, so other words must come after a colon or on the next line",
    "phase_or_note": "It is not clear where the phases end and the note begins",
    "all_or_note": "`all` stands alone or before a colon",
    "earlier_run": "That was written before the current run began",
    "too_many": f"A comment may hold {MOST_DIRECTIVES} directives. Post the others in a second one",
    "too_long": "The comment has too much formatting to be read to its end. Post the directive by itself",
}
_NOTHING_TAKES = {
    "answer": messages.NO_OPEN_QUESTION,
    "approve": messages.NO_OPEN_APPROVAL,
    "reject": messages.NO_OPEN_APPROVAL,
    "resume": "Nothing is paused or stopped.",
}
# The miss may be a path or a word in someone's guidance.
MAY_BE_TEXT = frozenset({"typo", "formatted", "example", "bent", "synonym", "new_sentence", "line_end"})


def hint(reading: Reading, state: IssueState) -> str:
    assert reading.miss
    return f"{_WHY[reading.miss]}. {_advice(reading, state)}".strip()


def what_waits(state: IssueState) -> str:
    """For someone who reached for the wrong verb. Empty if nothing holds the run up."""
    for request in open_requests(state):
        if request.blocks != "nothing" and (actions := request.actions()):
            commands = " or ".join(to_paste(action.command) for action in actions)
            return f"The run waits for {messages.awaited(request.kind)}: post {commands}."
    return ""


def _advice(reading: Reading, state: IssueState) -> str:
    verb = reading.verb
    if reading.miss in ("too_many", "too_long"):
        return ""
    if reading.miss in ("mention", "bare"):
        if question := answered_by(reading.note, state):
            return f"To answer, post {to_paste(f'/answer {question.id} {reading.note}')}."
        if not verb:
            guide = f"To guide the agent, post {to_paste('/steer + ' + (reading.note or '<text>'))}."
            return f"{what_waits(state)} {guide} {to_paste('/help')} lists the others.".strip()
        reading = replace(reading, note="")
    if reading.miss == "all_or_note":
        everywhere, here = (
            messages.for_all(verb, after_all(reading.note)),
            to_paste(f"/{verb}: {reading.note}"),
        )
        return f"To lift the repository's pause, post {everywhere}. For this issue alone, post {here}."
    parts = with_parts(replace(reading, miss=None), state.declaration, ())
    if parts.scope == "repository":
        return f"To act on every run in the repository, post {messages.for_all(verb, parts.note)}."
    takers = [request for request in open_requests(state) if request.takes(verb)]
    named = take_id(reading.text, verb)[0] or reading.request
    takers = [each for each in takers if each.id == named] or takers
    closed = verb == "resume" and state.run and run_status(state, state.run) == "closed"
    if verb in _NOTHING_TAKES and not takers and not closed:
        return f"{_NOTHING_TAKES[verb]} {what_waits(state)}".strip()
    if reading.miss in ("extra_words", "phase_or_note"):
        return _both_ways(reading, takers)
    if reading.miss == "placeholder" and verb == "resume":
        # With the placeholder only left out, the request would be settled with no decision.
        parts = replace(parts, note="<decision>")
    mended = [_mended(parts, state, each) for each in takers] or [_mended(parts, state, None)]
    commands = " or ".join(map(to_paste, dict.fromkeys(mended)))
    if verb == "pause" and reading.miss in ("synonym", "mention", "bare"):
        return f"To start no further step, post {commands}. To stop the agent now, post {to_paste('/abort')}."
    if reading.miss == "placeholder" and "<" in commands:
        return f"Put your own words in its place: {commands}."
    return f"To act, post {commands}."


def _mended(parts: Reading, state: IssueState, request: OpenRequest | None) -> str:
    """The directive as it would be accepted now, with a placeholder for what only its author can add."""
    verb, note, names = parts.verb, "" if parts.miss else parts.note, state.declaration.names
    if verb in ("approve", "cancel"):
        return f"/{verb}{f' {request.id}' if request else ''}{f': {note}' if note else ''}"
    if verb in ("redo", "skip"):
        phases = [state.declaration.find(each) or closest(each, names) or "<phase>" for each in parts.phases]
        return f"/{verb} {', '.join(phases) or '<phase>'}{f': {note}' if note else ''}"
    if verb == "steer":
        return f"/steer {'+ ' if parts.adds else ''}{note or '<text>'}"
    if request and request.stops_the_repository:
        return "/resume all"
    if verb == "resume":
        return " ".join(filter(None, ("/resume", parts.request, note)))
    if request is None:
        return DECLARED[verb].usage if verb == "dismiss" else f"/{verb} {note}".strip()
    words = parts.text or note
    if words and not is_placeholder(words):
        return f"/{verb} {request.id} {words}"
    return next(action.command for action in request.actions() if action.verb == verb)


def _both_ways(reading: Reading, takers: list[OpenRequest]) -> str:
    note = reading.note
    if reading.verb == "skip":
        *sure, last = reading.phases
        both, fewer = f"/skip {', '.join(reading.phases)}: {note}", f"/skip {', '.join(sure)}: {last} {note}"
        return f"To skip {inline(last)} too, post {to_paste(both)}. If not, post {to_paste(fewer)}."
    if reading.verb == "cancel":
        return (
            f"To end the run for good, post {to_paste('/cancel')}. "
            "To withdraw guidance or a redo, delete the comment that gave it."
        )
    id_ = takers[0].id if len(takers) == 1 else "<id>"
    if is_placeholder(note) or not note:
        return f"To approve, post {to_paste(f'/approve {id_}')}."
    return (
        f"To approve, post {to_paste(f'/approve {id_}')}, or with your words {to_paste(f'/approve {id_}: {note}')}. "
        f"To say no, post {to_paste(f'/reject {id_} {note}')}."
    )
