"""Carrying out one effect on GitHub, and saying how that ended."""

import asyncio
import random
import time

import structlog

from app.core import merge_known, receive, remarks_known
from app.core.model.effects import (
    Announce,
    CheckMerge,
    CheckPermission,
    ListReviewComments,
    React,
    ReadReview,
    ReadTeams,
    ReadTitle,
    Reply,
    RequestReview,
    SetLabel,
    ShowOutcome,
    ShowStatus,
    WakeWorkflow,
)
from app.github import lookups, remarks
from app.github.client import GitHub
from app.github.comments import outcome_comment, request_comment
from app.github.effect_call import ORPHAN_WAIT, EffectCall, Later, marker
from app.github.errors import Refused, Suspended, Throttled, Unavailable
from app.github.status_comment import show_status
from app.github.teams import TeamReader
from app.service.steering import Steering
from app.store.outbox import Claim, Outbox, OutboxEntry, SendResult

log = structlog.get_logger()

LABEL = "needs-human"
_LONGEST_BACK_OFF = 60
_GIVE_UP_AFTER = 7 * 86_400
# Directives and runs wait for these, so they are never given up, and a refusal of one is told to the run.
_AWAITED = (CheckPermission, ReadTeams, ReadReview, ListReviewComments, CheckMerge, Announce, WakeWorkflow)


async def send_effect(steering: Steering, outbox: Outbox, github: GitHub, claim: Claim) -> SendResult:
    """Never raises: whatever goes wrong, the effect is tried again or ends quietly."""
    call, entry = EffectCall(steering, outbox, github, claim), None
    try:
        entry = claim.entry()
        if steering.settings.absence(claim.repository) == "unserved":
            raise Later(steering.settings.catch_up_seconds)
        try:
            await _perform(call, entry)
        except Refused as error:
            effect, why = entry.effect, str(error)
            if isinstance(effect, _AWAITED):
                await call.change(lambda change: receive.refused(change, effect, why))
            raise
    except Exception as error:
        return _failed(call, entry, error)
    first_reaction = isinstance(entry.effect, React) and entry.effect.content != "rocket"
    latency = max(0.0, time.time() - entry.since) if first_reaction else None
    return SendResult(claim, "done", entry.effect.delay, wrote=call.wrote, latency=latency)


def _failed(call: EffectCall, entry: OutboxEntry | None, error: Exception) -> SendResult:
    claim = call.claim
    about = {"effect": claim.id, "delivery": entry and entry.delivery}
    match error:
        case Later():
            return SendResult(claim, "retry", error.seconds, wrote=call.wrote)
        case Throttled():
            seconds = error.seconds if error.seconds is not None else min(900, 60 * claim.tries)
            log.warning("GitHub asked us to wait", installation=claim.lane, seconds=seconds, why=str(error))
            return SendResult(
                claim, "suspended" if isinstance(error, Suspended) else "throttled", seconds, wrote=False
            )
        case Refused():
            # Locked, archived and deleted targets; a missing permission shows here, and in `doctor`.
            log.info("GitHub refused an effect", **about, why=str(error))
            return SendResult(claim, "done", wrote=call.wrote)
    expired = bool(
        entry and not isinstance(entry.effect, _AWAITED) and time.time() > entry.since + _GIVE_UP_AFTER
    )
    why = str(error) if isinstance(error, Unavailable) else type(error).__name__
    log.warning("an effect failed", **about, why=why, retry=not expired)
    surely_failed = isinstance(error, Unavailable) and not error.unanswered
    delay = max(_back_off(claim), 0 if surely_failed else call.comment_settled_at - time.monotonic())
    return SendResult(claim, "done" if expired else "retry", delay, wrote=call.wrote and not surely_failed)


def _back_off(claim: Claim) -> float:
    seconds: float = min(_LONGEST_BACK_OFF, 0.5 * 2 ** min(claim.tries - 1, 10)) * random.uniform(0.8, 1)
    # The next try no longer knows that a sender died.
    return max(seconds, ORPHAN_WAIT) if claim.orphaned else seconds


