"""The variables that restrict the server, and that would loosen by merely going missing.

A full disk or an interrupted editor empties a file, and a new shell or another folder has other variables.
None of those is a decision to serve more, so the store remembers what was in force, and a start is held to it.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from app.settings.errors import SettingsError

ENVIRONMENT = "the environment"
ENABLED, OWNERS, ALLOWLIST = "STEERSMAN_ENABLED", "STEERSMAN_OWNERS", "STEERSMAN_AUTHORIZED_USERS"


@dataclass(frozen=True)
class Safeguard:
    place: str
    admits: list[str]


@dataclass(frozen=True)
class Safeguards:
    # Whom each variable lets through. None is everyone.
    admitted: Mapping[str, Collection[str] | None]
    # The names that each place sets, weakest first: `app.env`, `.env` and the environment.
    places: list[tuple[str, set[str]]]

    def in_force(self) -> dict[str, Safeguard]:
        return {
            name: Safeguard(place, sorted(admits))
            for name, admits in self.admitted.items()
            for place, names in self.places
            if admits is not None and name in names
        }

    def refuse_lost(self, former: Mapping[str, Safeguard]) -> None:
        for name, admits in self.admitted.items():
            if not (was := former.get(name)) or (admits is not None and set(admits) <= set(was.admits)):
                continue
            # A file that still says something has been edited. The environment always says something.
            is_edited = was.place != ENVIRONMENT and dict(self.places).get(was.place)
            # A value in `app.env` is no new decision: it may have been there all along, overridden.
            if is_edited or any(name in names for _, names in self.places[1:]):
                continue
            now = "true" if name == ENABLED else "*" if admits is None else ",".join(sorted(admits))
            why = "" if was.place == ENVIRONMENT else ", which is now empty, gone or in another folder"
            raise SettingsError(
                f"When this server last ran, it was restricted by {name} in {was.place}{why}. "
                f"Put that back. To do without it, set {name}={now} in the environment or .env."
            )
