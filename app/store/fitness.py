"""Whether a Redis can run our scripts, and keeps what it acknowledges."""

import ssl
from contextlib import closing
from dataclasses import dataclass

from redis import RedisError, ResponseError

from app.store import keys
from app.store.connection import Connection
from app.store.errors import StoreUnfit, is_full

SUPPORTED = (
    "Steersman needs Redis 7.0 or newer, or Valkey, on one writable primary that allows Lua scripts and pub/sub. "
    "Cluster mode, ElastiCache Serverless and Dragonfly are not supported."
)
# Answers of a store that is fit, but occupied.
_PASSING = ("BUSY", "MASTERDOWN")


@dataclass(slots=True, frozen=True, kw_only=True)
class Fitness:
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


def unsupported(why: str) -> StoreUnfit:
    return StoreUnfit(f"The store at REDIS_URL {why.removesuffix('.')}. {SUPPORTED}")


def examine(url: str) -> Fitness:
    """Writes nothing. Raises `StoreUnfit` for what no retry would mend."""
    try:
        # Without the greeting, a script that an unfit store may not understand.
        with closing(Connection(url, greets=False)) as connection:
            return _examine(connection)
    except RedisError as error:
        if isinstance(cause := error.__context__, ssl.SSLCertVerificationError):
            raise StoreUnfit(
                f"The certificate of the store at REDIS_URL is not trusted: {cause.verify_message.rstrip('.')}. "
                "Add `?ssl_ca_certs=PEM-FILE` to the URL. If the host gives you no certificate to trust, "
                "as Heroku does not, set STEERSMAN_REDIS_VERIFY_CERTIFICATE=false."
            ) from None
        if isinstance(error, ResponseError) and not (is_full(error) or str(error).startswith(_PASSING)):
            raise unsupported(f"refuses what we ask of it: {error}") from None
        raise


def _examine(connection: Connection) -> Fitness:
    redis = connection.redis
    info = redis.info()
    if int(str(info.get("redis_version", 0)).partition(".")[0]) < 7:
        raise unsupported("is older than Redis 7.0")
    if info.get("cluster_enabled"):
        raise unsupported("is in cluster mode")
    format_ = connection.run("probe")
    # A script that may not publish would fail halfway. A message without a topic wakes nobody.
    redis.publish(keys.CHANGES, "")
    try:
        fsync = redis.config_get("appendfsync").get("appendfsync")
    except ResponseError:
        fsync = None
    return Fitness(
        format=int(format_ or 0),
        eviction_policy=info.get("maxmemory_policy", "noeviction"),
        append_only=bool(info.get("aof_enabled")),
        fsync=fsync,
    )
