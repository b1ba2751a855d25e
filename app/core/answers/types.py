"""The shape that a question gives its answer, and reading what a person typed against it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from app.core.answers import json_schema, scalars
from app.core.answers.choices import WrongAnswer, check_options, read_choice, read_multi, way_to_choose
from app.core.text.escape import inline
from app.core.text.tokens import is_placeholder, trimmed

__all__ = [
    "AnswerType",
    "Shape",
    "WrongAnswer",
    "check_shape",
    "check_value",
    "example_answer",
    "how_to_answer",
    "placeholder",
    "read_answer",
]

# To add a type, name it here and give it a row in `_TYPES`.
AnswerType = Literal["text", "choice", "multi", "boolean", "number", "object"]


class Shape(BaseModel):
    """Loaded with every state, so the costly checks are in `check_shape`."""

    model_config = ConfigDict(frozen=True, populate_by_name=True)

    type: AnswerType = "text"
    options: tuple[str, ...] = ()
    # Words that match no option are an answer too.
    other: bool = False
    json_schema: dict[str, Any] | None = Field(default=None, alias="schema")


@dataclass(frozen=True, kw_only=True)
class _Type:
    how: str  # completes "Answer ..."
    wanted: str  # completes "The answer must be ..."
    read: Callable[[Shape, str], object]
    # The value as it is stored, or None if it is of another type.
    check: Callable[[Shape, object], JsonValue]
    example: Callable[[Shape], str]
    blank: Callable[[Shape], str]
    has_options: bool = False
    has_schema: bool = False


_TYPES: dict[AnswerType, _Type] = {
    "text": _Type(
        how="in your own words",
        wanted="text that is not empty",
        read=lambda _, text: text,
        check=lambda _, value: _check_text(value),
        example=lambda _: "your answer",
        blank=lambda _: "text",
    ),
    "choice": _Type(
        how="with one option, by number or by text",
        wanted="the text of one of the options",
        read=lambda shape, text: read_choice(shape.options, text),
        check=lambda shape, value: _check_choice(shape, value),
        example=lambda shape: _first_options(shape, 1),
        blank=lambda shape: _any_option(shape),
        has_options=True,
    ),
    "multi": _Type(
        how="with one or more options, separated by commas",
        wanted="a list of one or more of the options' texts",
        read=lambda shape, text: read_multi(shape.options, text),
        check=lambda shape, value: _check_multi(shape, value),
        example=lambda shape: _first_options(shape, 2),
        blank=lambda shape: f"{_any_option(shape)}, ...",
        has_options=True,
    ),
    "boolean": _Type(
        how="with yes or no",
        wanted="true or false",
        read=lambda _, text: scalars.read_boolean(text),
        check=lambda _, value: value if isinstance(value, bool) else None,
        example=lambda _: "yes",
        blank=lambda _: "yes|no",
    ),
    "number": _Type(
        how="with a number",
        wanted="a number",
        read=lambda _, text: scalars.read_number(text),
        check=lambda _, value: scalars.check_number(value),
        example=lambda _: "42",
        blank=lambda _: "number",
    ),
    "object": _Type(
        how="with a JSON object",
        wanted="a JSON object, in braces",
        read=lambda _, text: scalars.read_json(text),
        check=lambda shape, value: scalars.check_object(shape.json_schema or {}, value),
        example=lambda shape: _outline(shape.json_schema),
        blank=lambda _: "json",
        has_schema=True,
    ),
}


def check_shape(shape: Shape) -> None:
    """Raises ValueError, naming the fix, for a shape that could not be answered safely."""
    if _TYPES[shape.type].has_options:
        check_options(shape.options)
    elif shape.other:
        raise ValueError(f'A {shape.type} question has no options to add to: remove "other".')
    elif shape.options:
        raise ValueError(f'A {shape.type} question takes no options: remove them, or set "type" to "choice".')
    if shape.json_schema is not None:
        if not _TYPES[shape.type].has_schema:
            raise ValueError(
                f'A {shape.type} question takes no schema: remove it, or set "type" to "object".'
            )
        json_schema.check_schema(shape.json_schema)


def read_answer(shape: Shape, text: str) -> JsonValue:
    """The value that the whole text stands for. `read_response` also allows a note, or other words."""
    text = trimmed(text)
    if not text:
        raise WrongAnswer("The answer is empty.")
    if is_placeholder(text) and text not in shape.options:
        raise WrongAnswer(f"Put your answer in the place of {inline(text, 40)}.")
    return check_value(shape, _TYPES[shape.type].read(shape, text))


def check_value(shape: Shape, value: object) -> JsonValue:
    """An already typed value, such as a default, in the form that `read_answer` gives."""
    checked = _TYPES[shape.type].check(shape, value)
    if checked is None:
        raise WrongAnswer(f"The answer must be {_TYPES[shape.type].wanted}.")
    return checked


def how_to_answer(shape: Shape) -> str:
    return f"Answer {_TYPES[shape.type].how}{', or in your own words' if shape.other else ''}"


def example_answer(shape: Shape) -> str:
    """A text that `read_answer` accepts; for an intricate schema, only its outline."""
    return _TYPES[shape.type].example(shape)


def placeholder(shape: Shape) -> str:
    """What stands for the answer in a command that a person fills in."""
    return f"<{_TYPES[shape.type].blank(shape)}>"


def _first_options(shape: Shape, count: int) -> str:
    return ", ".join(way_to_choose(shape.options, index) for index in range(len(shape.options))[:count])


def _any_option(shape: Shape) -> str:
    count = len(shape.options)
    numbered = count > 1 and all(way_to_choose(shape.options, i) == str(i + 1) for i in range(count))
    return f"1-{count}" if numbered else "option"


def _outline(schema: json_schema.Schema | None) -> str:
    return json.dumps(json_schema.sample(schema) if schema else {"name": "value"}, ensure_ascii=False)


def _check_text(value: object) -> JsonValue:
    return scalars.storable(value) if isinstance(value, str) and value.strip() else None


def _check_choice(shape: Shape, chosen: object) -> JsonValue:
    return _check_text(chosen) if shape.other or chosen in shape.options else None


def _check_multi(shape: Shape, chosen: object) -> JsonValue:
    if not isinstance(chosen, list | tuple) or not chosen:
        return None
    if not all(_check_choice(shape, item) for item in chosen):
        return None
    own = dict.fromkeys(item for item in chosen if item not in shape.options)
    return [*(option for option in shape.options if option in chosen), *own]
