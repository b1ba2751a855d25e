"""A delivery once it is parsed: what it asks us to store, and where it came from."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from app.core.model.inputs import Input, IssueKey, Repository
from app.core.model.policy import Policy
from app.core.model.teams import Teams, teams_in
from app.github.payloads import User
from app.settings import Settings
from app.store.directory import Presence, Standing
from app.store.intake import Arrival, Entry

# Takes a repository's policy, and who may steer there.
Condition = Callable[[Policy, frozenset[str]], bool]
# Those on which talk can matter. None if only the store can say.
LiveThreads = frozenset[IssueKey] | None


class ParsedDelivery(NamedTuple):
    arrival: Arrival | None = None
    # Asked of the repository's policy before the arrival is stored. Finding that policy may need the store.
    only_if: Condition | None = None
    repositories: tuple[tuple[Repository, Presence], ...] = ()
    installation: tuple[int, Standing] | None = None
    # By our clock, when the App was installed on those repositories.
    added_at: float | None = None
    # The organisation of which a team has changed.
    teams_of: str | None = None


class Origin(NamedTuple):
    """A delivery, and the issue or pull request that it is about."""

    settings: Settings
    delivery: str
    repository: Repository
    number: int
    # None where the store must not be waited for.
    teams: Teams | None = None
    live_threads: LiveThreads = None

    def parsed(
        self, identity: str, given: Input, only_if: Condition | None = None, **routing: Any
    ) -> ParsedDelivery:
        entry = Entry(delivery=self.delivery, received_at=time.time(), input=given)
        return ParsedDelivery(Arrival(self.repository, self.number, identity, entry, **routing), only_if)

    @property
    def may_be_live(self) -> bool:
        return self.live_threads is None or (self.repository.id, self.number) in self.live_threads

    def may_be_listed(self, user: User) -> bool:
        """Anywhere. A `Condition` has the last word."""
        listed = self.settings.everyone_listed
        if not user.is_person or user.login in listed:
            return user.is_person
        return bool(teams_in(listed)) and (self.teams is None or user.login in self.teams.spell_out(listed))
