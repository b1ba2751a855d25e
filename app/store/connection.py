"""The connections to Redis, which carry the Lua scripts that make each change atomic."""

import asyncio
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import msgspec
import redis.asyncio
from redis import BlockingConnectionPool, Redis, RedisError, ResponseError
from redis.exceptions import NoScriptError

from app.store import keys, scripts

# To Redis, a wait that rounds to nothing is a wait for ever.
_SHORTEST_WAIT = 0.002
# Redis's MessagePack has no type for bytes, so texts go as `str`. None arrives as nil.
_pack = msgspec.msgpack.Encoder().encode


class ScriptCall(NamedTuple):
    script: str
    arguments: Mapping[str, Any]
    raw: tuple[bytes, ...] = ()


class Wait(NamedTuple):
    """Until a script wakes one of these jobs."""

    jobs: tuple[str, ...]
    timeout: float


Step = ScriptCall | Wait
Command = tuple[object, ...]


def _is_sent(step: Step) -> bool:
    return isinstance(step, ScriptCall) or step.timeout >= _SHORTEST_WAIT


def _commands(steps: Sequence[Step]) -> list[Command]:
    return [
        (b"EVALSHA", scripts.script(step.script).sha, b"0", _pack(step.arguments), *step.raw)
        if isinstance(step, ScriptCall)
        else (b"BLPOP", *(keys.WAKE + job for job in step.jobs), round(step.timeout, 3))
        for step in filter(_is_sent, steps)
    ]


class Connection:
    """Never retries by itself: a lost reply must not apply a write twice."""

    def __init__(self, url: str, *, timeout: float = 5, greets: bool = True) -> None:
        self.url, self.timeout = url, timeout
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
            connection.send_command("EVAL", scripts.script(script).source, 0, _pack(arguments))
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
            format=scripts.FORMAT,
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
        return self.run_together(ScriptCall(script, arguments, raw))[0]

    def run_when_woken(self, job: str, timeout: float, script: str, /, **arguments: object) -> Any:
        return self.run_together(Wait((job,), timeout), ScriptCall(script, arguments))[0]

    def run_together(self, *steps: Step) -> list[Any]:
        """The scripts' replies, in one round trip. One after a wait shares the fsync of the write that ends it."""
        commands, pool, replies = _commands(steps), self.redis.connection_pool, []
        line = pool.get_connection()
        try:
            line.send_packed_command(line.pack_commands(commands))
            for _ in commands:
                try:
                    replies.append(line.read_response())
                except ResponseError as error:
                    replies.append(error)
        except BaseException:
            # Or the next caller would read what is left of these replies.
            line.disconnect()
            raise
        finally:
            pool.release(line)
        return self.outcomes(steps, replies)

    def outcomes(self, steps: Sequence[Step], replies: Sequence[Any]) -> list[Any]:
        """Raises the first error, and runs again each script that the store has forgotten."""
        found = []
        for step, reply in zip(filter(_is_sent, steps), replies, strict=True):
            if isinstance(reply, NoScriptError) and isinstance(step, ScriptCall):
                found.append(
                    self.redis.eval(scripts.script(step.script).source, 0, _pack(step.arguments), *step.raw)
                )
            elif isinstance(reply, Exception):
                raise reply
            elif isinstance(step, ScriptCall):
                found.append(reply)
        return found

    def close(self) -> None:
        self.redis.connection_pool.disconnect()


class LoopConnection:
    """The same for one task of an event loop. Waiting in a thread would cost more than the call itself."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        # One deadline for a round trip is cheaper than one for each read.
        pool: Any = redis.asyncio.ConnectionPool.from_url(connection.url, protocol=2, socket_timeout=None)
        self._line = pool.make_connection()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._line.disconnect(nowait=True)

    async def run_together(self, *steps: Step) -> list[Any]:
        try:
            async with asyncio.timeout(self._connection.timeout):
                replies = await self._exchange(_commands(steps))
        except BaseException as error:
            await self._line.disconnect(nowait=True)
            if isinstance(error, TimeoutError):
                raise redis.TimeoutError("The store did not answer in time.") from None
            raise
        if any(isinstance(reply, NoScriptError) for reply in replies):
            return await asyncio.to_thread(self._connection.outcomes, steps, replies)
        return self._connection.outcomes(steps, replies)

    async def _exchange(self, commands: list[Command]) -> list[Any]:
        line, replies = self._line, []
        if not await self._is_open():
            await line.disconnect(nowait=True)
            await line.connect()
            # The store may be another one than before.
            await asyncio.to_thread(self._connection.greet)
        await line.send_packed_command(line.pack_commands(commands))
        for _ in commands:
            try:
                replies.append(await line.read_response())
            except ResponseError as error:
                replies.append(error)
        return replies

    async def _is_open(self) -> bool:
        try:
            return bool(self._line.is_connected) and not await self._line.can_read()
        except redis.ConnectionError:
            return False
