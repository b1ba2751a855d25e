"""Carrying out one effect on GitHub, and saying how that ended."""

import asyncio
import random
import time

import structlog

from app.core import receive
from app.core.model.effects import Announce, CheckPermission, React, Reply, SetLabel, ShowStatus, WakeWorkflow
from app.github import lookups
from app.github.client import GitHub
from app.github.comments import request_comment
from app.github.errand import ORPHAN_WAIT, Errand, Later
from app.github.errors import Refused, Throttled, Unavailable
from app.github.status_comment import show_status
from app.service.steering import Steering
from app.store.outbox import Claim, Landing, Letter

log = structlog.get_logger()

LABEL = "needs-human"
_LONGEST_BACK_OFF = 60
_GIVE_UP_AFTER = 7 * 86_400


async def deliver(steering: Steering, github: GitHub, claim: Claim) -> Landing:
    """Never raises: whatever goes wrong, the effect is tried again or ends quietly."""
    errand, letter = Errand(steering, github, claim), None
    try:
        letter = claim.letter()
        await _carry_out(errand, letter)
    except Exception as error:
        return _failed(errand, letter, error)
    first_reaction = isinstance(letter.effect, React) and letter.effect.content != "rocket"
    latency = max(0.0, time.time() - letter.since) if first_reaction else None
    return Landing(claim, "done", letter.effect.delay, wrote=errand.wrote, latency=latency)


def _failed(errand: Errand, letter: Letter | None, error: Exception) -> Landing:
    claim = errand.claim
    about = {"effect": claim.id, "delivery": letter and letter.delivery}
    match error:
        case Later():
            return Landing(claim, "retry", error.seconds, wrote=errand.wrote)
        case Throttled():
            seconds = error.seconds if error.seconds is not None else min(900, 60 * claim.tries)
            log.warning("GitHub asked us to wait", installation=claim.lane, seconds=seconds, why=str(error))
            return Landing(claim, "throttled", seconds, wrote=False)
        case Refused():
            # Locked, archived and deleted targets; a missing permission shows here, and in `doctor`.
            log.info("GitHub refused an effect", **about, why=str(error))
            return Landing(claim, "done", wrote=errand.wrote)
    expired = letter is not None and time.time() > letter.since + _GIVE_UP_AFTER
    why = str(error) if isinstance(error, Unavailable) else type(error).__name__
    log.warning("an effect failed", **about, why=why, retry=not expired)
    surely_failed = isinstance(error, Unavailable) and not error.unanswered
    rest = max(_back_off(claim), 0 if surely_failed else errand.comment_settled_at - time.monotonic())
    return Landing(claim, "done" if expired else "retry", rest, wrote=errand.wrote and not surely_failed)


def _back_off(claim: Claim) -> float:
    seconds: float = min(_LONGEST_BACK_OFF, 0.5 * 2 ** min(claim.tries - 1, 10)) * random.uniform(0.8, 1)
    # The next try no longer knows that a sender died.
    return max(seconds, ORPHAN_WAIT) if claim.orphaned else seconds


async def _carry_out(errand: Errand, letter: Letter) -> None:
    repository = errand.claim.repository
    match effect := letter.effect:
        case React(source=source):
            threads = "pulls" if source.kind == "diff_comment" else "issues"
            path = f"{errand.repository}/{threads}/comments/{source.id}/reactions"
            await errand.write("POST", path, {"content": effect.content})
        case Reply(thread=thread):
            # A thread in another repository is the issue's own, from before a transfer.
            number = thread.number if thread and thread.repository_id == repository.id else None
            await errand.reply_once(effect.key, effect.text, letter.since, number)
        case Announce():
            await _announce(errand, effect, letter.since)
        case SetLabel(present=True):
            await errand.write("POST", f"{errand.issue}/labels", {"labels": [LABEL]})
        case SetLabel():
            await errand.write("DELETE", f"{errand.issue}/labels/{LABEL}")
        case ShowStatus():
            await show_status(errand)
        case CheckPermission() as check:
            can_write = await lookups.can_write(errand.github, repository, check.login)
            await errand.change(lambda change: receive.permission_known(change, check, can_write))
        case WakeWorkflow():
            inputs = {"issue": f"{repository.name}#{errand.claim.issue.number}"}
            path = f"{errand.repository}/actions/workflows/{effect.workflow}/dispatches"
            await errand.write("POST", path, {"ref": effect.ref, "inputs": inputs})


async def _announce(errand: Errand, effect: Announce, since: float) -> None:
    snapshot = await asyncio.to_thread(errand.steering.load, errand.claim.issue)
    context = errand.steering.context(snapshot)
    if (card := receive.card_to_post(snapshot.state(), context, effect)) is None:
        return
    text, position = request_comment(card, context), None
    try:
        position = (await errand.post_once(effect.key, text, since)).position
    except Refused as error:
        log.warning("a request cannot be posted; it is still in the queue", id=effect.id, why=str(error))
    await errand.change(lambda change: receive.announced(change, effect.id, effect.posting, position))
