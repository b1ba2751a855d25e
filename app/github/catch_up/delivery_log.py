"""GitHub's log of what it tried to deliver. It supplies what no thread shows, such as labels and deletions.

No run waits for it, except on a new store, where only the log can tell that there was an earlier one.
"""

import asyncio
import json
import time
from typing import Any

import structlog

from app.github.catch_up.earlier_store import EarlierStore
from app.github.catch_up.installations import Installations, account_of, list_installations
from app.github.catch_up.repository import seconds
from app.github.client import GitHub
from app.github.deliveries import STORED, Receiver, Rejected, parse_delivery
from app.github.errors import GitHubError, Refused, Throttled
from app.github.events import PAYLOADS, handler_of
from app.github.job import WorkerContext
from app.github.parsed import ParsedDelivery
from app.github.payloads import CommentEvent, ThreadEvent
from app.service.startup import explain_hold
from app.store.missed import Missed, Walk
from app.store.server import Progress

log = structlog.get_logger()

# GitHub keeps three days, Enterprise Server seven.
_REACH = 3 * 86_400 - 3600
# A row may enter the log "a few minutes" after the moment that it is filed under. Every fifth check looks that far back.
_SHORT_LAG, _LONG_LAG, _CHECKS_A_LONG_LOOK = 60, 600, 5
# We may store a delivery this long after GitHub began to send it.
_LONGEST_DELIVERY = 30
_FETCHED_AT_ONCE = 25
_FIRST_PAGE = "/app/hook/deliveries?per_page=100"

_installations = Installations()


