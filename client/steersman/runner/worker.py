"""Follows the feed, and gives each run that can move to the runner."""

import threading
import time
from dataclasses import dataclass

from steersman.api import LONGEST_HOLD
from steersman.errors import Conflict, Stopped, Unreachable
from steersman.runner.drive import drive
from steersman.runner.pipeline import Pipeline
from steersman.runner.runner import Runner
from steersman.runner.workspace.tidy import tidy
from steersman.values import FeedItem

LONGEST_REST = 600
_TIDY_EVERY, _LOOK_EVERY = 600, 2
_MOST_IDLE = 20


@dataclass
class Rest:
    """An issue that is left alone for a while, longer after each failure."""

    until: float
    failures: int


class Worker:
    def __init__(
        self,
        runner: Runner,
        pipeline: Pipeline,
        *,
        labels: list[str] | None,
        jobs: int,
        repository: str | None = None,
    ) -> None:
        """None stands for any start label, and for any repository."""
        self.runner, self.pipeline, self.jobs, self.repository = runner, pipeline, jobs, repository
        self.labels = None if labels is None else {label.strip().casefold() for label in labels}
        # Jobs whose command stands still for a person.
        self.idle: set[str] = set()
        self.changed = threading.Condition()
        self.active: set[str] = set()
        self.resting: dict[str, Rest] = {}
        self.failed = False

    def work(self, *, once: bool) -> None:
        name = self.pipeline.name
        starts = "" if self.labels == set() else ", and for issues that get a start label"
        self.runner.say(
            f"Looking for runs{f' of pipeline {name}' if name else ''}"
            f"{f' in {self.repository}' if self.repository else ''}{starts}."
        )
        try:
            self._follow(once)
        finally:
            self.runner.stopping.set()
            with self.changed:
                self.changed.wait_for(lambda: not self.active)

    def _follow(self, once: bool) -> None:
        """The cursor moves past what we skip. Now and then it starts over, for items that nobody took."""
        cursor, start_over, tidy_at, took_any, hold = 0, 0.0, 0.0, False, ""
        while True:
            # Only read when there is room: an item kept for later could be stale by then.
            self._wait_for_room()
            if self.runner.checkout and time.monotonic() >= tidy_at:
                tidy(self.runner.checkout, self.runner.prompt_client)
                tidy_at = time.monotonic() + _TIDY_EVERY
            if not once and time.monotonic() >= start_over:
                cursor, start_over = 0, time.monotonic() + min(LONGEST_HOLD, self.runner.lease)
            try:
                page = self.runner.client.feed(
                    after=cursor,
                    pipeline=self.pipeline.name,
                    wait=0 if once else max(0, start_over - time.monotonic()),
                )
            except Unreachable:
                if once:
                    raise
                continue
            if page.detail != hold:
                self.runner.say(page.detail or "The server's hold has ended.")
                hold = page.detail

            with self.changed:
                for item in filter(self._is_ours, page.items):
                    rest = self.resting.get(item.issue)
                    if item.issue in self.active:
                        start_over = min(start_over, time.monotonic() + 1)
                    elif rest and (once or rest.until > time.monotonic()):
                        start_over = min(start_over, rest.until)
                    elif not self._has_room():
                        break
                    else:
                        took_any = True
                        self.idle.discard(item.issue)
                        self.active.add(item.issue)
                        threading.Thread(target=self._take, args=(item,), daemon=True).start()
                else:
                    at_the_end, cursor = page.cursor <= cursor, max(cursor, page.cursor)
                    if once and at_the_end:
                        if not took_any:
                            return
                        self.changed.wait_for(lambda: not self.active)
                        cursor, took_any = 0, False

    def _has_room(self) -> bool:
        return len(self.active - self.idle) < self.jobs and len(self.active) < self.jobs + _MOST_IDLE

    def _wait_for_room(self) -> None:
        """A command that waits for a person makes room for another issue, unless they would share a folder."""
        while True:
            if self.runner.checkout and len(active := self.active.copy()) >= self.jobs:
                self.idle = set(filter(self.runner.waits_for_people, active))
            with self.changed:
                if self.changed.wait_for(self._has_room, timeout=_LOOK_EVERY):
                    return

    def _is_ours(self, item: FeedItem) -> bool:
        if self.repository and item.issue.rpartition("#")[0].lower() != self.repository.lower():
            return False
        if item.kind == "start":
            return self.labels is None or (item.label or "").casefold() in self.labels
        return item.kind == "run" and item.pipeline == self.pipeline.name

    def _take(self, item: FeedItem) -> None:
        failed = False
        try:
            drive(
                self.runner, self.pipeline, item.issue, fresh="requested" if item.kind == "start" else False
            )
        except KeyboardInterrupt:
            pass
        except Stopped as stop:
            if stop.reason != "leased":
                self.runner.say(stop)
        except Exception as error:
            another_took_it = isinstance(error, Conflict) and error.code in ("run-in-progress", "no-run")
            if failed := not another_took_it:
                self.runner.say(f"{item.issue} is set aside for now: {error}")
        finally:
            with self.changed:
                now, before = time.monotonic(), self.resting.get(item.issue)
                failures = (before.failures if before else 0) + 1 if failed else 0
                self.resting = {
                    issue: rest for issue, rest in self.resting.items() if rest.until > now - LONGEST_REST
                }
                self.resting[item.issue] = Rest(now + min(4 ** min(failures, 5), LONGEST_REST), failures)
                self.failed |= failed
                self.active.discard(item.issue)
                self.changed.notify_all()
