"""A worker process: RQ workers in threads, each on one queue, so that no kind of job can starve another."""

import contextlib
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import structlog
from redis import Redis
from redis.client import Pipeline
from rq import Queue, SimpleWorker
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty
from rq.worker import WorkerStatus

from app.github.credentials import Credentials
from app.github.job import WorkerContext, worker_context
from app.logs import failure
from app.runtime import ease_garbage_collection, take_short_turns
from app.service.follower import Follower
from app.service.steering import Steering
from app.settings import Settings
from app.store import jobs
from app.store.errors import StoreError
from app.store.store import Store
from workers import catch_up, directives, notices, reads
from workers.deadline import LINGER, POLL, STORE_RETRY_DELAY

log = structlog.get_logger()

_HEARTBEAT_EVERY = 2.0
_TIME_TO_FINISH = 3.0
# RQ waits this long, less 5 s, on a connection that died silently. Its default would idle a queue for 7 minutes.
_WORKER_TTL = 20
# RQ's record of a worker serves `rq info` alone, and each renewal is an fsync. It must outlast a job that lingers.
_RQ_RECORD_LASTS, _RQ_MAINTENANCE_EVERY = LINGER + 120, 3600
_SLOW_JOBS_AT_ONCE = 2


@dataclass(frozen=True)
class QueuePlan:
    name: str
    # Enqueued whenever the queue is empty, so a job that lingers has its successor waiting.
    recurring: Callable[[], None] | None = None


def _plans(settings: Settings) -> list[QueuePlan]:
    return [
        QueuePlan("steersman-directives", directives.apply_and_send),
        QueuePlan("steersman-catch-up", catch_up.check_deliveries),
        QueuePlan("steersman-reads", reads.read_threads),
        *[QueuePlan(jobs.QUEUE)] * _SLOW_JOBS_AT_ONCE,
        *([QueuePlan("steersman-notices", notices.send_notices)] if settings.sends_notices else []),
    ]


class _Worker(SimpleWorker):
    death_penalty_class = TimerDeathPenalty
    max_connection_wait_time = 1.0
    _renew_at = 0.0

    def get_heartbeat_ttl(self, job: Job, working_time: float = 0.0) -> int:
        return _RQ_RECORD_LASTS

    def heartbeat(self, timeout: int | None = None, pipeline: Pipeline | None = None) -> None:
        """While it waits for a job, RQ would write three times every few seconds."""
        if pipeline is not None:
            super().heartbeat(_RQ_RECORD_LASTS, pipeline)
        elif time.monotonic() >= self._renew_at:
            with self.connection.pipeline() as together:
                super().heartbeat(_RQ_RECORD_LASTS, together)
                together.execute()
            self._renew_at = time.monotonic() + LINGER

    def handle_exception(self, job: Job, *exc_info: Any) -> None:
        """RQ's own log line would quote the error, and so perhaps a person's text."""
        error = exc_info[1]
        why = {"why": str(error)} if isinstance(error, jobs.JobFailed | StoreError) else failure(error)
        log.warning("a job failed", job=job.description, **why)

    def work_until(self, stop: threading.Event) -> None:
        """In place of `work`, whose signal handlers only a main thread may install."""
        self.register_birth()  # type: ignore[no-untyped-call]
        while not stop.is_set():
            if found := self.dequeue_job_and_maintain_ttl(self.dequeue_timeout):
                self.execute_job(*found)


class _WorkerThread(threading.Thread):
    """Runs one RQ worker, and starts another whenever it fails."""

    def __init__(self, plan: QueuePlan, context: WorkerContext) -> None:
        super().__init__(name=plan.name, daemon=True)
        self._plan, self._worker_context = plan, context
        self._worker: _Worker | None = None
        self._queue = self._connect()

    def _connect(self) -> Queue:
        # RQ lengthens the timeouts of the pool that it is given, so a worker shares none.
        connection = Redis.from_url(self._worker_context.steering.settings.redis_url)
        return Queue(self._plan.name, connection=connection, serializer=JSONSerializer)

    def run(self) -> None:
        worker_context.set(self._worker_context)
        queue, stop = self._connect(), self._worker_context.stop
        while not stop.is_set():
            try:
                self._worker = _Worker(
                    [queue],
                    connection=queue.connection,
                    serializer=JSONSerializer,
                    worker_ttl=_WORKER_TTL,
                    maintenance_interval=_RQ_MAINTENANCE_EVERY,
                )
                self._worker.work_until(stop)
            except Exception as error:
                # Were this thread to end, the heartbeat would go on vouching for a queue that nobody serves.
                if not isinstance(error, StoreError):
                    log.error("a worker failed, and is started again", queue=self.name, **failure(error))
                time.sleep(STORE_RETRY_DELAY)

    def keep_supplied(self) -> None:
        if self._plan.recurring and self._queue.is_empty():
            self._queue.enqueue(self._plan.recurring, job_timeout=-1, result_ttl=0, failure_ttl=3600)

    def finish(self, deadline: float) -> None:
        if worker := self._worker:
            while self.is_alive() and worker.get_state() == WorkerStatus.BUSY and time.monotonic() < deadline:
                self.join(0.02)

    def sign_off(self) -> None:
        if self._worker:
            self._worker.register_death()  # type: ignore[no-untyped-call]


def work(settings: Settings) -> None:
    """Work until SIGTERM or SIGINT."""
    stop, store = threading.Event(), Store(settings)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    log.info("Working")
    ease_garbage_collection()
    take_short_turns()
    name = f"{socket.gethostname()}:{os.getpid()}"
    context = WorkerContext(name, Steering(settings, store), store, Credentials(settings), stop)
    Follower(settings, store, "worker").start()
    threads: list[_WorkerThread] = []
    _supply(threads, context)
    deadline = time.monotonic() + _TIME_TO_FINISH
    for thread in threads:
        thread.finish(deadline)
    with contextlib.suppress(StoreError):
        store.server.sign_off(name)
        for thread in threads:
            thread.sign_off()


def _supply(threads: list[_WorkerThread], context: WorkerContext) -> None:
    """Keep the recurring jobs coming. RQ's own scheduler would not outlive a Redis restart."""
    server, name, beat_at, reachable = context.store.server, context.name, 0.0, True
    while not context.stop.is_set():
        # All at first, and the last when an edit of the settings brings the first channel.
        for plan in _plans(context.steering.settings)[len(threads) :]:
            threads.append(_WorkerThread(plan, context))
            threads[-1].start()
        try:
            server.tick()
            for thread in threads:
                thread.keep_supplied()
            if time.monotonic() > beat_at + _HEARTBEAT_EVERY:
                server.heartbeat(name)
                beat_at = time.monotonic()
            if not reachable:
                log.info("The store is back.")
            reachable = True
            context.stop.wait(POLL)
        except StoreError as error:
            if reachable:
                log.warning("The store does not answer. Work goes on when it does.", why=str(error))
            beat_at, reachable = 0.0, False
            time.sleep(STORE_RETRY_DELAY)
