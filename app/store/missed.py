"""The deliveries that GitHub's log shows as missed, and how far that log has been walked."""

from typing import NamedTuple

from msgspec import json

from app.store import keys
from app.store.connection import Connection

# Later than any delivery, so that what has failed more often comes after the rest.
_BACK = 1e10


class Missed(NamedTuple):
    guid: str
    id: int
    event: str
    at: float
    repository_id: int
    # We acknowledged it, but the store may have lost it since.
    is_replay: bool = False
    failures: int = 0


class Walk(NamedTuple):
    """A walk through the log that is under way."""

    next_page: str
    # These two are by GitHub's clock.
    began_at: float
    since: float
    gaps: int
    replay_since: float | None


def _argument(delivery: Missed) -> dict[str, object]:
    return {"guid": delivery.guid, "at": delivery.at, "stored": json.encode(delivery).decode()}


class MissedDeliveries:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._redis = connection, connection.redis

    def note(self, epoch: str, wanted: list[Missed], settled: list[Missed], walk: Walk | None) -> None:
        """One page of a walk, and the place after it."""
        self._connection.run(
            "note_missed",
            epoch=epoch,
            wanted=list(map(_argument, wanted)),
            settled=list(map(_argument, settled)),
            walk=walk and json.encode(walk).decode(),
        )

    def end_walk(self, epoch: str, walk: Walk, forget_before: float) -> None:
        self._connection.run(
            "end_walk", epoch=epoch, checked_until=walk.began_at, gaps=walk.gaps, forget_before=forget_before
        )

    def count(self) -> int:
        return self._redis.zcard(keys.MISSED)

    def first(self, count: int) -> list[Missed]:
        return [json.decode(each, type=Missed) for each in self._redis.zrange(keys.MISSED, 0, count - 1)]

    def settle(self, done: list[Missed], failed: list[Missed]) -> None:
        pipeline = self._redis.pipeline().zrem(keys.MISSED, *map(json.encode, (*done, *failed)))
        for each in failed:
            again = each._replace(failures=each.failures + 1)
            pipeline.zadd(keys.MISSED, {json.encode(again): each.at + again.failures * _BACK})
        pipeline.execute()
