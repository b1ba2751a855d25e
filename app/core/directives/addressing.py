"""Which of a comment's readings are meant for us. That depends on the App's name, and on what the run waits for."""

import re
from collections.abc import Iterator, Sequence
from textwrap import indent

from msgspec.structs import replace

from app.core.answers.types import WrongAnswer, read_answer
from app.core.comments.scope import SCOPED
from app.core.comments.verbs import STOPS
from app.core.model.change import Context
from app.core.model.inputs import Reading
from app.core.model.state import IssueState, Question
from app.core.requests.questions import pending_questions
from app.core.requests.queue import open_requests
from app.core.runs.status import is_unfinished
from app.core.text.tokens import closest, first_word, take_id

# These may be ordinary talk or another bot's, so by themselves they are answered only while a run is under way.
_GUESSES = frozenset({"bent", "synonym", "new_sentence", "line_end", "mention", "bare"})
# Whoever writes only this under a request for approval may well think that they have approved.
_ASSENT = re.compile(
    r"(?:(?:lgtm|looks good(?: to me)?|ship it|go ahead|ok(?:ay)?|yes|\+1|:\+1:|:shipit:|👍|✅)"
    r"[\s,.!\ufe0f\U0001f3fb-\U0001f3ff]*+)+(?:thanks[.!]?)?",
    re.IGNORECASE,
)


def is_a_guess(reading: Reading) -> bool:
    return reading.miss in _GUESSES


def meant_for_us(readings: Sequence[Reading], state: IssueState, context: Context) -> list[Reading]:
    """Until the App's name is known, any mention may be of it."""
    ours = list(_without_others(readings, context.slug))
    if context.policy.require_mention:
        if not any(each.mention or each.miss == "bare" for each in ours):
            return []
        ours = [each if _may_go_unmentioned(each) else replace(each, miss="no_mention") for each in ours]
    return evident(ours, state)


def _may_go_unmentioned(reading: Reading) -> bool:
    return bool(reading.mention or reading.miss) or reading.verb in STOPS


def evident(readings: Sequence[Reading], state: IssueState) -> list[Reading]:
    """Without the guesses that the run gives no ground for."""
    kept = [each for each in (_as_assent(each, state) for each in readings) if _has_ground(each, state)]
    if all(map(is_a_guess, kept)):
        return kept[:1] if is_unfinished(state) or state.lists_repository_pause else []
    # Beside a directive, a mention is only a greeting, unless it asks for a stop that nothing else gives.
    unmet = STOPS if STOPS.isdisjoint(each.verb for each in kept if each.miss != "mention") else frozenset()
    return [each for each in kept if each.miss != "mention" or each.verb in unmet]


def _as_assent(reading: Reading, state: IssueState) -> Reading:
    """It is still a near miss: only `/approve` approves."""
    agrees = reading.miss == "bare" and not reading.verb and _ASSENT.fullmatch(reading.note)
    if agrees and any(request.takes("approve") for request in open_requests(state)):
        return replace(reading, verb="approve")
    return reading


def _has_ground(reading: Reading, state: IssueState) -> bool:
    if reading.miss not in ("line_end", "bare"):
        return True
    if reading.miss == "bare" and answered_by(reading.note, state):
        return True
    named, rest = take_id(reading.text, reading.verb)
    if named or not rest or (reading.verb in SCOPED and rest.lower() == "all"):
        return bool(reading.verb)
    # "We can /redo it" and "I will /answer tomorrow" are talk.
    if reading.verb == "answer":
        return answered_by(rest, state) is not None
    word = first_word(rest)[0]
    return bool(state.declaration.find(word) or (len(word) > 3 and closest(word, state.declaration.names)))


def answered_by(words: str, state: IssueState) -> Question | None:
    """An open question that has these words among its options, or takes such a number."""
    for question in pending_questions(state.run) if state.run else ():
        if question.shape.type not in ("text", "object"):
            try:
                read_answer(question.shape, words)
            except WrongAnswer:
                continue
            return question
    return None


def _without_others(readings: Sequence[Reading], slug: str | None) -> Iterator[Reading]:
    """A line for someone else, such as "@sam /approve", is only text of the directive above or below it."""
    held: list[Reading] = []
    above: Reading | None = None
    for reading in readings:
        theirs = slug is not None and reading.mention not in (None, slug)
        if reading.miss not in (None, "question", "example"):
            held += [] if theirs else [reading]
        elif theirs and (last := next((each for each in reversed(held) if not each.miss), None)):
            text = _joined(last.text, indent(reading.quotation, "> "), _line(reading), keep_first=True)
            held[held.index(last)] = replace(last, text=text)
        else:
            if above:
                prose = _joined(above.prose, _line(above), reading.prose)
                reading = replace(reading, prose=prose, quotation=_joined(above.quotation, reading.quotation))
            above = reading if theirs else None
            held += [] if theirs else [reading]
    yield from held


def _line(reading: Reading) -> str:
    """Reading a question took its mark out, without which the agent would get an order."""
    line, newline, below = f"@{reading.mention} /{reading.verb} {reading.text.strip()}".partition("\n")
    return f"{line.rstrip()}{'?' if reading.miss == 'question' else ''}{newline}{below}"


def _joined(first: str, *others: str, keep_first: bool = False) -> str:
    return "\n".join([*([first] if first or keep_first else []), *filter(None, others)])
