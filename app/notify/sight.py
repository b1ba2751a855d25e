"""Which repositories a linked person may hear of: those they may steer, and can still read on GitHub."""

from app.core import access
from app.core.inputs import Author, Repository
from app.github.client import GitHub
from app.github.errors import Refused
from app.service.steering import Steering
from app.store.chats import Link


class Sight:
    """Asks GitHub each time, and raises `GitHubError` when it cannot say."""

    def __init__(self, steering: Steering, github: GitHub) -> None:
        self._steering, self._github = steering, github

    def is_listed(self, link: Link, repository: Repository) -> bool:
        known_id = self._steering.store.directory.known_id(link.login)
        author = Author(login=link.login, id=link.user_id, known_id=known_id)
        return not repository.removed and access.is_listed(
            author, self._steering.settings.rules_for(repository.names)
        )

    async def sees(self, link: Link, repository: Repository) -> bool:
        if not self.is_listed(link, repository):
            return False
        enough = ("admin", "write", "read") if repository.private else ("admin", "write")
        return await self._permission(link, repository) in enough

    async def _permission(self, link: Link, repository: Repository) -> str:
        path = f"/repos/{repository.name}/collaborators/{link.login}/permission"
        try:
            found = (await self._github.read(path, installation=repository.installation)).data
        except Refused:
            return "none"
        # A released login may now be somebody else's, whose rights are not this person's.
        return str(found["permission"]) if (found.get("user") or {}).get("id") == link.user_id else "none"
