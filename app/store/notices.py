"""Which issues to look at for notices, what was sent about each, and which destinations are failing."""

from dataclasses import dataclass
from typing import NamedTuple

from app.core.model.codec import decoder, to_json
from app.core.model.inputs import IssueKey
from app.store import keys
from app.store.connection import Connection
from app.store.snapshots import read_key

# An issue with notices on their way is looked at again after this long, in case their sender died.
LEASE = 15.0
_ISSUES_A_BATCH = 50


@dataclass(slots=True, frozen=True, kw_only=True)
class Notice:
    """What became of one item at one destination."""

    sent_at: float | None = None
    reminded: bool = False
    not_before: float = 0
    # A chat's messages that show the item, and what stays of them once it is cleared.
    messages: tuple[int, ...] = ()
    heading: str = ""


@dataclass(slots=True, frozen=True, kw_only=True)
class Setback:
    why: str
    failures: int = 1
    not_before: float = 0


class Due(NamedTuple):
    issue: IssueKey
    lease: bytes


_NOTICE = decoder(Notice)
_SETBACK = decoder(Setback)


class Notices:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._redis = connection, connection.redis

    def claim(self, timeout: float) -> tuple[list[Due], float | None]:
        """Issues to look at, and the seconds until the next is due."""
        lease, issues, next_due = self._connection.run_when_woken(
            "notices", timeout, "claim_notices", most=_ISSUES_A_BATCH, lease=LEASE
        )
        claimed = [Due(read_key(issue.decode()), lease) for issue in issues]
        return claimed, float(next_due) if next_due else None

    def settle(self, rests: dict[Due, float | None]) -> None:
        """Look at each again after so many seconds, or not at all, unless it changed since it was claimed."""
        settled = [
            {"issue": str(due.issue), "lease": due.lease.decode(), "rest": rest}
            for due, rest in rests.items()
        ]
        self._connection.run("settle_notices", settled=settled)

    def look_again(self, issue: IssueKey | None = None) -> None:
        """At that issue, or at every one that waits."""
        self._connection.run("want_notices", issue=str(issue) if issue else None)

    def about(self, issue: IssueKey) -> dict[str, dict[str, Notice]]:
        """By destination, then by item."""
        found: dict[str, dict[str, Notice]] = {}
        for field, stored in self._redis.hgetall(f"{keys.NOTICED}{issue}").items():
            destination, item = field.decode().split(" ")
            found.setdefault(destination, {})[item] = _NOTICE.decode(stored)
        return found

    def note(self, issue: IssueKey, destination: str, item: str, notice: Notice) -> None:
        self._redis.hset(f"{keys.NOTICED}{issue}", f"{destination} {item}", to_json(notice))

    def forget(self, issue: IssueKey, destination: str, *items: str) -> None:
        self._redis.hdel(f"{keys.NOTICED}{issue}", *(f"{destination} {item}" for item in items))

    def setbacks(self) -> dict[str, Setback]:
        stored = self._redis.hgetall(keys.SETBACKS)
        return {name.decode(): _SETBACK.decode(setback) for name, setback in stored.items()}

    def note_setback(self, destination: str, setback: Setback) -> None:
        self._redis.hset(keys.SETBACKS, destination, to_json(setback))

    def clear_setback(self, destination: str) -> bool:
        return self._redis.hdel(keys.SETBACKS, destination) == 1
