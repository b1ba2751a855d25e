"""Which repositories and issues are to be read on GitHub, and how far each has been."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec import json

from app.core.catch_up import Coverage, RepositoryHold, repository_hold
from app.core.model.inputs import IssueKey, Repository
from app.settings import Settings
from app.store import keys
from app.store.connection import Connection
from app.store.intake import LEASE
from app.store.snapshots import read_coverage, read_repository

_MOST_ETAGS = 16

# The `since` at which a listing is read, and each worker's ETag for it.
Place = tuple[float, dict[str, str]]


class Subject(NamedTuple):
    """A repository, or one of its issues."""

    repository_id: int
    number: int = 0

    def __str__(self) -> str:
        return f"{self.repository_id}:{self.number}" if self.number else str(self.repository_id)


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """What a read starts from."""

    subject: Subject
    repository: Repository
    coverage: Coverage
    # Another store, or the same one restarted, may lack what this read fed in.
    epoch: str
    # By the store's clock.
    now: float
    # These three are by GitHub's.
    github_now: float
    read_until: float
    added_at: float
    # Until when its comments were read, before it last had no run. None once the time since has been looked at.
    idle_since: float | None
    places: dict[str, Place]
    # GitHub has the repository, but no list of its comments, so each issue's own read takes those.
    is_unlisted: bool
    located_gap: int | None
    located_age: float
    owed: str | None
    failures: int
    failure: str | None

    @property
    def name(self) -> str:
        return self.repository.name + (f"#{self.subject.number}" if self.subject.number else "")

    @property
    def owed_since(self) -> float | None:
        """From when the issue has comments that were seen, and could not be taken."""
        return float(self.owed.split()[0]) or None if self.owed else None


def _subject(stored: bytes) -> Subject:
    return Subject(*map(int, stored.split(b":")))


def _record(subject: Subject, reply: list[Any], epoch: bytes, now: float, offset: float) -> Record:
    repository, coverage, flat, owed, failed = reply
    fields = {name.decode(): value for name, value in zip(flat[::2], flat[1::2], strict=True)}
    failures, _, failure = (failed or b"0").decode().partition(" ")
    return Record(
        subject=subject,
        repository=read_repository(repository),
        coverage=read_coverage(coverage),
        epoch=epoch.decode(),
        now=now,
        github_now=now + offset,
        read_until=float(fields.get("read_until", 0)),
        added_at=float(fields.get("added_at", 0)),
        idle_since=None if "looked_back" in fields else float(fields.get("idle_since", 0)),
        places={
            name.removeprefix("place:"): json.decode(value, type=Place)
            for name, value in fields.items()
            if name.startswith("place:")
        },
        is_unlisted=fields.get("unlisted") == b"1",
        located_gap=int(fields["located_gap"]) if "located_gap" in fields else None,
        located_age=now - float(fields.get("located_at", 0)),
        owed=owed and owed.decode(),
        failures=int(failures),
        failure=failure or None,
    )


class Reads:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection, self._redis = connection, connection.redis
        self._interval, self.absence = settings.catch_up_seconds, settings.absence

    def wait(self, timeout: float) -> None:
        self._redis.blpop([keys.WAKE + "reads"], max(timeout, 0.01))

    def claim(self, under_way: list[Subject], room: int) -> tuple[list[Subject], float | None]:
        """Renews the leases on those. Returns what is due besides, and the seconds until more is."""
        due, next_due = self._connection.run(
            "claim_reads", under_way=list(map(str, under_way)), room=room, lease=LEASE
        )
        return list(map(_subject, due)), float(next_due) if next_due else None

    def _load(self, subjects: list[Subject]) -> list[Record]:
        epoch, now, offset, found = self._connection.run("load_reads", subjects=list(map(str, subjects)))
        return [
            _record(subject, reply, epoch, float(now), float(offset))
            for subject, reply in zip(subjects, found, strict=True)
            if reply[0]
        ]

    def load(self, subject: Subject) -> Record | None:
        return next(iter(self._load([subject])), None)

    def all(self) -> list[Record]:
        """Each repository that has an unfinished run, and each issue whose read is owed."""
        return self._load(sorted(map(_subject, self._redis.zrange(keys.READS, 0, -1))))

    def hold_of(self, record: Record) -> RepositoryHold | None:
        """None also where the App is away, since those runs are on hold for that."""
        return None if self.absence(record.repository) else repository_hold(record.coverage, self._interval)

    def held_repositories(self) -> list[Record]:
        watched = self._load(list(map(_subject, self._redis.hkeys(keys.WATCHED))))
        return [record for record in watched if self.hold_of(record)]

    def owe(self, issue: IssueKey, since: float, *, holds_repository: bool = False) -> None:
        """The issue answers `syncing` until its comments have been read again from then."""
        self._connection.run("owe_read", issue=str(issue), since=since, holds_repository=holds_repository)

    def open_gap(self, repository_id: int) -> None:
        self._connection.run("open_gap", id=str(repository_id))

    def note_located(self, record: Record) -> None:
        self._note(record, located_gap=record.coverage.gap, located_at=record.now)

    def note_looked_back(self, record: Record) -> None:
        self._note(record, looked_back=1)

    def note_unlisted(self, record: Record, is_unlisted: bool) -> None:
        """It opens a gap, since issues may have been read on the other assumption."""
        self._note(record, opens_gap=True, unlisted=int(is_unlisted))

    def keep_place(self, record: Record, listing: str, since: float, etags: dict[str, str]) -> None:
        place = since, dict(list(etags.items())[-_MOST_ETAGS:])
        self._note(record, opens_gap=False, **{f"place:{listing}": json.encode(place).decode()})

    def _note(self, record: Record, *, opens_gap: bool = False, **fields: object) -> None:
        named = {name: str(value) for name, value in fields.items()}
        self._connection.run(
            "note_read", epoch=record.epoch, id=str(record.repository.id), fields=named, opens_gap=opens_gap
        )

    def finish(self, record: Record, read_until: float | None = None) -> None:
        """Call it only once all that was found is in the intake."""
        was_held = self.hold_of(record) is not None or record.failures > 0
        self._end(record, self._interval, done=True, read_until=read_until, was_held=was_held)

    def put_off(self, record: Record, delay: float, failure: str | None = None) -> None:
        self._end(record, delay, failure=failure and f"{record.failures + 1} {failure}")

    def _end(self, record: Record, delay: float, **outcome: object) -> None:
        self._connection.run(
            "finish_read",
            subject=str(record.subject),
            epoch=record.epoch,
            gap=record.coverage.gap,
            began=record.now,
            owed=record.owed,
            delay=delay,
            **outcome,
        )
