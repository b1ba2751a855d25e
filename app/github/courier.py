"""Carrying out one effect on GitHub, and saying how that ended."""

import asyncio
import hashlib
import random
import time
from collections.abc import Callable
from functools import partial

import structlog

from app.core import receive
from app.core.effects import (
    Announce,
    CheckPermission,
    Effect,
    React,
    Reply,
    SetLabel,
    ShowStatus,
    WakeWorkflow,
)
from app.core.inputs import IssueKey
from app.core.summary import summary
from app.core.turn import Turn
from app.github import lookups
from app.github.client import TIMEOUT, GitHub, Response, timestamp
from app.github.comments import request_comment
from app.github.errors import Refused, Throttled, Unavailable
from app.github.payloads import Comment
from app.service.steering import Steering
from app.store.inbox import LEASE
from app.store.outbox import Claim, Landing, Letter, StatusComment

log = structlog.get_logger()

LABEL = "needs-human"
_LONGEST_BACK_OFF = 60
_GIVE_UP_AFTER = 7 * 86_400
_CLOCK_SLACK = 600


class _Later(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


async def deliver(steering: Steering, github: GitHub, claim: Claim) -> Landing:
    """Never raises: whatever goes wrong, the effect is tried again or ends quietly."""
    back_off = min(_LONGEST_BACK_OFF, 0.5 * 2 ** min(claim.tries - 1, 10)) * random.uniform(0.8, 1)
    letter = errand = None
    try:
        letter = claim.letter()
        errand = Errand(steering, github, claim, letter)
        await errand.run(letter.effect)
    except _Later as later:
        return Landing(claim, "retry", later.seconds, wrote=bool(errand and errand.wrote))
    except Throttled as error:
        seconds = error.seconds if error.seconds is not None else min(900, 60 * claim.tries)
        log.warning("GitHub asked us to wait", installation=claim.lane, seconds=seconds, why=str(error))
        return Landing(claim, "throttled", seconds, wrote=False)
    except Refused as error:
        # Locked, archived and deleted targets; a missing permission shows here, and in `doctor`.
        log.info(
            "GitHub refused an effect", effect=claim.id, delivery=letter and letter.delivery, why=str(error)
        )
        return Landing(claim, "done", wrote=False)
    except Exception as error:
        why = str(error) if isinstance(error, Unavailable) else type(error).__name__
        expired = letter is not None and time.time() > letter.since + _GIVE_UP_AFTER
        log.warning(
            "an effect failed",
            effect=claim.id,
            delivery=letter and letter.delivery,
            why=why,
            retry=not expired,
        )
        wrote = bool(errand and errand.wrote) and (not isinstance(error, Unavailable) or error.unanswered)
        return Landing(claim, "done" if expired else "retry", back_off, wrote=wrote)
    first_reaction = isinstance(letter.effect, React) and letter.effect.content != "rocket"
    latency = max(0.0, time.time() - letter.since) if first_reaction else None
    return Landing(claim, "done", letter.effect.delay, wrote=errand.wrote, latency=latency)


class Errand:
    """Each makes at most one write, which is what the outbox has paced."""

    def __init__(self, steering: Steering, github: GitHub, claim: Claim, letter: Letter) -> None:
        self._steering, self._github, self._claim, self._letter = steering, github, claim, letter
        self._repository = f"/repos/{claim.repository.name}"
        self._issue = f"{self._repository}/issues/{claim.issue.number}"
        self.wrote = False

    async def run(self, effect: Effect) -> None:
        match effect:
            case React(source=source):
                threads = "pulls" if source.kind == "diff_comment" else "issues"
                path = f"{self._repository}/{threads}/comments/{source.id}/reactions"
                await self._write("POST", path, {"content": effect.content})
            case Reply():
                await self._post_once(effect.key, effect.text, effect.thread)
            case Announce():
                await self._announce(effect)
            case SetLabel(present=True):
                await self._write("POST", f"{self._issue}/labels", {"labels": [LABEL]})
            case SetLabel():
                await self._write("DELETE", f"{self._issue}/labels/{LABEL}")
            case ShowStatus():
                await self._show_status()
            case CheckPermission():
                can_write = await lookups.can_write(self._github, self._claim.repository, effect.login)
                await self._change(lambda turn: receive.permission_known(turn, effect, can_write))
            case WakeWorkflow():
                issue = f"{self._claim.repository.name}#{self._claim.issue.number}"
                path = f"{self._repository}/actions/workflows/{effect.workflow}/dispatches"
                await self._write("POST", path, {"ref": effect.ref, "inputs": {"issue": issue}})

    async def _write(self, method: str, path: str, body: object = None) -> Response:
        self.wrote = True
        return await self._github.call(method, path, body, installation=self._claim.repository.installation)

    async def _change(self, rule: Callable[[Turn], None]) -> None:
        steering = self._steering
        await asyncio.to_thread(lambda: steering.change(steering.load(self._claim.issue), rule))

    async def _post_once(self, key: str, text: str, thread: IssueKey | None = None) -> Comment:
        """GitHub has no idempotency key, so each comment carries a marker that a second try looks for."""
        elsewhere = thread is not None and thread.repository_id == self._claim.repository.id
        path = (
            f"{self._repository}/issues/{thread.number}/comments"
            if thread and elsewhere
            else f"{self._issue}/comments"
        )
        marker = _marker(key)
        if self._claim.tries > 1 and (posted := await self._find(path, marker)):
            return posted
        if self._claim.orphaned:
            # GitHub may still be working on the dead worker's call.
            raise _Later(TIMEOUT - LEASE)
        return Comment.model_validate((await self._write("POST", path, {"body": f"{text}\n\n{marker}"})).data)

    async def _find(self, path: str, marker: str) -> Comment | None:
        query = f"?per_page=100&since={timestamp(self._letter.since - _CLOCK_SLACK)}"
        async for page in self._github.pages(path + query, installation=self._claim.repository.installation):
            for comment in map(Comment.model_validate, page.data):
                app = comment.performed_via_github_app
                ours = (
                    comment.user
                    and not comment.user.is_person
                    and (not app or str(app.id) == self._steering.settings.app_id)
                )
                if ours and (comment.body or "").rstrip().endswith(marker):
                    return comment
        return None

    async def _announce(self, effect: Announce) -> None:
        snapshot = await asyncio.to_thread(self._steering.load, self._claim.issue)
        state = snapshot.state()
        for request in receive.open_requests(state):
            if state.run and (request.id, request.posting, request.position) == (
                effect.id,
                effect.posting,
                None,
            ):
                position = None
                try:
                    comment = await self._post_once(
                        effect.key, request_comment(request, state.run, self._steering.context(snapshot))
                    )
                    position = comment.position
                except Refused as error:
                    log.warning(
                        "a request cannot be posted; it is still in the queue", id=effect.id, why=str(error)
                    )
                await self._change(
                    partial(receive.announced, id_=effect.id, posting=effect.posting, comment=position)
                )

    async def _show_status(self) -> None:
        outbox, issue = self._steering.store.outbox, self._claim.issue
        snapshot, shown = await asyncio.to_thread(
            lambda: (self._steering.load(issue), outbox.status_comment(issue))
        )
        state = snapshot.state()
        if state.run is None:
            return
        key, text = (
            f"status.{state.run.number}.{int(state.run.started_at)}",
            summary(state, self._steering.context(snapshot)),
        )
        now = StatusComment(state.run.number, None, hashlib.sha256(text.encode()).hexdigest()[:16])
        if shown is None or shown.run != now.run or shown.comment_id is None:
            posted = await self._post_once(key, text)
            # One found from an earlier try may be out of date.
            now = now._replace(comment_id=posted.id, digest=now.digest if self.wrote else "")
        elif shown.digest == now.digest:
            return
        else:
            try:
                path = f"{self._repository}/issues/comments/{shown.comment_id}"
                await self._write("PATCH", path, {"body": f"{text}\n\n{_marker(key)}"})
                now = now._replace(comment_id=shown.comment_id)
            except Refused as error:
                if error.status != 404:
                    raise
        await asyncio.to_thread(outbox.remember_status_comment, issue, now)
        if now.comment_id is None or not now.digest:
            raise _Later(0)


def _marker(key: str) -> str:
    return f"<!-- steersman:{key} -->"
