"""Ids short enough to type on a phone. The leading digit keeps them from spelling a word."""

import hashlib
import json

from app.core.model.change import Change
from app.core.model.state import Mark

_DIGITS = "23456789"
_SYMBOLS = _DIGITS + "abcdefghjkmnpqrstuvwxyz"
# Shares no factor with any id space, so multiplying by it shuffles a space without collisions.
_STRIDE = 147_299


def digest(*content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _space(tail: int) -> int:
    return int(len(_DIGITS) * len(_SYMBOLS) ** tail)


def _spell(prefix: str, number: int, tail: int = 3) -> str:
    number, first = divmod(number % _space(tail), len(_DIGITS))
    spelled = f"{prefix}-{_DIGITS[first]}"
    for _ in range(tail):
        number, place = divmod(number, len(_SYMBOLS))
        spelled += _SYMBOLS[place]
    return spelled


def question_id(serial: int) -> str:
    """Distinct across all issues, since questions are fetched by id alone."""
    tail = next((tail for tail in (3, 4) if serial < _space(tail)), 5)
    return _spell("q", serial * _STRIDE, tail)


def action_id(serial: int) -> str:
    """The same, and longer than any gate's."""
    return _spell("a", serial * _STRIDE, 4 if serial < _space(4) else 5)


def derived_id(prefix: str, *content: object) -> str:
    return _spell(prefix, int(digest(*content), 16))


def stop_id(mark: Mark) -> str:
    return _spell("p", (mark.position.at * _STRIDE + mark.position.id) * _STRIDE + mark.position.line)


def new_id(change: Change, prefix: str) -> str:
    run = change.run
    requests = (*run.stops, *run.approved.values(), run.approval, run.last_decided)
    taken = {request.id for request in requests if request}
    seed = (change.context.key, change.context.now, change.state.events)
    return next(id_ for attempt in range(1000) if (id_ := derived_id(prefix, seed, attempt)) not in taken)
