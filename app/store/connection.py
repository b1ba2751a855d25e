"""The connection to Redis, and the Lua scripts that make each change atomic."""

import hashlib
import re
import secrets
from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import msgspec
from redis import BlockingConnectionPool, Redis, RedisError
from redis.exceptions import NoScriptError

from app.store import keys

FORMAT = 2

# To Redis, a wait that rounds to nothing is a wait for ever.
_SHORTEST_WAIT = 0.002
_FOR_ANY_FORMAT = ("probe", "greet", "progress", "backup", "restore", "begin_migration", "migrate")
_FOR_A_FULL_STORE = ("probe", "backup")
_LUA = files("app.store") / "lua"
# Redis's MessagePack has no type for bytes, so texts go as `str`. None arrives as nil.
_pack = msgspec.msgpack.Encoder().encode


class ScriptCall(NamedTuple):
    script: str
    arguments: Mapping[str, Any]


class Wait(NamedTuple):
    """Until a script wakes one of these jobs."""

    jobs: tuple[str, ...]
    timeout: float


@cache
def _script(name: str) -> tuple[str, str]:
    prelude, check, body = ((_LUA / f"{each}.lua").read_text() for each in ("prelude", "check_format", name))
    check = "" if name in _FOR_ANY_FORMAT else f"local FORMAT = {FORMAT}\n{check}"
    # The first line makes Redis refuse a script outright when it is out of memory, rather than halfway.
    flags = " flags=no-writes" if name in _FOR_A_FULL_STORE else ""
    source = (
        f"#!lua{flags}\n{prelude}\n{check}\nlocal reply = (function()\n{body}\nend)()\nflush()\nreturn reply"
    )
    source = re.sub(r"\bK\.([A-Z_]+)", lambda name: repr(getattr(keys, name[1])), source)
    return source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


class Connection:
    """Never retries by itself: a lost reply must not apply a write twice."""

    def __init__(self, url: str, *, timeout: float = 5, greets: bool = True) -> None:
        self.url = url
        self._born: str | None = None
        # Counts, not a flag, so that a greeting under way cannot clear what another thread has just missed.
        self._misses = self._misses_reported = 0
        pool = BlockingConnectionPool.from_url(
            url,
            timeout=5,
            socket_timeout=timeout,
            protocol=2,
            redis_connect_func=self._on_connect if greets else None,
        )
        # Untyped, because redis-py's hints cover every way of decoding replies at once.
        self.redis: Any = Redis(connection_pool=pool)

    def _on_connect(self, connection: Any) -> None:
        def run(script: str, **arguments: object) -> Any:
            connection.send_command("EVAL", _script(script)[0], 0, _pack(arguments))
            return connection.read_response()

        connection.on_connect()
        self._greet(run)

    def greet(self) -> None:
        """Notice a store that was emptied under a live connection, and report what this process missed."""
        self._greet(self.run)

    def _greet(self, run: Callable[..., bytes]) -> None:
        misses = self._misses
        unreported = misses > self._misses_reported
        self._born = run(
            "greet",
            format=FORMAT,
            signing_key=secrets.token_hex(32),
            born_as_known=self._born,
            missed_something=unreported,
        ).decode()
        self._misses_reported = max(self._misses_reported, misses)

    def missed_something(self) -> None:
        """Deliveries may have been turned away, so no step may start until a catch-up has looked."""
        self._misses += 1
        try:
            self.greet()
        except RedisError:
            # The next connection's greeting carries the news.
            self.redis.connection_pool.disconnect(inuse_connections=False)

    def run(self, script: str, /, *raw: bytes, **arguments: object) -> Any:
        """The script finds `arguments` in its table `args`. Bytes that may be no text follow in `ARGV`, from 2."""
        (source, sha), packed = _script(script), _pack(arguments)
        try:
            return self.redis.evalsha(sha, 0, packed, *raw)
        except NoScriptError:
            return self.redis.eval(source, 0, packed, *raw)

    def run_when_woken(self, job: str, timeout: float, script: str, /, **arguments: object) -> Any:
        return self.run_together(Wait((job,), timeout), ScriptCall(script, arguments))[0]

    def run_together(self, *steps: ScriptCall | Wait) -> list[Any]:
        """The scripts' replies, in one round trip. One after a wait shares the fsync of the write that ends it."""
        steps = tuple(
            step for step in steps if isinstance(step, ScriptCall) or step.timeout >= _SHORTEST_WAIT
        )
        pipeline = self.redis.pipeline(transaction=False)
        for step in steps:
            if isinstance(step, ScriptCall):
                pipeline.evalsha(_script(step.script)[1], 0, _pack(step.arguments))
            else:
                pipeline.blpop([keys.WAKE + job for job in step.jobs], round(step.timeout, 3))
        replies = []
        for step, reply in zip(steps, pipeline.execute(raise_on_error=False), strict=True):
            if isinstance(reply, Exception) and not isinstance(reply, NoScriptError):
                raise reply
            if isinstance(step, ScriptCall):
                replies.append(
                    self.run(step.script, **step.arguments) if isinstance(reply, NoScriptError) else reply
                )
        return replies

    def close(self) -> None:
        self.redis.connection_pool.disconnect()
