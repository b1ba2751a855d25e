"""What we ask GitHub for, and what it gives back."""

import asyncio
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, Field, ValidationError

from app.cli.manifest import load_manifest
from app.github.client import Host, Response
from app.github.errors import Unavailable
from app.settings import Site

# GitHub logs deliveries only for an active webhook. Nobody can own this name, so each one fails, shows
# nobody a private comment, and waits in the log for the server to catch up.
NOWHERE = "https://steersman.invalid"


class NotCreated(Exception):
    pass


class Owner(BaseModel):
    login: str | None = None  # an enterprise has none
    type: str | None = None


class CreatedApp(BaseModel):
    id: int
    html_url: str
    owner: Owner | None = None
    client_id: str
    client_secret: str = Field(repr=False)
    pem: str = Field(repr=False)
    webhook_secret: str | None = Field(None, repr=False)

    @property
    def creator(self) -> str | None:
        """Known only when a person owns the App."""
        return self.owner.login if self.owner and self.owner.type == "User" else None

    @property
    def install_url(self) -> str:
        return f"{self.html_url}/installations/new"


@dataclass(frozen=True)
class Registration:
    site: Site
    organization: str | None
    wake_actions: bool

    def form_url(self, state: str) -> str:
        owner = f"/organizations/{quote(self.organization, safe='')}" if self.organization else ""
        return f"{self.site.github_web_url}{owner}/settings/apps/new?state={state}"

    def manifest(self, redirect_url: str) -> dict[str, Any]:
        public_url = self.site.public_url
        manifest = load_manifest()
        if self.wake_actions:
            manifest["default_permissions"]["actions"] = "write"
        homes = dict.fromkeys(filter(None, (public_url, self.site.local_url)))
        return manifest | {
            "url": public_url or self.site.github_web_url,
            "hook_attributes": {"url": f"{public_url or NOWHERE}/webhook", "active": True},
            "redirect_url": redirect_url,
            "callback_urls": [f"{home}/auth/callback" for home in homes],
        }

    def redeem(self, code: str) -> CreatedApp:
        api = self.site.github_api_url

        async def convert() -> Response:
            async with Host(api) as github:
                return await github.send("POST", f"/app-manifests/{quote(code, safe='')}/conversions")

        try:
            response = asyncio.run(convert())
        except Unavailable as error:
            raise NotCreated(f"{error}. Reload this page to try again.") from None
        if response.status >= 500:
            raise NotCreated(f"GitHub answered {response.status}. Reload this page to try again.")
        if response.status >= 400:
            raise NotCreated(
                f"GitHub refused the code ({response.status}), which works once and for an hour. "
                "Delete the unfinished App on GitHub, and run setup again."
            )
        try:
            return CreatedApp.model_validate_json(response.body)
        except ValidationError:
            raise NotCreated(
                f"{api} did not answer as GitHub does. Check STEERSMAN_GITHUB_API_URL."
            ) from None
