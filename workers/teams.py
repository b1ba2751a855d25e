"""The job that keeps teams' members current, whether or not GitHub tells of a change."""

import time

from app.github.client import GitHub
from app.github.job import WorkerContext, job
from app.github.teams import TeamReader
from app.store.jobs import Jobs
from app.store.rosters import Roster

_LOCK = "teams"
_LONGEST_REST = 60
# A large team takes many calls, which count whenever the worker's token is not the last reader's.
_REST_FOR_A_PAGE = 3
# For a team that only runs name. After that it is read when someone decides by it.
_FOLLOWED_FOR = 7 * 86_400
_LOOK_EVERY, _LOOK_EVERY_WITHOUT_TEAMS = 1, 30
_TIME_TO_READ = 30


def _due(worker: WorkerContext, rosters: dict[str, Roster]) -> list[str]:
    settings, now = worker.steering.settings, time.time()
    followed = settings.rulebook.teams.union(
        name for name, each in rosters.items() if not each.refused and now < each.needed_at + _FOLLOWED_FOR
    )

    def is_due(last: Roster) -> bool:
        rest = min(settings.catch_up_seconds, _LONGEST_REST)
        rest = max(rest, _REST_FOR_A_PAGE * (len(last.pages or ()) - 1))
        return not last.tried_at <= now < max(last.tried_at + rest, last.not_before)

    return [name for name in followed if is_due(rosters.get(name, Roster()))]


@job(timeout=300)
async def read_teams(worker: WorkerContext, github: GitHub, holder: str) -> None:
    settings, directory, now = worker.steering.settings, worker.store.directory, time.time()
    rosters = directory.rosters.all()
    reader = TeamReader(settings, directory, github)
    await reader.read(_due(worker, rosters), unless_since=now, needed=False)
    # What a run named by mistake. Only now, since the call that named it is told why from this.
    mistaken = (name for name, each in rosters.items() if each.refused and not each.pages)
    directory.rosters.drop(
        [
            name
            for name in mistaken
            if name not in settings.rulebook.teams and now > rosters[name].tried_at + 3600
        ]
    )
    worker.store.server.lock(_LOCK, holder, 0)


class TeamWatch:
    """Starts the job when a team is due. A server without teams runs none."""

    def __init__(self, worker: WorkerContext) -> None:
        self._worker, self._looked_at, self._has_teams = worker, 0.0, True

    def look(self) -> None:
        worker, store = self._worker, self._worker.store
        has_teams = self._has_teams or worker.steering.settings.rulebook.teams
        if time.monotonic() < self._looked_at + (_LOOK_EVERY if has_teams else _LOOK_EVERY_WITHOUT_TEAMS):
            return
        rosters = store.directory.rosters.all()
        self._looked_at, self._has_teams = time.monotonic(), bool(rosters)
        holder = f"{worker.name}:{self._looked_at}"
        if _due(worker, rosters) and store.server.lock(_LOCK, holder, _TIME_TO_READ):
            read_teams.enqueue(Jobs(store.connection, store.server), holder)
