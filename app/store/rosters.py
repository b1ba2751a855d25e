"""The members of teams: the one copy that all processes share."""

import secrets
import time
from functools import lru_cache

from msgspec.structs import replace

from app.core.model.codec import Stored, decoder, to_json
from app.core.model.teams import NO_TEAMS, Names, Team, Teams, is_team, teams_in
from app.store import keys
from app.store.connection import Connection
from app.store.notices import Notices


class Page(Stored):
    etag: str | None
    # Logins and account ids.
    members: dict[str, int]


class Roster(Stored, kw_only=True):
    """What reading one team has found."""

    installation: int | None = None
    # None until GitHub has given them.
    pages: list[Page] | None = None
    # When the last read that succeeded began, and the last of any kind.
    read_at: float = 0
    tried_at: float = 0
    # GitHub asked for no call before then.
    not_before: float = 0
    failure: str | None = None
    refused: bool = False
    # When something last had to have it read. One that the settings do not list is followed for a while after.
    needed_at: float = 0

    @property
    def team(self) -> Team:
        members = None
        if self.pages is not None:
            members = {login: id_ for page in self.pages for login, id_ in page.members.items()}
        return Team(members, self.read_at, self.failure, self.refused)


_ROSTER = decoder(Roster)


def organisation_of(team: str) -> str:
    return team[1:].partition("/")[0]


class Rosters:
    """Every write leaves a new stamp, which comes with each snapshot. So a process reads them only after a write."""

    def __init__(self, connection: Connection) -> None:
        self._redis, self._notices = connection.redis, Notices(connection)
        self._rosters_at = lru_cache(maxsize=1)(self._load)
        self.teams_at = lru_cache(maxsize=2)(self._teams_at)

    def _stamp(self) -> str:
        return (self._redis.hget(keys.META, "teams") or b"").decode()

    def _load(self, stamp: str) -> dict[str, Roster]:
        if not stamp:
            return {}
        fields = {name.decode(): value for name, value in self._redis.hgetall(keys.TEAMS).items()}
        rosters = {name: _ROSTER.decode(value) for name, value in fields.items() if is_team(name)}
        for name, roster in rosters.items():
            # Kept apart, so that a read which was under way cannot overwrite it.
            changed_at = float(fields.get(organisation_of(name), 0))
            if roster.read_at < changed_at <= time.time() + 60:
                tried_at = roster.tried_at if roster.tried_at >= changed_at else 0
                rosters[name] = replace(roster, read_at=0, tried_at=tried_at)
        return rosters

    def _teams_at(self, stamp: str) -> Teams:
        rosters = self._rosters_at(stamp)
        return Teams({name: roster.team for name, roster in rosters.items()}) if rosters else NO_TEAMS

    def all(self) -> dict[str, Roster]:
        return self._rosters_at(self._stamp())

    def teams(self) -> Teams:
        return self.teams_at(self._stamp())

    def for_list(self, names: Names) -> Teams:
        """The store is not asked if that list names no team."""
        return self.teams() if teams_in(names) else NO_TEAMS

    def spell_out(self, names: Names) -> frozenset[str]:
        return self.for_list(names).spell_out(names)

    def keep(self, rosters: dict[str, Roster]) -> None:
        """A read that began later, and ended sooner, stays. Notices follow anyone who has joined or left."""
        before, stored = self.teams(), self.all()
        newer = {
            name: to_json(roster)
            for name, roster in rosters.items()
            if name not in stored or not roster.tried_at < stored[name].tried_at <= time.time()
        }
        if newer:
            self._write(newer)
            if self.teams().edition != before.edition:
                self._notices.look_again()

    def note_change(self, organisation: str) -> None:
        """GitHub says that one of its teams has changed. So may any other, since a team takes in its children."""
        if organisation in map(organisation_of, self.all()):
            self._write({organisation: str(time.time()).encode()})

    def _write(self, fields: dict[str, bytes]) -> None:
        pipeline = self._redis.pipeline()
        for name, value in fields.items():
            pipeline.hset(keys.TEAMS, name, value)
        pipeline.hset(keys.META, "teams", secrets.token_hex(6)).execute()

    def drop(self, teams: list[str]) -> None:
        if teams:
            pipeline = self._redis.pipeline().hdel(keys.TEAMS, *teams)
            pipeline.hset(keys.META, "teams", secrets.token_hex(6)).execute()
