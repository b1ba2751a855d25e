"""Slow jobs, with a real RQ worker in the test's own process."""

import asyncio
import threading

import pytest
from redis import Redis
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

from app.github.credentials import Credentials
from app.github.errors import Throttled
from app.github.job import WorkerContext, job, worker_context
from app.store.jobs import QUEUE, JobFailed, Jobs


@job(timeout=1)
async def sample(worker, github, what):
    if what == "hang":
        await asyncio.sleep(100)
    if what == "throttled":
        raise Throttled("GitHub answered 429", 7)
    if what == "bug":
        raise KeyError("a person's text")
    return [what]


@pytest.fixture
def run(new_stack):
    stack = new_stack(workers=0)
    stack.store.start()
    steering, redis = stack.steering, Redis.from_url(stack.store.url)
    store, queue = stack.stored, Queue(QUEUE, connection=redis, serializer=JSONSerializer)
    worker = WorkerContext("test", steering, store, Credentials(steering.settings), threading.Event())
    rq_worker = SimpleWorker([queue], connection=redis, serializer=JSONSerializer)

    def work(lose):
        worker_context.set(worker)
        if lose:
            rq_worker.dequeue_job_and_maintain_ttl(10, 10)
        rq_worker.death_penalty_class = TimerDeathPenalty
        rq_worker.execute_job(*rq_worker.dequeue_job_and_maintain_ttl(10, 10))

    def run(what, lose=False):
        (thread := threading.Thread(target=work, args=[lose])).start()
        try:
            return asyncio.run(sample.run(Jobs(store.connection, store.server), what))
        finally:
            thread.join()

    return run


def test_a_job_that_was_taken_and_then_lost_is_enqueued_again(run):
    assert run("found", lose=True) == ["found"]


@pytest.mark.parametrize(
    ("what", "why", "delay"),
    [
        ("hang", "sample took more than 1 s", None),
        ("throttled", "GitHub answered 429", 7),
        ("bug", "GitHub's answer was unexpected (KeyError)", None),
    ],
)
def test_a_failure_says_why_and_how_long_to_wait(run, what, why, delay):
    with pytest.raises(JobFailed) as raised:
        run(what)
    assert str(raised.value).endswith(why)
    assert raised.value.delay == delay
