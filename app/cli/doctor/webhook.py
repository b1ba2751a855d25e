"""Whether deliveries reach us. GitHub's log is the only record of those that we refused."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from app.cli.doctor.finding import Finding, fail, ok, span, warn
from app.cli.setup.registration import NOWHERE
from app.core.text.units import counted
from app.github.client import GitHub
from app.github.errors import Refused
from app.settings import Settings

_WHERE = "in the App's settings on GitHub"


async def _hook(github: GitHub) -> tuple[str, dict[str, Any]]:
    try:
        config = (await github.read("/app/hook/config")).data
    except Refused:
        config = {}
    return config.get("url") or "", config


async def hook_url(settings: Settings, github: GitHub) -> AsyncIterator[Finding]:
    url, config = await _hook(github)
    expected = f"{settings.public_url or 'https://YOUR-HOST'}/webhook"
    parts = urlsplit(url)
    # A relay's address, or one with a password in it, is a secret, and this output gets pasted around.
    shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" + (
        parts.path if parts.path.endswith("/webhook") or len(parts.path) < 2 else "/..."
    )
    remedy = f"Set the webhook's URL to {expected} {_WHERE}."
    if not url:
        yield fail("hook URL", "The App has no webhook, so no comment reaches us.", remedy)
    elif url.startswith(NOWHERE):
        late = f"The App has no public URL, so a comment can take {span(settings.catch_up_seconds)} to act."
        if not settings.public_url:
            remedy = f"To have it act at once, get a public address and set STEERSMAN_PUBLIC_URL. {remedy}"
        yield warn("hook URL", late, remedy)
    elif settings.public_url and url != expected:
        yield warn(
            "hook URL", f"GitHub delivers to {shown}, which is not under STEERSMAN_PUBLIC_URL.", remedy
        )
    elif not parts.path.endswith("/webhook"):
        yield warn(
            "hook URL",
            f"{shown} does not end in /webhook. A relay that answers for us hides outages.",
            remedy,
        )
    elif str(config.get("insecure_ssl")) == "1":
        yield warn(
            "hook URL",
            f"GitHub does not check the certificate of {shown}.",
            f"Enable SSL verification {_WHERE}.",
        )
    else:
        yield ok("hook URL", shown)


async def deliveries(github: GitHub, github_now: float) -> AsyncIterator[Finding]:
    newest_first = (await github.read("/app/hook/deliveries?per_page=100")).data
    if not newest_first:
        yield warn("last delivery", "GitHub's log has none.", "Comment /help on an issue, and look again.")
        return
    last = newest_first[0]
    what = (
        f"{last['event']}, {span(github_now - datetime.fromisoformat(last['delivered_at']).timestamp())} ago"
    )
    if 200 <= last["status_code"] < 300:
        yield ok("last delivery", f"{what}, answered {last['status_code']}.")
    elif (await _hook(github))[0].startswith(NOWHERE):
        yield ok("last delivery", f"{what}. With no public URL, the server fetches it from GitHub's log.")
    else:
        yield warn(
            "last delivery",
            f"{what}, failed: {last['status']}. Until deliveries arrive, comments act only at each catch-up.",
            "It reached a server that refused it: see the line on signatures."
            if last["status_code"] == 401
            else "Check that the server is running, and that the hook URL reaches it from the internet.",
        )
    verdicts = [
        row["status_code"]
        for row in newest_first
        if row["status_code"] == 401 or 200 <= row["status_code"] < 300
    ]
    rejected = f"{verdicts.count(401)} of the last {counted(len(newest_first), 'delivery', 'deliveries')}"
    remedy = f"Give STEERSMAN_WEBHOOK_SECRET and the webhook {_WHERE} the same secret. No proxy may alter the body."
    if verdicts[:1] == [401]:
        yield fail("signatures", f"{rejected} had a rejected signature, the newest included.", remedy)
    elif 401 in verdicts:
        yield warn(
            "signatures",
            f"{rejected} had a rejected signature. The newest was accepted.",
            f"If it recurs: {remedy}",
        )
    else:
        yield ok(
            "signatures", f"None rejected in the last {counted(len(newest_first), 'delivery', 'deliveries')}."
        )
