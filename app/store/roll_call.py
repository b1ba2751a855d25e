"""Asking the running processes which settings they go by. Nothing is stored, so no answer is ever stale."""

import secrets
import time
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from msgspec import Struct, json

from app.store import keys
from app.store.connection import Connection

_PATIENCE = 10
_PING_EVERY = 60


class InForce(Struct, frozen=True, kw_only=True):
    process: str
    digest: str
    listed: frozenset[str]
    enabled: bool
    problem: str | None
    needs_restart: tuple[str, ...]
    is_settling: bool


class Roll(NamedTuple):
    answers: list[InForce]
    # Processes that listen, and did not answer.
    silent: int = 0


class RollCall:
    def __init__(self, connection: Connection, app_id: str) -> None:
        # Channels are shared between a store's databases, which may serve different Apps.
        self._redis, self._channel = connection.redis, f"{keys.CHANGES}:settings:{app_id}"

    def answer(self, in_force: Callable[[], InForce]) -> NoReturn:
        """Until the store goes away."""
        with self._redis.pubsub() as channel:
            channel.subscribe(self._channel)
            while True:
                if (message := channel.get_message(timeout=_PING_EVERY)) is None:
                    # Or a connection that died silently would never be replaced.
                    channel.ping()
                elif message["type"] == "message":
                    self._redis.publish(message["data"], json.encode(in_force()))

    def ask(self) -> Roll:
        own, deadline = f"{self._channel}:{secrets.token_hex(8)}", time.monotonic() + _PATIENCE
        answers: list[InForce] = []
        with self._redis.pubsub() as channel:
            channel.subscribe(own)
            channel.get_message(timeout=_PATIENCE)  # the store's word that we listen
            asked = self._redis.publish(self._channel, own)
            while len(answers) < asked and (left := deadline - time.monotonic()) > 0:
                if message := channel.get_message(ignore_subscribe_messages=True, timeout=left):
                    answers.append(json.decode(message["data"], type=InForce))
        return Roll(sorted(answers, key=lambda each: each.process), asked - len(answers))
