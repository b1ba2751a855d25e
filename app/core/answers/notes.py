"""Telling an answer from the note that follows it, and from words of the person's own."""

import re
from typing import NamedTuple

from pydantic import JsonValue

from app.core.answers.choices import AmbiguousAnswer, WrongAnswer, opening_options
from app.core.answers.scalars import opening_boolean
from app.core.answers.types import Shape, check_value, read_answer
from app.core.text.tokens import closest, is_placeholder, trimmed

_SEPARATOR = re.compile(r"[,:]?[^\S\n]*+\n|[,:](?=\s)|(?<!\S)-{1,2}(?=\s)|(?<!\d)-(?=\s)|[–—](?=\s)|[，：]")
_OPENS_WITH_DIGIT = re.compile(r"(?:[#(+−.-] ?|option )?\d", re.IGNORECASE)
_ONLY_A_POSITION = re.compile(r"(?:#|option )?([0-9]{1,2})(?:[.)]?\Z|[,:]\s|\n)", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"(?:or|and) (?:maybe )?", re.IGNORECASE)
_FIRST_ITEM = re.compile(r"[-* ]*+([^,;\n]*)")
# A value is looked for this far into the text, so that a long note costs nothing.
_LONGEST_VALUE = 2000
_MOST_SEPARATORS = 60


class Response(NamedTuple):
    value: JsonValue
    note: str = ""


def read_response(shape: Shape, text: str) -> Response:
    text = trimmed(text)
    try:
        return Response(read_answer(shape, text))
    except AmbiguousAnswer:
        raise
    except WrongAnswer:
        if shape.type in ("text", "object") or not text or is_placeholder(text):
            raise
    try:
        return _with_note(shape, text)
    except AmbiguousAnswer:
        raise
    except WrongAnswer:
        if not shape.other:
            raise
    _refuse_a_missing_option(shape, text)
    return Response(check_value(shape, [text] if shape.type == "multi" else text))


def _refuse_a_missing_option(shape: Shape, words: str) -> None:
    """Where no option is about numbers, "3" is a slip for one of two, and no answer of the person's own."""
    found = _ONLY_A_POSITION.match(words)
    if found and not 0 < int(found[1]) <= len(shape.options) and not re.search(r"\d", "".join(shape.options)):
        raise AmbiguousAnswer(
            f"There is no option {int(found[1])}: they go from 1 to {len(shape.options)}. "
            "If you mean the number itself, say of what."
        )


def _with_note(shape: Shape, text: str) -> Response:
    separators = list(_SEPARATOR.finditer(text, 0, _LONGEST_VALUE))[:_MOST_SEPARATORS]
    # An option may itself hold a comma, so the longest value is tried first.
    for separator in reversed(separators):
        try:
            value = read_answer(shape, text[: separator.start()])
        except WrongAnswer:
            if separator is separators[0]:
                raise
            continue
        note = trimmed(text[separator.end() :])
        if isinstance(value, list) and _is_one_more_item(shape, separator[0], note):
            _refuse_a_missing_option(shape, note)
            return Response([*value, note]) if shape.other else Response(read_answer(shape, text))
        if _may_be_a_value(shape, value, note):
            raise WrongAnswer(
                "What follows the answer could be a second one. Open the note with another word, or leave it out."
            )
        return Response(value, "" if is_placeholder(note) else note)
    return Response(read_answer(shape, text))


def _is_one_more_item(shape: Shape, separator: str, note: str) -> bool:
    """In a list, a misspelt or unknown option must not pass for a note."""
    found = _FIRST_ITEM.match(note)
    item = found[1] if found else ""
    one_word = separator in ",，" and len(item.split()) == 1 and not item.lower().startswith("thanks")
    return one_word or closest(item, shape.options) is not None


def _may_be_a_value(shape: Shape, value: JsonValue, note: str) -> bool:
    opening = note[:_LONGEST_VALUE].lstrip("-*• ") if note[1:2] == " " else note[:_LONGEST_VALUE]
    if alternative := _ALTERNATIVE.match(opening):
        opening = opening[alternative.end() :]
    if _OPENS_WITH_DIGIT.match(opening):
        return True
    if shape.type == "boolean":
        return opening_boolean(opening) not in (None, value)
    chosen = value if isinstance(value, list) else [value]
    return any(option not in chosen for option in opening_options(shape.options, opening))