class DeliveryLog:
    def __init__(self, worker: WorkerContext, github: GitHub, began: Progress) -> None:
        self._settings, self._store = worker.steering.settings, (store := worker.store)
        self._github, self._began, self._may_be_emptied = github, began, began.is_new and not began.hold
        self._receiver = Receiver(self._settings, store.intake, store.directory, store.issues)
        self._period = _CHECKS_A_LONG_LOOK * self._settings.catch_up_seconds

    async def check(self) -> int:
        """List what was missed, and fetch it. Both keep their place. Returns the count of gaps that this covers."""
        if self._began.unchecked or self._began.slug is None:
            self._store.server.note_app((await self._github.read("/app")).data["slug"].lower())
        await self._check_suspensions()
        gaps = await self._walk()
        await self._fetch_missed()
        return gaps

    async def _walk(self) -> int:
        """Newest first, back to the last check."""
        began, missed, walk = self._began, self._store.missed, self._began.walk
        while True:
            asked_at, path = time.time(), walk.next_page if walk else _FIRST_PAGE
            try:
                page = await self._github.read(path)
                rows, following = page.data, page.next_page
            except Refused as refusal:
                if walk:
                    # Its cursor is no longer good.
                    missed.note(began.epoch, [], [], None)
                if walk or refusal.status != 404:
                    raise
                # This GitHub keeps no log.
                asked_at = time.time()
                page, rows, following = await self._github.read("/app"), [], None
            if walk is None:
                self._store.server.note_clock_offset(_clock_offset(page.date, asked_at))
                walk = Walk("", page.date, self._since(page.date), began.gaps, began.replay_since)
            wanted, settled = await self._sort_out(rows, walk)
            if not following or not rows or seconds(rows[-1]["delivered_at"]) < walk.since:
                break
            missed.note(began.epoch, wanted, settled, walk := walk._replace(next_page=following))
        if self._may_be_emptied and await self._served_before(walk.began_at - _REACH):
            self._hold()
        if wanted or settled:
            missed.note(began.epoch, wanted, settled, None)
        missed.end_walk(began.epoch, walk, forget_before=walk.began_at - 2 * (_LONG_LAG + self._period))
        return walk.gaps

    def _since(self, now: float) -> float:
        if (checked := self._began.checked_until) is None:
            return 0
        is_long = self._began.unchecked or now // self._period != checked // self._period
        return min(checked, now) - (_LONG_LAG + self._period if is_long else _SHORT_LAG)

    async def _sort_out(self, rows: list[dict[str, Any]], walk: Walk) -> tuple[list[Missed], list[Missed]]:
        """The deliveries to fetch, and those that a redelivery has brought."""
        wanted, settled, stored = [], [], []
        for row in await self._of_owners(rows, walk):
            at, status = seconds(row["delivered_at"]), row["status_code"]
            delivery = Missed(row["guid"], row["id"], row["event"], at, row.get("repository_id") or 0)
            may_be_lost = walk.replay_since is not None and at >= walk.replay_since - _LONGEST_DELIVERY
            changed_the_store = status == STORED or not issubclass(PAYLOADS[row["event"]], ThreadEvent)
            if not 200 <= status < 300:
                wanted.append(delivery)
            elif may_be_lost and changed_the_store:
                wanted.append(delivery._replace(is_replay=True))
                stored += [wanted[-1]] if status == STORED else []
            elif row["redelivery"]:
                settled.append(delivery)
        # We told GitHub that we had stored it, and yet it is new.
        if self._may_be_emptied and stored:
            oldest = await self._fetch(stored[-1])
            if oldest is None or any(self._feed_in({stored[-1]: oldest})):
                self._hold()
        return wanted, settled

    async def _of_owners(self, rows: list[dict[str, Any]], walk: Walk) -> list[dict[str, Any]]:
        """Those that this walk covers, that we use, and that are for a served installation."""
        used = [
            row
            for row in rows
            if seconds(row["delivered_at"]) >= walk.since and handler_of(row["event"], row["action"])
        ]
        served = await self._served({id_ for row in used if (id_ := row.get("installation_id"))})
        return [row for row in used if (id_ := row.get("installation_id")) is None or id_ in served]

    async def _served(self, among: set[int]) -> set[int]:
        return await _installations.served(self._settings, self._github, self._store.connection, among)

    async def _fetch_missed(self) -> None:
        """Oldest first. One that fails goes to the back, for the next check, and holds up no other."""
        missed, failure = self._store.missed, None
        left = missed.count()
        while left > 0 and (batch := missed.first(min(left, _FETCHED_AT_ONCE))):
            answers = await asyncio.gather(*map(self._fetch, batch), return_exceptions=True)
            got = dict(zip(batch, answers, strict=True))
            self._feed_in({each: it for each, it in got.items() if isinstance(it, ParsedDelivery)})
            errors = {each: it for each, it in got.items() if isinstance(it, BaseException)}
            # It may have been a stop, which its thread still shows.
            unread = [
                each for each, it in got.items() if it is None or (each in errors and each.failures == 1)
            ]
            for repository_id in {each.repository_id for each in unread}:
                self._store.reads.open_gap(repository_id)
            missed.settle([each for each in batch if each not in errors], list(errors))
            left -= len(batch)
            for failure in errors.values():
                is_down = len(errors) == _FETCHED_AT_ONCE or isinstance(failure, Throttled)
                if is_down or not isinstance(failure, GitHubError):
                    raise failure
        if failure:
            raise failure

    async def _fetch(self, delivery: Missed) -> ParsedDelivery | None:
        """None if it can never be read."""
        try:
            logged = (await self._github.read(f"/app/hook/deliveries/{delivery.id}")).data
            body = json.dumps(logged["request"]["payload"]).encode()
            parsed = parse_delivery(self._settings, delivery.event, delivery.guid, body) or ParsedDelivery()
        except (Refused, Rejected, KeyError, TypeError) as error:
            if isinstance(error, Refused) and error.status != 404:
                raise
            log.warning("a missed delivery cannot be read", delivery=delivery.guid, why=str(error))
            return None
        return parsed._replace(added_at=delivery.at - self._began.clock_offset) if parsed.added_at else parsed

    def _feed_in(self, fetched: dict[Missed, ParsedDelivery]) -> list[bool]:
        replayed = [
            (each.at, parsed.arrival)
            for each, parsed in fetched.items()
            if each.is_replay and PAYLOADS[each.event] is CommentEvent and parsed.arrival
        ]
        # Only what this store has lost can be answered twice, and looking for each reply first costs a call.
        lost = self._store.intake.look_up([arrival for _, arrival in replayed])
        if answered := [at for (at, _), sighting in zip(replayed, lost, strict=True) if sighting]:
            self._store.outbox.note_replay(min(answered))
        fresh = self._receiver.store(list(fetched.values()))
        if recovered := [each.guid for each, is_new in zip(fetched, fresh, strict=True) if is_new]:
            log.info("missed deliveries recovered", deliveries=recovered)
        return fresh

    async def _served_before(self, moment: float) -> bool:
        """An App that was installed by then may have been told things that are no longer in the log."""
        now = self._store.server.progress()
        earlier = EarlierStore(self._github, now.slug or "", now.born + now.clock_offset)
        for installation in await list_installations(self._github):
            is_old = seconds(installation["created_at"]) < moment
            if (
                is_old
                and self._settings.serves(account_of(installation))
                and await earlier.may_have_served(installation)
            ):
                return True
        return False

    def _hold(self) -> None:
        self._may_be_emptied = False
        self._store.server.hold("emptied")
        log.warning(explain_hold("emptied"))

    async def _check_suspensions(self) -> None:
        """A suspension and its end may be delivered in either order, so GitHub has the last word."""
        directory = self._store.directory
        for installation in await self._served(set(directory.suspended_installations())):
            try:
                if not (await self._github.read(f"/app/installations/{installation}")).data["suspended_at"]:
                    directory.note_installation(installation, "active")
            except GitHubError as error:
                if isinstance(error, Refused) and error.status == 404:
                    directory.note_installation(installation, "removed")


def _clock_offset(date: float, asked_at: float) -> float:
    """The header is rounded down, and was written while we waited; within that, the clocks agree."""
    return 0 if asked_at - 1 <= date <= time.time() else date + 0.5 - time.time()
