"""Reading unfinished runs' threads again, for a time of which GitHub's delivery log knows nothing."""

import asyncio
from collections import defaultdict

from msgspec import convert

from app.core.model.inputs import IssueKey
from app.github.client import GitHub, timestamp
from app.github.comment_events import comment_created
from app.github.deliveries import Receiver
from app.github.errors import Refused
from app.github.job import WorkerContext, job
from app.github.life_events import closing
from app.github.parsed import Origin, ParsedDelivery
from app.github.payloads import Comment, Thread
from app.store.jobs import Jobs
from app.store.snapshots import Snapshot

_GONE = (404, 410)
_THREADS_A_JOB = 100
_JOBS_AT_ONCE = 16


async def reread(jobs: Jobs, issues: list[IssueKey], since: float) -> None:
    """Each repository is a job, or several, for whichever workers are free."""
    numbers, room = defaultdict(list), asyncio.Semaphore(_JOBS_AT_ONCE)
    for issue in issues:
        numbers[issue.repository_id].append(issue.number)

    async def run(repository_id: int, some: list[int]) -> None:
        async with room:
            await read_threads.run(jobs, repository_id, some, since)

    await asyncio.gather(
        *(
            run(repository_id, each[start : start + _THREADS_A_JOB])
            for repository_id, each in numbers.items()
            for start in range(0, len(each), _THREADS_A_JOB)
        )
    )


@job(timeout=600)
async def read_threads(
    worker: WorkerContext, github: GitHub, repository_id: int, numbers: list[int], since: float
) -> None:
    settings, store = worker.steering.settings, worker.store
    receiver = Receiver(settings, store.intake, store.directory, store.issues)
    for snapshot in filter(None, (store.issues.load(IssueKey(repository_id, number)) for number in numbers)):
        if not (snapshot.repository.removed or snapshot.repository.suspended):
            origin = Origin(settings, "reread", snapshot.repository, snapshot.key.number)
            try:
                await _read_thread(receiver, github, origin, snapshot, since)
            except Refused as refusal:
                # Any other refusal may hide a stop, so the catch-up fails and runs go on waiting.
                if refusal.status not in _GONE:
                    raise


async def _read_thread(
    receiver: Receiver, github: GitHub, origin: Origin, snapshot: Snapshot, since: float
) -> None:
    state, repository = snapshot.state(), snapshot.repository
    path = f"/repos/{repository.name}/issues/{origin.number}"
    thread = convert((await github.read(path, installation=repository.installation)).data, Thread)
    found = await _comments(github, origin, since)
    if thread.closed_at:
        found.append(closing(origin, int(thread.closed_at.timestamp())))
    elif state.closed_at:
        found.append(closing(origin, int(thread.updated_at.timestamp()), reopened=True))
    receiver.store(found)
    if state.run and (linked := state.run.pull_request) and linked.repository_id == repository.id:
        receiver.store(await _comments(github, origin._replace(number=linked.number), since))


async def _comments(github: GitHub, origin: Origin, since: float) -> list[ParsedDelivery]:
    query = f"per_page=100&since={timestamp(since)}"
    path = f"/repos/{origin.repository.name}/issues/{origin.number}/comments?{query}"
    found = []
    async for page in github.pages(path, installation=origin.repository.installation):
        for comment in convert(page.data, list[Comment]):
            if comment.written_at.timestamp() < since:
                continue
            # The listing does not say who edited a comment, so an edited one never acts.
            edited = comment.updated_at != comment.created_at
            if parsed := comment_created(origin, "comment", comment, edited=edited):
                found.append(parsed)
    return found
