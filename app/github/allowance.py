"""Keeping part of an installation's calls for stops, which on a public repository cannot act without one."""

import time
from collections import defaultdict, deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from app.github.errors import Throttled

if TYPE_CHECKING:
    from app.github.client import Response

_HOUR, _MINUTE = 3600, 60
_LEAST_LIMIT = 5000


class Reserve(NamedTuple):
    """Where a kind of reading stops."""

    # Of the hour's allowance.
    share_left: float
    # GitHub allows 900 on one endpoint.
    calls_a_minute: int


# Lists stop first, so that they cannot silence notices.
FOR_LISTS, FOR_ONE_ISSUE = Reserve(0.5, 700), Reserve(0.2, 800)


class Reserved(Throttled):
    """We did not ask, because what is left is kept for stops."""


@dataclass(slots=True)
class _Hour:
    limit: int
    left: int
    ends_at: float


class Allowance:
    """It goes by the count in GitHub's answers, which covers what other processes spend."""

    def __init__(self) -> None:
        self._hours: dict[int, _Hour] = {}
        self._recent: defaultdict[int, deque[float]] = defaultdict(deque)

    def spend(self, installation: int, reserve: Reserve) -> None:
        """Count a call that is about to be made, or raise `Reserved`."""
        now, recent = time.monotonic(), self._recent[installation]
        hour = self._hours.get(installation)
        if hour is None or hour.ends_at <= now:
            hour = self._hours[installation] = _Hour(_LEAST_LIMIT, _LEAST_LIMIT, now + _HOUR)
        while recent and recent[0] <= now - _MINUTE:
            recent.popleft()
        if hour.left <= reserve.share_left * hour.limit:
            raise Reserved("the rest of this hour's calls are kept for stops", hour.ends_at - now)
        if len(recent) >= reserve.calls_a_minute:
            raise Reserved("the rest of this minute's calls are kept for stops", _MINUTE)
        hour.left -= 1
        recent.append(now)

    def note(self, installation: int, response: "Response") -> None:
        try:
            limit, left, reset = (
                int(response.headers[f"x-ratelimit-{name}"]) for name in ("limit", "remaining", "reset")
            )
            self._hours[installation] = _Hour(limit, left, time.monotonic() + reset - response.date)
        except (KeyError, ValueError):
            # Enterprise Server has no limits by default.
            self._hours.pop(installation, None)
            self._recent.pop(installation, None)
