"""GitHub's log of what it tried to deliver to the App."""

import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from app.github.client import GitHub
from app.github.deliveries import STORED
from app.github.events import PAYLOADS, handler_of
from app.github.payloads import CommentEvent, ThreadEvent

# GitHub keeps three days, Enterprise Server seven.
LOG_REACH = 3 * 86_400 - 3600


@dataclass(slots=True)
class Delivery:
    guid: str
    id: int
    event: str
    at: float
    # Our answer to each attempt.
    statuses: set[int] = field(default_factory=set)

    @property
    def missed(self) -> bool:
        return not any(200 <= status < 300 for status in self.statuses)

    @property
    def is_comment(self) -> bool:
        return PAYLOADS[self.event] is CommentEvent

    @property
    def changed_the_store(self) -> bool:
        return STORED in self.statuses or not issubclass(PAYLOADS[self.event], ThreadEvent)


class Log(NamedTuple):
    github_now: float
    clock_offset: float
    # Those of use to us, oldest first.
    deliveries: list[Delivery]


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


async def read_log(github: GitHub, since: float) -> Log:
    found: dict[str, Delivery] = {}
    github_now = offset = 0.0
    asked_at = time.time()
    async for page in github.pages("/app/hook/deliveries?per_page=100"):
        if not github_now:
            github_now, offset = page.date, _clock_offset(page.date, asked_at)
        rows = page.data
        for row in rows:
            at = seconds(row["delivered_at"])
            if at >= since and handler_of(row["event"], row["action"]):
                delivery = found.setdefault(row["guid"], Delivery(row["guid"], row["id"], row["event"], at))
                delivery.statuses.add(row["status_code"])
        if not rows or seconds(rows[-1]["delivered_at"]) < since:
            break
    return Log(github_now, offset, list(reversed(found.values())))


def _clock_offset(date: float, asked_at: float) -> float:
    """The header is rounded down, and was written while we waited; within that, the clocks agree."""
    return 0 if asked_at - 1 <= date <= time.time() else date + 0.5 - time.time()
