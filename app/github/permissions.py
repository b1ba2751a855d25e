"""Which repositories a person may see and steer, from the inbox or from a chat."""

import asyncio
from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

from msgspec.structs import replace

from app.core.directives import access
from app.core.directives.registry import DECLARED
from app.core.model.inputs import Author, Reading, Repository
from app.github.errors import Refused, Unavailable
from app.service.steering import Steering

if TYPE_CHECKING:
    from app.github.client import GitHub

_LOOK_UPS_AT_ONCE = 10
# Seconds, retries included. A stop does not wait out a GitHub that hangs.
_PATIENCE, _PATIENCE_OF_A_STOP = 12, 3


class Account(Protocol):
    @property
    def login(self) -> str: ...

    @property
    def user_id(self) -> int: ...


class Permissions:
    """One person's. What asks GitHub raises `GitHubError` when it cannot say."""

    def __init__(self, steering: Steering, account: Account) -> None:
        self._settings = steering.settings
        known_id = steering.store.directory.known_id(account.login)
        self.author = Author(login=account.login, id=account.user_id, known_id=known_id)

    def is_listed(self, repository: Repository) -> bool:
        policy = self._settings.policy_for(repository.names)
        return not repository.removed and access.is_listed(self.author, policy)

    async def sees(self, github: "GitHub", repository: Repository, verb: str = "status") -> bool:
        """Listed, and able just now to read it, or to write to it if it is public."""
        # GitHub answers nothing about a suspended installation, which must not hide the others.
        if repository.suspended or not self.is_listed(repository):
            return False
        path = f"/repos/{repository.name}/collaborators/{self.author.login}/permission"
        try:
            async with asyncio.timeout(_PATIENCE_OF_A_STOP if needs_no_answer(verb) else _PATIENCE):
                found = (await github.read(path, installation=repository.installation)).data
        except TimeoutError:
            raise Unavailable("GitHub did not answer in time") from None
        except Refused:
            return False
        enough = ("admin", "write", "read") if repository.private else ("admin", "write")
        # A released login may now be somebody else's, whose rights are not this person's.
        return found["permission"] in enough and (found.get("user") or {}).get("id") == self.author.id

    async def among(self, github: "GitHub", repositories: Iterable[Repository]) -> set[int]:
        """The ids of those that the person sees."""
        asked, seen = list({each.id: each for each in repositories}.values()), set()
        for first in range(0, len(asked), _LOOK_UPS_AT_ONCE):
            batch = asked[first : first + _LOOK_UPS_AT_ONCE]
            answers = await asyncio.gather(*(self.sees(github, each) for each in batch))
            seen |= {each.id for each, answer in zip(batch, answers, strict=True) if answer}
        return seen

    @property
    def admitted(self) -> Author:
        """The author of an act, once `sees` or `needs_no_answer` has let it through."""
        return replace(self.author, can_write=True)


NOTE_LEFT_OUT = "Your note was left out, because GitHub cannot confirm your access now."


def needs_no_answer(verb: str) -> bool:
    """While GitHub is down nobody can comment, so a listed person may stop a run without its word."""
    return DECLARED[verb].only_stops


def unconfirmed(reading: Reading) -> Reading:
    """Such a stop carries no note, since a note reaches the agent's prompt."""
    return Reading(verb=reading.verb, miss=reading.miss)
