"""GitHub's teams, as far as they are known. Any list of people may name one, as `@acme/backend`."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

# Seconds for which GitHub's word on a team holds. It rides out a few failed reads, and bounds a removal's delay.
TRUSTED_FOR = 300

Names = frozenset[str] | tuple[str, ...]


def is_team(name: str) -> bool:
    return name.startswith("@")


@lru_cache(maxsize=1024)
def teams_in(names: Names) -> frozenset[str]:
    return frozenset(filter(is_team, names))


class Team(NamedTuple):
    # Logins and account ids, as GitHub last gave them. None if it never has.
    members: Mapping[str, int] | None = None
    # 0 once there is reason to think that they have changed.
    read_at: float = 0
    # Why the last read failed.
    failure: str | None = None
    # Trying again would not help: there is no such team, or the App may not read it.
    refused: bool = False


_UNREAD = Team()


class Teams:
    def __init__(self, known: Mapping[str, Team] | None = None) -> None:
        self._known = known or {}
        self.spell_out = lru_cache(maxsize=256)(self._spell_out)

    def __getitem__(self, name: str) -> Team:
        return self._known.get(name, _UNREAD)

    def _spell_out(self, names: Names) -> frozenset[str]:
        """The logins, with each team's members in its place."""
        teams = teams_in(names)
        return frozenset(names).difference(teams).union(*(self[team].members or () for team in teams))

    def without(self, people: frozenset[str], excluded: Names) -> frozenset[str]:
        """Anyone may be in a team whose members are unknown."""
        if any(self[team].members is None for team in teams_in(excluded)):
            return frozenset()
        return people - self.spell_out(excluded)

    def has(self, team: str, login: str, account_id: int) -> bool:
        return (self[team].members or {}).get(login) == account_id

    def doubted(self, teams: Iterable[str], now: float) -> list[str]:
        """Those that GitHub has not confirmed lately. The clock may have gone back, too."""
        return sorted(team for team in teams if abs(now - self[team].read_at) > TRUSTED_FOR)

    def confirmed(self, now: float) -> "Teams":
        doubted = self.doubted(self._known, now)
        kept = {name: team for name, team in self._known.items() if name not in doubted}
        return Teams(kept) if doubted else self

    def failures(self, teams: Iterable[str]) -> dict[str, str | None]:
        return {team: self[team].failure for team in sorted(teams)}

    def troubles(self, teams: frozenset[str], now: float) -> dict[str, str | None]:
        """Those whose last read failed or is too old, each with why."""
        return self.failures({*self.doubted(teams, now), *(team for team in teams if self[team].failure)})

    @cached_property
    def edition(self) -> int:
        """Within one process, it differs when anyone has joined or left a team."""
        read = ((name, team.members) for name, team in self._known.items() if team.members is not None)
        return hash(frozenset((name, frozenset(members.items())) for name, members in read))


NO_TEAMS = Teams()
