"""Slow, separate work with GitHub, as RQ jobs.

    @job(timeout=60)
    async def read_title(worker: WorkerContext, github: GitHub, path: str) -> str: ...

    title = await read_title.run(jobs, path)  # or `read_title.enqueue(jobs, path)`, which does not wait

Arguments and results are JSON. A job may run twice, so it must be safe to repeat.
"""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

import structlog
import uvloop
from rq import get_current_job

from app.github.client import GitHub
from app.github.credentials import Credentials
from app.github.errors import GitHubError, Throttled
from app.logs import failure
from app.service.steering import Steering
from app.store.errors import StoreError
from app.store.intake import LEASE
from app.store.jobs import JobFailed, Jobs
from app.store.store import Store

log = structlog.get_logger()

P = ParamSpec("P")
T = TypeVar("T")

# RQ's own limit is the backstop, for a job that stops awaiting.
_GRACE = 5
_POLL = 0.05


@dataclass(frozen=True)
class WorkerContext:
    """Lives as long as the process, so tokens and connections outlast each job."""

    name: str
    steering: Steering
    store: Store
    credentials: Credentials
    stop: threading.Event

    def run_leased(self, lock: str, work: Callable[[GitHub], Coroutine[Any, Any, T]]) -> T:
        """Do the work while renewing a lock, whose lapse shows that this worker died. Raises `JobFailed`."""

        async def leased() -> T:
            async with GitHub(self.credentials) as github:
                self.store.server.lock(lock, self.name, LEASE)
                task = asyncio.create_task(work(github))
                try:
                    while (await asyncio.wait([task], timeout=LEASE / 3))[1]:
                        self.store.server.lock(lock, self.name, LEASE)
                finally:
                    task.cancel()
                return task.result()

        try:
            return uvloop.run(leased())
        except StoreError:
            raise
        except Exception as error:
            raise as_failure(error) from None


def as_failure(error: Exception) -> JobFailed:
    """What may be stored and shown of it."""
    match error:
        case JobFailed():
            return error
        case Throttled():
            return JobFailed(str(error), 60 if error.seconds is None else error.seconds)
        case GitHubError():
            return JobFailed(str(error))
    log.error("a job failed unexpectedly", **failure(error))
    return JobFailed(f"GitHub's answer was unexpected ({type(error).__name__})")


worker_context: ContextVar[WorkerContext] = ContextVar("worker_context")


class SlowJob(Generic[P, T]):
    def __init__(
        self, work: Callable[Concatenate[WorkerContext, GitHub, P], Awaitable[T]], timeout: int
    ) -> None:
        self._work, self._timeout, self._name = work, timeout, f"{work.__module__}.{work.__name__}"

    def enqueue(self, jobs: Jobs, *args: P.args, **_: P.kwargs) -> str:
        """Lost if its worker dies. Keep in the store what is still owed, or use `run`."""
        return jobs.enqueue(self._name, args, self._timeout + _GRACE)

    async def run(self, jobs: Jobs, *args: P.args, **kwargs: P.kwargs) -> T:
        """Wait for a worker to do it, or for another if that one dies. Raises `JobFailed`."""
        while True:
            id_, alive_at = await asyncio.to_thread(self.enqueue, jobs, *args, **kwargs), time.monotonic()
            while time.monotonic() < alive_at + LEASE / 3:
                await asyncio.sleep(_POLL)
                if outcome := await asyncio.to_thread(jobs.outcome, id_):
                    result: T = outcome[0]
                    return result
                if await asyncio.to_thread(jobs.is_alive, id_):
                    alive_at = time.monotonic()
            await asyncio.to_thread(jobs.discard, id_)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        """What RQ calls."""
        worker, current = worker_context.get(), get_current_job()
        assert current

        async def limited(github: GitHub) -> T:
            try:
                return await asyncio.wait_for(self._work(worker, github, *args, **kwargs), self._timeout)
            except TimeoutError:
                raise JobFailed(f"{self._name} took more than {self._timeout} s") from None

        try:
            return worker.run_leased(current.id, limited)
        except JobFailed as error:
            current.meta["failure"] = [str(error), error.delay]
            current.save_meta()  # type: ignore[no-untyped-call]
            raise


def job(
    *, timeout: int
) -> Callable[[Callable[Concatenate[WorkerContext, GitHub, P], Awaitable[T]]], SlowJob[P, T]]:
    return lambda work: SlowJob(work, timeout)
