"""Whether each team that the settings name exists, and can be read."""

from collections.abc import AsyncIterator

from app.cli.doctor.finding import Finding, fail, ok, warn
from app.core.text.units import counted
from app.github import teams
from app.github.client import GitHub
from app.github.credentials import Credentials
from app.settings import Settings
from app.store.errors import StoreError
from app.store.rosters import Roster, organisation_of
from app.store.store import Store

_REMEDIES = {
    teams.NO_SUCH_TEAM: "Write it as in its address on GitHub: {site}/orgs/{organisation}/teams lists them.",
    teams.NO_PERMISSION: "Add that in the App's settings on GitHub, under Permissions & events. "
    "An owner of {organisation} then accepts it.",
    teams.NOT_INSTALLED: "Check the name, and install the App on {organisation}.",
    teams.NOT_SERVED: "Add {organisation} to STEERSMAN_OWNERS.",
    teams.OTHER_ACCOUNT: "If it is rightly yours, run `steersman-server forget {organisation}`.",
    teams.TOO_LARGE: "List smaller teams.",
}


async def team_findings(settings: Settings, store: Store) -> AsyncIterator[Finding]:
    if not settings.rulebook.teams:
        return
    async with GitHub(Credentials(settings)) as github:
        reader = teams.TeamReader(settings, store.directory, github)
        for team in sorted(settings.rulebook.teams):
            try:
                yield _finding(settings, team, await reader.roster(team, Roster()))
            except StoreError:
                yield warn("teams", f"{team} was not checked, for want of the store.", "Start the server.")


def _finding(settings: Settings, team: str, roster: Roster) -> Finding:
    if roster.failure:
        remedy = _REMEDIES.get(roster.failure, "Try again.")
        return fail(
            "teams",
            f"{team} cannot be read: {roster.failure.rstrip('.')}.",
            remedy.format(site=settings.github_web_url, organisation=organisation_of(team)),
        )
    if members := roster.team.members:
        return ok("teams", f"{team} has {counted(len(members), 'member')}.")
    return warn("teams", f"{team} has no members.", "Add some. People who are only invited do not count.")
