"""From a question's shape to its form's fields, and from those back to the text of an `/answer`."""

import json
from dataclasses import dataclass

from pydantic import JsonValue
from werkzeug.datastructures import MultiDict

from app.core import Shape, WrongAnswer, read_answer
from app.core.present import Form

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


def answer_text(asked: Form, form: MultiDict[str, str]) -> str:
    """Nothing is judged here: the core reads this as it would a comment."""
    if asked.shape.options:
        return asked.choosing(lambda index: str(index) in form.getlist("option"))
    if fields := fields_of(asked.shape):
        typed = ((field, form.get(f"field-{index}", "").strip()) for index, field in enumerate(fields))
        return json.dumps(
            {field.key: _value(field, text) for field, text in typed if text}, ensure_ascii=False
        )
    return form.get("text", "")


def _value(field: Field, text: str) -> JsonValue:
    if field.options:
        return {str(index): option for index, option in enumerate(field.options)}.get(text, text)
    try:
        return read_answer(Shape(type="number"), text) if field.numeric else text
    except WrongAnswer:
        return text
