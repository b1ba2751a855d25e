"""The App as GitHub has it on record."""

from pathlib import Path

from pydantic import BaseModel

from app.core.model.teams import is_team
from app.github.client import Host
from app.github.errors import GitHubError


class AppOwner(BaseModel):
    id: int | None = None
    login: str = ""  # an enterprise has none
    type: str = ""


class RegisteredApp(BaseModel):
    id: int
    slug: str
    html_url: str
    owner: AppOwner = AppOwner()
    permissions: dict[str, str] = {}
    installations_count: int = 0

    @property
    def person(self) -> str | None:
        """The owner, if that is a person."""
        return self.owner.login if self.owner.type == "User" else None

    @property
    def install_url(self) -> str:
        return f"{self.html_url}/installations/new"

    def others_among(self, listed: frozenset[str]) -> set[str]:
        """The people, apart from its owner, whom a private App may keep from signing in."""
        return {name for name in listed if not is_team(name)} - {self.owner.login.lower()}

    def locks_out(self, people: set[str]) -> str:
        return (
            f"{', '.join(sorted(people))} can steer by comment, but cannot sign in to the inbox: "
            f"the App is private to {self.owner.login}."
        )

    def how_to_admit(self, web_url: str, *, has_owners: bool, saved_in: Path | None = None) -> str:
        """The owners come first, since anyone can install a public App."""
        login, where = self.owner.login, f" in {saved_in}" if saved_in else ""
        owners = "" if has_owners else f"set STEERSMAN_OWNERS={login}:{self.owner.id}{where}, and "
        opening = "To admit them," if self.person else f"Make them members of {login}. Or"
        return f"{opening} {owners}make the App public at {self.advanced_url(web_url)}"

    def advanced_url(self, web_url: str) -> str:
        """Where it is made public, transferred or deleted."""
        organization = self.owner.login if self.owner.type == "Organization" else None
        return f"{apps_url(web_url, organization)}/{self.slug}/advanced"

    async def is_public(self, github: Host) -> bool | None:
        """No field says so, but only a public App shows to a stranger. None if GitHub will not tell one."""
        try:
            return {200: True, 404: False}.get((await github.send("GET", f"/apps/{self.slug}")).status)
        except GitHubError:
            return None


def apps_url(web_url: str, organization: str | None) -> str:
    return f"{web_url}{f'/organizations/{organization}' if organization else ''}/settings/apps"
