"""Acknowledged inputs, kept per issue until the commit that applies them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from app.core.model.codec import Stored, decoder, to_json
from app.core.model.inputs import Author, Commented, Directive, Input, IssueKey, Labelled, Repository, Source
from app.store import keys
from app.store.connection import Connection, LoopConnection, ScriptCall
from app.store.snapshots import Snapshot, read_key, read_snapshot, repository_argument

MOST_SEEN = 20_000
LEASE = 3.0
_MOST_LISTED = 10_000
_ISSUES_A_BATCH = 200
_INPUTS_A_BATCH = 500


class Entry(Stored, kw_only=True):
    delivery: str
    received_at: float
    input: Input
    # The scripts look for this in the stored JSON.
    holds_repository: bool = False


class Arrival(NamedTuple):
    repository: Repository
    number: int
    # The same for every delivery of the same thing.
    identity: str
    entry: Entry
    # Something said on a linked pull request is for its issue's run.
    follows_links: bool = False
    # Of no interest, and so not stored, unless we already know the issue.
    needs_state: bool = False
    # A listed person, whose login is tied to their id.
    vouch_for: Author | None = None


class Unseen(NamedTuple):
    """Where an arrival would go."""

    issue: IssueKey
    # Both by GitHub's clock. The second is 0 unless the issue was transferred here.
    unfinished_since: float | None
    moved_at: float


# Issues, each with its unread entries.
Batch = list[tuple[Snapshot, list[bytes]]]

_HasAuthor = Commented | Directive | Labelled
_ENTRY = decoder(Entry)


def edit_identity(source: Source) -> str:
    return f"edited.{source.kind}.{source.id}"


def read_batch(server: bytes, claimed: list[Any]) -> Batch:
    return [(read_snapshot(snapshot, server), entries) for snapshot, entries in claimed]


def write_entry(entry: Entry) -> bytes:
    return b"0 0 " + to_json(entry)


def read_entry(stored: bytes) -> Entry:
    known_id, count, encoded = stored.split(b" ", 2)
    entry = _ENTRY.decode(encoded)
    if known_id != b"0" and isinstance(entry.input, _HasAuthor):
        entry.input.author.known_id, entry.input.author.this_minute = int(known_id), int(count)
    return entry


def _address(arrival: Arrival) -> dict[str, object]:
    return {
        "issue": f"{arrival.repository.id}:{arrival.number}",
        "identity": arrival.identity,
        "follows_links": arrival.follows_links,
        "needs_state": arrival.needs_state,
    }


def _add_call(arrivals: Sequence[Arrival]) -> ScriptCall:
    # Each distinct account of a repository is sent once, and an arrival names its own by number.
    sightings: dict[Repository, int] = {}
    named = []
    for arrival in arrivals:
        person = arrival.vouch_for
        named.append(
            _address(arrival)
            | {
                "sighting": sightings.setdefault(arrival.repository, len(sightings) + 1),
                "entry": to_json(arrival.entry).decode(),
                "holds_repository": arrival.entry.holds_repository,
                "person": person and (person.login, str(person.id)),
            }
        )
    return ScriptCall(
        "intake",
        {"arrivals": named, "sightings": [*map(repository_argument, sightings)], "most_seen": MOST_SEEN},
    )


class Intake:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, arrivals: Sequence[Arrival]) -> list[bool]:
        """Store them durably, in one write. True for each that had not been seen before."""
        return [fresh == 1 for fresh in self._connection.run_together(_add_call(arrivals))[0]]

    async def add_from_loop(self, line: LoopConnection, arrivals: Sequence[Arrival]) -> list[bool]:
        return [fresh == 1 for fresh in (await line.run_together(_add_call(arrivals)))[0]]

    async def live_threads(self, line: LoopConnection) -> frozenset[IssueKey] | None:
        (listed,) = await line.run_together(ScriptCall("live_threads", {"most": _MOST_LISTED}))
        return listed and frozenset(map(read_key, listed.decode().split()))

    def look_up(self, arrivals: Sequence[Arrival]) -> list[Unseen | None]:
        """None for each that `add` would pass over."""
        named = list(map(_address, arrivals))
        return [
            found
            and Unseen(read_key(found[0].decode()), float(found[1]) if found[1] else None, float(found[2]))
            for found in (self._connection.run("look_up", arrivals=named) if named else ())
        ]

    def claim_call(self) -> ScriptCall:
        """Leases the issues that have unread inputs, or a timer that is up."""
        return ScriptCall(
            "claim_intake", {"most_issues": _ISSUES_A_BATCH, "most_inputs": _INPUTS_A_BATCH, "lease": LEASE}
        )

    async def count_directives(self, line: LoopConnection, comments: Sequence[Commented]) -> None:
        """Fill in each author's `this_minute`."""
        comments = sorted(comments, key=lambda comment: comment.position)
        named = [
            {"id": str(each.position.id), "minute": each.position.at // 60}
            | {"login": each.author.login, "author": str(each.author.id)}
            for each in comments
        ]
        (counts,) = await line.run_together(ScriptCall("count_directives", {"comments": named}))
        for comment, count in zip(comments, counts, strict=True):
            comment.author.this_minute = count

    def forget_edit(self, issue: IssueKey, source: Source) -> None:
        """Only one edit of a comment is taken, and this one was of no concern to us."""
        self._connection.redis.zrem(f"{keys.SEEN}{issue}", edit_identity(source))

    def vouch(self, author: Author, minute: int) -> Author:
        """For a directive that does not pass through the intake."""
        known_id, count = self._connection.run("vouch", login=author.login, id=str(author.id), minute=minute)
        return replace(author, known_id=int(known_id), this_minute=count)

    def first_ids(self, logins: Sequence[str]) -> dict[str, int]:
        """The account that each login was first seen with, where it has been seen."""
        ids = self._connection.redis.hmget(keys.PEOPLE, logins) if logins else []
        return {login: int(id_) for login, id_ in zip(logins, ids, strict=True) if id_}

    def set_aside(self) -> dict[IssueKey, int]:
        redis = self._connection.redis
        issues = sorted(issue.decode() for issue in redis.smembers(keys.TROUBLED))
        return {read_key(issue): redis.llen(keys.SET_ASIDE + issue) for issue in issues}

    def replay(self, *, discard: bool = False) -> int:
        """Put what was set aside back into the intake, or drop it. Returns how many."""
        return int(self._connection.run("replay", discard=discard))

    def backlog(self) -> tuple[int, float]:
        """How many issues have unread inputs, and for how many seconds the oldest has."""
        pipeline = self._connection.redis.pipeline(transaction=False)
        pipeline.zcard(keys.BACKLOG).zrange(keys.BACKLOG, 0, 0, withscores=True).time()
        count, oldest, (seconds, microseconds) = pipeline.execute()
        return count, max(0.0, seconds + microseconds / 1e6 - oldest[0][1]) if oldest else 0.0
