"""The connection to Redis, and the Lua scripts that make each change atomic."""

import hashlib
import secrets
from functools import cache
from importlib.resources import files
from typing import Any

from redis import BlockingConnectionPool, Redis, RedisError
from redis.exceptions import NoScriptError

from app.store import keys

FORMAT = 1

Argument = str | bytes | int | float


@cache
def _script(name: str) -> tuple[str, str]:
    table = ", ".join(f"{key} = '{value}'" for key, value in vars(keys).items() if key.isupper())
    prelude, body = (
        files("app.store").joinpath("lua", f"{each}.lua").read_text() for each in ("prelude", name)
    )
    # The first line makes Redis refuse a script outright when it is out of memory, rather than halfway.
    source = f"#!lua\nlocal K = {{{table}}}\n{prelude}\n{body}"
    return source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


class Connection:
    """Never retries by itself: a lost reply must not apply a write twice."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._born = b""
        self._missed_something = False
        pool = BlockingConnectionPool.from_url(
            url, timeout=5, protocol=2, redis_connect_func=self._on_connect
        )
        # Untyped, because redis-py's hints cover every way of decoding replies at once.
        self.redis: Any = Redis(connection_pool=pool)

    def _greeting(self) -> tuple[Argument, ...]:
        return FORMAT, secrets.token_hex(32), self._born, int(self._missed_something)

    def _on_connect(self, connection: Any) -> None:
        connection.on_connect()
        connection.send_command("EVAL", _script("greet")[0], 0, *self._greeting())
        self._born, self._missed_something = connection.read_response(), False

    def greet(self) -> None:
        """Notice a store that was emptied under a live connection, and report what this process missed."""
        self._born, self._missed_something = self.run("greet", *self._greeting()), False

    def missed_something(self) -> None:
        """Deliveries may have been turned away, so no step may start until a catch-up has looked."""
        self._missed_something = True
        try:
            self.greet()
        except RedisError:
            # The next connection's greeting carries the news.
            self.redis.connection_pool.disconnect(inuse_connections=False)

    def run(self, script: str, *arguments: Argument) -> Any:
        source, sha = _script(script)
        try:
            return self.redis.execute_command("EVALSHA", sha, 0, *arguments)
        except NoScriptError:
            return self.redis.execute_command("EVAL", source, 0, *arguments)

    def run_when_woken(self, job: str, patience: float, script: str, *arguments: Argument) -> Any:
        """Sent together, the script runs in the same turn as the write that woke it, and shares its fsync."""
        if patience < 0.002:
            return self.run(script, *arguments)
        pipeline = self.redis.pipeline(transaction=False)
        pipeline.blpop([keys.WAKE + job], patience)
        pipeline.execute_command("EVALSHA", _script(script)[1], 0, *arguments)
        try:
            return pipeline.execute()[1]
        except NoScriptError:
            return self.run(script, *arguments)

    def close(self) -> None:
        self.redis.connection_pool.disconnect()
