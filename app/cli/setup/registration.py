"""What we ask GitHub for, and what it has on record."""

import asyncio
from dataclasses import dataclass
from typing import Any

from app.cli.manifest import load_manifest
from app.github.client import GitHub
from app.github.credentials import Credentials
from app.github.registered_app import RegisteredApp, apps_url
from app.settings import Settings, Site

# GitHub logs deliveries only for an active webhook. Nobody can own this name, so each one fails, shows
# nobody a private comment, and waits in the log for the server to catch up.
NOWHERE = "https://steersman.invalid"


@dataclass(frozen=True)
class Registration:
    site: Site
    organization: str | None
    wake_actions: bool

    @property
    def apps_url(self) -> str:
        return apps_url(self.site.github_web_url, self.organization)

    def manifest(self, redirect_url: str, *, public: bool) -> dict[str, Any]:
        public_url = self.site.public_url
        manifest = load_manifest()
        if self.wake_actions:
            manifest["default_permissions"]["actions"] = "write"
        if self.organization:
            manifest["default_permissions"]["members"] = "read"
            manifest["default_events"] += ["membership", "team"]
        homes = dict.fromkeys(filter(None, (public_url, self.site.local_url)))
        return manifest | {
            "public": public,
            "url": public_url or self.site.github_web_url,
            "hook_attributes": {"url": f"{public_url or NOWHERE}/webhook", "active": True},
            "redirect_url": redirect_url,
            "callback_urls": [f"{home}/auth/callback" for home in homes],
        }


def look_up(settings: Settings) -> tuple[RegisteredApp, bool | None]:
    """The saved App, and whether it is public."""

    async def ask() -> tuple[RegisteredApp, bool | None]:
        async with GitHub(Credentials(settings)) as github:
            app = RegisteredApp.model_validate((await github.read("/app")).data)
            return app, await app.is_public(github)

    return asyncio.run(ask())
