"""The job that reads repositories and issues on GitHub, as each comes due.

Nearly every read is one or two calls, and a transition may be waiting for it. So they share one job, in which none
waits for another, and only a backlog becomes a job of its own.
"""

import asyncio
import contextlib
from collections import defaultdict

import structlog
import uvloop

from app.core import catch_up
from app.core.model.inputs import IssueKey
from app.github.catch_up.comments import look_back, read_comments, together
from app.github.catch_up.repository import RARELY, Changed, RepositoryReader
from app.github.catch_up.thread import read_thread
from app.github.client import GitHub
from app.github.job import WorkerContext, as_failure, worker_context
from app.store.errors import StoreError
from app.store.jobs import Jobs
from app.store.reads import Record, Subject
from workers.deadline import POLL, STORE_RETRY_DELAY, Deadline
from workers.teams import TeamWatch

log = structlog.get_logger()

_MOST_CLAIMED = 5000
# For one installation, and for one of its repositories, so that one that hangs leaves room for the others.
_REPOSITORIES_AT_ONCE, _ISSUES_AT_ONCE, _ISSUES_OF_A_REPOSITORY = 8, 16, 8


def read_threads() -> None:
    async def work(worker: WorkerContext) -> None:
        async with GitHub(worker.credentials) as github:
            await _Reader(worker, github).work(Deadline(worker.stop))

    uvloop.run(work(worker_context.get()))


class _Reader:
    def __init__(self, worker: WorkerContext, github: GitHub) -> None:
        self._worker, self._github, self._reads = worker, github, worker.store.reads
        self._interval = worker.steering.settings.catch_up_seconds
        self._jobs = Jobs(worker.store.connection, worker.store.server)
        self._teams = TeamWatch(worker)
        self._under_way: dict[Subject, asyncio.Task[None]] = {}
        self._repositories = defaultdict[int, asyncio.Semaphore](
            lambda: asyncio.Semaphore(_REPOSITORIES_AT_ONCE)
        )
        self._issues = defaultdict[int, asyncio.Semaphore](lambda: asyncio.Semaphore(_ISSUES_AT_ONCE))
        self._issues_of = defaultdict[int, asyncio.Semaphore](
            lambda: asyncio.Semaphore(_ISSUES_OF_A_REPOSITORY)
        )
        self._locating = defaultdict[int, asyncio.Lock](asyncio.Lock)

    async def work(self, deadline: Deadline) -> None:
        while not deadline.stopping and (self._under_way or not deadline.passed):
            try:
                self._teams.look()
                # In the loop's own thread, or a lease might be renewed on a read that has just ended.
                due, next_due = self._reads.claim(list(self._under_way), _MOST_CLAIMED - len(self._under_way))
                for subject in due:
                    self._under_way[subject] = asyncio.create_task(self._attend(subject))
                await asyncio.to_thread(self._reads.wait, POLL if next_due is None else min(POLL, next_due))
            except StoreError:
                await asyncio.sleep(STORE_RETRY_DELAY)

    async def _attend(self, subject: Subject) -> None:
        try:
            # After an error of the store, the lease runs out and the read is made again.
            with contextlib.suppress(StoreError):
                if record := self._reads.load(subject):
                    async with contextlib.AsyncExitStack() as turn:
                        for place in self._places(record):
                            await turn.enter_async_context(place)
                        await self._try(subject)
        finally:
            del self._under_way[subject]

    def _places(self, record: Record) -> list[asyncio.Semaphore]:
        repository = record.repository
        if record.subject.number:
            return [self._issues_of[repository.id], self._issues[repository.installation]]
        return [self._repositories[repository.installation]]

    async def _try(self, subject: Subject) -> None:
        if (record := self._reads.load(subject)) is None:
            return
        try:
            await self._read(record)
        except Changed:
            self._reads.put_off(record, 0)
        except StoreError:
            raise
        except Exception as error:
            failure = as_failure(error)
            delay = catch_up.retry_delay(record.failures, self._interval)
            self._reads.put_off(record, failure.delay or delay, str(failure))
            if str(failure) != record.failure:
                log.warning("Comments cannot be read; see `doctor`.", of=record.name, why=str(failure))

    async def _read(self, record: Record) -> None:
        reads, subject, repository = self._reads, record.subject, record.repository
        reader = RepositoryReader(self._worker, self._github, record)
        if absence := reads.absence(repository):
            # Its return opens a gap, and that delivery may be missed too.
            if absence == "removed" and not subject.number:
                await reader.locate()
            return reads.put_off(record, self._interval * (1 if subject.number else RARELY))
        if subject.number:
            await self._locate_if_unsure(reader)
            await reader.read_doubted_teams()
            await together(read_thread(reader, IssueKey(*subject)), self._look_back(reader))
            return reads.finish(record)
        hold, age = reads.hold_of(record), record.coverage.age or 0
        if hold is None and not record.failures and (left := self._interval - age) > self._interval / 10:
            return reads.put_off(record, left)
        if hold == "overdue" and record.coverage.repository_read == record.coverage.gap:
            # Its issues may have changed as well.
            reads.open_gap(repository.id)
            raise Changed
        await self._locate_if_unsure(reader)
        await reader.read_doubted_teams()
        return reads.finish(record, await read_comments(reader, self._jobs, self._worker.name))

    async def _look_back(self, reader: RepositoryReader) -> None:
        """The first run after a time with none does it for them all."""
        if reader.record.idle_since is None or reader.record.coverage.age is None:
            return
        async with self._locating[reader.repository.id]:
            latest = self._reads.load(reader.record.subject)
            if latest and latest.idle_since is not None:
                await look_back(reader, latest.idle_since)

    async def _locate_if_unsure(self, reader: RepositoryReader) -> None:
        """After a gap, the first of a repository's reads asks for them all."""
        async with self._locating[reader.repository.id]:
            if (
                latest := self._reads.load(reader.record.subject)
            ) is None or latest.repository != reader.repository:
                raise Changed
            await reader.locate_if_unsure(latest)
