"""What a list needs of every issue, remembered so that a poll loads only the issues that have changed."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from flask import current_app

from app.core.model.change import Context
from app.core.model.inputs import Repository
from app.core.model.state import IssueState
from app.store.listings import Listed
from app.web.inbox.viewer import Viewer

_MOST_ISSUES = 50_000
_LOADED_AT_ONCE = 200

T = TypeVar("T")


class Derived(Generic[T]):
    def __init__(self, viewer: Viewer, derive: Callable[[IssueState, Context], T]) -> None:
        self._viewer, self._derive = viewer, derive
        self._known: dict[str, tuple[str, Repository, str, T]] = current_app.extensions.setdefault(
            f"inbox.{derive.__name__}", {}
        )

    def of(self, issues: Sequence[Listed]) -> dict[str, T]:
        found: dict[str, T] = {}
        steering = self._viewer.steering
        rules = f"{steering.settings.digest} {steering.directory.rosters.teams().edition}"
        for listed in issues:
            entry = self._known.get(listed.issue)
            if entry and entry[:3] == (listed.version, listed.repository, rules):
                found[listed.issue] = entry[3]
        changed = [listed.issue for listed in issues if listed.issue not in found]
        if len(self._known) + len(changed) > _MOST_ISSUES:
            self._known.clear()
        for first in range(0, len(changed), _LOADED_AT_ONCE):
            for issue, snapshot in self._viewer.listings.load(
                changed[first : first + _LOADED_AT_ONCE]
            ).items():
                found[issue] = self._derive(snapshot.state(), self._viewer.steering.context(snapshot))
                self._known[issue] = (str(snapshot.version), snapshot.repository, rules, found[issue])
        return found
