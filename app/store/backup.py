"""Copying the whole store out and back in, by plain commands that Redis and Valkey share."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import json

from app.store import keys, texts
from app.store.backup_file import Backup, Record
from app.store.connection import Connection
from app.store.migration import migrate

_BULKY = (keys.ISSUE, keys.EVENTS, keys.SEEN)
# What describes running processes, and what must stay ended once it is ended: sign-ins and single-use codes.
_PASSING = (
    *(keys.WORKERS, keys.LOCK, keys.WAKE),
    *(keys.SESSION, keys.SESSION_ACCESS, keys.SESSION_MESSAGE, keys.LINK_CODE),
)
_WRITERS = {"string": "SET", "hash": "HSET", "list": "RPUSH", "set": "SADD", "zset": "ZADD"}
_ISSUES_A_READ = 50
_ITEMS_A_WRITE = 1000
_LEAST_SKIP = 1000


class StoreNotEmpty(Exception):
    pass


def _patient_connection(url: str, *, greets: bool = True) -> contextlib.closing[Connection]:
    return contextlib.closing(Connection(url, timeout=600, greets=greets))


def take_backup(url: str) -> Backup:
    """The store at one moment. Issues are read a few at a time; only what changed meanwhile is read at once."""
    records: dict[str, Record] = {}
    as_read: dict[str, str] = {}
    # It writes nothing, not even a greeting, so that a store whose memory or disk is full can be saved.
    with _patient_connection(url, greets=False) as connection:
        if not connection.redis.exists(keys.META):
            connection.greet()
        found = connection.redis.scan_iter(f"{keys.ISSUE}*", count=1000)
        issues = list({key.decode().removeprefix(keys.ISSUE) for key in found})
        for start in range(0, len(issues), _ISSUES_A_READ):
            some = issues[start : start + _ISSUES_A_READ]
            fingerprints, replies = connection.run("backup", issues=some)
            as_read |= zip(some, map(bytes.decode, fingerprints), strict=True)
            records |= _records(replies)
        changed, replies, now = connection.run("backup", as_read=as_read)
    for issue in changed:
        for prefix in _BULKY:
            records.pop(prefix + issue.decode(), None)
    return Backup(float(now), records | _records(replies))


def _records(replies: list[Any]) -> dict[str, Record]:
    read = (
        Record(_text(key), kind.decode(), expires_at, [_text(item) for item in items])
        for key, kind, expires_at, items in replies
    )
    return {record.key: record for record in read if not record.key.startswith(_PASSING)}


def _text(stored: bytes) -> str:
    return stored.decode(errors="surrogateescape")


def restore(url: str, backup: Backup, *, replace: bool) -> None:
    """Put a backup in the store's place, on hold, in one step. One of an earlier format is then migrated."""
    with _patient_connection(url) as connection:
        present = {_text(name): _text(value) for name, value in connection.redis.hgetall(keys.META).items()}
    # Nothing is numbered faster than once a second for long, so this clears whatever was used since.
    skip = _LEAST_SKIP + max(0, int(time.time() - backup.taken_at))
    hashes = {
        keys.META: _held(backup.hash(keys.META), present, skip),
        # From its second try, a comment is looked for on GitHub before it is posted.
        keys.TRIES: dict.fromkeys(backup.hash(keys.OUTBOX), "1") | backup.hash(keys.TRIES),
        keys.LAST_STEPS: {issue: str(int(n) + skip) for issue, n in backup.hash(keys.LAST_STEPS).items()},
        **{key: _renumbered(backup.hash(key), skip) for key in backup.records if key.startswith(keys.ISSUE)},
    }
    changed = {
        key: Record(key, "hash", -1, [each for pair in fields.items() for each in pair])
        for key, fields in hashes.items()
    }
    unchanged = (record for key, record in backup.records.items() if key not in changed)
    write_records(url, [*changed.values(), *unchanged], replace=replace)
    with _patient_connection(url) as connection:
        migrate(connection)


def _held(meta: dict[str, str], present: dict[str, str], skip: int) -> dict[str, str]:
    gaps = max(int(meta["gaps"]), int(present["gaps"]))
    dropped = ("failure", "failures", "walk")
    return {
        **{name: value for name, value in meta.items() if name not in dropped},
        "run_id": present["run_id"],
        "forgetful": present.get("forgetful", "0"),
        # A catch-up that is under way sees from this that its store has gone, and records nothing.
        "born": f"{time.time():.6f}",
        # Or else the first running process to notice the change would hold it again, as emptied.
        "predecessor": present["born"],
        "hold": "restored",
        "replay": "1",
        "gaps": str(gaps + 1),
        "gaps_closed": str(gaps),
        "step_floor": str(int(meta.get("step_floor", 0)) + skip),
        "questions": str(max(int(meta.get("questions", 0)) + skip, int(present.get("questions", 0)))),
    }


def _renumbered(issue: dict[str, str], skip: int) -> dict[str, str]:
    # A new version, so that nothing decided on the replaced store can be committed to this one.
    issue["version"] = str(time.time_ns() // 1000)
    with contextlib.suppress(
        KeyError, ValueError, TypeError, AttributeError
    ):  # An unreadable one stays as it is.
        fields = {name.encode(): value.encode() for name, value in issue.items()}
        state = json.decode(texts.join(fields[b"state"], fields))
        state["steps"] = state.get("steps", 0) + skip
        written, deleted = texts.changed_fields(json.encode(state), fields[b"state"])
        return {name: value for name, value in (issue | written).items() if name not in deleted}
    return issue


def write_records(url: str, records: Iterable[Record], *, replace: bool) -> None:
    commands = [command for record in records for command in _commands(record)]
    words = (word.encode(errors="surrogateescape") for command in commands for word in command)
    with _patient_connection(url) as connection:
        if not connection.run("restore", *words, command_lengths=list(map(len, commands)), replace=replace):
            raise StoreNotEmpty


def _commands(record: Record) -> Iterator[tuple[str, ...]]:
    key, kind, expires_at, items = record
    # Redis lists a member before its score, and takes the score first.
    items = items[::-1] if kind == "zset" else items
    for start in range(0, len(items), _ITEMS_A_WRITE):
        yield _WRITERS[kind], key, *items[start : start + _ITEMS_A_WRITE]
    if expires_at >= 0:
        yield "PEXPIREAT", key, str(expires_at)
