"""Effects waiting to be sent, paced per installation across all workers."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from app.core.model.codec import Stored, decoder, to_json
from app.core.model.effects import Effect, Priority, React
from app.core.model.inputs import IssueKey, Repository
from app.store import keys
from app.store.connection import Connection, ScriptCall
from app.store.intake import LEASE, Entry
from app.store.snapshots import Snapshot, read_key, read_repository

# How much of GitHub's write budget each priority may fill. The top fifth is kept for first reactions.
SHARES = {
    Priority.LOOK_UP: 0,
    Priority.REQUEST: 0.8,
    Priority.FIRST_REACTION: 1,
    Priority.REPLY: 0.8,
    Priority.STATUS: 0.8,
    Priority.DECORATION: 0.75,
    Priority.IDLE_READ: 0,
}
# Writes are short once they come at this share of the allowed rate. Judged over a quarter of an hour too, since
# by the time that the hour shows it, what could have been saved is spent.
_SHORT_AT = 0.5
LATENCY_BUCKETS = (0.01, 0.05, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600, float("inf"))
# GitHub refuses more than 100 calls at once.
MOST_IN_FLIGHT = 90
# It advises one at a time for an installation, and gets that but for what a person who just commented waits for.
_QUICK, _QUICK_AT_ONCE = (Priority.LOOK_UP, Priority.FIRST_REACTION), 20
# After a rate limit has ended, those too go one at a time for this long.
_NARROW_FOR = 600
# How far down each priority's line a claim looks for effects that have not been failing.
_LOOKED_AT = 100
# Long enough for the replies to get through the pacing.
_REPLAY_REMEMBERED = 86_400
_MANY_TRIES = 5

Ending = Literal["done", "retry", "throttled", "suspended", "in_flight"]


class OutboxEntry(Stored, kw_only=True):
    effect: Effect
    since: float
    delivery: str | None = None


class Claim(NamedTuple):
    id: str
    lane: str
    slot: str
    issue: IssueKey
    repository: Repository
    stored: bytes
    tries: int
    # Its last sender died, and that call may even now be on its way.
    orphaned: bool

    def entry(self) -> OutboxEntry:
        return _ENTRY.decode(self.stored)


class SendResult(NamedTuple):
    claim: Claim
    ending: Ending
    # Until the next try, or until the lane may send again.
    seconds: float = 0
    # False gives the write back to the budget.
    wrote: bool = True
    latency: float | None = None


class StatusComment(NamedTuple):
    run: int
    comment_id: int | None
    digest: str
    shows_the_end: bool = False
    standing: str = ""


_ENTRY = decoder(OutboxEntry)
_PRIORITIES = [{"share": SHARES[priority], "quick": priority in _QUICK} for priority in Priority]


def effect_argument(
    effect: Effect, issue: Snapshot, now: float, causes: dict[int, Entry]
) -> dict[str, object]:
    cause = causes.get(effect.source.id) if isinstance(effect, React) else None
    entry = OutboxEntry(
        effect=effect, since=cause.received_at if cause else now, delivery=cause.delivery if cause else None
    )
    id_ = f"{int(effect.priority)}/{issue.key}/{effect.key}"
    lane = str(issue.repository.installation)
    return {"id": id_, "lane": lane, "delay": effect.delay, "letter": to_json(entry).decode()}


class Outbox:
    def __init__(self, connection: Connection, per_minute: int, per_hour: int) -> None:
        self._connection = connection
        self._limits = ((60, per_minute), (900, per_hour / 4), (3600, per_hour))
        # A little over the minute and the hour, since GitHub's clock is not ours.
        windows = [
            {"seconds": seconds, "writes": limit}
            for seconds, limit in ((61, per_minute), (3610, per_hour))
            if limit
        ]
        self._pacing = {
            "windows": windows,
            "priorities": _PRIORITIES,
            "quick_width": _QUICK_AT_ONCE,
            "unpaced_width": MOST_IN_FLIGHT,
            "looked_at": _LOOKED_AT,
        }

    def claim_call(self, room: int) -> ScriptCall:
        """Leases the effects that may be sent now."""
        return ScriptCall("claim_outbox", {"room": room, "lease": LEASE, **self._pacing})

    def record_call(self, results: Sequence[SendResult]) -> ScriptCall:
        latencies = [each.latency for each in results if each.latency is not None]
        buckets = Counter(str(LATENCY_BUCKETS[bisect_left(LATENCY_BUCKETS, each)]) for each in latencies)
        named = [
            {"id": claim.id, "lane": claim.lane, "tries": claim.tries, "slot": claim.slot}
            | {"ending": ending, "seconds": seconds, "wrote": wrote}
            for claim, ending, seconds, wrote, _ in results
        ]
        timings = {"latencies": dict(buckets), "total_latency": sum(latencies)}
        return ScriptCall(
            "record_sends", {"results": named, "lease": LEASE, "narrow_for": _NARROW_FOR, **timings}
        )

    def status_comment(self, issue: IssueKey) -> StatusComment | None:
        stored = self._connection.redis.hget(f"{keys.ISSUE}{issue}", "status")
        return StatusComment(*json.loads(stored)) if stored else None

    def remember_status_comment(self, issue: IssueKey, comment: StatusComment) -> None:
        self._connection.run("remember_status", issue=str(issue), comment=json.dumps(comment))

    def note_replay(self, since: float) -> None:
        """Comments from then on are taken again, though a store that is gone may have answered them."""
        pipeline = self._connection.redis.pipeline().set(keys.REPLAYED, since, nx=True)
        pipeline.expire(keys.REPLAYED, _REPLAY_REMEMBERED).execute()

    def replayed_since(self) -> float | None:
        since = self._connection.redis.get(keys.REPLAYED)
        return float(since) if since else None

    def size(self) -> int:
        return self._connection.redis.hlen(keys.OUTBOX)

    def failing(self) -> int:
        """How many effects have been tried again and again."""
        return sum(int(tries) >= _MANY_TRIES for tries in self._connection.redis.hvals(keys.TRIES))

    def awaiting_permission(self) -> list[IssueKey]:
        """The issues on which a directive waits for GitHub to say whether its author may write."""
        checks = self._connection.redis.hscan_iter(keys.OUTBOX, f"{Priority.LOOK_UP:d}/*/permission.*", 1000)
        return sorted({read_key(id_.decode().split("/")[1]) for id_, _ in checks})

    def latencies(self) -> tuple[dict[float, int], float]:
        """First reactions by the bucket that their latency fell in, and the sum of the latencies."""
        stored = self._connection.redis.hgetall(keys.LATENCY)
        counts = {bucket: int(stored.get(str(bucket).encode(), 0)) for bucket in LATENCY_BUCKETS}
        return counts, float(stored.get(b"sum", 0))

    def writes_since(self, installation: int, moment: float) -> int:
        return self._connection.redis.zcount(f"{keys.LANE}{installation}:writes", moment, "+inf")

    def is_short_of_writes(self, installation: int, now: float) -> bool:
        return any(
            self.writes_since(installation, now - seconds) > _SHORT_AT * limit
            for seconds, limit in self._limits
            if limit
        )


def read_claim(facts: bytes, repository: bytes, stored: bytes) -> Claim:
    id_, lane, issue, slot, tries, orphaned = facts.decode().split()
    return Claim(
        id=id_,
        lane=lane,
        slot=slot,
        issue=read_key(issue),
        repository=read_repository(repository),
        stored=stored,
        tries=int(tries),
        orphaned=orphaned == "1",
    )
