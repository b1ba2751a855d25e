"""Reading the indexes of issues: with their states, or without, so that only what is shown need be loaded."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from app.core.model.inputs import IssueKey, Repository
from app.store import keys
from app.store.connection import Connection
from app.store.snapshots import Server, Snapshot, read_key, read_repository, read_server, read_snapshot

Index = Literal["queue", "feed", "unfinished", "runs"]
_INDEXES = {"queue": keys.QUEUE, "feed": keys.FEED, "unfinished": keys.UNFINISHED, "runs": keys.RUNS}


class Listed(NamedTuple):
    issue: str
    # Its own, and that of its repository's `/pause all`.
    version: str
    place: str
    repository: Repository


class Listing(NamedTuple):
    server: Server
    repositories: list[Repository]
    issues: list[Listed]
    # Versions hold within one.
    epoch: str


class Listings:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def page(
        self, index: Index, *, after: float | None = None, limit: int = -1
    ) -> tuple[Server, list[tuple[float, Snapshot]]]:
        """Places and states, oldest first and all from one moment."""
        bound = "-inf" if after is None else f"({after!r}"
        server, found = self._connection.run("load_index", index=_INDEXES[index], after=bound, limit=limit)
        return read_server(server), [(float(place), read_snapshot(reply, server)) for place, reply in found]

    def members(self, index: Index) -> list[IssueKey]:
        return [read_key(issue.decode()) for issue in self._connection.redis.zrange(_INDEXES[index], 0, -1)]

    def newest(self, index: Index, before: float | None = None, limit: int = -1) -> Listing:
        bound = "+inf" if before is None else f"({before!r}"
        server, joined, lines, epoch = self._connection.run(
            "list_index", index=_INDEXES[index], before=bound, limit=limit
        )
        repositories = {str(repository.id): repository for repository in map(read_repository, lines)}
        words = iter(joined.decode().split())
        issues = [
            Listed(issue, version, place, repositories[issue.partition(":")[0]])
            for issue, version, place in zip(words, words, words, strict=True)
        ]
        return Listing(read_server(server), list(repositories.values()), issues, epoch.decode())

    def load(self, issues: Iterable[str]) -> dict[str, Snapshot]:
        if not (wanted := set(issues)):
            return {}
        server, found = self._connection.run("load_many", issues=wanted)
        return {str(each.key): each for each in (read_snapshot(reply, server) for reply in found)}
