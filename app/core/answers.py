"""The shape that a question gives its answer, and reading what a person typed against it."""

import json
import re
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from app.core import schemas
from app.core.markdown import inline
from app.core.options import WrongAnswer, check_options, read_choice, read_multi, way_to_choose
from app.core.words import bare, folded

__all__ = [
    "Shape",
    "WrongAnswer",
    "check_shape",
    "check_value",
    "example_answer",
    "placeholder",
    "read_answer",
]

MAX_EXACT = 2**53  # beyond this, many JSON readers round whole numbers


class Shape(BaseModel):
    """Loaded with every state, so the costly checks are in `check_shape`."""

    model_config = ConfigDict(frozen=True, populate_by_name=True)

    type: Literal["text", "choice", "multi", "boolean", "number", "object"] = "text"
    options: tuple[str, ...] = ()
    json_schema: dict[str, Any] | None = Field(default=None, alias="schema")


_YES = frozenset({"yes", "y", "true", "yep", "yeah", "yup", "ok", "okay", "sure", "1", "👍", ":+1", "✅"})
_NO = frozenset({"no", "n", "false", "nope", "nah", "0", "👎", ":-1", "❌"})
_JSON_QUOTES = str.maketrans("“”„\u00a0", '""" ')
_FENCED = re.compile(
    r"(`{3,9}+|~{3,9}+)(?:json\w?|js|text)?(.*)\1|(`{1,2}+)(.*)\3", re.DOTALL | re.IGNORECASE
)
_NUMBER = re.compile(r"[+-]?(?:[0-9]+|[0-9]*\.[0-9]+)(?:e[+-]?[0-9]+)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([,. _'’])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


def check_shape(shape: Shape) -> None:
    """Raises ValueError, naming the fix, for a shape that could not be answered safely."""
    if shape.type in ("choice", "multi"):
        check_options(shape.options)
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
            return read_choice(shape.options, text)
        case "multi":
            return read_multi(shape.options, text)
        case "boolean":
            if (word := bare(folded(text))) not in _YES | _NO:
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
        return ", ".join(way_to_choose(shape.options, index) for index in range(len(shape.options))[:count])
    if shape.type == "object":
        outline = schemas.sample(shape.json_schema) if shape.json_schema else {"name": "value"}
        return json.dumps(outline, ensure_ascii=False)
    return {"text": "your answer", "boolean": "yes", "number": "42"}[shape.type]


def placeholder(shape: Shape) -> str:
    """What stands for the answer in a command that a person fills in."""
    if shape.type in ("choice", "multi"):
        count = len(shape.options)
        numbered = count > 1 and all(way_to_choose(shape.options, i) == str(i + 1) for i in range(count))
        one = f"1-{count}" if numbered else "option"
        return f"<{one}>" if shape.type == "choice" else f"<{one}, ...>"
    return {"text": "<text>", "boolean": "<yes|no>", "number": "<number>", "object": "<json>"}[shape.type]


def _read_number(text: str) -> int | float:
    typed = folded(text).replace("−", "-").lstrip("`\"'*").rstrip("`\"'*.!")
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
    for attempt in (text, text.translate(_JSON_QUOTES)):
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
