"""Whether a Redis keeps what it acknowledges."""

from dataclasses import dataclass

from redis import Redis, ResponseError

from app.store import keys


@dataclass(slots=True, frozen=True, kw_only=True)
class Fitness:
    version: tuple[int, ...]
    # 0 for a store that we have yet to write to.
    format: int
    eviction_policy: str
    append_only: bool
    # None where the host does not let us ask.
    fsync: str | None

    @property
    def evicts(self) -> bool:
        # The `volatile` policies drop only keys that expire, and nothing acknowledged is in one.
        return self.eviction_policy.startswith("allkeys")

    @property
    def durable(self) -> bool:
        return self.append_only and self.fsync == "always"


def examine(url: str) -> Fitness:
    # A plain connection: ours runs scripts as it opens, which an unfit store may not understand.
    with Redis.from_url(url, protocol=2) as redis:
        info, format_ = redis.info(), redis.hget(keys.META, "format")
        try:
            fsync = redis.config_get("appendfsync").get("appendfsync")
        except ResponseError:
            fsync = None
    return Fitness(
        version=tuple(int(part) for part in str(info["redis_version"]).split(".")[:2]),
        format=int(format_ or 0),
        eviction_policy=info.get("maxmemory_policy", "noeviction"),
        append_only=bool(info.get("aof_enabled")),
        fsync=fsync,
    )
