"""Loading issues, and the one atomic write that changes state, audit trail and outbox together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from app.core.decide import Handles, Outcome
from app.core.model.change import Event
from app.core.model.codec import decoder, to_json
from app.core.model.inputs import Arrived, IssueKey
from app.store import keys
from app.store.connection import Argument, Connection
from app.store.intake import Entry, write_entry
from app.store.outbox import enqueue_operation
from app.store.snapshots import Snapshot, read_key, read_snapshot

MOST_EVENTS = 50_000
_RETRY_UNREADABLE = 60
_EVENT = decoder(Event)

Operation = tuple[Argument, ...]


@dataclass(slots=True, kw_only=True)
class Commit:
    snapshot: Snapshot
    now: float
    # None when the stored state itself cannot be read or settled.
    outcome: Outcome[Any] | None = None
    # Inbox entries that this applies or sets aside. None for a caller that is not draining.
    consumed: int | None = None
    set_aside: Sequence[bytes] = ()
    # The entry behind each comment, so that its reaction can be traced and timed.
    causes: dict[int, Entry] = field(default_factory=dict)
    _operations: list[Operation] | None = None

    def prepare(self) -> list[Operation]:
        """Its operations. Call it early, so that what cannot be written fails one issue and not a batch."""
        if self._operations is None:
            self._operations = list(_operations(self))
        return self._operations


class Issues:
    def __init__(self, connection: Connection, *, notices: bool) -> None:
        self._connection, self._notices = connection, notices

    def _load(self, *arguments: Argument) -> Snapshot | None:
        reply = self._connection.run("load", *arguments)
        return read_snapshot(reply[1], reply[0]) if reply and reply[1][1] else None

    def load(self, key: IssueKey) -> Snapshot | None:
        return self._load("key", str(key))

    def load_named(self, repository: str, number: int) -> Snapshot | None:
        """None when the repository is unknown; an issue that nobody has touched has an empty state."""
        return self._load("name", repository.lower(), number)

    def load_asker(self, question_id: str) -> Snapshot | None:
        return self._load("question", question_id)

    def events(self, key: IssueKey, after: int, limit: int) -> list[Event]:
        return [_EVENT.decode(event) for event in self._connection.run("events", str(key), after, limit)]

    def linked_to(self, pull_request: IssueKey) -> IssueKey | None:
        issue = self._connection.redis.hget(keys.LINKS, str(pull_request))
        return read_key(issue.decode()) if issue else None

    def next_question_serial(self) -> int:
        return self._connection.redis.hincrby(keys.META, "questions", 1)

    def commit(self, commits: Sequence[Commit]) -> list[bool]:
        """False for each issue that changed since it was loaded: nothing of that one is written."""
        arguments: list[Argument] = [MOST_EVENTS]
        for commit in commits:
            snapshot, operations = commit.snapshot, commit.prepare()
            if self._notices and commit.outcome and commit.outcome.events:
                operations = [("notify",), *operations]
            unread = snapshot.unread if commit.consumed is None else ""
            arguments += (str(snapshot.key), snapshot.version, unread, len(operations))
            for name, *values in operations:
                arguments += (f"{name!s} {len(values)}", *values)
        return [applied == 1 for applied in self._connection.run("commit", *arguments)]


def _operations(commit: Commit) -> Iterator[Operation]:
    snapshot, outcome = commit.snapshot, commit.outcome
    if commit.consumed:
        yield "consume", commit.consumed
    for entry in commit.set_aside:
        yield "set_aside", entry
    if outcome is None:
        yield "schedule", _RETRY_UNREADABLE
        return
    state, stored = outcome.state, outcome.stored
    changed = stored != snapshot.stored
    if changed:
        yield "state", stored
    if state.run and (changed or commit.consumed is not None):
        yield ("announce",)
    if state.run and outcome.events:
        yield ("touch",)
    for event in outcome.events:
        yield "event", to_json(event)
    if outcome.renumbers_events:
        yield "renumber_events", state.events
    for effect in outcome.effects:
        yield enqueue_operation(effect, snapshot, commit.now, commit.causes)
    if outcome.handles != outcome.former_handles:
        yield from _rehandle(outcome.former_handles, outcome.handles)
    feed = "out" if not outcome.in_feed else "again" if outcome.offer_again else "in"
    yield "index", int(outcome.in_queue), int(outcome.unfinished), feed
    yield "schedule", "" if outcome.due is None else max(0.0, outcome.due - commit.now)
    if outcome.moved_to:
        arrival = Entry(delivery="transfer", received_at=commit.now, input=Arrived(state=stored.decode()))
        yield "move", str(outcome.moved_to), write_entry(arrival)
    elif outcome.expired:
        yield "expire", state.steps


def _rehandle(old: Handles, new: Handles) -> Iterator[Operation]:
    yield from (("question", id_) for id_ in new.questions - old.questions)
    yield from (("forget_question", id_) for id_ in old.questions - new.questions)
    if old.pull_request and old.pull_request != new.pull_request:
        yield "unlink", str(old.pull_request)
    if new.pull_request and old.pull_request != new.pull_request:
        yield "link", str(new.pull_request)
