"""Load, decide, commit."""

import random
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from app.core.decide import decide
from app.core.directives.dispatch import Act, obey_person
from app.core.model.change import Change, Context, Verdict
from app.core.model.inputs import IssueKey
from app.core.model.state import IssueState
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


class Steering:
    def __init__(self, settings: Settings, store: Store | None = None) -> None:
        self.settings = settings
        self.store = store or Store(settings)

    def context(self, snapshot: Snapshot, *, reading: int = 0) -> Context:
        """`reading` is how many of the unread inputs the caller is about to apply."""
        server, repository = snapshot.server, snapshot.repository
        return Context(
            now=time.time(),
            repository=repository,
            number=snapshot.key.number,
            policy=self.settings.policy_for(repository.names),
            slug=server.slug,
            clock_offset=server.clock_offset,
            enabled=self.settings.enabled,
            # Nobody could stop a run whose comments do not reach us.
            on_hold=server.on_hold or repository.suspended or repository.removed,
            catching_up=server.catching_up,
            unprocessed=snapshot.unread + snapshot.set_aside > reading,
        )

    def load(self, key: IssueKey) -> Snapshot:
        if snapshot := self.store.issues.load(key):
            return snapshot
        raise UnknownIssue

    def change(self, snapshot: Snapshot, rule: Callable[[Change], T]) -> Changed[T]:
        """Apply a rule to an issue, starting again from the stored state whenever someone else got there first."""
        for attempt in range(_MOST_TRIES):
            context = self.context(snapshot)
            outcome = decide(snapshot.stored, context, rule)
            commit = Commit(snapshot=snapshot, now=context.now, outcome=outcome)
            unchanged = outcome.stored == snapshot.stored and not outcome.effects and not outcome.offer_again
            if unchanged or self.store.issues.commit([commit])[0]:
                return Changed(outcome.result, outcome.state, context)
            time.sleep(random.random() * attempt / 1000)
            snapshot = self.load(snapshot.key)
        raise Busy

    def act(self, snapshot: Snapshot, act: Act) -> Verdict:
        """On a public repository, `act.author.can_write` must have been looked up just now."""
        if act.author.login in self.settings.everyone_listed:
            minute = int(time.time() + snapshot.server.clock_offset) // 60
            act = replace(act, author=self.store.intake.vouch(act.author, minute))
        return self.change(snapshot, lambda change: obey_person(change, act)).result
