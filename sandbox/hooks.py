"""Builds, signs, sends and logs webhook deliveries."""

import bisect
import hmac
import json
import time
import uuid
from urllib.parse import urlencode, urlsplit

from aiohttp import ClientError, ClientTimeout

from sandbox.model import Account, Attempt, Comment, Delivery, Installation, Issue, Json, Repo
from sandbox.records import Deliver, Event, Signed
from sandbox.views import accounts, issues
from sandbox.world import World

TIMEOUT = ClientTimeout(total=10)


def is_loopback(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "http" and parts.hostname in ("127.0.0.1", "localhost", "::1")


def create(w: World, event: str, payload: Json, form: bool = False) -> Delivery:
    delivery = Delivery(str(uuid.uuid4()), event, payload, form)
    w.deliveries[delivery.guid] = delivery
    return delivery


def about_installation(w: World, event: str, action: str, it: Installation, **parts: object) -> Delivery:
    common = {"installation": accounts.installation(w, it), "sender": accounts.user(w, it.account)}
    return create(w, event, {"action": action, **parts, **common})


def about_repo(
    w: World, event: str, action: str, repo: Repo, sender: Account, parts: Json, form: bool = False
) -> Delivery | None:
    """None if the App would not be told."""
    installation = repo.installation
    if installation is None or installation.suspended_at or event not in w.app.events:
        return None
    payload = {"action": action, **parts, "repository": accounts.repo(w, repo)}
    if repo.owner.type == "Organization":
        payload["organization"] = accounts.organization(w, repo.owner)
    payload["sender"] = accounts.user(w, sender)
    payload["installation"] = {"id": installation.id, "node_id": f"MDIz{installation.id}"}
    return create(w, event, payload, form)


def about_issue(w: World, action: str, it: Issue, sender: Account, **parts: object) -> Delivery | None:
    it.updated_at = max(it.updated_at, w.now())
    if it.head_sha:
        pull = {"number": it.number, "pull_request": issues.pull_request(w, it), **parts}
        return about_repo(w, "pull_request", action, it.repo, sender, pull)
    return about_repo(w, "issues", action, it.repo, sender, {"issue": issues.issue(w, it), **parts})


def about_comment(
    w: World,
    action: str,
    it: Comment,
    sender: Account,
    *,
    form: bool = False,
    changes: Json | None = None,
) -> Delivery | None:
    if it.kind == "comment":
        event = "issue_comment"
        parts = {"issue": issues.issue(w, it.issue), "comment": issues.comment(w, it)}
    elif it.kind == "diff":
        event = "pull_request_review_comment"
        parts = {"comment": issues.diff_comment(w, it), "pull_request": issues.pull_request(w, it.issue)}
    else:
        event = "pull_request_review"
        parts = {"review": issues.review(w, it), "pull_request": issues.pull_request(w, it.issue)}
    if changes:
        parts["changes"] = changes
    return about_repo(w, event, action, it.issue.repo, sender, parts, form)


def sign(w: World, delivery: Delivery) -> Signed:
    text = json.dumps(delivery.payload, separators=(",", ":"), ensure_ascii=False)
    if delivery.form:
        text = urlencode({"payload": text})
    secret, body = w.app.webhook_secret.encode(), text.encode()
    headers = {
        "Content-Type": "application/x-www-form-urlencoded" if delivery.form else "application/json",
        "User-Agent": "GitHub-Hookshot/sandbox",
        "X-GitHub-Event": delivery.event,
        "X-GitHub-Delivery": delivery.guid,
        "X-GitHub-Hook-ID": "1",
        "X-GitHub-Hook-Installation-Target-Type": "integration",
        "X-GitHub-Hook-Installation-Target-ID": str(w.app.id),
        "X-Hub-Signature": "sha1=" + hmac.digest(secret, body, "sha1").hex(),
        "X-Hub-Signature-256": "sha256=" + hmac.digest(secret, body, "sha256").hex(),
    }
    return Signed(headers, text)


def log(w: World, delivery: Delivery, status: int, duration: float = 0) -> int:
    again = delivery.guid in w.attempted
    w.attempted.add(delivery.guid)
    w.attempts.append(Attempt(w.next_id("attempt"), delivery, w.now(), duration, status, again, w.log_lag))
    w.changed()
    return status


def kept_attempts(w: World) -> list[Attempt]:
    """The log, oldest first, once what has outlived the retention is dropped."""
    del w.attempts[: bisect.bisect(w.attempts, w.now() - w.retention, key=lambda each: each.delivered_at)]
    return w.attempts


async def send(w: World, delivery: Delivery) -> int:
    urls, status, started = w.app.hook_urls, 0, time.monotonic()
    # A manifest may name any host; the sandbox treats all but this machine as not answering.
    if urls and is_loopback(url := urls[next(w.turns) % len(urls)]):
        signed = sign(w, delivery)
        try:
            async with w.http.post(
                url, data=signed.body, headers=signed.headers, timeout=TIMEOUT, allow_redirects=False
            ) as response:
                await response.read()
                status = response.status
        except (ClientError, TimeoutError):
            pass
    return log(w, delivery, status, time.monotonic() - started)


async def announce(
    w: World, id: int, delivery: Delivery | None, deliver: Deliver, at: float | None = None
) -> Event:
    created_at, status = int(w.now() if at is None else at), None
    w.changed()
    if delivery and deliver == "never":
        del w.deliveries[delivery.guid]
        delivery = None
    if delivery and deliver != "held":
        status = await send(w, delivery) if deliver == "now" else log(w, delivery, 0)
    return Event(id, created_at, delivery.guid if delivery else "", status)


def echo(w: World, delivery: Delivery | None) -> None:
    """Tells the App of its own action, without holding up the answer to it."""
    if delivery:
        w.spawn(send(w, delivery))
