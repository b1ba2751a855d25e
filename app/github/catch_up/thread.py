"""Reading one issue, before its first step and after a gap: whatever its repository's comments do not show."""

import asyncio
import math
import time
from collections.abc import Awaitable
from typing import Any, TypeVar

from msgspec import convert

from app.core import catch_up
from app.core.model.inputs import IssueKey, TaskRead, Transferred
from app.core.model.state import IssueState, Run
from app.core.model.teams import teams_in
from app.github import remarks
from app.github.catch_up.comments import together
from app.github.catch_up.found import Finder, ListedComment, listed
from app.github.catch_up.repository import RepositoryReader
from app.github.client import Response, timestamp
from app.github.comment_events import CommentKind, review_dismissed
from app.github.errors import GitHubError, Refused, Unavailable
from app.github.life_events import closing, merging
from app.github.payloads import Identified, PullRequest, Repo, Thread
from app.github.refusals import unless_missing

_DELETED = 410
_PAGE = 100
# Of a long thread, the task takes its discussion from the last of them.
_PAGES_FOR_THE_TASK = 3

T = TypeVar("T")


class _Issue(Thread, kw_only=True):
    repository_url: str
    comments: int
    pull_request: dict[str, Any] | None = None


async def read_thread(reader: RepositoryReader, key: IssueKey) -> None:
    # Loaded first, so that a push or a closing that is delivered meanwhile is not taken back.
    snapshot = reader.store.issues.load(key)
    if snapshot and snapshot.key == key:
        await _ThreadReader(reader, key, snapshot.state()).read()


async def _unless_it_fails(call: Awaitable[T]) -> T | None:
    try:
        return await call
    except GitHubError:
        return None


