"""Load, decide, commit."""

import random
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from app.core import Act, catch_up, give_up_pull_request, link_pull_request, obey_person
from app.core.decide import decide
from app.core.model.change import Change, Context, Event, Verdict
from app.core.model.inputs import Author, IssueKey
from app.core.model.state import IssueState
from app.core.model.teams import NO_TEAMS
from app.settings import Settings
from app.store.issues import Commit
from app.store.snapshots import Snapshot
from app.store.store import Store

_MOST_TRIES = 50

T = TypeVar("T")


class Busy(Exception):
    """Others kept changing the issue. Nothing was stored, so the caller may try again."""


class UnknownIssue(Exception):
    """The store no longer knows the repository: it was emptied meanwhile."""


class Changed(NamedTuple, Generic[T]):
    result: T
    state: IssueState
    context: Context


def _needs_reading(settings: Settings, snapshot: Snapshot) -> bool:
    coverage, cannot = snapshot.coverage, snapshot.server.is_new or settings.absence(snapshot.repository)
    is_wanted = catch_up.is_thread_stale(coverage) and not coverage.thread_owed and not cannot
    return is_wanted and catch_up.may_start_a_step(snapshot.state())


class Steering:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings, self._interval = settings, settings.catch_up_seconds
        self._issues, self._intake = store.issues, store.intake
        self.directory = store.directory

    def context(self, snapshot: Snapshot, *, reading: int = 0) -> Context:
        """`reading` is how many of the unread inputs the caller is about to apply."""
        server, repository, now = snapshot.server, snapshot.repository, time.time()
        absence = self.settings.absence(repository)
        return Context(
            now=now,
            repository=repository,
            number=snapshot.key.number,
            policy=self.settings.policy_for(repository.names),
            teams=self.directory.rosters.teams_at(server.teams) if server.teams else NO_TEAMS,
            slug=server.slug,
            clock_offset=server.clock_offset,
            enabled=self.settings.enabled,
            hold=absence or server.hold,
            catching_up=server.is_new
            or snapshot.pause.unread
            or (not absence and catch_up.holds_issue(snapshot.coverage, self._interval)),
            unprocessed=snapshot.unread + snapshot.set_aside > reading,
            answering_since=now if server.answering_since is None else min(server.answering_since, now),
            activity=snapshot.activity,
            marks=snapshot.pause.marks,
            unfinished_runs=snapshot.pause.unfinished_runs,
        )

    def everyone(self) -> frozenset[str]:
        """Who may steer anywhere, with each team's members as they were last read."""
        return self.directory.rosters.spell_out(self.settings.everyone_listed)

    def find(self, key: IssueKey) -> Snapshot | None:
        return self._issues.load(key)

    def load(self, key: IssueKey) -> Snapshot:
        if snapshot := self.find(key):
            return snapshot
        raise UnknownIssue

    def find_named(self, repository: str, number: int) -> Snapshot | None:
        return self._issues.load_named(repository, number)

    def find_steered(self, repository: str, number: int) -> Snapshot | None:
        """The issue of that name or, for a linked pull request, the issue whose run it steers."""
        snapshot = self.find_named(repository, number)
        steered = self._issues.linked_to(snapshot.key) if snapshot else None
        return self.find(steered) if steered else snapshot

    def find_asker(self, request_id: str) -> Snapshot | None:
        return self._issues.load_asker(request_id)

    def next_serial(self) -> int:
        """For a request whose id must be distinct across all issues."""
        return self._issues.next_question_serial()

    def events(self, key: IssueKey, after: int, limit: int) -> list[Event]:
        return self._issues.events(key, after, limit)

    def change(self, snapshot: Snapshot, rule: Callable[[Change], T]) -> Changed[T]:
        """Apply a rule to an issue, starting again from the stored state whenever someone else got there first."""
        for current in self._tries(snapshot):
            changed, commit = self._decide(current, rule)
            if not commit.changes_anything or self._issues.commit([commit])[0]:
                return changed
        raise Busy

    def change_once_read(self, snapshot: Snapshot, rule: Callable[[Change], T]) -> tuple[Changed[T], bool]:
        """For a rule that may start a step. An issue that has not been read since the last gap is `syncing`.

        The commit asks for that read. Also returns whether only such a read, or what a first one found, may be
        in the way.
        """
        for loaded in self._tries(snapshot):
            owes_read, coverage = _needs_reading(self.settings, loaded), loaded.coverage
            current = replace(loaded, coverage=coverage._replace(thread_owed=True)) if owes_read else loaded
            changed, commit = self._decide(current, rule)
            commit.owes_read = owes_read
            if not commit.changes_anything or self._issues.commit([commit])[0]:
                run, is_held = changed.state.run, catch_up.repository_hold(coverage, self._interval)
                is_first = run is not None and run.phase is None
                return changed, not (is_held or loaded.server.is_new) and (
                    current.coverage.thread_owed or is_first
                )
        raise Busy

    def link(self, snapshot: Snapshot, number: int) -> Changed[None]:
        """Make the issue's run the one that a pull request steers. The commit refuses if another still is."""
        key = snapshot.key._replace(number=number)
        give_up = partial(give_up_pull_request, pull_request=key)
        for current in self._tries(snapshot):
            changed, commit = self._decide(current, partial(link_pull_request, pull_request=key))
            commit.links = self.load(key)
            self._decide(commit.links, give_up)
            owner = self.load(self._issues.linked_to(key) or current.key)
            released = [] if owner.key == current.key else [self._decide(owner, give_up)[1]]
            if self._issues.commit([*released, commit])[-1]:
                return changed
        raise Busy

    def _tries(self, snapshot: Snapshot) -> Iterator[Snapshot]:
        for attempt in range(_MOST_TRIES):
            yield snapshot
            time.sleep(random.random() * attempt / 1000)
            snapshot = self.load(snapshot.key)

    def _decide(self, snapshot: Snapshot, rule: Callable[[Change], T]) -> tuple[Changed[T], Commit]:
        context = self.context(snapshot)
        outcome = decide(snapshot.stored, context, rule)
        commit = Commit(snapshot=snapshot, now=context.now, outcome=outcome)
        return Changed(outcome.result, outcome.state, context), commit

    def act(self, snapshot: Snapshot, author: Author, act: Act) -> Verdict:
        """On a public repository, `author.can_write` must have been looked up just now."""
        if author.login in self.everyone():
            author = self._intake.vouch(author, int(time.time() + snapshot.server.clock_offset) // 60)
        return self.change(snapshot, lambda change: obey_person(change, author, act)).result
