"""What a LangGraph `interrupt()` asks, as the arguments of `ask`."""

import json
from typing import Any

_ASK_FIELDS = ("reason", "type", "options", "other", "schema", "respondents", "ttl", "default", "key")


def as_question(value: object, response_schema: object) -> dict[str, Any]:
    """Whatever else the interrupt carries is shown under the question."""
    fields = _shape(response_schema)
    if isinstance(value, dict) and isinstance(value.get("question"), str):
        if given := {name: value[name] for name in _ASK_FIELDS if name in value}:
            fields = given if given.keys() & {"type", "options", "schema"} else fields | given
        rest = {name: each for name, each in value.items() if name not in ("question", *_ASK_FIELDS)}
        return fields | {"question": value["question"] + (f"\n\n{_shown(rest)}" if rest else "")}
    return fields | {"question": value if isinstance(value, str) else _shown(value)}


def worded_anew(question: str, earlier: set[str]) -> str:
    """The server gives a repeated question its first answer, but a yes to one e-mail is no yes to the next."""
    worded, times = question.strip(), 1
    while worded in earlier:
        times += 1
        worded = f"{question.strip()}\n\n(Asked {times} times in this run.)"
    return worded


def _shape(schema: object) -> dict[str, Any]:
    match schema:
        case {"type": "string", "enum": list(options)}:
            return {"options": options}
        case {"type": "array", "items": {"type": "string", "enum": list(options)}}:
            return {"type": "multi", "options": options}
        case {"type": "boolean" | "number" as kind}:
            return {"type": kind}
        case {"type": "integer"}:
            return {"type": "number"}
        case {"type": "object"}:
            return {"schema": schema}
    return {}


def _shown(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=str)
