from typing import Literal, NamedTuple

from app.core.text.units import counted


class Finding(NamedTuple):
    level: Literal["ok", "note", "warn", "FAIL"]
    topic: str
    text: str
    remedy: str = ""


def ok(topic: str, text: str) -> Finding:
    return Finding("ok", topic, text)


def warn(topic: str, text: str, remedy: str) -> Finding:
    return Finding("warn", topic, text, remedy)


def fail(topic: str, text: str, remedy: str) -> Finding:
    return Finding("FAIL", topic, text, remedy)


def span(seconds: float) -> str:
    for size, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= 2 * size:
            return counted(round(seconds / size), unit)
    return counted(max(0, round(seconds)), "second")
