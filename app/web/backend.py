"""What the routes work with."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from flask import current_app, request

from app.github.credentials import Credentials
from app.github.errors import Unavailable
from app.service.follower import Follower
from app.service.grants import Grant, authenticate
from app.service.steering import Steering
from app.settings import Settings
from app.store.snapshots import Snapshot
from app.store.store import Store

if TYPE_CHECKING:
    from app.github.client import GitHub

# The front puts a function here, by which a request that is about to wait leaves its turn to the next.
STEP_ASIDE = "steersman.step_aside"
# Each holds a thread. GitHub allows 100 calls at a time, and the workers need some of them.
MOST_ASKING_GITHUB, _MOST_STOPS_ASKING_GITHUB = 64, 16
# Seconds, so that callers cannot spend an installation's calls on one team.
_TEAMS_REST = 2

T = TypeVar("T")


class Backend:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.store = settings, Store(settings)
        self.steering = Steering(settings, self.store)
        self.follower = Follower(settings, self.store, "web")
        self.credentials = Credentials(settings)
        # This process's deliveries by outcome. Not in the store, where a rejected one must leave nothing.
        self.deliveries: Counter[str] = Counter()
        self._places = threading.Semaphore(MOST_ASKING_GITHUB)
        self._places_for_stops = threading.Semaphore(_MOST_STOPS_ASKING_GITHUB)

    def authenticate(self, token: str) -> Grant | None:
        return authenticate(token, self.settings.api_token, self.store.tokens, self.store.server)

    def ask_github(self, question: Callable[["GitHub"], Awaitable[T]], *, for_a_stop: bool = False) -> T:
        """The only way for a route to wait for GitHub, because it lets other requests go on meanwhile."""
        # Imported on first use: most web processes never call GitHub, and aiohttp is large.
        from app.github.client import GitHub

        async def ask() -> T:
            async with GitHub(self.credentials) as github:
                return await question(github)

        places = self._places_for_stops if for_a_stop else self._places
        if not places.acquire(blocking=False):
            raise Unavailable("too many requests are waiting for GitHub")
        try:
            if step_aside := request.environ.get(STEP_ASIDE):
                step_aside()
            return asyncio.run(ask())
        finally:
            places.release()

    def read_teams(self, teams: frozenset[str]) -> None:
        """For a decision that would otherwise go against a team, or a member, that is a moment old."""
        if teams:
            from app.github.teams import TeamReader

            with suppress(Unavailable):
                self.ask_github(
                    lambda github: TeamReader(self.settings, self.store.directory, github).read(
                        teams, unless_since=time.time() - _TEAMS_REST
                    )
                )

    def find_issue(self, repository: str, number: int) -> Snapshot | None:
        """None unless the App is installed on the repository. GitHub is asked only about one that we do not know."""
        store = self.store
        snapshot = store.issues.load_named(repository, number)
        absence = snapshot and self.settings.absence(snapshot.repository)
        # A run whose owner is no longer served is told why it waits, and no other begins there.
        if snapshot and absence != "removed" and (snapshot.version or absence != "unserved"):
            return snapshot
        from app.github.lookups import find_repository

        name = snapshot.repository.name if snapshot else repository
        found = self.ask_github(lambda github: find_repository(self.settings, github, name))
        if found is None:
            return None
        store.directory.note_repository(found, also_called=name)
        snapshot = store.issues.load_named(repository, number)
        return snapshot if snapshot and not snapshot.repository.removed else None


def backend() -> Backend:
    found: Backend = current_app.extensions["steersman"]
    return found