async def _perform(call: EffectCall, entry: OutboxEntry) -> None:
    repository = call.claim.repository
    match effect := entry.effect:
        case React(source=source):
            threads = "pulls" if source.kind == "diff_comment" else "issues"
            path = f"{call.repository}/{threads}/comments/{source.id}/reactions"
            await call.write("POST", path, {"content": effect.content})
        case Reply(thread=thread):
            # A thread in another repository is the issue's own, from before a transfer.
            number = thread.number if thread and thread.repository_id == repository.id else None
            await call.reply_once(effect.key, effect.text, entry.since, number)
        case Announce():
            await _announce(call, effect, entry.since)
        case ShowOutcome():
            # In a thread, since an agent's hardest text takes most of a second to draw.
            text = await asyncio.to_thread(outcome_comment, effect)
            await call.edit(effect.comment_id, f"{text}\n\n{marker(f'{effect.id}.{effect.posting}')}")
        case ReadTitle():
            await _read_title(call)
        case SetLabel(present=True):
            await call.write("POST", f"{call.issue}/labels", {"labels": [LABEL]})
        case SetLabel():
            await call.write("DELETE", f"{call.issue}/labels/{LABEL}")
        case ShowStatus():
            await show_status(call)
        case CheckPermission() as check:
            can_write = await lookups.can_write(call.github, repository, check.login)
            await call.change(lambda change: receive.permission_known(change, check, can_write))
        case ReadTeams() as asked:
            reader = TeamReader(call.steering.settings, call.steering.directory, call.github)
            await reader.read(asked.teams, unless_since=entry.since)
            await call.change(lambda change: receive.teams_read(change, asked))
        case ReadReview(id=review):
            at = await lookups.review_time(call.github, repository, effect.pull_request, review)
            await call.change(lambda change: receive.review_known(change, review, at))
        case ListReviewComments(id=review):
            found = await remarks.of_review(call.github, repository, effect.pull_request, review)
            await call.change(lambda change: remarks_known(change, review, found))
        case CheckMerge() as question:
            at = await lookups.merge_time(call.github, repository, question.pull_request.number)
            await call.change(lambda change: merge_known(change, question, at))
        case RequestReview():
            path = f"{call.repository}/pulls/{effect.pull_request}/requested_reviewers"
            await call.write("POST", path, {"reviewers": [effect.login]})
        case WakeWorkflow():
            await _wake(call, effect)


async def _wake(call: EffectCall, effect: WakeWorkflow) -> None:
    repository, issue = call.claim.repository, call.claim.issue
    # A run that was taken or stopped meanwhile earns another dispatch when it can move again.
    state = (await asyncio.to_thread(call.steering.load, issue)).state()
    if state.can_move and state.woken_at == effect.at:
        ref = effect.ref or await lookups.default_branch(call.github, repository)
        path = f"{call.repository}/actions/workflows/{effect.workflow}/dispatches"
        await call.write("POST", path, {"ref": ref, "inputs": {"issue": f"{repository.name}#{issue.number}"}})


async def _announce(call: EffectCall, effect: Announce, since: float) -> None:
    snapshot = await asyncio.to_thread(call.steering.load, call.claim.issue)
    context = call.steering.context(snapshot)
    if (card := receive.card_to_post(snapshot.state(), context, effect)) is None:
        return
    page = call.steering.settings.run_page(context.repository.name, context.number)
    text = await asyncio.to_thread(request_comment, card, context, page)
    position = (await call.post_once(effect.key, text, since)).position
    await call.change(lambda change: receive.announced(change, effect.id, effect.posting, position, card))


async def _read_title(call: EffectCall) -> None:
    snapshot = await asyncio.to_thread(call.steering.load, call.claim.issue)
    if not snapshot.state().title:
        titled = await lookups.title(call.github, snapshot.repository, snapshot.key.number)
        await call.change(lambda change: receive.receive(change, [titled]))
