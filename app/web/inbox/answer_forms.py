"""From a question's shape to its form's fields, and from those back to a value."""

import re
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue
from werkzeug.datastructures import MultiDict

from app.core import Shape, WrongAnswer, read_answer, violation
from app.core.model.inputs import Reading
from app.core.text.escape import inline
from app.web.inbox.rendering import plain

_MOST_FIELDS = 20
# Anything else in a schema could ask for a key that has no field.
_FLAT_KEYWORDS = {"$schema", "type", "title", "description", "properties", "required", "additionalProperties"}
_LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} characters",
    "maxLength": "at most {} characters",
}
_BLANK_LINES = re.compile(r"\A\s*\n")
_NUMBER = Shape(type="number")


class WrongField(Exception):
    def __init__(self, name: str, why: str) -> None:
        super().__init__(why)
        self.name = name


@dataclass(slots=True, frozen=True)
class Field:
    # In the form, and in the answer.
    name: str
    key: str
    label: str
    hint: str
    required: bool
    numeric: bool
    # A phone's keypad for numbers has no minus sign.
    never_negative: bool
    options: list[JsonValue]
    # What the field holds at first.
    default: str


def fields_of(shape: Shape) -> list[Field]:
    """A field for each property of a flat schema. Any other object is typed as JSON."""
    schema = shape.json_schema or {}
    properties, required = schema.get("properties", {}), schema.get("required", [])
    if set(schema) - _FLAT_KEYWORDS or set(required) - set(properties) or len(properties) > _MOST_FIELDS:
        return []
    fields = [
        _field(f"field-{index}", key, part, key in required) if isinstance(part, dict) else None
        for index, (key, part) in enumerate(properties.items())
    ]
    return [field for field in fields if field] if all(fields) else []


def _field(name: str, key: str, part: dict[str, Any], required: bool) -> Field | None:
    kind, default = part.get("type"), part.get("default")
    options = part.get("enum") or ([True, False] if kind == "boolean" else [])
    if not options and kind not in ("string", "number", "integer"):
        return None
    limits = ["a whole number"] if kind == "integer" and not options else []
    limits += [words.format(plain(part[limit])) for limit, words in _LIMITS.items() if limit in part]
    notes = [part.get("description"), ", ".join(limits).capitalize() + "." if limits else None]
    if default is not None:
        notes.append(f"Default: {plain(default)}.")
    if options:
        default = options.index(default) if default in options else None
    return Field(
        name=name,
        key=key,
        label=part.get("title") or key,
        hint=" ".join(filter(None, notes)),
        required=required,
        numeric=kind in ("number", "integer"),
        never_negative=part.get("minimum", part.get("exclusiveMinimum", -1)) >= 0,
        options=options,
        default="" if default is None else plain(default),
    )


def typed_in(form: MultiDict[str, str], name: str) -> str:
    """Without the blank space around it, except that its first line keeps its indentation."""
    return _BLANK_LINES.sub("", form.get(name, "").replace("\r\n", "\n")).rstrip()


def answer_of(id_: str, shape: Shape, form: MultiDict[str, str]) -> Reading:
    """Raises `WrongField`. The core checks the value again."""
    text, note = typed_in(form, "text"), typed_in(form, "note")
    value: JsonValue
    if shape.options:
        ticked = [
            option for index, option in enumerate(shape.options) if str(index) in form.getlist("option")
        ]
        chosen = [*ticked, text] if text and shape.other and (shape.type == "multi" or not ticked) else ticked
        if not chosen or (shape.type == "choice" and len(chosen) > 1):
            raise WrongField("option", "Choose one." if shape.type == "choice" else "Choose at least one.")
        value = chosen[0] if shape.type == "choice" else list(chosen)
        note = note or ("" if text in chosen else text)
    elif fields := fields_of(shape):
        entered = (field for field in fields if field.required or typed_in(form, field.name))
        value = {field.key: _value(shape, field, typed_in(form, field.name)) for field in entered}
    else:
        value = text if shape.type == "text" and text else _read(shape, "text", text)
    return Reading(verb="answer", request=id_, value=value, note=note)


def _read(shape: Shape, name: str, text: str) -> JsonValue:
    """As the same words would be read in a comment."""
    try:
        return read_answer(shape, text)
    except WrongAnswer as error:
        raise WrongField(name, str(error)) from None


def _value(shape: Shape, field: Field, text: str) -> JsonValue:
    if not text:
        raise WrongField(field.name, f"Fill in {inline(field.label)}.")
    value: JsonValue = text
    if field.options:
        value = {str(index): option for index, option in enumerate(field.options)}.get(text, text)
    elif field.numeric:
        value = _read(_NUMBER, field.name, text)
    try:
        broken = violation({**(shape.json_schema or {}), "required": []}, {field.key: value})
    except (ValueError, OverflowError):
        raise WrongField(field.name, "That is too large to check. Shorten it.") from None
    if broken:
        raise WrongField(field.name, f"{inline(field.label)} does not fit: {inline(broken.message)}.")
    return value
