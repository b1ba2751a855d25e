"""A worker process: one RQ worker for each kind of job, so that none can starve another, and their keeper."""

import contextlib
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import structlog
from redis import Redis
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

from app.github.credentials import Credentials
from app.logs import failure
from app.runtime import ease_garbage_collection
from app.service.steering import Steering
from app.settings import Settings
from app.store.errors import StoreError
from workers import jobs, notices
from workers.shift import PATIENCE, STORE_REST, Workplace, workplace

log = structlog.get_logger()

_HEARTBEAT_EVERY = 2.0
_TIME_TO_FINISH = 3.0
# RQ waits this long, less 5 s, on a connection that died silently. Its default would idle a duty for 7 minutes.
_WORKER_TTL = 20


def _catch_up_is_wanted(place: Workplace) -> bool:
    server = place.steering.store.server
    return server.progress().catch_up_is_due and server.lock(jobs.CATCH_UP_TURN, "nobody", 0)


@dataclass(frozen=True)
class Duty:
    queue: str
    job: Callable[[], None]
    # Asked while the queue is empty. A job that lingers always has its successor waiting.
    wanted: Callable[[Workplace], bool] = lambda _: True
    # A duty that is turned off gets no thread.
    turned_on: Callable[[Settings], bool] = lambda _: True


DUTIES = (
    Duty("steersman-inbox", jobs.drain_inbox),
    Duty("steersman-outbox", jobs.send_outbox),
    Duty("steersman-catch-up", jobs.check_deliveries, _catch_up_is_wanted),
    Duty("steersman-notices", notices.send_notices, turned_on=lambda settings: settings.sends_notices),
)


class _ThreadWorker(SimpleWorker):
    death_penalty_class = TimerDeathPenalty
    max_connection_wait_time = 1.0

    def _install_signal_handlers(self) -> None:
        """Only the main thread may, and the keeper does."""

    def subscribe(self) -> None:
        """RQ's remote commands are unused, and their thread can hold up an exit for a minute."""


class _Hand(threading.Thread):
    """Runs one duty's RQ worker, and starts another whenever it ends."""

    def __init__(self, duty: Duty, place: Workplace) -> None:
        super().__init__(name=duty.queue, daemon=True)
        self.duty, self._place = duty, place
        self.worker: _ThreadWorker | None = None
        self.queue = self._connect()

    def _connect(self) -> Queue:
        # RQ lengthens the timeouts of the pool that it is given, so a worker shares none.
        connection = Redis.from_url(self._place.steering.settings.redis_url)
        return Queue(self.duty.queue, connection=connection, serializer=JSONSerializer)

    def run(self) -> None:
        workplace.set(self._place)
        queue = self._connect()
        while not self._place.stop.is_set():
            try:
                self.worker = _ThreadWorker(
                    [queue], connection=queue.connection, serializer=JSONSerializer, worker_ttl=_WORKER_TTL
                )
                self.worker.work()
            except Exception as error:
                # Were this thread to end, the heartbeat would go on vouching for a duty that nobody does.
                if not isinstance(error, StoreError):
                    log.error("a worker failed, and is started again", duty=self.name, **failure(error))
            time.sleep(STORE_REST)

    def keep_supplied(self) -> None:
        if self.queue.is_empty() and self.duty.wanted(self._place):
            self.queue.enqueue(self.duty.job, job_timeout=-1, result_ttl=0, failure_ttl=3600)

    def ask_to_stop(self) -> None:
        if self.worker:
            self.worker._stop_requested = True

    def wait_until(self, deadline: float) -> None:
        while self.is_alive() and self.worker and self.worker.executions and time.monotonic() < deadline:
            self.join(0.02)


def work(settings: Settings) -> None:
    """Work until SIGTERM or SIGINT."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    log.info("Working")
    ease_garbage_collection()
    keep(Workplace(f"{socket.gethostname()}:{os.getpid()}", Steering(settings), Credentials(settings), stop))


def keep(place: Workplace) -> None:
    """Keep every duty supplied with jobs. RQ's own scheduler would not outlive a Redis restart."""
    server = place.steering.store.server
    hands = [_Hand(duty, place) for duty in DUTIES if duty.turned_on(place.steering.settings)]
    for hand in hands:
        hand.start()
    beat_at, reachable = 0.0, True
    while not place.stop.is_set():
        try:
            for hand in hands:
                hand.keep_supplied()
            if time.monotonic() > beat_at + _HEARTBEAT_EVERY:
                server.heartbeat(place.name)
                beat_at = time.monotonic()
            if not reachable:
                log.info("The store is back.")
            reachable = True
            server.wait_for_gap(PATIENCE)
        except StoreError as error:
            if reachable:
                log.warning("The store does not answer. Work goes on when it does.", why=str(error))
            reachable = False
            time.sleep(STORE_REST)
    deadline = time.monotonic() + _TIME_TO_FINISH
    for hand in hands:
        hand.ask_to_stop()
    for hand in hands:
        hand.wait_until(deadline)
    with contextlib.suppress(StoreError):
        server.sign_off(place.name)
