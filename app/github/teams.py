"""Reading who is in a team. GitHub lists its active members, with those of its child teams."""

import asyncio
import itertools
import time
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import structlog
from msgspec import convert
from msgspec.structs import replace

from app.github.errors import GitHubError, Refused, Throttled
from app.github.payloads import User
from app.github.refusals import unless_missing, with_current_permissions
from app.settings import Settings
from app.store.directory import Directory
from app.store.rosters import Page, Roster, organisation_of

if TYPE_CHECKING:
    from app.github.client import GitHub

log = structlog.get_logger()

MOST_MEMBERS = 5000
NO_SUCH_TEAM = "the App sees no such team"
NO_PERMISSION = "the App lacks the organisation permission Members: read"
NOT_INSTALLED = "the App is not installed on that organisation"
NOT_SERVED = "that organisation is not in STEERSMAN_OWNERS"
OTHER_ACCOUNT = "that organisation's name has passed to another account"
TOO_LARGE = f"it has more than {MOST_MEMBERS:,} members"

_PAGE = 100
_AT_ONCE = 10
# Seconds for a page, retries included. A directive may be waiting.
_TIMEOUT = 8


class TeamReader:
    """A failure is stored with the team, not raised: the rules decide what follows from it."""

    def __init__(self, settings: Settings, directory: Directory, github: "GitHub") -> None:
        self._settings, self._directory, self._github = settings, directory, github
        self._rosters, self._places = directory.rosters, asyncio.Semaphore(_AT_ONCE)

    async def read_doubted(self, teams: frozenset[str]) -> None:
        """Those that GitHub has not confirmed lately, unless it has only just failed to."""
        if teams:
            known, now = await asyncio.to_thread(self._rosters.teams), time.time()
            await self.read(known.doubted(teams, now), unless_since=now - 2)

    async def read(self, teams: Iterable[str], *, unless_since: float, needed: bool = True) -> None:
        """A read that anyone began since that moment serves too."""
        stored, now = await asyncio.to_thread(self._rosters.all), time.time()
        due = {
            team: replace(last, needed_at=now) if needed else last
            for team in teams
            if not unless_since <= (last := stored.get(team, Roster())).tried_at <= now
            and not last.tried_at <= now < last.not_before
        }
        if due:
            found = await asyncio.gather(*(self.roster(team, last) for team, last in due.items()))
            await asyncio.to_thread(self._rosters.keep, dict(zip(due, found, strict=True)))

    async def roster(self, team: str, last: Roster) -> Roster:
        async with self._places:
            tried = replace(last, tried_at=time.time(), not_before=0, failure=None, refused=False)
            try:
                installation, pages = await self._members(team, last)
                return replace(tried, installation=installation, pages=pages, read_at=tried.tried_at)
            except Refused as refusal:
                # Deleting a team removes its members. Any other refusal says nothing about them.
                kept = [] if str(refusal) == NO_SUCH_TEAM else last.pages
                failed = replace(
                    tried, installation=None, pages=kept, read_at=0, failure=str(refusal), refused=True
                )
            except Throttled as error:
                failed = replace(tried, failure=str(error), not_before=time.time() + (error.seconds or 60))
            except (GitHubError, TimeoutError) as error:
                failed = replace(tried, failure=str(error) or "GitHub did not answer in time")
        if failed.failure != last.failure:
            log.warning("A team cannot be read; see `doctor`.", team=team, why=failed.failure)
        return failed

    async def _members(self, team: str, last: Roster) -> tuple[int, list[Page]]:
        if last.installation:
            try:
                return last.installation, await self._pages(team, last.installation, last.pages or [])
            except Refused:
                # The App may have been installed anew, or have lost its permission.
                pass
        installation = await self._installation(organisation_of(team))
        read = partial(self._pages, team, installation, [])
        if (
            pages := await unless_missing(with_current_permissions(self._github, installation, read))
        ) is None:
            raise Refused(NO_SUCH_TEAM, 404)
        return installation, pages

    async def _installation(self, organisation: str) -> int:
        try:
            async with asyncio.timeout(_TIMEOUT):
                found = (await self._github.read(f"/orgs/{organisation}/installation")).data
        except Refused:
            raise Refused(NOT_INSTALLED, 404) from None
        account = found["account"]["id"]
        if not self._settings.serves(account):
            raise Refused(NOT_SERVED, 403)
        # As with a login, taking a released name gains nothing.
        if await asyncio.to_thread(self._directory.first_id, organisation, account) != account:
            raise Refused(OTHER_ACCOUNT, 403)
        if "members" not in found["permissions"]:
            raise Refused(NO_PERMISSION, 403)
        return int(found["id"])

    async def _pages(self, team: str, installation: int, known: list[Page]) -> list[Page]:
        """A page that has not changed does not count against the installation's limit."""
        path = f"/orgs/{team[1:].replace('/', '/teams/')}/members?per_page={_PAGE}"
        pages: list[Page] = []
        for before in itertools.chain(known, itertools.repeat(Page(None, {}))):
            async with asyncio.timeout(_TIMEOUT):
                answer = await self._github.read(
                    f"{path}&page={len(pages) + 1}", installation=installation, etag=before.etag
                )
            if answer.status == 304:
                pages.append(before)
            else:
                members = {user.login: user.id for user in convert(answer.data, list[User])}
                pages.append(Page(answer.headers.get("etag"), members))
            if sum(len(page.members) for page in pages) > MOST_MEMBERS:
                raise Refused(TOO_LARGE, 422)
            # Not by the link to the next page: a full page stays unchanged when one is added after it.
            if len(pages[-1].members) < _PAGE:
                break
        return pages
