"""The job that catches up with GitHub. One worker at a time holds its lock."""

import contextlib

import structlog

from app.github.catch_up import CatchUp
from app.github.client import GitHub
from app.github.deliveries import Receiver
from app.github.job import WorkerContext, worker_context
from app.store.errors import StoreError
from app.store.intake import LEASE
from app.store.jobs import JobFailed, Jobs
from app.store.server import Progress, ServerState

log = structlog.get_logger()

_LOCK = "catch-up"


def is_wanted(server: ServerState) -> bool:
    return server.progress().catch_up_is_due and server.lock(_LOCK, "nobody", 0)


def check_deliveries() -> None:
    worker = worker_context.get()
    server = worker.store.server
    with contextlib.suppress(StoreError):
        if server.lock(_LOCK, worker.name, LEASE):
            if (began := server.progress()).catch_up_is_due:
                _catch_up(worker, began)
            server.lock(_LOCK, worker.name, 0)


def _catch_up(worker: WorkerContext, began: Progress) -> None:
    settings, store = worker.steering.settings, worker.store

    async def catch_up(github: GitHub) -> None:
        receiver = Receiver(settings, store.intake, store.directory, store.issues)
        jobs = Jobs(store.connection, store.server)
        await CatchUp(
            settings, github, receiver, jobs, store.server, store.outbox, store.directory, store.listings
        ).run(began)

    try:
        worker.run_leased(_LOCK, catch_up)
    except JobFailed as error:
        delay = min(settings.catch_up_seconds, 2 ** min(began.failures, 10))
        store.server.fail_catch_up(str(error), delay if error.delay is None else error.delay)
        effect = "Transitions answer `syncing` until it succeeds, or until `steersman-server release`."
        log.warning(
            f"Catch-up failed. {effect if began.catching_up else 'It is tried again.'}", why=str(error)
        )
    else:
        if began.catching_up:
            log.info("Caught up with GitHub's deliveries.")
