"""Bringing a store of format 1 to format 2, in place.

It first shuts out every process, old and new. Each key is then rewritten once, by whichever process gets there
first, so it may be interrupted anywhere and run by several at a time.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from msgspec import json

from app.store import format_1, keys, texts
from app.store.connection import Connection
from app.store.scripts import FORMAT

Command = tuple[str | int, ...]

_KEYS_A_WRITE = 50
# What cannot be read stays as it is, and holds only its own issue.
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError)


def migrate(connection: Connection) -> bool:
    """Returns whether there was anything to do."""
    began = connection.run("begin_migration", format=FORMAT)
    if not began:
        return False
    redis, links = connection.redis, defaultdict(list)
    for pull_request, issue in redis.hgetall(keys.LINKS).items():
        links[keys.ISSUE + issue.decode()].append(pull_request.decode())
    for prefix in (keys.ISSUE, keys.INTAKE, keys.SET_ASIDE):
        found = [key.decode() for key in redis.scan_iter(f"{prefix}*", count=1000)]
        for start in range(0, len(found), _KEYS_A_WRITE):
            some, pipeline = found[start : start + _KEYS_A_WRITE], redis.pipeline(transaction=False)
            if prefix == keys.ISSUE:
                for key in some:
                    pipeline.hgetall(key)
                rewrites = [
                    _state(key, fields, links[key])
                    for key, fields in zip(some, pipeline.execute(), strict=True)
                ]
            else:
                for key in some:
                    pipeline.lrange(key, 0, -1)
                rewrites = list(map(_entries, some, pipeline.execute()))
            commands = {key: list(rewrite) for key, rewrite in zip(some, rewrites, strict=True)}
            connection.run("migrate", began=began.decode(), commands=commands, is_last=False)
    connection.run("migrate", began=began.decode(), commands={}, is_last=True)
    return True


def _state(key: str, fields: texts.Texts, linked: list[str]) -> Iterator[Command]:
    with suppress(*_UNREADABLE):
        state = json.decode(texts.join(fields[b"state"], fields))
        format_1.upgrade_state(state)
        format_1.drop_lost_link(state, linked)
        written, deleted = texts.changed_fields(json.encode(state), fields[b"state"])
        yield from (("HDEL", key, name) for name in deleted)
        yield from (("HSET", key, name, value) for name, value in written.items())
        yield "HINCRBY", key, "version", 1


def _entries(key: str, entries: list[bytes]) -> Iterator[Command]:
    for place, stored in enumerate(entries):
        with suppress(*_UNREADABLE):
            counts, brace, rest = stored.partition(b"{")
            entry = json.decode(brace + rest)
            format_1.upgrade_input(entry["input"])
            yield "LSET", key, place, (counts + json.encode(entry)).decode()
