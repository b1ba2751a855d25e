"""Finding what never reached us. GitHub does not retry a delivery, but keeps a log of them."""

import asyncio
import json
from dataclasses import dataclass

import structlog

from app.github.client import GitHub
from app.github.deliveries import STORED, Receiver, Rejected, parse_delivery
from app.github.delivery_log import LOG_REACH, Delivery, read_log, seconds
from app.github.errors import Refused
from app.github.parsed import ParsedDelivery
from app.github.reread import reread
from app.service.startup import explain_hold
from app.settings import Settings
from app.store.directory import Directory
from app.store.jobs import Jobs
from app.store.listings import Listings
from app.store.outbox import Outbox
from app.store.server import Progress, ServerState

log = structlog.get_logger()

# A delivery may enter the log some time after the moment that it is filed under.
_OVERLAP = 120
# So the last deliveries of a gap are looked for again this soon.
_SECOND_LOOK = 10
_FETCHED_AT_ONCE = 25


@dataclass(frozen=True)
class CatchUp:
    settings: Settings
    github: GitHub
    receiver: Receiver
    jobs: Jobs
    server: ServerState
    outbox: Outbox
    directory: Directory
    listings: Listings

    async def run(self, began: Progress) -> None:
        server, is_new_store = self.server, began.checked_until is None
        if began.catching_up or began.slug is None:
            server.note_app((await self.github.read("/app")).data["slug"].lower())
        since = began.checked_until - _OVERLAP if began.checked_until else 0
        github_now, clock_offset, logged = await read_log(self.github, since)

        lacking = [each for each in logged if each.missed or (began.replay and each.changed_the_store)]
        fetched = server.recovered([each.guid for each in lacking])
        wanted = [each for each in lacking if each.guid not in fetched]
        if began.replay and any(each.is_comment for each in wanted):
            self.outbox.note_replay(since)
        for start in range(0, len(wanted), _FETCHED_AT_ONCE):
            await self._feed_in(wanted[start : start + _FETCHED_AT_ONCE], hold_if_lost=is_new_store)
        if is_new_store and await self._installed_before(github_now - LOG_REACH):
            self._hold()
        await self._check_suspensions()

        # The log knows nothing of a time beyond its reach, or of one when the App was away.
        blind_since = [since] if 0 < since < github_now - LOG_REACH else []
        blind_since += [began.reread_since - _OVERLAP] if began.reread_since else []
        if blind_since:
            if began.replay:
                self.outbox.note_replay(min(blind_since))
            await reread(self.jobs, self.listings.members("unfinished"), min(blind_since))

        server.forget_recovered(before=since - _OVERLAP)
        delay = self.settings.catch_up_seconds
        server.finish_catch_up(
            began, github_now, clock_offset, min(delay, _SECOND_LOOK) if began.catching_up else delay
        )

    async def _feed_in(self, deliveries: list[Delivery], *, hold_if_lost: bool) -> None:
        """What came is kept even if a neighbour failed, so that a flaky GitHub cannot undo every pass."""
        fetched = await asyncio.gather(*map(self._fetch, deliveries), return_exceptions=True)
        came = [
            each for each, got in zip(deliveries, fetched, strict=True) if isinstance(got, ParsedDelivery)
        ]
        fresh = self.receiver.store([got for got in fetched if isinstance(got, ParsedDelivery)])
        if recovered := [each for each, is_new in zip(came, fresh, strict=True) if is_new]:
            log.info("missed deliveries recovered", deliveries=[each.guid for each in recovered])
        # We told GitHub that we had stored it, and yet it was new.
        if hold_if_lost and any(STORED in each.statuses for each in recovered):
            self._hold()
        if came:
            self.server.note_recovered({each.guid: each.at for each in came})
        for failure in fetched:
            if isinstance(failure, BaseException):
                raise failure

    async def _fetch(self, delivery: Delivery) -> ParsedDelivery:
        try:
            logged = (await self.github.read(f"/app/hook/deliveries/{delivery.id}")).data
            body = json.dumps(logged["request"]["payload"]).encode()
            return parse_delivery(self.settings, delivery.event, delivery.guid, body) or ParsedDelivery()
        except (Refused, Rejected) as error:
            if isinstance(error, Refused) and error.status != 404:
                raise
            log.warning("a missed delivery cannot be read", delivery=delivery.guid, why=str(error))
            # It may have been a stop, which the thread still shows.
            self.server.ask_for_reread(delivery.at)
            return ParsedDelivery()

    async def _installed_before(self, moment: float) -> bool:
        """If so, the App may have been told things that are no longer in the log."""
        async for page in self.github.pages("/app/installations?per_page=100"):
            if any(seconds(installation["created_at"]) < moment for installation in page.data):
                return True
        return False

    def _hold(self) -> None:
        self.server.hold("emptied")
        log.warning(explain_hold("emptied"))

    async def _check_suspensions(self) -> None:
        """A suspension and its end may be delivered in either order, so GitHub has the last word."""
        for installation in self.directory.suspended_installations():
            try:
                if not (await self.github.read(f"/app/installations/{installation}")).data["suspended_at"]:
                    self.directory.note_installation(installation, "active")
            except Refused as refusal:
                if refusal.status != 404:
                    raise
                self.directory.note_installation(installation, "removed")
