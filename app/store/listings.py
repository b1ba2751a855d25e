"""Looking over an index without loading its states, so that only what will be shown is loaded."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from app.core.inputs import Repository
from app.store import keys
from app.store.connection import Connection
from app.store.snapshots import Server, Snapshot, read_repository, read_server, read_snapshot

_INDEXES = {"queue": keys.QUEUE, "runs": keys.RUNS}


class Listed(NamedTuple):
    issue: str
    version: str
    place: str
    repository: Repository


class Listing(NamedTuple):
    server: Server
    repositories: list[Repository]
    issues: list[Listed]


class Listings:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def newest(
        self, index: Literal["queue", "runs"], before: float | None = None, limit: int = -1
    ) -> Listing:
        bound = "+inf" if before is None else f"({before!r}"
        server, joined, lines = self._connection.run("list_index", _INDEXES[index], bound, limit)
        repositories = {str(repository.id): repository for repository in map(read_repository, lines)}
        words = iter(joined.decode().split())
        issues = [
            Listed(issue, version, place, repositories[issue.partition(":")[0]])
            for issue, version, place in zip(words, words, words, strict=True)
        ]
        return Listing(read_server(server), list(repositories.values()), issues)

    def load(self, issues: Iterable[str]) -> dict[str, Snapshot]:
        if not (wanted := set(issues)):
            return {}
        server, found = self._connection.run("load_many", *wanted)
        return {str(each.key): each for each in (read_snapshot(reply, server) for reply in found)}
