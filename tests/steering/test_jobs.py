"""Steering goes through RQ: its own tools show the work, and more workers share it."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from rq import Queue, Worker
from rq.serializers import JSONSerializer

from app.store import keys
from sandbox import Draft
from tests.support.faults import decision, key
from tests.support.waiting import eventually


def running(stack, queue):
    """The process and the job of each RQ worker that is busy on that queue."""
    workers = Worker.all(queue=Queue(queue, connection=stack.redis), serializer=JSONSerializer)
    return [(worker.pid, job) for worker in workers if (job := worker.get_current_job())]


def with_backlogs(stack, count):
    """Runs, each in its own repository, whose `/abort` comes after a page of comments and was never delivered."""
    issues = [stack.add_issue() for _ in range(count)]
    for issue in issues:
        issue.transition()
        drafts = [Draft(issue.name, "Any news?", "bob")] * 100 + [Draft(issue.name, "/abort", "maya")]
        stack.github.comment_many(drafts, deliver="never")
    return issues


def test_a_directive_is_applied_inside_an_rq_job(stack, issue):
    assert issue.comment("/pause").reaction == "+1"

    ((pid, job),) = eventually(lambda: running(stack, "steersman-directives"))
    assert (pid, job.func_name) == (stack.workers[0].popen.pid, "workers.directives.apply_and_send")


def test_each_repositorys_backlog_is_read_by_a_job_that_rq_shows_and_workers_share(new_stack):
    stack = new_stack(workers=2).start()
    queue = Queue("steersman-jobs", connection=stack.redis, serializer=JSONSerializer)
    eventually(lambda: Worker.count(queue=queue) == 4)
    issues = with_backlogs(stack, 5)
    stack.github.set_latency(1.5)

    stack.stored.connection.missed_something()

    busy = eventually(lambda: len(found := running(stack, queue.name)) == 4 and found)
    waiting = eventually(queue.get_jobs)
    rq = [Path(sys.executable).with_name("rq"), "info", "--raw", "--url", stack.store.url]
    # Frozen, or on a busy machine they would get to the fifth job before `rq` has started.
    for worker in stack.workers:
        worker.popen.send_signal(signal.SIGSTOP)
    shown = subprocess.run(rq, text=True, capture_output=True, check=False).stdout
    stack.github.set_latency(0)
    for worker in stack.workers:
        worker.popen.send_signal(signal.SIGCONT)
    assert "queue steersman-jobs 1" in shown
    assert {pid for pid, _ in busy} == {worker.popen.pid for worker in stack.workers}
    jobs = [job for _, job in busy] + waiting
    assert {(job.func_name, job.timeout) for job in jobs} == {
        ("app.github.catch_up.comments.read_backlog", 305)
    }
    assert sorted(f"{job.args[0]}:1" for job in jobs) == sorted(map(key, issues))
    assert [decision(issue) for issue in issues] == [("abort", "operator-abort")] * 5


def test_a_second_gap_gives_no_other_worker_a_read_that_is_under_way(new_stack, monkeypatch):
    monkeypatch.setattr("app.store.reads.LEASE", 600)
    stack = new_stack().start()
    stack.add_issue().transition()
    eventually(lambda: not stack.redis.exists(keys.OWED, keys.READ_LEASES))
    stack.workers[0].kill()
    reads = stack.stored.reads
    stack.stored.connection.missed_something()
    (subject,) = eventually(lambda: reads.claim([], 10)[0])
    record = reads.load(subject)

    stack.stored.connection.missed_something()

    assert reads.claim([], 10)[0] == []
    reads.finish(record)
    assert reads.claim([], 10)[0] == [subject]


@pytest.mark.slow
def test_a_job_whose_worker_is_killed_is_done_by_another(new_stack):
    stack = new_stack().start()
    (issue,) = with_backlogs(stack, 1)
    stack.github.set_latency(1)
    stack.stored.connection.missed_something()
    eventually(lambda: running(stack, "steersman-jobs"))

    stack.workers[0].kill()
    assert issue.transition()["reason"] == "syncing"
    stack.github.set_latency(0)
    stack.start()

    assert decision(issue) == ("abort", "operator-abort")
