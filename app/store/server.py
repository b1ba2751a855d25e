"""What holds for the whole server: the hold, catch-up's progress, live workers and news of changes."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from app.store import keys
from app.store.connection import Connection

EVERYTHING = "*"
WORKER_SILENCE = 10.0
# A catch-up this overdue means a machine that slept or lost its network, and so may not have heard a stop.
_LONGEST_UNSURE = 300

HoldReason = Literal["operator", "restored", "emptied", "forgetful"]


@dataclass(slots=True, frozen=True, kw_only=True)
class Progress:
    format: int
    born: float
    hold: str | None
    # Each start, store restart or refused delivery is a gap; a catch-up closes those that came before it began.
    gaps: int
    catching_up: bool
    # By GitHub's clock, how far the delivery log has been checked.
    checked_until: float | None
    # Deliveries that we acknowledged are fed in again too, because this store may lack them.
    replay: bool
    reread_since: float | None
    next_at: float
    failure: str | None
    failures: int
    slug: str | None
    clock_offset: float

    @property
    def catch_up_is_due(self) -> bool:
        return time.time() >= self.next_at or (self.catching_up and not self.failures)


class ServerState:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._redis = connection, connection.redis

    def progress(self) -> Progress:
        self._connection.greet()
        catching_up, fields = self._connection.run("progress")
        meta = {name.decode(): value.decode() for name, value in zip(fields[::2], fields[1::2], strict=True)}
        return Progress(
            format=int(meta["format"]),
            born=float(meta["born"]),
            hold=meta.get("hold"),
            gaps=int(meta["gaps"]),
            catching_up=catching_up == 1,
            checked_until=float(meta["checked_until"]) if "checked_until" in meta else None,
            replay="replay" in meta,
            reread_since=float(meta["reread_since"]) if "reread_since" in meta else None,
            next_at=float(meta.get("next_at", 0)),
            failures=int(meta.get("failures", 0)),
            failure=meta.get("failure"),
            slug=meta.get("slug"),
            clock_offset=float(meta.get("clock_offset", 0)),
        )

    def note_app(self, slug: str) -> None:
        self._redis.hset(keys.META, "slug", slug)

    def note_answering(self, *, started: bool, trusted_for: float) -> None:
        self._connection.run("note_answering", started=started, trusted_for=trusted_for)

    def note_forgetful(self, forgetful: bool) -> None:
        self._redis.hset(keys.META, "forgetful", int(forgetful))

    def signing_key(self) -> str | None:
        key = self._redis.hget(keys.META, "signing_key")
        return key.decode() if key else None

    def hold(self, reason: HoldReason) -> None:
        self._redis.hset(keys.META, "hold", reason)
        self.announce_to_all()

    def release(self) -> None:
        """Lift the hold, and stop waiting for a catch-up. Catch-up itself goes on."""
        gaps = self.progress().gaps
        self._redis.pipeline().hdel(keys.META, "hold").hset(keys.META, "gaps_closed", gaps).execute()
        self.announce_to_all()

    def finish_catch_up(
        self, began: Progress, checked_until: float, clock_offset: float, rest: float
    ) -> None:
        if self._connection.run(
            "finish_catch_up",
            born=began.born,
            gaps_at_start=began.gaps,
            checked_until=checked_until,
            clock_offset=clock_offset,
            next_at=time.time() + rest,
            sure_for=rest + _LONGEST_UNSURE,
        ):
            self.announce_to_all()

    def ask_for_reread(self, since: float) -> None:
        """No step starts until the threads of unfinished runs have been read again from then on."""
        self._connection.run("ask_for_reread", since=since)

    def fail_catch_up(self, why: str, rest: float) -> None:
        pipeline = self._redis.pipeline().hset(
            keys.META, mapping={"failure": why, "next_at": time.time() + rest}
        )
        pipeline.hincrby(keys.META, "failures", 1).execute()

    def lock(self, duty: str, holder: str, seconds: float) -> bool:
        """Take or keep a duty that only one worker may have at a time. No seconds gives it up."""
        return bool(self._connection.run("lock", name=duty, holder=holder, milliseconds=int(seconds * 1000)))

    def recovered(self, guids: list[str]) -> set[str]:
        scores = self._redis.zmscore(keys.RECOVERED, guids) if guids else []
        return {guid for guid, score in zip(guids, scores, strict=True) if score is not None}

    def note_recovered(self, deliveries: dict[str, float]) -> None:
        self._redis.zadd(keys.RECOVERED, deliveries)

    def forget_recovered(self, before: float) -> None:
        self._redis.zremrangebyscore(keys.RECOVERED, "-inf", before)

    def heartbeat(self, worker: str) -> None:
        now = time.time()
        pipeline = self._redis.pipeline(transaction=False).zadd(keys.WORKERS, {worker: now})
        pipeline.zremrangebyscore(keys.WORKERS, "-inf", now - WORKER_SILENCE).execute()

    def sign_off(self, worker: str) -> None:
        self._redis.zrem(keys.WORKERS, worker)

    def live_workers(self) -> int:
        return self._redis.zcount(keys.WORKERS, time.time() - WORKER_SILENCE, "+inf")

    def wait_for_gap(self, timeout: float) -> None:
        self._redis.blpop([keys.WAKE + "catch-up"], timeout)

    def announce_to_all(self) -> None:
        self._redis.publish(keys.CHANGES, EVERYTHING)

    def changes(self) -> Iterator[list[str]]:
        """Topics as they change: an issue's key, `feed`, or everything. Empty now and then, so the reader may stop."""
        with self._redis.pubsub() as channel:
            channel.subscribe(keys.CHANGES)
            while True:
                message = channel.get_message(timeout=1)
                if message is None:
                    yield []
                else:
                    # Anything may have changed while we were not subscribed.
                    yield message["data"].decode().split() if message["type"] == "message" else [EVERYTHING]
