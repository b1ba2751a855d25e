"""Which installations are those of the listed owners. The delivery log names only the installation."""

from typing import Any

from app.github.client import GitHub
from app.settings import Settings
from app.store import census
from app.store.connection import Connection


def account_of(installation: dict[str, Any]) -> int | None:
    return (installation.get("account") or {}).get("id")


async def list_installations(github: GitHub) -> list[dict[str, Any]]:
    return [each async for page in github.pages("/app/installations?per_page=100") for each in page.data]


class Installations:
    """One for a process. An installation never changes its account, so GitHub is asked only about new ones."""

    def __init__(self) -> None:
        self._accounts: dict[int, int | None] = {}

    async def served(
        self, settings: Settings, github: GitHub, connection: Connection, among: set[int]
    ) -> set[int]:
        if settings.owners is None:
            return among
        if new := among - self._accounts.keys():
            listed = {each["id"]: account_of(each) for each in await list_installations(github)}
            self._accounts |= dict.fromkeys(new) | listed
        # GitHub no longer says whose a deleted one was. It matters only if we have served it.
        deleted = {each for each in among if self._accounts[each] is None}
        known = deleted.intersection(census.installations(connection)) if deleted else set()
        return known | {each for each in among if settings.serves(self._accounts[each])}