class _ThreadReader:
    def __init__(self, reader: RepositoryReader, key: IssueKey, state: IssueState) -> None:
        self._reader, self._key, self._state, self._finder = reader, key, state, Finder(reader)
        self._origin = self._finder.origin(key.number)
        self._first_page: asyncio.Task[Response | None] | None = None
        self._edits: asyncio.Task[remarks.KnownEdits | None] | None = None

    async def read(self) -> None:
        """Whoever asked for a run is watching. So its discussion is asked for along with the issue, not after it."""
        reader, number, run = self._reader, self._key.number, self._state.run
        if not run or run.task.read or not run.task.issue:
            return await self._read()
        page = reader.get(f"issues/{number}/comments?per_page={_PAGE}")
        self._first_page = asyncio.create_task(_unless_it_fails(page))
        edits = remarks.latest_edits(reader.github, reader.repository, number)
        self._edits = asyncio.create_task(_unless_it_fails(edits))
        try:
            return await self._read()
        finally:
            self._first_page.cancel()
            self._edits.cancel()

    async def _read(self) -> None:
        try:
            answer = await self._reader.get(f"issues/{self._key.number}")
        except Refused as refusal:
            return await self._absent(refusal)
        issue, record = convert(answer.data, _Issue), self._reader.record
        if not issue.repository_url.lower().endswith(f"/{self._reader.repository.name.lower()}"):
            return await self._transferred(issue)
        closed_at = int(issue.closed_at.timestamp()) if issue.closed_at else None
        if missed := catch_up.missed_closing(self._state, closed_at, int(issue.updated_at.timestamp())):
            self._finder.store([closing(self._origin, missed.at, reopened=missed.reopened)])
        run = self._state.run
        new_run = run if run and not run.task.read else None
        if not new_run and issue.title.split() != (self._state.title or "").split():
            self._finder.store([self._origin.parsed(f"titled.{answer.date}", issue.titled, needs_state=True)])

        # Once an issue has been read, its later comments come with its repository's.
        wants_all = record.coverage.thread_read is None or record.is_unlisted
        starts = [answer.date - catch_up.REACH] if wants_all else []
        since = min([*starts, *filter(None, [record.owed_since])], default=None)
        linked = run.pull_request if run else None
        reads = [self._comments(issue, since, new_run)]
        if issue.pull_request is not None:
            reads.append(self._pull_request(issue.number, since))
        if linked and linked.repository_id == self._key.repository_id:
            reads.append(self._pull_request(linked.number, since))
        await together(*reads)
        return None

    async def _comments(self, issue: _Issue, since: float | None, new_run: Run | None) -> None:
        """One listing serves both the search for directives and a new run's task, unless the thread is long."""
        path, reader = f"issues/{issue.number}/comments", self._reader
        first_page = max(1, math.ceil(issue.comments / _PAGE) - _PAGES_FOR_THE_TASK + 1)
        if since is not None and issue.comments and (new_run is None or first_page > 1):
            await self._list("comment", path, since)
            since = None
        if new_run is None:
            return
        if not issue.comments:
            comments = []
        elif first_page == 1 and self._first_page and (page := await self._first_page) and not page.next_page:
            comments = await self._take("comment", page, since)
        else:
            comments = await self._list("comment", path, since, first_page)
        policy = reader.settings.policy_for(reader.repository.names)
        known, confirmed = reader.teams, reader.teams.confirmed(time.time())
        theirs = remarks.by_listed_people(comments, policy, confirmed, reader.store.intake)
        doubted = known.doubted(teams_in(policy.authorized_users), time.time())
        lacks_some = bool(doubted) and len(theirs) < sum(
            bool(each.user and each.user.is_person) for each in comments
        )
        # The task is frozen, so it waits out a passing fault rather than lack a member's words for good.
        if lacks_some and (passing := [team for team in doubted if not known[team].refused]):
            raise Unavailable(f"GitHub cannot say who is in {passing[0]}")
        edits = await self._edits if theirs and self._edits else None
        found = TaskRead(
            run=new_run.number,
            issue=issue.text,
            discussion=tuple(
                await remarks.as_remarks(reader.github, reader.repository, theirs[-remarks.MOST :], edits)
            ),
            lacks_earlier=lacks_some or first_page > 1 or len(theirs) > remarks.MOST,
            edited_by=await self._editors_since(new_run.task.asked_at, issue),
        )
        self._finder.store(
            [self._origin.parsed(f"task.{new_run.number}.{new_run.started_at}", found, needs_state=True)]
        )

    async def _editors_since(self, asked_at: int | None, issue: _Issue) -> tuple[str, ...]:
        """Asked after the issue was read, so that the answer covers the text that we have."""
        if asked_at is None or issue.updated_at.timestamp() <= asked_at:
            return ()
        return await remarks.editors_since(
            self._reader.github, self._reader.repository, issue.number, asked_at
        )

    async def _absent(self, refusal: Refused) -> None:
        """Any other refusal may hide a stop, so the run goes on waiting."""
        if refusal.status not in (404, _DELETED):
            raise refusal
        await self._reader.locate()
        if catch_up.missed_disappearance(self._state, is_deleted=refusal.status == _DELETED):
            self._finder.store([closing(self._origin, int(self._reader.record.github_now) + 1)])

    async def _transferred(self, issue: _Issue) -> None:
        reader = self._reader
        # Unless it is the repository that has a new name.
        await reader.locate()
        installation = reader.repository.installation
        found = await reader.github.read(issue.repository_url, installation=installation)
        destination = convert(found.data, Repo).installed_by(Identified(installation))
        to = IssueKey(destination.id, issue.number)
        moved = self._origin.parsed(f"transferred.{to}", Transferred(to=to), needs_state=True)
        # Only a private repository shows, by being readable, that the App is installed on it.
        seen = moved._replace(repositories=((destination, "yes" if destination.private else "unknown"),))
        self._finder.store([seen])

    async def _pull_request(self, number: int, since: float | None) -> None:
        # Any number can be linked.
        if (answer := await unless_missing(self._reader.get(f"pulls/{number}"))) is None:
            return
        pull, at = convert(answer.data, PullRequest), int(answer.date)
        self._finder.store(
            self._origin.parsed(f"pushed.{each.before}.{each.after}.{at}", each, needs_state=True)
            for each in catch_up.missed_pushes(self._state, pull.head.sha)
        )
        if pull.merged_at:
            self._finder.store(
                [merging(self._finder.origin(number), number, int(pull.merged_at.timestamp()))]
            )
        reads = [self._list("review", f"pulls/{number}/reviews", 0)]
        if since is not None and pull.comments and number != self._key.number:
            reads.append(self._list("comment", f"issues/{number}/comments", since))
        if since is not None and pull.review_comments:
            reads.append(self._list("diff_comment", f"pulls/{number}/comments", since))
        reviews, *_ = await together(*reads)
        origin = self._finder.origin(number)
        self._finder.store(review_dismissed(origin, each) for each in reviews if each.state == "DISMISSED")

    async def _list(
        self, kind: CommentKind, path: str, since: float | None, first_page: int | None = None
    ) -> list[ListedComment]:
        """Takes what was written since then. With `first_page`, it lists the older comments too."""
        repository, found = self._reader.repository, []
        start = f"&page={first_page}" if first_page else f"&since={timestamp(since)}" if since else ""
        async for page in self._reader.github.pages(
            f"/repos/{repository.name}/{path}?per_page={_PAGE}{start}", installation=repository.installation
        ):
            found += await self._take(kind, page, since)
        return found

    async def _take(self, kind: CommentKind, page: Response, since: float | None) -> list[ListedComment]:
        rows = listed(page.data)
        if since is not None:
            await self._finder.take(kind, rows, page.date, since)
        return rows
