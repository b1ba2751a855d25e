"""Finding what never reached us. GitHub does not retry a delivery, but keeps a log of them."""

import asyncio
import json

import structlog

from app.github.client import GitHub
from app.github.deliveries import STORED, Rejected, interpret, store_news
from app.github.delivery_log import LOG_REACH, Delivery, read_log, seconds
from app.github.errors import Refused
from app.github.news import News
from app.github.reread import reread_unfinished_runs
from app.service.startup import explain_hold
from app.service.steering import Steering
from app.store.server import Progress

log = structlog.get_logger()

# A delivery may enter the log some time after the moment that it is filed under.
_OVERLAP = 120
# So the last deliveries of a gap are looked for again this soon.
_SECOND_LOOK = 10
_FETCHED_AT_ONCE = 25


async def catch_up(steering: Steering, github: GitHub, began: Progress) -> None:
    server, is_new_store = steering.store.server, began.checked_until is None
    if began.catching_up or began.slug is None:
        server.note_app((await github.read("/app")).data["slug"].lower())
    since = began.checked_until - _OVERLAP if began.checked_until else 0
    github_now, clock_offset, logged = await read_log(github, since)

    wanted = _wanted(steering, logged, replay=began.replay)
    if began.replay and any(each.is_comment for each in wanted):
        steering.store.outbox.note_replay(since)
    for start in range(0, len(wanted), _FETCHED_AT_ONCE):
        await _feed_in(steering, github, wanted[start : start + _FETCHED_AT_ONCE], hold_if_lost=is_new_store)
    if is_new_store and await _installed_before(github, github_now - LOG_REACH):
        _hold(steering)
    await _check_suspensions(steering, github)

    # The log knows nothing of a time beyond its reach, or of one when the App was away.
    blind_since = [since] if 0 < since < github_now - LOG_REACH else []
    blind_since += [began.reread_since - _OVERLAP] if began.reread_since else []
    if blind_since:
        if began.replay:
            steering.store.outbox.note_replay(min(blind_since))
        await reread_unfinished_runs(steering, github, min(blind_since))

    server.forget_recovered(before=since - _OVERLAP)
    rest = steering.settings.catch_up_seconds
    server.finish_catch_up(
        began, github_now, clock_offset, min(rest, _SECOND_LOOK) if began.catching_up else rest
    )


def _wanted(steering: Steering, logged: list[Delivery], *, replay: bool) -> list[Delivery]:
    lacking = [each for each in logged if each.missed or (replay and each.changed_the_store)]
    fetched = steering.store.server.recovered([each.guid for each in lacking])
    return [each for each in lacking if each.guid not in fetched]


async def _feed_in(
    steering: Steering, github: GitHub, deliveries: list[Delivery], *, hold_if_lost: bool
) -> None:
    """What came is kept even if a neighbour failed, so that a flaky GitHub cannot undo every pass."""
    fetched = await asyncio.gather(
        *(_fetch(steering, github, each) for each in deliveries), return_exceptions=True
    )
    came = [each for each, news in zip(deliveries, fetched, strict=True) if isinstance(news, News)]
    fresh = store_news(steering, [news for news in fetched if isinstance(news, News)])
    if recovered := [each for each, is_new in zip(came, fresh, strict=True) if is_new]:
        log.info("missed deliveries recovered", deliveries=[each.guid for each in recovered])
    # We told GitHub that we had stored it, and yet it was new.
    if hold_if_lost and any(STORED in each.statuses for each in recovered):
        _hold(steering)
    if came:
        steering.store.server.note_recovered({each.guid: each.at for each in came})
    for failure in fetched:
        if isinstance(failure, BaseException):
            raise failure


async def _fetch(steering: Steering, github: GitHub, delivery: Delivery) -> News:
    try:
        payload = (await github.read(f"/app/hook/deliveries/{delivery.id}")).data["request"]["payload"]
        return interpret(steering, delivery.event, delivery.guid, json.dumps(payload).encode()) or News()
    except (Refused, Rejected) as error:
        if isinstance(error, Refused) and error.status != 404:
            raise
        log.warning("a missed delivery cannot be read", delivery=delivery.guid, why=str(error))
        # It may have been a stop, which the thread still shows.
        steering.store.server.ask_for_reread(delivery.at)
        return News()


async def _installed_before(github: GitHub, moment: float) -> bool:
    """If so, the App may have been told things that are no longer in the log."""
    async for page in github.pages("/app/installations?per_page=100"):
        if any(seconds(installation["created_at"]) < moment for installation in page.data):
            return True
    return False


def _hold(steering: Steering) -> None:
    steering.store.server.hold("emptied")
    log.warning(explain_hold("emptied"))


async def _check_suspensions(steering: Steering, github: GitHub) -> None:
    """A suspension and its end may be delivered in either order, so GitHub has the last word."""
    directory = steering.store.directory
    for installation in directory.suspended_installations():
        try:
            if not (await github.read(f"/app/installations/{installation}")).data["suspended_at"]:
                directory.note_installation(installation, "active")
        except Refused as refusal:
            if refusal.status != 404:
                raise
            directory.note_installation(installation, "removed")
