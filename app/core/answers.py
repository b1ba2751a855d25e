"""The shape that a question gives its answer, and reading what a person typed against it."""

import json
import re
import unicodedata
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from app.core import schemas
from app.core.markdown import inline
from app.core.words import INVISIBLE, bare

MAX_OPTIONS = 50
MAX_OPTION_LENGTH = 500
MAX_EXACT = 2**53  # beyond this, many JSON readers round whole numbers


class Shape(BaseModel):
    """Loaded with every state, so the costly checks are in `check_shape`."""

    model_config = ConfigDict(frozen=True, populate_by_name=True)

    type: Literal["text", "choice", "multi", "boolean", "number", "object"] = "text"
    options: tuple[str, ...] = ()
    json_schema: dict[str, Any] | None = Field(default=None, alias="schema")


class WrongAnswer(ValueError):
    """Its message is one sentence for the person, safe to post as Markdown."""


_YES = frozenset({"yes", "y", "true", "yep", "yeah", "yup", "ok", "okay", "sure", "1", "👍", "✅"})
_NO = frozenset({"no", "n", "false", "nope", "nah", "0", "👎", "❌"})
_NO_INVISIBLES = dict.fromkeys(map(ord, INVISIBLE + "\ufe0f"))
_PLAIN_QUOTES = str.maketrans("“”„‘’\u00a0", '"""\'\' ')
_POSITION = re.compile(r"(?:#|option |no\. ?)?([0-9]{1,4})")
_SEPARATOR = re.compile(r"([,;\n，、]|(?<=\s)(?:and|&)(?=\s))", re.IGNORECASE)
_FENCED = re.compile(r"(`{3,}+|~{3,}+)(?:json\w?|js|text)?(.*)\1|(`++)(.*)\3", re.DOTALL | re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(?:[0-9]+|[0-9]*\.[0-9]+)(?:e[+-]?[0-9]+)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([,. _'’])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


def check_shape(shape: Shape) -> None:
    """Raises ValueError, naming the fix, for a shape that could not be answered safely."""
    if shape.type in ("choice", "multi"):
        _check_options(shape.options)
    elif shape.options:
        raise ValueError(f'A {shape.type} question takes no options: remove them, or set "type" to "choice".')
    if shape.json_schema is not None:
        if shape.type != "object":
            raise ValueError(
                f'A {shape.type} question takes no schema: remove it, or set "type" to "object".'
            )
        schemas.check_schema(shape.json_schema)


def read_answer(shape: Shape, text: str) -> JsonValue:
    """The value that a person's text stands for."""
    text = text.strip().strip("\u200b\ufeff").strip()
    if not text:
        raise WrongAnswer("The answer is empty.")
    match shape.type:
        case "choice":
            return _read_choice(shape.options, text)
        case "multi":
            return _read_multi(shape.options, text)
        case "boolean":
            if (word := bare(_folded(text))) not in _YES | _NO:
                raise WrongAnswer("The answer must be `yes` or `no`, with nothing after it.")
            return word in _YES
        case "number":
            return check_value(shape, _read_number(text))
        case "object":
            return check_value(shape, _read_json(text))
    return check_value(shape, text)


def check_value(shape: Shape, value: object) -> JsonValue:
    """An already typed value, such as a default, in the form that `read_answer` gives."""
    match shape.type, value:
        case "text", str(text) if text.strip():
            return _storable(text)
        case "choice", str(text) if text in shape.options:
            return text
        case "multi", [*chosen] if chosen and all(item in shape.options for item in chosen):
            return [option for option in shape.options if option in chosen]
        case "boolean", bool(flag):
            return flag
        case "number", (int(number) | float(number)) if not isinstance(number, bool):
            if not abs(number) <= MAX_EXACT:
                raise WrongAnswer(f"The number must lie between -{MAX_EXACT} and {MAX_EXACT}.")
            return number
        case "object", dict(fields):
            return _check_object(shape.json_schema or {}, fields)
    wanted = {
        "text": "text that is not empty",
        "choice": "the text of one of the options",
        "multi": "a list of one or more of the options' texts",
        "boolean": "true or false",
        "number": "a number",
        "object": "a JSON object, in braces",
    }
    raise WrongAnswer(f"The answer must be {wanted[shape.type]}.")


def example_answer(shape: Shape) -> str:
    """A text that `read_answer` accepts; for an intricate schema, only its outline."""
    if shape.type in ("choice", "multi"):
        count = 2 if shape.type == "multi" else 1
        return ", ".join(_way_to_choose(shape.options, index) for index in range(len(shape.options))[:count])
    if shape.type == "object":
        outline = schemas.sample(shape.json_schema) if shape.json_schema else {"name": "value"}
        return json.dumps(outline, ensure_ascii=False)
    return {"text": "your answer", "boolean": "yes", "number": "42"}[shape.type]


def placeholder(shape: Shape) -> str:
    """What stands for the answer in a command that a person fills in."""
    if shape.type in ("choice", "multi"):
        count = len(shape.options)
        numbered = count > 1 and all(_way_to_choose(shape.options, i) == str(i + 1) for i in range(count))
        one = f"1-{count}" if numbered else "option"
        return f"<{one}>" if shape.type == "choice" else f"<{one}, ...>"
    return {"text": "<text>", "boolean": "<yes|no>", "number": "<number>", "object": "<json>"}[shape.type]


def _check_options(options: tuple[str, ...]) -> None:
    if not options:
        raise ValueError('This question needs options: give "options" as a list of strings.')
    if len(options) > MAX_OPTIONS:
        raise ValueError(f"There are {len(options)} options: give at most {MAX_OPTIONS}.")
    numbers: dict[str, int] = {}
    for number, option in enumerate(options, 1):
        if len(option) > MAX_OPTION_LENGTH or not _folded(option):
            raise ValueError(
                f"Option {number} is blank or too long: give it 1 to {MAX_OPTION_LENGTH} characters."
            )
        if (first := numbers.setdefault(_folded(option), number)) != number:
            raise ValueError(f"Options {first} and {number} are the same but for case or spaces: remove one.")


def _folded(text: str) -> str:
    plain = unicodedata.normalize("NFC", text).translate(_NO_INVISIBLES).translate(_PLAIN_QUOTES)
    return " ".join(plain.casefold().split())


def _meanings(options: tuple[str, ...], text: str) -> list[int]:
    """The indexes of the options that the text could stand for."""
    typed = _folded(text)
    word = bare(typed)
    names = _names(options)
    found = {index for index, name in enumerate(names) if name == typed}
    found = found or {index for index, name in enumerate(names) if name == typed.strip("`\"'")}
    found = found or {index for index, name in enumerate(names) if word and bare(name) == word}
    if (position := _POSITION.fullmatch(word)) and 1 <= int(position[1]) <= len(options):
        # Where options are numbers themselves, quotes mean the text and "option 2" the position.
        if not (found and typed[0] in "`\"'"):
            found.add(int(position[1]) - 1)
    return sorted(found)


@lru_cache(maxsize=16)
def _names(options: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_folded, options))


def _way_to_choose(options: tuple[str, ...], index: int) -> str:
    ways = (str(index + 1), f"option {index + 1}", f"#{index + 1}")
    return next((way for way in ways if _meanings(options, way) == [index]), f'"{options[index]}"')


def _read_choice(options: tuple[str, ...], text: str) -> str:
    meanings = _meanings(options, text)
    if len(meanings) == 1:
        return options[meanings[0]]
    if meanings:
        ways = (f"{inline(_way_to_choose(options, i))} for {inline(options[i], 40)}" for i in meanings[:3])
        raise WrongAnswer(f"{inline(text, 40)} could mean more than one option: type {' or '.join(ways)}.")
    raise WrongAnswer(
        f"{inline(text, 40)} is not an option: give its text or its number, 1 to {len(options)}."
    )


def _read_multi(options: tuple[str, ...], text: str) -> JsonValue:
    pieces = _SEPARATOR.split(re.sub(r"(?m)^[-*] ", "", text))
    if len(pieces) > 8 * MAX_OPTIONS:
        raise WrongAnswer("The answer lists too many options: name each one once.")
    widest = max(len(_SEPARATOR.split(option)) for option in options)
    chosen: set[str] = set()
    start = 0
    while start < len(pieces):
        # An option may itself hold a comma or an "and", so the longest run that names one is tried first.
        ends = range(min(start + widest, len(pieces)), start + 1, -2)
        end = next((end for end in ends if _is_named(options, "".join(pieces[start:end]))), start + 1)
        item = "".join(pieces[start:end]).strip()
        parts = [piece for piece in pieces[start:end:2] if piece.strip()]
        if len(parts) > 1 and item[0] not in "`\"'“‘" and all(_meanings(options, part) for part in parts):
            raise WrongAnswer(f"{inline(item, 40)} could be one option or several: give their numbers.")
        spaced = re.fullmatch(r"[#0-9\s.]+", item) and not _meanings(options, item)
        chosen.update(
            _read_choice(options, word) for word in (set(item.split()) if spaced else [item]) if word
        )
        start = end + 1
    if not chosen:
        raise WrongAnswer("The answer names no option: give one or more, with commas between them.")
    return [option for option in options if option in chosen]


def _is_named(options: tuple[str, ...], text: str) -> bool:
    return len(text) < 2 * MAX_OPTION_LENGTH and bool(_meanings(options, text))


def _read_number(text: str) -> int | float:
    typed = _folded(text).replace("−", "-").lstrip("`\"'*").rstrip("`\"'*.!")
    if _AMBIGUOUS.fullmatch(typed):
        whole, decimal = typed.replace(",", ""), typed.replace(",", ".")
        raise WrongAnswer(f"`{typed}` could mean two numbers: type `{whole}` or `{decimal}`.")
    if not _NUMBER.fullmatch(typed) and (grouped := _GROUPED.fullmatch(typed)):
        typed = typed.replace(grouped[1], "")
    typed = typed.replace(",", ".")
    if len(typed) > 100 or not _NUMBER.fullmatch(typed):
        raise WrongAnswer(f"{inline(text, 40)} is not a number: type digits alone, such as `42` or `2.5`.")
    return int(typed) if typed.lstrip("+-").isdigit() else float(typed)


def _read_json(text: str) -> object:
    if fenced := _FENCED.fullmatch(text):
        text = fenced[2] or fenced[4] or ""
    problem = ""
    # Curly quotes are straightened only if need be, since inside a string they are content.
    for attempt in (text, text.translate(_PLAIN_QUOTES)):
        try:
            return json.loads(attempt, object_pairs_hook=_without_repeats)
        except json.JSONDecodeError as error:
            problem = f"is not valid JSON: check line {error.lineno}, column {error.colno}"
        except WrongAnswer:
            raise
        except (RecursionError, ValueError):
            problem = "is nested too deeply or holds too long a number"
    raise WrongAnswer(f"The answer {problem}.")


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(fields := dict(pairs)) < len(pairs):
        raise WrongAnswer("The answer gives the same key twice: keep one.")
    return fields


def _check_object(schema: schemas.Schema, fields: dict[str, JsonValue]) -> JsonValue:
    try:
        schemas.size(fields)
    except ValueError as error:
        raise WrongAnswer(f"The answer {error}.") from None
    _storable(fields)
    try:
        broken = schemas.violation(schema, fields)
    except (ValueError, OverflowError):
        raise WrongAnswer("The answer is too large to check against the schema: shorten it.") from None
    if broken:
        raise WrongAnswer(
            f"The answer does not fit the schema at {inline(broken.json_path)}: {inline(broken.message)}."
        )
    return fields


def _storable(value: JsonValue) -> JsonValue:
    try:
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError):
        raise WrongAnswer("The answer holds NaN, infinity or a broken character: remove it.") from None
    return value
