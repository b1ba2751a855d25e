"""Finding what never reached us. GitHub does not retry a delivery, but keeps a log of them."""

import asyncio
import json
import time
from dataclasses import dataclass, field
from datetime import datetime

import structlog

from app.github.client import GitHub
from app.github.errors import Refused
from app.github.events import EVENTS, News
from app.github.intake import STORED, Rejected, interpret, store_news
from app.github.payloads import ThreadEvent
from app.github.reread import reread_unfinished_runs
from app.service.startup import explain_hold
from app.service.steering import Steering
from app.store.server import Progress

log = structlog.get_logger()

# GitHub keeps three days, Enterprise Server seven.
LOG_REACH = 3 * 86_400 - 3600
# A delivery may enter the log some time after the moment that it is filed under.
_OVERLAP = 120
_FETCHED_AT_ONCE = 10


@dataclass(slots=True)
class _Delivery:
    guid: str
    id: int
    event: str
    at: float
    statuses: set[int] = field(default_factory=set)

    @property
    def missed(self) -> bool:
        return not any(200 <= status < 300 for status in self.statuses)

    @property
    def changed_the_store(self) -> bool:
        return STORED in self.statuses or not issubclass(EVENTS[self.event].payload, ThreadEvent)


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


async def catch_up(steering: Steering, github: GitHub, began: Progress) -> None:
    server = steering.store.server
    if began.catching_up or began.slug is None:
        server.note_app((await github.read("/app")).data["slug"].lower())
    since = began.checked_until - _OVERLAP if began.checked_until else 0
    github_now, offset, logged = await _read_log(github, since)
    fetched = server.recovered([each.guid for each in logged if each.missed])
    wanted = [
        each
        for each in logged
        if (each.guid not in fetched if each.missed else began.replay and each.changed_the_store)
    ]
    is_new_store = began.checked_until is None
    await _feed_in(steering, github, wanted, hold_if_lost=is_new_store)
    if is_new_store and await _installed_before(github, github_now - LOG_REACH):
        _hold(steering)
    await _check_suspensions(steering, github)
    unlogged_since = since if 0 < since < github_now - LOG_REACH else None
    away_since = began.reread_since + offset - _OVERLAP if began.reread_since else None
    if moments := [moment for moment in (unlogged_since, away_since) if moment]:
        await reread_unfinished_runs(steering, github, min(moments))
    server.forget_recovered(before=since - _OVERLAP)
    server.finish_catch_up(began, github_now, offset, steering.settings.catch_up_seconds)


async def _read_log(github: GitHub, since: float) -> tuple[float, float, list[_Delivery]]:
    """GitHub's time, its clock's offset from ours, and the deliveries of use to us, oldest first."""
    found: dict[str, _Delivery] = {}
    github_now = offset = 0.0
    asked_at = time.time()
    async for page in github.pages("/app/hook/deliveries?per_page=100"):
        if not github_now:
            # The header is rounded down, and was written while we waited; within that, the clocks agree.
            github_now = page.date
            offset = 0 if asked_at - 1 <= github_now <= time.time() else github_now + 0.5 - time.time()
        rows = page.data
        for row in rows:
            at, used = seconds(row["delivered_at"]), EVENTS.get(row["event"])
            if at >= since and used and row["action"] in used.actions:
                delivery = found.setdefault(row["guid"], _Delivery(row["guid"], row["id"], row["event"], at))
                delivery.statuses.add(row["status_code"])
        if not rows or seconds(rows[-1]["delivered_at"]) < since:
            break
    return github_now, offset, list(reversed(found.values()))


async def _feed_in(
    steering: Steering, github: GitHub, deliveries: list[_Delivery], *, hold_if_lost: bool
) -> None:
    for start in range(0, len(deliveries), _FETCHED_AT_ONCE):
        some = deliveries[start : start + _FETCHED_AT_ONCE]
        fetched = await asyncio.gather(
            *(_fetch(steering, github, each) for each in some), return_exceptions=True
        )
        # What came is kept even if a neighbour failed, so that a flaky GitHub cannot undo every pass.
        came = {
            each.guid: (each, news or News())
            for each, news in zip(some, fetched, strict=True)
            if not isinstance(news, BaseException)
        }
        fresh = store_news(steering, [news for _, news in came.values()])
        recovered = [each for (each, _), is_new in zip(came.values(), fresh, strict=True) if is_new]
        # We told GitHub that we had stored it, and yet it was new.
        if hold_if_lost and any(STORED in each.statuses for each in recovered):
            _hold(steering)
        if missed := {guid: each.at for guid, (each, _) in came.items() if each.missed}:
            steering.store.server.note_recovered(missed)
        if recovered:
            log.info("missed deliveries recovered", deliveries=[each.guid for each in recovered])
        if failure := next((each for each in fetched if isinstance(each, BaseException)), None):
            raise failure


async def _fetch(steering: Steering, github: GitHub, delivery: _Delivery) -> News | None:
    try:
        payload = (await github.read(f"/app/hook/deliveries/{delivery.id}")).data["request"]["payload"]
        return interpret(steering, delivery.event, delivery.guid, json.dumps(payload).encode())
    except (Refused, Rejected) as error:
        if isinstance(error, Refused) and error.status != 404:
            raise
        log.warning("a missed delivery cannot be read", delivery=delivery.guid, why=str(error))
        return None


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
        except Refused:
            directory.note_installation(installation, "removed")
