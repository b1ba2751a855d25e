"""One claimed effect's dealings with GitHub. Each makes at most one write, which is what the outbox has paced."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from msgspec import convert

from app.core.model.change import Change
from app.github.client import TIMEOUT, GitHub, Response, timestamp
from app.github.payloads import Comment
from app.github.refusals import unless_missing, with_current_permissions
from app.service.steering import Steering
from app.store.intake import LEASE
from app.store.outbox import Claim, Outbox

# For this long after its lease ran out, GitHub may still be working on a dead worker's call.
ORPHAN_WAIT = TIMEOUT - LEASE
_CLOCK_SLACK = 600


class Later(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


def marker(key: str) -> str:
    return f"<!-- steersman:{key} -->"


class EffectCall:
    def __init__(self, steering: Steering, outbox: Outbox, github: GitHub, claim: Claim) -> None:
        self.steering, self.outbox, self.github, self.claim = steering, outbox, github, claim
        self.repository = f"/repos/{claim.repository.name}"
        self.issue = f"{self.repository}/issues/{claim.issue.number}"
        self.wrote = False
        # Until then, a comment whose call was cut off may still appear.
        self.comment_settled_at = 0.0

    async def write(self, method: str, path: str, body: object = None) -> Response:
        self.wrote, installation = True, self.claim.repository.installation
        call = partial(self.github.call, method, path, body, installation=installation)
        return await with_current_permissions(self.github, installation, call)

    async def edit(self, comment_id: int, body: str) -> bool:
        """False if someone deleted the comment."""
        path = f"{self.repository}/issues/comments/{comment_id}"
        return await unless_missing(self.write("PATCH", path, {"body": body})) is not None

    async def change(self, rule: Callable[[Change], None]) -> None:
        await asyncio.to_thread(lambda: self.steering.change(self.steering.load(self.claim.issue), rule))

    async def post_once(self, key: str, text: str, since: float, number: int | None = None) -> Comment:
        """GitHub has no idempotency key, so each comment carries a marker that a second try looks for."""
        path = self._comments(number)
        if self.claim.tries > 1 and (posted := await self._find(path, key, since)):
            return posted
        if self.claim.orphaned:
            raise Later(ORPHAN_WAIT)
        self.comment_settled_at = time.monotonic() + TIMEOUT
        posting = await self.write("POST", path, {"body": f"{text}\n\n{marker(key)}"})
        return convert(posting.data, Comment)

    async def reply_once(self, key: str, text: str, since: float, number: int | None) -> None:
        """Only replies are looked for after a replay: a request's id may since have gone to another request."""
        replayed_since = await asyncio.to_thread(self.outbox.replayed_since)
        if replayed_since is None or not await self._find(self._comments(number), key, replayed_since):
            await self.post_once(key, text, since, number)

    def _comments(self, number: int | None) -> str:
        return f"{self.repository}/issues/{number or self.claim.issue.number}/comments"

    async def _find(self, path: str, key: str, since: float) -> Comment | None:
        query = f"?per_page=100&since={timestamp(max(0, since - _CLOCK_SLACK))}"
        async for page in self.github.pages(path + query, installation=self.claim.repository.installation):
            for comment in convert(page.data, list[Comment]):
                if self._is_ours(comment) and (comment.body or "").rstrip().endswith(marker(key)):
                    return comment
        return None

    def _is_ours(self, comment: Comment) -> bool:
        user, app = comment.user, comment.performed_via_github_app
        return bool(user and not user.is_person) and (not app or str(app.id) == self.steering.settings.app_id)
