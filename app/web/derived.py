"""What a list needs of every issue, remembered so that a poll loads only the issues that have changed."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from flask import current_app

from app.core.model.change import Context
from app.core.model.state import IssueState
from app.store.listings import Listed, Listing
from app.web.backend import backend

_MOST_ISSUES = 50_000
_LOADED_AT_ONCE = 200

T = TypeVar("T")


class Derived(Generic[T]):
    """`derive` must not depend on the time."""

    def __init__(self, listing: Listing, derive: Callable[[IssueState, Context], T]) -> None:
        self._listing, self._derive = listing, derive
        self._known: dict[str, tuple[Listed, str, T]] = current_app.extensions.setdefault(
            f"derived.{derive.__name__}", {}
        )

    def forget_the_unlisted(self) -> None:
        for issue in set(self._known).difference(listed.issue for listed in self._listing.issues):
            self._known.pop(issue, None)

    def of(self, issues: Sequence[Listed]) -> dict[str, T]:
        found: dict[str, T] = {}
        steering, server = backend().steering, self._listing.server
        rules = (
            f"{steering.settings.digest} {steering.directory.rosters.teams().edition} "
            f"{self._listing.epoch} {server.slug} {server.clock_offset:.0f}"
        )
        for listed in issues:
            entry = self._known.get(listed.issue)
            if entry and entry[:2] == (listed, rules):
                found[listed.issue] = entry[2]
        changed = [listed for listed in issues if listed.issue not in found]
        if len(self._known) + len(changed) > _MOST_ISSUES:
            self._known.clear()
        for first in range(0, len(changed), _LOADED_AT_ONCE):
            batch = changed[first : first + _LOADED_AT_ONCE]
            snapshots = backend().store.listings.load(listed.issue for listed in batch)
            for listed in batch:
                if snapshot := snapshots.get(listed.issue):
                    found[listed.issue] = derived = self._derive(snapshot.state(), steering.context(snapshot))
                    self._known[listed.issue] = (listed, rules, derived)
        return found
