"""From a question's shape to its form's fields, and from those back to an `/answer`."""

import re
from dataclasses import dataclass

from pydantic import JsonValue
from werkzeug.datastructures import MultiDict

from app.core import Shape
from app.core.model.inputs import Reading
from app.core.present import Form

_BROWSER_NUMBER = re.compile(r"-?(?:[0-9]{1,30}(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_MOST_FIELDS = 20
# Anything else in a schema could ask for a key that has no field.
_FLAT_KEYWORDS = {"$schema", "type", "title", "description", "properties", "required", "additionalProperties"}


@dataclass(slots=True, frozen=True)
class Field:
    key: str
    label: str
    hint: str
    required: bool
    numeric: bool
    options: list[JsonValue]


def fields_of(shape: Shape) -> list[Field]:
    """A field for each property of a flat schema. Any other object is typed as JSON."""
    schema = shape.json_schema or {}
    properties, required = schema.get("properties", {}), schema.get("required", [])
    if set(schema) - _FLAT_KEYWORDS or set(required) - set(properties) or len(properties) > _MOST_FIELDS:
        return []
    fields = []
    for key, part in properties.items():
        if not isinstance(part, dict):
            return []
        kind = part.get("type")
        options = part.get("enum") or ([True, False] if kind == "boolean" else [])
        if not options and kind not in ("string", "number", "integer"):
            return []
        label, hint = part.get("title") or key, part.get("description", "")
        fields.append(Field(key, label, hint, key in required, kind in ("number", "integer"), options))
    return fields


def answer_of(id_: str, asked: Form, form: MultiDict[str, str]) -> Reading:
    """Nothing is judged here: the core checks a value, and reads a text as it would a comment."""
    shape, text = asked.shape, form.get("text", "").replace("\r\n", "\n").strip()
    value: JsonValue = None
    note = ""
    if shape.options:
        ticked: list[JsonValue] = [
            option for index, option in enumerate(shape.options) if str(index) in form.getlist("option")
        ]
        if shape.type == "choice" and len(ticked) == 1:
            value, note = ticked[0], text
        elif ticked:
            value = [*ticked, text] if text else ticked
    elif fields := fields_of(shape):
        typed = ((field, form.get(f"field-{index}", "").strip()) for index, field in enumerate(fields))
        value = {field.key: _value(field, words) for field, words in typed if words}
    elif shape.type == "number":
        value = _number(text)
    return Reading(verb="answer", request=id_, text=text if value is None else "", value=value, note=note)


def _number(text: str) -> int | float | None:
    """A browser sends a number field in one notation, whatever was typed, so `1.234` is not ambiguous here."""
    if not _BROWSER_NUMBER.fullmatch(text):
        return None
    return int(text) if text.lstrip("-").isdecimal() else float(text)


def _value(field: Field, text: str) -> JsonValue:
    if field.options:
        return {str(index): option for index, option in enumerate(field.options)}.get(text, text)
    number = _number(text) if field.numeric else None
    return text if number is None else number
