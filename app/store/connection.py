"""The connection to Redis, and the Lua scripts that make each change atomic."""

import hashlib
import re
import secrets
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import hiredis
from redis import BlockingConnectionPool, Redis, RedisError
from redis.exceptions import NoScriptError

from app.store import keys

FORMAT = 1

Argument = str | bytes | int | float

_LUA = files("app.store") / "lua"
_pack: Callable[[Any], bytes] = hiredis.pack_command


@cache
def _script(name: str) -> tuple[str, str]:
    prelude, body = ((_LUA / f"{each}.lua").read_text() for each in ("prelude", name))
    # The first line makes Redis refuse a script outright when it is out of memory, rather than halfway.
    source = re.sub(r"\bK\.([A-Z_]+)", lambda name: repr(getattr(keys, name[1])), f"#!lua\n{prelude}\n{body}")
    return source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


class Connection:
    """Never retries by itself: a lost reply must not apply a write twice."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._born = b""
        # Counts, not a flag, so that a greeting under way cannot clear what another thread has just missed.
        self._misses = self._misses_reported = 0
        pool = BlockingConnectionPool.from_url(
            url, timeout=5, protocol=2, redis_connect_func=self._on_connect
        )
        # Untyped, because redis-py's hints cover every way of decoding replies at once.
        self.redis: Any = Redis(connection_pool=pool)

    def _on_connect(self, connection: Any) -> None:
        def run(script: str, *arguments: Argument) -> Any:
            connection.send_command("EVAL", _script(script)[0], 0, *arguments)
            return connection.read_response()

        connection.on_connect()
        self._greet(run)

    def greet(self) -> None:
        """Notice a store that was emptied under a live connection, and report what this process missed."""
        self._greet(self.run)

    def _greet(self, run: Callable[..., bytes]) -> None:
        misses = self._misses
        unreported = misses > self._misses_reported
        self._born = run("greet", FORMAT, secrets.token_hex(32), self._born, int(unreported))
        self._misses_reported = max(self._misses_reported, misses)

    def missed_something(self) -> None:
        """Deliveries may have been turned away, so no step may start until a catch-up has looked."""
        self._misses += 1
        try:
            self.greet()
        except RedisError:
            # The next connection's greeting carries the news.
            self.redis.connection_pool.disconnect(inuse_connections=False)

    def run(self, script: str, *arguments: Argument) -> Any:
        return self._evaluate((), script, arguments)

    def run_when_woken(self, job: str, timeout: float, script: str, *arguments: Argument) -> Any:
        """Sent together, the script runs in the same turn as the write that woke it, and shares its fsync."""
        wait = ("BLPOP", keys.WAKE + job, round(timeout, 3)) if timeout >= 0.002 else ()
        return self._evaluate(wait, script, arguments)

    def _evaluate(self, first: tuple[Argument, ...], script: str, arguments: tuple[Argument, ...]) -> Any:
        """Straight to a pooled connection: for a batch, redis-py's encoding costs more than the script."""
        source, sha = _script(script)
        commands = [command for command in (first, ("EVALSHA", sha, 0, *arguments)) if command]
        pool = self.redis.connection_pool
        connection = pool.get_connection()
        try:
            connection.send_packed_command([b"".join(map(_pack, commands))])
            return [connection.read_response() for _ in commands][-1]
        except NoScriptError:
            connection.send_command("EVAL", source, 0, *arguments)
            return connection.read_response()
        except BaseException:
            # A reply may be left unread, which the connection's next user would take for its own.
            connection.disconnect()
            raise
        finally:
            pool.release(connection)

    def close(self) -> None:
        self.redis.connection_pool.disconnect()
