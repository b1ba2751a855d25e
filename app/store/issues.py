"""Loading issues, and the one atomic write that changes state, audit trail and outbox together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from app.core.decide import Handles, Outcome
from app.core.model.change import Event
from app.core.model.codec import decoder, to_json
from app.core.model.inputs import Arrived, IssueKey
from app.core.model.state import RepositoryMarks
from app.store import keys, texts
from app.store.connection import Connection, ScriptCall
from app.store.intake import Entry, write_entry
from app.store.outbox import effect_argument
from app.store.snapshots import Snapshot, read_key, read_snapshot, read_texts

MOST_EVENTS = 50_000
_RETRY_UNREADABLE = 60
_EVENT = decoder(Event)

Arguments = dict[str, object]


@dataclass(slots=True, kw_only=True)
class Commit:
    snapshot: Snapshot
    now: float
    # None when the stored state itself cannot be read or settled.
    outcome: Outcome[Any] | None = None
    # Inbox entries that this applies or sets aside. None for a caller that is not draining.
    consumed: int | None = None
    # The first of those entries, if they cannot be applied.
    set_aside: Sequence[bytes] = ()
    # The entry behind each comment, so that its reaction can be traced and timed.
    causes: dict[int, Entry] = field(default_factory=dict)
    # The pull request that this takes. It must be as it was loaded, and no other issue's.
    links: Snapshot | None = None
    # The issue is to be read on GitHub before it moves.
    owes_read: bool = False
    _prepared: Arguments | None = None

    @property
    def changes_anything(self) -> bool:
        outcome = self.outcome
        return (
            not outcome
            or outcome.stored != self.snapshot.stored
            or bool(outcome.effects)
            or outcome.offer_again
            or outcome.marks != self.snapshot.pause.marks
            or self.owes_read
        )

    def prepare(self) -> Arguments:
        """Call it early, so that what cannot be written fails one issue and not a batch."""
        if self._prepared is None:
            self._prepared = {
                **_as_loaded(self.snapshot, with_unread=self.consumed is None),
                "links": self.links and _as_loaded(self.links, with_unread=True),
                "owes_read": self.owes_read,
                "consumed": self.consumed or 0,
                "set_aside": len(self.set_aside),
                "outcome": self.outcome and _outcome(self, self.outcome),
            }
        return self._prepared


class Issues:
    def __init__(self, connection: Connection, *, notices: Callable[[], bool]) -> None:
        self._connection, self._notices = connection, notices
        self._cache = texts.TextCache()

    def _load(self, **arguments: str) -> Snapshot | None:
        """Asks for the long texts only if this process lacks one, so that a heartbeat or a poll does not."""
        known: texts.Texts = self._cache.texts
        reply = self._connection.run("load", outline_only=True, **arguments)
        if reply and any(digest not in known for digest in texts.digests(reply[1][2] or b"")):
            reply = self._connection.run("load", outline_only=False, **arguments)
            self._cache.keep(known := read_texts(reply[1]) if reply else {})
        return read_snapshot(reply[1], reply[0], known) if reply and reply[1][1] else None

    def load(self, key: IssueKey) -> Snapshot | None:
        return self._load(issue=str(key))

    def load_named(self, repository: str, number: int) -> Snapshot | None:
        """None when the repository is unknown; an issue that nobody has touched has an empty state."""
        return self._load(repository=repository.lower(), number=str(number))

    def load_asker(self, question_id: str) -> Snapshot | None:
        return self._load(question=question_id)

    def events(self, key: IssueKey, after: int, limit: int) -> list[Event]:
        return [
            _EVENT.decode(event)
            for event in self._connection.run("events", issue=str(key), after=after, limit=limit)
        ]

    def linked_to(self, pull_request: IssueKey) -> IssueKey | None:
        issue = self._connection.redis.hget(keys.LINKS, str(pull_request))
        return read_key(issue.decode()) if issue else None

    def next_question_serial(self) -> int:
        return self._connection.redis.hincrby(keys.META, "questions", 1)

    def commit(self, commits: Sequence[Commit]) -> list[bool]:
        """False for each issue that changed since it was loaded: nothing of that one is written."""
        return [
            applied == 1 for applied in self._connection.run("commit", **self.commit_call(commits).arguments)
        ]

    def commit_call(self, commits: Sequence[Commit]) -> ScriptCall:
        limits = {"most_events": MOST_EVENTS, "retry_unreadable": _RETRY_UNREADABLE}
        return ScriptCall(
            "commit", {"commits": [each.prepare() for each in commits], "notices": self._notices(), **limits}
        )


def _as_loaded(snapshot: Snapshot, *, with_unread: bool) -> Arguments:
    unread = snapshot.unread if with_unread else None
    return {
        "issue": str(snapshot.key),
        "version": str(snapshot.version),
        "unread": unread,
        "marks_version": str(snapshot.pause.version),
        "unread_pause": snapshot.pause.unread,
    }


def _outcome(commit: Commit, outcome: Outcome[Any]) -> Arguments:
    snapshot, state, stored = commit.snapshot, outcome.state, outcome.stored
    changed = stored != snapshot.stored
    arguments: Arguments = {
        "announce": bool(state.run and (changed or commit.consumed is not None)),
        "touch": bool(outcome.events and (state.run or state.start or state.pause or state.abort)),
        "events": [to_json(event).decode() for event in outcome.events],
        "effects": [
            effect_argument(effect, snapshot, commit.now, commit.causes) for effect in outcome.effects
        ],
        "in_queue": outcome.in_queue,
        "unfinished": outcome.unfinished,
        "feed": "out" if not outcome.in_feed else "again" if outcome.offer_again else "in",
        "delay": None if outcome.due is None else max(0.0, outcome.due - commit.now),
    }
    if changed:
        arguments["written"], arguments["deleted"] = texts.changed_fields(stored, snapshot.outline)
    if outcome.marks != snapshot.pause.marks:
        arguments["marks"] = _marks(snapshot, outcome.marks)
    if outcome.holds_repository:
        arguments["holds_repository"] = True
    if outcome.renumbers_events:
        arguments["renumber_to"] = state.events
    if outcome.handles != outcome.former_handles:
        arguments["handles"] = _handles(outcome.former_handles, outcome.handles)
    if outcome.moved_to:
        arrival = Entry(delivery="transfer", received_at=commit.now, input=Arrived(state=stored.decode()))
        arguments["move"] = {"to": str(outcome.moved_to), "arrival": write_entry(arrival).decode()}
    elif outcome.expired:
        arguments["expire_at_step"] = str(state.steps)
    return arguments


def _marks(snapshot: Snapshot, new: RepositoryMarks) -> Arguments:
    old = snapshot.pause.marks
    listing = old.standing and old.listed_on and snapshot.key._replace(number=old.listed_on)
    return {
        "stored": to_json(new).decode(),
        "concern_others": new.standing != old.standing or (bool(new.standing) and new.listed_on is None),
        "former_listing": str(listing) if listing and listing != snapshot.key else None,
    }


def _handles(old: Handles, new: Handles) -> Arguments:
    relinked = old.pull_request != new.pull_request
    return {
        "questions": new.questions - old.questions,
        "former_questions": old.questions - new.questions,
        "unlink": str(old.pull_request) if relinked and old.pull_request else None,
        "link": str(new.pull_request) if relinked and new.pull_request else None,
    }
