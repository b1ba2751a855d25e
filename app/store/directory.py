"""What is known of repositories, installations, people and teams."""

from typing import Literal

from app.core.model.inputs import Repository
from app.store import keys
from app.store.connection import Connection
from app.store.rosters import Rosters
from app.store.server import ServerState
from app.store.snapshots import repository_argument

Presence = Literal["yes", "no", "unknown"]
# An installation is `narrowed` when it has lost repositories, and GitHub has not said which.
Standing = Literal["active", "suspended", "removed", "narrowed"]


class Directory:
    def __init__(self, connection: Connection, server: ServerState) -> None:
        self._connection, self._redis, self._server = connection, connection.redis, server
        self.rosters = Rosters(connection)

    def note_repository(
        self,
        repository: Repository,
        present: Presence = "yes",
        also_called: str = "",
        added_at: float | None = None,
    ) -> None:
        """Record what GitHub says of a repository now. Its former names keep working."""
        self._connection.run(
            "note_repository",
            repository=repository_argument(repository),
            present=present,
            former_name=also_called,
            added_at=added_at,
        )
        self._server.announce_to_all()

    def note_installation(self, installation: int, standing: Standing) -> None:
        self._connection.run("note_installation", installation=str(installation), standing=standing)
        self._server.announce_to_all()

    def suspended_installations(self) -> list[int]:
        return [int(installation) for installation in self._redis.hkeys(keys.SUSPENDED)]

    def known_id(self, login: str) -> int | None:
        known = self._redis.hget(keys.PEOPLE, login)
        return int(known) if known else None

    def first_id(self, login: str, account_id: int) -> int | None:
        """Ties the login to this account, unless it is tied already."""
        self._redis.hsetnx(keys.PEOPLE, login, account_id)
        return self.known_id(login)

    def forget_person(self, login: str) -> bool:
        """Untie a login from its account, so that the next account seen with it takes its place."""
        return self._redis.hdel(keys.PEOPLE, login) == 1
