"""Sending what is owed. Each destination has its own lane, so a bad one delays no other.

Lanes live in memory and may be lost: an issue stays due in the store until nothing is owed for it.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable, Mapping

import structlog

from app.core.model.inputs import IssueKey
from app.core.present import Card
from app.logs import failure
from app.notify import owed
from app.notify.destinations import Destination, Postponed
from app.notify.errors import NotSent, Undeliverable
from app.notify.owed import OwedNotice, View
from app.service.steering import Steering
from app.store.errors import StoreError
from app.store.notices import LEASE, Notice, Notices, Setback

log = structlog.get_logger()

LONGEST_DELAY = 300


class Dispatcher:
    def __init__(
        self, steering: Steering, notices: Notices, destinations: Callable[[], list[Destination]]
    ) -> None:
        self._steering, self._notices, self._destinations = steering, notices, destinations
        minutes = steering.settings.remind_after_minutes
        self._remind_after = minutes * 60 if minutes else None
        self._lanes: dict[str, dict[IssueKey, None]] = {}
        self.sending: set[asyncio.Task[None]] = set()
        self.halted = False

    async def look(self, timeout: float) -> float | None:
        """Wait that long for a change, and fill the lanes. Returns the seconds until more is due."""
        claimed, next_due = await asyncio.to_thread(self._notices.claim, timeout)
        if not claimed:
            return next_due
        destinations, setbacks = self._destinations(), self._notices.setbacks()
        delays = {}
        for due in claimed:
            try:
                delays[due] = self._look_at(due.issue, destinations, setbacks)
            except StoreError:
                raise
            except Exception as error:
                log.error("An issue's notices cannot be worked out.", issue=str(due.issue), **failure(error))
                delays[due] = LONGEST_DELAY
        self._notices.settle(delays)
        return 0

    def _view(self, issue: IssueKey) -> View | None:
        snapshot = self._steering.find(issue)
        if snapshot is None or snapshot.key != issue:
            return None
        return View(snapshot.state(), self._steering.context(snapshot))

    def _look_at(
        self, issue: IssueKey, destinations: list[Destination], setbacks: Mapping[str, Setback]
    ) -> float | None:
        """Returns the seconds until the issue needs another look."""
        if (view := self._view(issue)) is None:
            return None
        sent, items, now, delays = self._notices.about(issue), view.items, time.time(), []
        if not self._steering.settings.shows(view.context.repository):
            return LONGEST_DELAY if items else None
        for destination in destinations:
            times = [task.at for task in self._tasks(view, items, destination, sent)]
            sent.pop(destination.name, None)
            if times:
                setback = setbacks.get(destination.name)
                delay = max(min(times), setback.not_before if setback else 0) - now
                if delay <= 0:
                    self._add(destination, issue)
                delays.append(delay if delay > 0 else LEASE)
        for gone, notices in sent.items():
            self._notices.forget(issue, gone, *notices)
        return min(delays, default=None)

    def _tasks(
        self,
        view: View,
        items: list[Card],
        destination: Destination,
        sent: Mapping[str, Mapping[str, Notice]],
    ) -> list[OwedNotice]:
        theirs = items if items and destination.covers(view.context.repository) else []
        already = sent.get(destination.name, {})
        return owed.tasks(theirs, destination.login, already, self._remind_after)

    def _add(self, destination: Destination, issue: IssueKey) -> None:
        if destination.name not in self._lanes:
            self._lanes[destination.name] = {}
            task = asyncio.create_task(self._work(destination))
            self.sending.add(task)
            task.add_done_callback(self.sending.discard)
        self._lanes[destination.name][issue] = None

    async def _work(self, destination: Destination) -> None:
        lane, working = self._lanes[destination.name], True
        try:
            with contextlib.suppress(StoreError):
                while lane:
                    issue = next(iter(lane))
                    # The rest of a failing destination's issues go back to wait in the store.
                    working = working and not self.halted and await self._next_task(destination, issue)
                    del lane[issue]
                    self._notices.look_again(issue)
        finally:
            del self._lanes[destination.name]

    async def _next_task(self, destination: Destination, issue: IssueKey) -> bool:
        """Judged afresh, since the lane may have been long. False if the destination is failing."""
        if (view := self._view(issue)) is None:
            return True
        tasks = self._tasks(view, view.items, destination, self._notices.about(issue))
        task = next((task for task in tasks if task.at <= time.time()), None)
        if task is None:
            return True
        try:
            if task.item:
                await destination.tell(view, task.item, reminder=task.what == "remind")
                self._notices.clear_setback(destination.name)
            else:
                await destination.retire(view, task.name)
        except Postponed as wait:
            destination.postpone(issue, task.name, wait.seconds)
        except NotSent as error:
            self._set_back(destination, issue, task, error)
            return isinstance(error, Undeliverable)
        except StoreError:
            raise
        except Exception as error:
            log.error("A notice cannot be sent.", to=destination.name, issue=str(issue), **failure(error))
            destination.postpone(issue, task.name, LONGEST_DELAY)
        return True

    def _set_back(self, destination: Destination, issue: IssueKey, task: OwedNotice, error: NotSent) -> None:
        earlier = self._notices.setbacks().get(destination.name)
        failures = earlier.failures + 1 if earlier else 1
        delay = error.retry_after or min(LONGEST_DELAY, 2 ** min(failures - 1, 10))
        if not error.retry_after:
            # Others get the next turn, in case it is this very notice that cannot be sent.
            destination.postpone(issue, task.name, delay + 0.5)
        not_before = 0 if isinstance(error, Undeliverable) else time.time() + delay
        setback = Setback(why=str(error), failures=failures, not_before=not_before)
        self._notices.note_setback(destination.name, setback)
        if earlier is None or earlier.why != setback.why:
            log.warning("A notice was not sent. It is tried again.", to=destination.name, why=setback.why)
