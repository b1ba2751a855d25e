"""What GitHub says of the App: its key, our clock, its permissions and its installations."""

import time
from collections.abc import AsyncIterator, Iterator
from typing import Any

from app.cli.doctor.audience import audience_findings
from app.cli.doctor.finding import Finding, fail, ok, span, warn
from app.cli.doctor.webhook import deliveries, hook_url
from app.cli.doctor.workflows import workflow_findings
from app.cli.manifest import load_manifest
from app.core.messages import some
from app.core.text.units import counted
from app.github.catch_up.installations import list_installations
from app.github.client import GitHub
from app.github.credentials import Credentials
from app.github.errors import GitHubError
from app.github.lookups import repository_names
from app.github.registered_app import RegisteredApp
from app.settings import Settings

# Everything else works without it, so its lack is only a warning.
_CONTENTS = "contents: read, which it needs to open pull requests in private repositories"
_LEVELS = {"read": 1, "write": 2, "admin": 3}
_NOTICEABLE_SKEW = 10
# Past these, leases and deadlines are off by minutes, and GitHub refuses a JWT that is dated by our clock.
_MOST_AHEAD, _MOST_BEHIND = 60, 240

Json = dict[str, Any]


async def github_findings(settings: Settings) -> AsyncIterator[Finding]:
    async with GitHub(Credentials(settings)) as github:
        try:
            # Asked without credentials, so that it is checked whatever the key. Any answer is dated.
            dated = await github.send("GET", "/rate_limit")
            ahead = time.time() - dated.date - 0.5
        except (GitHubError, KeyError, ValueError) as error:
            yield fail(
                "GitHub",
                f"{settings.github_api_url} does not answer ({error}). "
                "The key, the clock, the App and its deliveries were not checked.",
                "Check the network, any proxy, and STEERSMAN_GITHUB_API_URL.",
            )
            return
        yield _clock(ahead)
        try:
            app = (await github.read("/app")).data
        except GitHubError as error:
            yield fail(
                "key",
                f"{error}. The App and its deliveries were not checked.",
                "A 401 or 404 means a wrong STEERSMAN_APP_ID or private key. Otherwise try again.",
            )
            return
        yield ok("key", f"GitHub accepts it, for the App {app['slug']}.")
        checks = {
            "installations": _app_and_installations(settings, github, app),
            "hook URL": hook_url(settings, github),
            "deliveries": deliveries(github, time.time() - ahead),
        }
        for topic, findings in checks.items():
            try:
                async for finding in findings:
                    yield finding
            except GitHubError as error:
                yield fail(topic, f"Could not be checked: {error}.", "Try again.")


def _clock(ahead: float) -> Finding:
    if abs(ahead) < _NOTICEABLE_SKEW:
        return ok("clock", "It agrees with GitHub's.")
    return (warn if -_MOST_BEHIND < ahead < _MOST_AHEAD else fail)(
        "clock",
        f"It is {span(abs(ahead))} {'ahead of' if ahead > 0 else 'behind'} GitHub's.",
        "Turn on this machine's time synchronisation: deadlines and leases go by its clock.",
    )


async def _app_and_installations(settings: Settings, github: GitHub, app: Json) -> AsyncIterator[Finding]:
    found = await list_installations(github)
    installations = [each for each in found if settings.serves(each["target_id"])]
    repositories = {
        each["id"]: await repository_names(github, each["id"])
        for each in installations
        if not each["suspended_at"]
    }
    everywhere = [name for names in repositories.values() for name in names]
    for finding in _app(app, _wakes(settings, everywhere) or settings.policy_for(()).wake is not None):
        yield finding
    if not installations:
        yield fail(
            "installations",
            f"The App is installed {'for none of the owners' if found else 'nowhere'}.",
            f"Install it at {app['html_url']}/installations/new"
            + (", or add your account, from the next line, to STEERSMAN_OWNERS." if found else ""),
        )
    if ignored := [each for each in found if not settings.serves(each["target_id"])]:
        named = some((f"{_account(each)}:{each['target_id']}" for each in ignored), 10)
        yield Finding("note", "installations", f"Not among the owners, and so ignored: {named}.")
    for each in installations:
        names = repositories.get(each["id"], [])
        yield _installation(each, len(names), _wakes(settings, names))
        if "actions" in each["permissions"]:
            async for finding in workflow_findings(settings, github, each["id"], names):
                yield finding
    async for finding in audience_findings(settings, github, RegisteredApp.model_validate(app), found):
        yield finding


def _account(installation: Json) -> str:
    account = installation["account"] or {}
    return str(account.get("login") or account.get("slug") or installation["id"])


def _wakes(settings: Settings, repositories: list[str]) -> bool:
    return any(settings.policy_for((name,)).wake for name in repositories)


def _lacking_permissions(holder: Json, wakes: bool) -> list[str]:
    needed = load_manifest()["default_permissions"] | ({"actions": "write"} if wakes else {})
    return [
        f"{name}: {level}" + (" (to wake the workflow that the settings name)" if name == "actions" else "")
        for name, level in needed.items()
        if name != "contents" and _LEVELS.get(holder["permissions"].get(name), 0) < _LEVELS[level]
    ]


def _lacking_events(holder: Json) -> list[str]:
    return [event for event in load_manifest()["default_events"] if event not in holder["events"]]


def _app(app: Json, wakes: bool) -> Iterator[Finding]:
    remedy = "Add that in the App's settings on GitHub, under Permissions & events."
    if lacking := _lacking_permissions(app, wakes):
        yield fail("permissions", f"The App lacks {', '.join(lacking)}.", remedy)
    elif "contents" not in app["permissions"]:
        yield warn("permissions", f"The App lacks {_CONTENTS}.", remedy)
    else:
        yield ok("permissions", f"The App has all of app.yml's{', and may wake workflows' if wakes else ''}.")
    if lacking := _lacking_events(app):
        yield fail("events", f"The App is not sent {', '.join(lacking)}.", remedy)
    else:
        yield ok("events", "The App is sent all of app.yml's.")


def _installation(installation: Json, repositories: int, wakes: bool) -> Finding:
    owner, page = _account(installation), installation["html_url"]
    if installation["suspended_at"]:
        return fail(
            "installations",
            f"{owner} has suspended it, so its runs answer `hold`.",
            f"Unsuspend it at {page}",
        )
    accept = f"Once the App asks for that, an owner accepts it at {page}"
    if lacking := _lacking_permissions(installation, wakes) + _lacking_events(installation):
        return fail("installations", f"{owner} has not granted {', '.join(lacking)}.", accept)
    if "contents" not in installation["permissions"]:
        return warn("installations", f"{owner} has not granted {_CONTENTS}.", accept)
    if not repositories:
        return warn("installations", f"{owner} has given it no repository.", f"Choose some at {page}")
    return ok("installations", f"{owner}, with {counted(repositories, 'repository', 'repositories')}.")
