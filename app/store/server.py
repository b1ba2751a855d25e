"""What holds for the whole server: the hold, catch-up's progress, live workers and news of changes."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from msgspec import json

from app.core.catch_up import is_a_gap, is_recent
from app.core.model.holds import ServerHold
from app.settings import Settings
from app.settings.safeguards import Safeguard
from app.store import keys
from app.store.connection import Connection
from app.store.missed import Walk

EVERYTHING = "*"
WORKER_SILENCE = 10.0
_TICK_EVERY = 2


@dataclass(slots=True, frozen=True, kw_only=True)
class Progress:
    format: int
    born: float
    hold: ServerHold | None
    epoch: str
    is_new: bool
    # Each start, store restart, refused delivery or jump of the clock is a gap.
    gaps: int
    # The delivery log has not been checked since the last of them.
    unchecked: bool
    check_is_due: bool
    # By GitHub's clock, how far the delivery log has been walked.
    checked_until: float | None
    walk: Walk | None
    # Deliveries that we acknowledged since then are fed in again, because this store may lack them.
    replay_since: float | None
    failure: str | None
    failures: int
    slug: str | None
    clock_offset: float
    # By the store's clock.
    now: float
    ticked_at: str


class ServerState:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._redis = connection, connection.redis

    def progress(self) -> Progress:
        self._connection.greet()
        epoch, now, is_new, fields = self._connection.run("progress")
        meta = {name.decode(): value.decode() for name, value in zip(fields[::2], fields[1::2], strict=True)}
        gaps, since_tried = int(meta["gaps"]), float(now) - float(meta.get("tried_at", 0))
        return Progress(
            format=int(meta["format"]),
            born=float(meta["born"]),
            hold=cast("ServerHold | None", meta.get("hold")),
            epoch=epoch.decode(),
            is_new=is_new == 1,
            gaps=gaps,
            unchecked=gaps > int(meta.get("gaps_closed", 0)),
            check_is_due=gaps > int(meta.get("gaps_tried", 0))
            or not is_recent(since_tried, float(meta.get("rest", 0))),
            checked_until=float(meta["checked_until"]) if "checked_until" in meta else None,
            walk=json.decode(meta["walk"], type=Walk) if "walk" in meta else None,
            replay_since=float(meta["replay"]) if "replay" in meta else None,
            failures=int(meta.get("failures", 0)),
            failure=meta.get("failure"),
            slug=meta.get("slug"),
            clock_offset=float(meta.get("clock_offset", 0)),
            now=float(now),
            ticked_at=meta.get("ticked_at", ""),
        )

    def tick(self) -> Progress:
        """Workers call it all the time, so that a sleep or a jump of the clock shows, and opens a gap."""
        progress = self.progress()
        last = progress.ticked_at
        elapsed = progress.now - float(last or 0)
        if not is_recent(elapsed, _TICK_EVERY):
            self._connection.run("tick", last=last, is_a_gap=bool(last) and is_a_gap(elapsed))
        return progress

    def note_clock_offset(self, seconds: float) -> None:
        self._redis.hset(keys.META, "clock_offset", f"{seconds:.6f}")

    def note_app(self, slug: str) -> None:
        self._redis.hset(keys.META, "slug", slug)

    def note_answering(self, *, started: bool, trusted_for: float) -> None:
        self._connection.run("note_answering", started=started, trusted_for=trusted_for)

    def note_forgetful(self, forgetful: bool) -> None:
        self._redis.hset(keys.META, "forgetful", int(forgetful))

    def had_rules(self) -> bool:
        """Whether the settings file that was last in force had any."""
        return self._redis.hget(keys.META, "had_rules") == b"1"

    def safeguards(self) -> dict[str, Safeguard]:
        """Those that were last in force."""
        return json.decode(self._redis.hget(keys.META, "safeguards") or b"{}", type=dict[str, Safeguard])

    def note_settings(self, settings: Settings) -> None:
        """What the next start is held to."""
        safeguards = json.encode(settings.safeguards.in_force())
        self._redis.hset(
            keys.META, mapping={"had_rules": int(settings.rulebook.has_rules), "safeguards": safeguards}
        )

    def refuse_lost_settings(self, settings: Settings) -> None:
        settings.refuse_lost_rules(had_rules=self.had_rules())
        settings.safeguards.refuse_lost(self.safeguards())

    def signing_key(self) -> str | None:
        key = self._redis.hget(keys.META, "signing_key")
        return key.decode() if key else None

    def hold(self, reason: ServerHold) -> None:
        self._redis.hset(keys.META, "hold", reason)
        self.announce_to_all()

    def release(self) -> None:
        """Lift the hold, and take a new store for the first. Unread comments go on holding their runs."""
        self._redis.pipeline().hdel(keys.META, "hold").hset(keys.META, "released", 1).execute()
        self.announce_to_all()

    def end_check(self, began: Progress, gaps: int, rest: float, failure: str | None = None) -> None:
        """The delivery log is next checked after that rest, or at once if there have been more gaps."""
        self._connection.run("end_check", epoch=began.epoch, gaps=gaps, rest=rest, failure=failure)

    def lock(self, duty: str, holder: str, seconds: float) -> bool:
        """Take or keep a duty that only one worker may have at a time. No seconds gives it up."""
        return bool(self._connection.run("lock", name=duty, holder=holder, milliseconds=int(seconds * 1000)))

    def heartbeat(self, worker: str) -> None:
        self._connection.run("note_worker", worker=worker, at=time.time(), silence=WORKER_SILENCE)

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
