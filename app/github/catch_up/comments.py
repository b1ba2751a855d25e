"""Reading all of a repository's new comments. While there are none, that is free."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import TypeVar

from yarl import URL

from app.core import catch_up
from app.core.model.teams import NO_TEAMS
from app.github.catch_up.found import Finder, listed
from app.github.catch_up.repository import Changed, RepositoryReader
from app.github.client import GitHub, Response, timestamp
from app.github.comment_events import CommentKind
from app.github.errors import Refused, Unavailable
from app.github.job import WorkerContext, job
from app.github.refusals import unless_missing
from app.store.jobs import Jobs
from app.store.reads import Subject

# A comment may enter a listing some time after it was written.
_OVERLAP = 120
_LISTINGS: dict[CommentKind, str] = {"comment": "issues/comments", "diff_comment": "pulls/comments"}
_PAGE = 100
_STRETCHES = 16
_TRIES_A_PAGE = 3

T = TypeVar("T")


async def together(*work: Awaitable[T]) -> list[T]:
    """Like `gather`, but nothing is left running when one fails."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def read_comments(reader: RepositoryReader, jobs: Jobs, worker: str) -> float | None:
    """Returns the time, by GitHub's clock, up to which everything has been read. None if there is no listing."""
    # An unchanged listing may hold a comment by someone who was not yet known to be in a team.
    worker = worker if (teams := reader.teams) is NO_TEAMS else f"{worker} {teams.edition}"
    comments, diff_comments = await together(
        *(_Listing(reader, kind).read(jobs, worker) for kind in _LISTINGS)
    )
    if reader.record.is_unlisted != (comments is None):
        reader.store.reads.note_unlisted(reader.record, comments is None)
        raise Changed
    # Pull requests can be switched off.
    return comments and min(comments, diff_comments or comments)


async def look_back(reader: RepositoryReader, idle_since: float) -> None:
    """Find a `/pause all` or a `/resume all` that never reached us while the repository had no run."""
    repository, since = (
        reader.repository,
        catch_up.looks_back_to(reader.record.github_now, idle_since) - _OVERLAP,
    )
    path = f"/repos/{repository.name}/{_LISTINGS['comment']}?per_page={_PAGE}&since={timestamp(since)}"
    try:
        async for page in reader.github.pages(path, installation=repository.installation):
            found = [each for each in listed(page.data) if catch_up.may_concern_every_run(each.body or "")]
            await Finder(reader).take("comment", found, page.date, since)
    except Refused as refusal:
        # The repository's own read finds out whether it is gone, or only has no such listing.
        if refusal.status != 404:
            raise
    reader.store.reads.note_looked_back(reader.record)


@job(timeout=300)
async def read_backlog(worker: WorkerContext, github: GitHub, repository_id: int, kind: CommentKind) -> None:
    """More than a page of new comments, as after an outage. It keeps its place, so any worker can go on."""
    if record := worker.store.reads.load(Subject(repository_id)):
        await _Listing(RepositoryReader(worker, github, record), kind).read_backlog()


class _Listing:
    def __init__(self, reader: RepositoryReader, kind: CommentKind) -> None:
        self._reader, self._kind, self._finder = reader, kind, Finder(reader)
        self._unread_since = reader.record.read_until - _OVERLAP
        self._since, self._etags = reader.record.places.get(kind, (self._unread_since, {}))

    async def read(self, jobs: Jobs, worker: str) -> float | None:
        first = await unless_missing(self._page(self._since, etag=self._etags.get(worker)))
        if first is None:
            await self._reader.locate()
            return None
        if first.status == 304:
            return first.date
        if first.next_page:
            await read_backlog.run(jobs, self._reader.repository.id, self._kind)
            return first.date
        await self._take(first)
        # Another `since` is another URL, whose first answer counts. So it moves only when a page is filling up.
        if len(first.data) > _PAGE // 2:
            self._keep_place(first.date - _OVERLAP)
        elif etag := first.headers.get("etag"):
            # An ETag holds for one token, and each worker has its own.
            self._reader.store.reads.keep_place(
                self._reader.record, self._kind, self._since, self._etags | {worker: etag}
            )
        return first.date

    async def read_backlog(self) -> None:
        """Page numbers shift under an edit, and would skip a row. They only cut the time into stretches."""
        first = await self._patiently(self._since)
        pages = int(URL(first.last_page).query.get("page", 1)) if first.last_page else 1
        step = max(2, math.ceil(pages / _STRETCHES))
        cuts = await together(*(self._patiently(self._since, n) for n in range(1 + step, pages + 1, step)))
        starts = sorted({self._since, *(listed(cut.data[:1])[0].changed_at for cut in cuts if cut.data)})
        places = dict(enumerate(starts))

        async def walk(stretch: int, until: float) -> None:
            def reached(moment: float) -> None:
                places[stretch] = moment
                self._keep_place(min(*places.values(), first.date - _OVERLAP))

            await self._walk(starts[stretch], until, reached)
            reached(math.inf)

        await together(*(walk(*each) for each in enumerate([*starts[1:], math.inf])))

    async def _walk(self, since: float, until: float, reached: Callable[[float], None]) -> None:
        number = 1
        while True:
            page = await self._patiently(since, number)
            await self._take(page)
            if not page.next_page or (last := listed(page.data[-1:])[0].changed_at) >= until:
                return
            since, number = last, number + 1 if last == since else 1
            reached(since)

    async def _patiently(self, since: float, number: int = 1) -> Response:
        """Among hundreds of calls to a flaky GitHub, a few fail several times in a row."""
        for _ in range(_TRIES_A_PAGE - 1):
            try:
                return await self._page(since, number)
            except Unavailable:
                continue
        return await self._page(since, number)

    async def _page(self, since: float, number: int = 1, etag: str | None = None) -> Response:
        query = f"sort=updated&direction=asc&per_page={_PAGE}&page={number}&since={timestamp(since)}"
        return await self._reader.get(f"{_LISTINGS[self._kind]}?{query}", etag)

    async def _take(self, page: Response) -> None:
        # A diff comment may carry the time at which it was drafted, long before its review showed it.
        since = self._unread_since if self._kind == "comment" else 0
        await self._finder.take(self._kind, listed(page.data), page.date, since)

    def _keep_place(self, since: float) -> None:
        if int(since) > self._since:
            self._since = int(since)
            self._reader.store.reads.keep_place(self._reader.record, self._kind, self._since, {})
