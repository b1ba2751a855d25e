"""Keeps a running process on the settings as they are edited. Requests and jobs read no file."""

import contextlib
import os
import socket
import threading
import time

import structlog

from app.logs import failure
from app.settings import Settings
from app.settings.watch import Watch
from app.store.errors import StoreError
from app.store.roll_call import InForce, RollCall
from app.store.store import Store

log = structlog.get_logger()

LOOK_EVERY = 1.0


class Follower:
    def __init__(self, settings: Settings, store: Store, role: str) -> None:
        self._settings, self._store, self.watch = settings, store, Watch(settings)
        self._process = f"{role} {socket.gethostname()}:{os.getpid()}"
        self._owes_news = False
        # An answer waits for an edit that is being taken.
        self._looking = threading.Lock()

    def start(self) -> None:
        # Two threads, so that a store that hangs delays no look at the files.
        for name, target in (("settings", self._follow), ("roll-call", self._answer)):
            threading.Thread(target=target, name=name, daemon=True).start()

    def _follow(self) -> None:
        while True:
            time.sleep(LOOK_EVERY)
            try:
                with self._looking:
                    self._look()
                self._spread_news()
            except StoreError:
                continue
            except Exception as error:
                log.error("the settings cannot be followed", **failure(error))

    def _look(self) -> None:
        watch = self.watch
        problem, needs_restart = watch.problem, watch.needs_restart
        if (edited := watch.look()) and edited.digest != self._settings.digest:
            self._adopt(edited)
            log.info("The edited settings are in force.", process=self._process)
        elif problem and not watch.problem:
            log.info("The settings are sound again.", process=self._process)
        if watch.problem and watch.problem != problem:
            log.error(
                "An edit of the settings is refused, and the earlier ones stay in force.",
                process=self._process,
                why=watch.problem,
            )
        if watch.needs_restart and watch.needs_restart != needs_restart:
            log.warning(
                "These edits take a restart.", process=self._process, variables=list(watch.needs_restart)
            )

    def _adopt(self, edited: Settings) -> None:
        settings, connection = self._settings, self._store.connection
        # A returning owner's deliveries were dropped. One gap keeps this process from starting a step past them,
        # and the other covers those dropped meanwhile.
        serves_more = settings.owners is not None and not all(
            map(settings.serves, edited.owners.values() if edited.owners else [None])
        )
        if serves_more:
            connection.missed_something()
        settings.adopt(edited)
        if serves_more:
            connection.missed_something()
        self._owes_news = True

    def _spread_news(self) -> None:
        """The store hears of it, waiting requests are answered afresh, and a new person or channel is told what waits."""
        if self._owes_news:
            self._store.server.note_settings(self._settings)
            self._store.server.announce_to_all()
            if self._settings.sends_notices:
                self._store.notices.look_again()
            self._owes_news = False

    def _answer(self) -> None:
        roll_call = RollCall(self._store.connection, self._settings.app_id)
        while True:
            with contextlib.suppress(StoreError):
                roll_call.answer(self._in_force)
            time.sleep(LOOK_EVERY)

    def _in_force(self) -> InForce:
        settings, watch = self._settings, self.watch
        with self._looking:
            return InForce(
                process=self._process,
                digest=settings.digest,
                listed=settings.everyone_listed,
                enabled=settings.enabled,
                problem=watch.problem,
                needs_restart=watch.needs_restart,
                is_settling=watch.is_settling(),
            )
