"""What a delivery asks us to store, and the issue that it is about."""

import time
from typing import Any, NamedTuple

from app.core.model.inputs import (
    Input,
    IssueKey,
    Repository,
)
from app.core.model.policy import Policy
from app.github.payloads import (
    User,
)
from app.service.steering import Steering
from app.store.directory import Presence, Standing
from app.store.intake import Arrival, Entry


class News(NamedTuple):
    """What one delivery asks us to store."""

    arrival: Arrival | None = None
    repositories: tuple[tuple[Repository, Presence], ...] = ()
    installation: tuple[int, Standing] | None = None


class Scene(NamedTuple):
    """The issue or pull request that a delivery is about."""

    steering: Steering
    delivery: str
    repository: Repository
    number: int

    def news(self, identity: str, given: Input, **routing: Any) -> News:
        entry = Entry(delivery=self.delivery, received_at=time.time(), input=given)
        return News(
            arrival=Arrival(
                repository=self.repository, number=self.number, identity=identity, entry=entry, **routing
            )
        )

    def policy(self) -> Policy:
        """A section under the repository's former name still applies, and only the store knows that name."""
        settings, names = self.steering.settings, self.repository.names
        key = IssueKey(self.repository.id, self.number)
        if settings.rulebook.has_sections and (stored := self.steering.store.issues.load(key)):
            names = tuple(dict.fromkeys((*names, *stored.repository.names)))
        return settings.policy_for(names)

    def is_listed(self, user: User) -> bool:
        # A stranger must not cost even a read of the store.
        anywhere = user.is_person and user.login in self.steering.settings.everyone_listed
        return anywhere and user.login in self.policy().authorized_users
