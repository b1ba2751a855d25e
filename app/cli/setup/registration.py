"""What we ask GitHub for, and what it gives back."""

import asyncio
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from pydantic import Field, ValidationError

from app.cli.manifest import load_manifest
from app.github.client import GitHub, Host, Response, checked
from app.github.credentials import Credentials
from app.github.errors import GitHubError, Refused, Throttled
from app.github.registered_app import RegisteredApp, apps_url
from app.settings import Settings, Site

# GitHub logs deliveries only for an active webhook. Nobody can own this name, so each one fails, shows
# nobody a private comment, and waits in the log for the server to catch up.
NOWHERE = "https://steersman.invalid"


class KeyDelayed(Exception):
    """The code may still be good."""


class KeyLost(Exception):
    pass


class CreatedApp(RegisteredApp):
    client_id: str
    client_secret: str = Field(repr=False)
    pem: str = Field(repr=False)
    webhook_secret: str | None = Field(None, repr=False)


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

    def redeem(self, code: str) -> CreatedApp:
        api = self.site.github_api_url

        async def convert() -> Response:
            async with Host(api) as github:
                return await github.send("POST", f"/app-manifests/{quote(code, safe='')}/conversions")

        try:
            return CreatedApp.model_validate_json(checked(asyncio.run(convert())).body)
        except GitHubError as error:
            # GitHub gives a 422 for too many calls too, so only a 404 is final.
            if isinstance(error, Refused) and error.status == 404:
                raise KeyLost(
                    "GitHub refused the code, which works once and for an hour, so that App's key is out of reach. "
                    f"Delete that App at {self.apps_url}, and create another."
                ) from None
            wait = (
                f" It asks for a wait of {error.seconds or 60:.0f} s." if isinstance(error, Throttled) else ""
            )
            raise KeyDelayed(
                f"The App exists, but its key has not arrived. {str(error).rstrip('.')}.{wait}"
            ) from None
        except ValidationError:
            raise KeyDelayed(
                f"{api} did not answer as GitHub does. Check STEERSMAN_GITHUB_API_URL."
            ) from None


def look_up(settings: Settings) -> tuple[RegisteredApp, bool | None]:
    """The saved App, and whether it is public."""

    async def ask() -> tuple[RegisteredApp, bool | None]:
        async with GitHub(Credentials(settings)) as github:
            app = RegisteredApp.model_validate((await github.read("/app")).data)
            return app, await app.is_public(github)

    return asyncio.run(ask())
