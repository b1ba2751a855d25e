"""An agent's own questions, which come as a form, as questions for people."""

from dataclasses import dataclass
from typing import Any

from steersman.acp import words
from steersman.values import Question

_TYPES = {"boolean": "boolean", "number": "number", "integer": "number"}


@dataclass(frozen=True)
class Field:
    name: str
    # The arguments of `ask`.
    question: dict[str, Any]
    # What the form wants for each option's label.
    values: dict[str, Any]
    # The field that takes an answer which is none of the options.
    other: str | None

    def filled(self, asked: Question) -> dict[str, Any]:
        """People's own words reach the agent only in the fenced text, so the form points there."""
        if asked.type in ("boolean", "number"):
            return {self.name: asked.value}
        given = asked.value if isinstance(asked.value, list) else [asked.value]
        picked = [self.values[label] for label in given if label in self.values]
        content = {self.name: picked if asked.type == "multi" else picked[0]} if picked else {}
        if len(picked) < len(given):
            content[self.other or self.name] = words.ANSWERED.format(id=asked.id)
        return content


def fields(message: str, form: dict[str, Any]) -> list[Field]:
    properties: dict[str, dict[str, Any]] = form.get("properties") or {"answer": {"type": "boolean"}}
    # Claude follows each choice with a field for another answer.
    others = {name: f"{name}_custom" for name in properties if f"{name}_custom" in properties}
    asked = {name: shape for name, shape in properties.items() if name not in others.values()}
    return [
        _field(name, shape, message, others.get(name), alone=len(asked) == 1) for name, shape in asked.items()
    ]


def _field(name: str, shape: dict[str, Any], message: str, other: str | None, *, alone: bool) -> Field:
    item = shape.get("items") or shape
    options = item.get("oneOf") or item.get("anyOf") or [{"const": each} for each in item.get("enum") or ()]
    labels = [str(option.get("title") or option["const"]).strip() for option in options]
    meanings = [
        f"{label}: {option['description']}"
        for label, option in zip(labels, options, strict=True)
        if option.get("description")
    ]
    text, context = message, shape.get("description")
    if not alone:
        text, context = context or shape.get("title") or name, message
    question: dict[str, Any] = {
        "question": text,
        "reason": "\n".join(filter(None, [context, *meanings])) or None,
    }
    if options:
        kind = "multi" if shape.get("type") == "array" else "choice"
        question |= {"type": kind, "options": labels, "other": other is not None}
    else:
        question["type"] = _TYPES.get(shape.get("type", ""), "text")
    values = {label: option["const"] for label, option in zip(labels, options, strict=True)}
    return Field(name, question, values, other)
