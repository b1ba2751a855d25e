"""Whom the App is open to. Anyone can install a public one, and only its owner's people can sign in to a private one."""

from collections.abc import AsyncIterator
from typing import Any

from app.cli.doctor.finding import Finding, fail, ok, warn
from app.github.client import GitHub
from app.github.registered_app import RegisteredApp
from app.settings import Settings

Json = dict[str, Any]


async def audience_findings(
    settings: Settings, github: GitHub, app: RegisteredApp, installations: list[Json]
) -> AsyncIterator[Finding]:
    own = next((each for each in installations if each["target_id"] == app.owner.id), None)
    public = await app.is_public(github)
    if public is None and any(each is not own for each in installations):
        public = True
    if public is None:
        yield Finding(
            "note",
            "owners",
            "GitHub will not say whether the App is public, so who may install it and sign in was not checked.",
        )
    elif public:
        yield _owners(settings, app, installations)
    elif settings.has_inbox and app.owner.login:
        yield await _sign_in(settings, github, app, own)


def _owners(settings: Settings, app: RegisteredApp, installations: list[Json]) -> Finding:
    if owners := settings.owners:
        return ok("owners", f"The App is public, and only {', '.join(sorted(owners))} will be served.")
    accounts = [each["account"] or {} for each in installations if each["target_id"] != app.owner.id]
    others = [f"{each['login']}:{each['id']}" for each in accounts if "login" in each]
    return fail(
        "owners",
        "The App is public and no owners are set, so anyone who installs it is served.",
        f"Set STEERSMAN_OWNERS={app.owner.login}:{app.owner.id}."
        + (f" Add those of these that are yours: {','.join(others[:20])}" if others else ""),
    )


async def _sign_in(settings: Settings, github: GitHub, app: RegisteredApp, own: Json | None) -> Finding:
    owner = app.owner.login
    outside = app.others_among(settings.everyone_listed)
    if not app.person:
        if not own or own["suspended_at"] or "members" not in own["permissions"]:
            return Finding(
                "note",
                "sign-in",
                f"The App is private, so only members of {owner} can sign in to the inbox. "
                "Once it is installed with the permission members: read, this line names anyone who cannot.",
            )
        async for page in github.pages(f"/orgs/{owner}/members?per_page=100", installation=own["id"]):
            outside -= {each["login"].lower() for each in page.data}
            if not outside:
                break
    if not outside:
        return ok("sign-in", f"The App is private to {owner}, which admits everyone listed.")
    remedy = app.how_to_admit(settings.github_web_url, has_owners=bool(settings.owners))
    return warn("sign-in", app.locks_out(outside), remedy)
