"""The job that checks GitHub's delivery log. One worker at a time holds its lock."""

import time

import structlog

from app.core.catch_up import retry_delay
from app.github.catch_up.delivery_log import DeliveryLog
from app.github.job import WorkerContext, worker_context
from app.store.errors import StoreError
from app.store.intake import LEASE
from app.store.jobs import JobFailed
from app.store.server import Progress
from workers.deadline import POLL, STORE_RETRY_DELAY, Deadline

log = structlog.get_logger()

_LOCK = "catch-up"
# The log lags, so the last deliveries of a gap are looked for again this soon.
_SECOND_LOOK = 10


def check_deliveries() -> None:
    worker = worker_context.get()
    server, deadline = worker.store.server, Deadline(worker.stop)
    while not deadline.passed:
        try:
            if server.progress().check_is_due and server.lock(_LOCK, worker.name, LEASE):
                # Asked again, since another worker may have checked just before it gave up the lock.
                if (began := server.progress()).check_is_due:
                    _check(worker, began)
                server.lock(_LOCK, worker.name, 0)
            server.wait_for_gap(POLL)
        except StoreError:
            time.sleep(STORE_RETRY_DELAY)


def _check(worker: WorkerContext, began: Progress) -> None:
    server, interval = worker.store.server, worker.steering.settings.catch_up_seconds
    try:
        gaps = worker.run_leased(_LOCK, lambda github: DeliveryLog(worker, github, began).check())
    except JobFailed as error:
        server.end_check(began, began.gaps, error.delay or retry_delay(began.failures, interval), str(error))
        effect = "Transitions on this new store answer `syncing` until it can, or until `steersman-server release`."
        is_new = server.progress().is_new
        log.warning(
            f"The delivery log cannot be read. {effect if is_new else 'It is tried again.'}", why=str(error)
        )
    else:
        server.end_check(began, gaps, min(interval, _SECOND_LOOK) if began.unchecked else interval)
        if began.unchecked:
            log.info("Caught up with GitHub's deliveries.")
