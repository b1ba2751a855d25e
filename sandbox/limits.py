"""GitHub's rate limits, kept for each installation. Always counted; enforced on request."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass, field

from sandbox.model import Refusal


class Limited(Refusal):
    def __init__(self, limit: str, message: str, headers: dict[str, str]) -> None:
        super().__init__(403, message, headers)
        self.limit = limit


def primary(limit: str, reset: float) -> Limited:
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(math.ceil(reset))}
    return Limited(limit, "API rate limit exceeded for installation.", headers)


def secondary(limit: str, retry_after: float | None) -> Limited:
    headers = {} if retry_after is None else {"retry-after": str(math.ceil(retry_after))}
    message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
    return Limited(limit, message, headers)


@dataclass
class Usage:
    reset: float = 0
    calls: int = 0
    in_flight: int = 0
    writes: deque[float] = field(default_factory=deque)


@dataclass
class Limits:
    enforced: bool = False
    writes_per_minute: int = 80
    writes_per_hour: int = 500
    calls_per_hour: int = 5000
    concurrent: int = 100
    usage: defaultdict[int, Usage] = field(default_factory=lambda: defaultdict(Usage))

    def admit(self, usage: Usage, write: bool, now: float) -> None:
        if now >= usage.reset:
            usage.reset, usage.calls = now + 3600, 0
        if self.enforced:
            if usage.calls >= self.calls_per_hour:
                raise primary("calls_per_hour", usage.reset)
            if usage.in_flight > self.concurrent:
                raise secondary("concurrent", 60)
            if write:
                self._admit_write(usage.writes, now)
        usage.calls += 1

    def _admit_write(self, writes: deque[float], now: float) -> None:
        # Sliding windows: the strictest reading of limits whose windows GitHub does not describe.
        while writes and writes[0] <= now - 3600:
            writes.popleft()
        for name, most, window in (
            ("writes_per_hour", self.writes_per_hour, 3600),
            ("writes_per_minute", self.writes_per_minute, 60),
        ):
            if len(writes) >= most and writes[-most] > now - window:
                raise secondary(name, writes[-most] + window - now)
        writes.append(now)

    def headers(self, usage: Usage) -> dict[str, str]:
        # While nothing is enforced the budget never shrinks, or a client would slow itself down.
        used = usage.calls if self.enforced else 1
        return {
            "x-ratelimit-limit": str(self.calls_per_hour),
            "x-ratelimit-remaining": str(max(self.calls_per_hour - used, 0)),
            "x-ratelimit-used": str(used),
            "x-ratelimit-reset": str(math.ceil(usage.reset)),
            "x-ratelimit-resource": "core",
        }
