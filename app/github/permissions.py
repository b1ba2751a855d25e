"""Admitting a person on a surface other than GitHub: which repositories they may see, and acting for them."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from msgspec import structs

from app.core import DECLARED, Act, access, bare_stop, is_stop, teams_of_run
from app.core.model.change import Verdict, accepted, refused
from app.core.model.inputs import Author, Repository
from app.core.model.teams import Teams
from app.github.allowance import FOR_LISTS, FOR_ONE_ISSUE, Allowance, Reserve
from app.github.errors import GitHubError, Refused, Unavailable
from app.github.teams import TeamReader
from app.service.steering import Steering
from app.settings import Settings
from app.store.directory import Directory
from app.store.snapshots import Snapshot

if TYPE_CHECKING:
    from app.github.client import GitHub

_LOOK_UPS_AT_ONCE = 10
# More repositories than any list has room for.
_ENOUGH_FOR_A_LIST = 50
# Seconds, retries included. A stop does not wait out a GitHub that hangs.
_TIMEOUT, _TIMEOUT_OF_A_STOP = 12, 3
_ONLY_STOPS = "Only a plain `/pause` or `/abort` can act while GitHub cannot confirm your access."
_NOTE_LEFT_OUT = "Your note was left out, because GitHub cannot confirm your access now."


class Account(Protocol):
    @property
    def login(self) -> str: ...

    @property
    def user_id(self) -> int: ...


@dataclass(slots=True, frozen=True)
class Admission:
    """Leave to give one directive on one issue."""

    snapshot: Snapshot
    author: Author
    # False while GitHub is down. The person may then stop the run, but not see it.
    confirmed: bool

    def act(self, steering: Steering, act: Act) -> Verdict:
        if self.confirmed:
            return steering.act(self.snapshot, self.author, act)
        # A note reaches the agent's prompt, so a stop that GitHub did not vouch for carries none.
        given = (act.reading, *act.later)
        stops = [bare_stop(each) for each in given if is_stop(each)]
        if not stops:
            return refused(_ONLY_STOPS)
        verdict = steering.act(
            self.snapshot, self.author, replace(act, reading=stops[0], later=tuple(stops[1:]))
        )
        if verdict.accepted and len(stops) < len(given):
            return refused(f"The run is stopped. {_ONLY_STOPS}")
        return accepted(_NOTE_LEFT_OUT) if verdict.accepted and tuple(stops) != given else verdict


class Permissions:
    """One person's. What asks GitHub raises `GitHubError` when it cannot say."""

    def __init__(
        self, settings: Settings, directory: Directory, account: Account, allowance: Allowance | None = None
    ) -> None:
        """A surface that asks in order to show things passes one `allowance` for all its people."""
        self._settings, self._allowance = settings, allowance or Allowance()
        self._directory = directory
        self._teams = self._load_teams()
        self.author = Author(
            login=account.login, id=account.user_id, known_id=directory.known_id(account.login)
        )

    def _load_teams(self) -> Teams:
        return self._directory.rosters.for_list(self._settings.everyone_listed)

    def is_listed(self, repository: Repository) -> bool:
        """By the teams as they were when this was made, so that a long list costs the store one call."""
        policy = self._settings.policy_for(repository.names)
        return self._settings.shows(repository) and access.is_listed(self.author, policy, self._teams)

    async def admit(self, github: "GitHub", snapshot: Snapshot, verb: str) -> Admission | None:
        """None unless GitHub says at this moment that the person has access, or cannot say and they stop the run."""
        stops, confirmed = DECLARED[verb].only_stops, True
        reserve = FOR_ONE_ISSUE if verb == "status" else None
        if not stops and verb != "status":
            await self._read_doubted_teams(github, snapshot)
        try:
            if not await self.sees(
                github, snapshot.repository, reserve, _TIMEOUT_OF_A_STOP if stops else _TIMEOUT
            ):
                return None
        except GitHubError:
            # While GitHub is down nobody can comment, so a listed person may stop a run without its word.
            if not stops:
                raise
            confirmed = False
        return Admission(snapshot, structs.replace(self.author, can_write=True), confirmed)

    async def _read_doubted_teams(self, github: "GitHub", snapshot: Snapshot) -> None:
        teams = self._settings.policy_for(snapshot.repository.names).teams
        if self.is_listed(snapshot.repository) and (teams or snapshot.server.teams):
            reader = TeamReader(self._settings, self._directory, github)
            await reader.read_doubted(teams | teams_of_run(snapshot.state()))

    async def sees(
        self,
        github: "GitHub",
        repository: Repository,
        reserve: Reserve | None = FOR_ONE_ISSUE,
        timeout: float = _TIMEOUT,
    ) -> bool:
        """Listed, and able just now to read it, or to write to it if it is public."""
        # A notice may have waited long for its turn.
        self._teams = self._load_teams()
        # GitHub answers nothing about a suspended installation, which must not hide the others.
        if repository.suspended or not self.is_listed(repository):
            return False
        path = f"/repos/{repository.name}/collaborators/{self.author.login}/permission"
        if reserve:
            self._allowance.spend(repository.installation, reserve)
        try:
            async with asyncio.timeout(timeout):
                response = await github.read(path, installation=repository.installation)
        except TimeoutError:
            raise Unavailable("GitHub did not answer in time") from None
        except Refused:
            return False
        self._allowance.note(repository.installation, response)
        found = response.data
        enough = ("admin", "write", "read") if repository.private else ("admin", "write")
        # A released login may now be somebody else's, whose rights are not this person's.
        return found["permission"] in enough and (found.get("user") or {}).get("id") == self.author.id

    async def among(self, github: "GitHub", repositories: Iterable[Repository]) -> tuple[set[int], bool]:
        """The ids of the first that the person sees, enough to fill a list, and whether all were asked about."""
        asked = [each for each in {each.id: each for each in repositories}.values() if self.is_listed(each)]
        seen: set[int] = set()
        while asked and len(seen) < _ENOUGH_FOR_A_LIST:
            batch, asked = asked[:_LOOK_UPS_AT_ONCE], asked[_LOOK_UPS_AT_ONCE:]
            answers = await asyncio.gather(*(self.sees(github, each, FOR_LISTS) for each in batch))
            seen |= {each.id for each, answer in zip(batch, answers, strict=True) if answer}
        return seen, not asked
