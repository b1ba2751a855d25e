"""The App's settings, the clock, and what goes wrong."""

import re
from typing import Annotated

from pydantic import Field

from sandbox import hooks
from sandbox.faults import Fault, Script
from sandbox.limits import Limits
from sandbox.model import Refusal
from sandbox.world import World

Positive = Annotated[int, Field(gt=0)]


async def environment(w: World) -> dict[str, str]:
    """The settings that point a server at this sandbox's App."""
    return {
        "STEERSMAN_APP_ID": str(w.app.id),
        "STEERSMAN_PRIVATE_KEY": w.app.pem,
        "STEERSMAN_WEBHOOK_SECRET": w.app.webhook_secret,
        "STEERSMAN_GITHUB_API_URL": w.api_url,
        "STEERSMAN_CLIENT_ID": w.app.client_id,
        "STEERSMAN_CLIENT_SECRET": w.app.client_secret,
    }


async def deliver_to(w: World, *urls: str) -> None:
    """Sets the webhook URLs, which are used in turn. With none, every delivery goes unanswered."""
    for url in urls:
        if not hooks.is_loopback(url):
            raise Refusal(422, f"The sandbox delivers only to http://127.0.0.1 or localhost, not to {url}.")
    w.app.hook_urls = list(urls)


async def configure_app(
    w: World,
    *,
    permissions: dict[str, str] | None = None,
    accepted: bool = True,
    events: list[str] | None = None,
    webhook_secret: str | None = None,
    callback_urls: list[str] | None = None,
    echo: bool | None = None,
    public: bool | None = None,
    owner: str | None = None,
) -> None:
    """Replaces what is given. Permissions reach new tokens, if installations `accepted` them."""
    if permissions is not None:
        w.app.permissions = permissions
        for installation in w.installations.values() if accepted else ():
            installation.permissions = dict(permissions)
    w.app.events = w.app.events if events is None else events
    w.app.webhook_secret = webhook_secret or w.app.webhook_secret
    w.app.callback_urls = w.app.callback_urls if callback_urls is None else callback_urls
    w.app.public = w.app.public if public is None else public
    w.app.owner = w.account(owner) if owner else w.app.owner
    w.echo = w.echo if echo is None else echo


async def now(w: World) -> float:
    return w.now()


async def set_clock_offset(w: World, seconds: float) -> None:
    """Puts GitHub's clock this far ahead of the machine's."""
    w.clock_offset = seconds


async def set_retention(w: World, seconds: float) -> None:
    w.retention = seconds


async def set_log_lag(w: World, seconds: float) -> None:
    """Later attempts show in the log only after this long by GitHub's clock, under the time when they were made."""
    w.log_lag = seconds


async def set_graphql_lag(w: World, seconds: float) -> None:
    """GraphQL finds no comment that is younger than this."""
    w.graphql_lag = seconds


async def forget_deliveries(w: World) -> None:
    """Empties the App's delivery log, as if the retention had passed."""
    w.attempts.clear()


async def expire_tokens(w: World) -> None:
    w.tokens.clear()


async def fail(
    w: World,
    fault: Fault,
    *,
    method: str | None = None,
    path: str = "",
    times: int = 1,
    installation_id: int | None = None,
    seconds: float | None = None,
) -> None:
    """Spoils the next calls whose path has a match for the regular expression `path`."""
    try:
        pattern = re.compile(path)
    except re.error as error:
        raise Refusal(422, f"path is not a regular expression: {error}") from None
    w.faults.scripts.append(
        Script(fault, method and method.upper(), pattern, times, installation_id, seconds)
    )


async def fail_randomly(
    w: World,
    *,
    seed: int,
    bad_gateway: float = 0,
    lose: float = 0,
    primary: float = 0,
    secondary: float = 0,
    secondary_bare: float = 0,
    expire_tokens: float = 0,
    seconds: float = 1,
) -> None:
    """Gives each call these chances of each fault. Rate limits ask for a wait of `seconds`."""
    w.faults.dice.seed(seed)
    w.faults.seconds = seconds
    w.faults.chances = {
        502: bad_gateway,
        "lose": lose,
        "primary": primary,
        "secondary": secondary,
        "secondary_bare": secondary_bare,
        "expire_tokens": expire_tokens,
    }


async def heal(w: World) -> None:
    """Ends all scripted and random faults."""
    w.faults.scripts, w.faults.chances = [], {}


async def set_latency(w: World, seconds: float) -> None:
    w.faults.latency = seconds


async def enforce_limits(
    w: World,
    enforced: bool = True,
    *,
    writes_per_minute: Positive = 80,
    writes_per_hour: Positive = 500,
    calls_per_hour: Positive = 5000,
    concurrent: Positive = 100,
) -> None:
    """Holds each installation to GitHub's limits, counted from now."""
    w.limits = Limits(enforced, writes_per_minute, writes_per_hour, calls_per_hour, concurrent)


async def record(w: World, recording: bool = True) -> None:
    """Keeps whole requests and answers for `exchanges`."""
    w.recording = recording
