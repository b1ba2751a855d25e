"""One read's dealings with a repository, which may have been renamed, made public or dropped without our hearing."""

import asyncio
from datetime import datetime

from msgspec import convert

from app.core.catch_up import is_recent
from app.core.model.inputs import Repository
from app.core.model.teams import Teams, teams_in
from app.github.client import GitHub, Response
from app.github.job import WorkerContext
from app.github.payloads import Identified, Repo
from app.github.refusals import unless_missing
from app.github.teams import TeamReader
from app.store.reads import Record

# So many catch-ups pass between two looks at whether the App is installed, where nothing else would show it.
RARELY = 10


class Changed(Exception):
    """The repository is not what the read took it for. The store now knows, and the read starts again."""


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


class RepositoryReader:
    def __init__(self, worker: WorkerContext, github: GitHub, record: Record) -> None:
        self.settings, self.store, self.github = worker.steering.settings, worker.store, github
        self.record, self.repository = record, record.repository
        self._located: asyncio.Task[None] | None = None
        self._installed_at: float | None = None

    @property
    def teams(self) -> Teams:
        return self.store.directory.rosters.for_list(self.settings.everyone_listed)

    async def read_doubted_teams(self) -> None:
        """After an outage, a comment may come from someone who joined during it."""
        listed = teams_in(self.settings.policy_for(self.repository.names).authorized_users)
        await TeamReader(self.settings, self.store.directory, self.github).read_doubted(listed)

    async def get(self, path: str, etag: str | None = None) -> Response:
        """`path` is under the repository."""
        repository = self.repository
        return await self.github.read(
            f"/repos/{repository.name}/{path}", installation=repository.installation, etag=etag
        )

    async def locate_if_unsure(self, record: Record) -> None:
        known = self.repository
        if record.located_gap != record.coverage.gap:
            await self.locate()
        # Anyone may read a public repository, so reading it does not show that its comments still reach us.
        elif not known.private and not is_recent(record.located_age, RARELY * self.settings.catch_up_seconds):
            if await self._installation_on(known.name) == known.installation:
                self.store.reads.note_located(record)
            else:
                await self.locate()

    async def locate(self) -> None:
        """Ask GitHub, once in a read, what the repository is now. Raises `Changed`."""
        self._located = self._located or asyncio.create_task(self._locate())
        await self._located

    async def _locate(self) -> None:
        known = self.repository
        found = None if known.removed else await self._seen_by(known.installation)
        if found is None or not found.private:
            installation = await self._installation_on((found or known).name)
            if found is None or installation != found.installation:
                found = await self._seen_by(installation) if installation else None
        if found is None and not known.removed:
            self.store.directory.note_repository(known, "no")
            raise Changed
        if found and (known.removed or found != known._replace(former_names=(), suspended=False)):
            self.store.directory.note_repository(found)
            raise Changed
        self.store.reads.note_located(self.record)

    async def _seen_by(self, installation: int) -> Repository | None:
        """By its id, as GitHub's own redirects do, because another repository may have taken the name."""
        path = f"/repositories/{self.repository.id}"
        answer = await unless_missing(self.github.read(path, installation=installation))
        return convert(answer.data, Repo).installed_by(Identified(installation)) if answer else None

    async def _installation_on(self, name: str) -> int | None:
        answer = await unless_missing(self.github.read(f"/repos/{name}/installation"))
        return convert(answer.data, Identified).id if answer else None

    async def installed_at(self) -> float:
        if self._installed_at is None:
            found = await self.github.read(f"/app/installations/{self.repository.installation}")
            self._installed_at = max(seconds(found.data["created_at"]), self.record.added_at)
        return self._installed_at
