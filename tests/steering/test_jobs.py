"""Steering goes through RQ: its own tools show the work, and more workers share it."""

import subprocess
import sys
from pathlib import Path

import pytest
from rq import Queue, Worker
from rq.serializers import JSONSerializer

from tests.support.faults import decision, key, no_more_catch_ups
from tests.support.waiting import eventually

THREAD = r"^/repos/.*/issues/1$"


def running(stack, queue):
    """The process and the job of each RQ worker that is busy on that queue."""
    workers = Worker.all(queue=Queue(queue, connection=stack.redis), serializer=JSONSerializer)
    return [(worker.pid, job) for worker in workers if (job := worker.get_current_job())]


def with_unheard_aborts(stack, count):
    """Runs, each in its own repository, whose `/abort` only a reading of the thread will find."""
    no_more_catch_ups(stack)
    issues = [stack.add_issue() for _ in range(count)]
    for issue in issues:
        issue.start_run()
        issue.post("/abort", deliver="held")
    return issues


def test_a_directive_is_applied_inside_an_rq_job(stack, issue):
    assert issue.comment("/pause").reaction == "+1"

    ((pid, job),) = eventually(lambda: running(stack, "steersman-directives"))
    assert (pid, job.func_name) == (stack.workers[0].popen.pid, "workers.directives.apply_and_send")


def test_each_repositorys_threads_are_read_by_a_job_that_rq_shows_and_workers_share(new_stack):
    stack = new_stack(workers=2).start()
    eventually(lambda: Worker.count(queue=Queue("steersman-jobs", connection=stack.redis)) == 4)
    issues, since = with_unheard_aborts(stack, 5), stack.github.now() - 60
    stack.github.fail("hang", method="GET", path=THREAD, times=4, seconds=5)

    stack.stored.server.ask_for_reread(since)

    stack.github.wait_for_calls(4, "GET", THREAD)
    busy = running(stack, "steersman-jobs")
    waiting = eventually(Queue("steersman-jobs", connection=stack.redis, serializer=JSONSerializer).get_jobs)
    rq = [Path(sys.executable).with_name("rq"), "info", "--raw", "--url", stack.store.url]
    assert "queue steersman-jobs 1" in subprocess.check_output(rq, text=True)
    assert {pid for pid, _ in busy} == {worker.popen.pid for worker in stack.workers}
    jobs = [job for _, job in busy] + waiting
    assert {(job.func_name, job.timeout) for job in jobs} == {("app.github.reread.read_threads", 605)}
    assert sorted(f"{job.args[0]}:{job.args[1][0]}" for job in jobs) == sorted(map(key, issues))
    assert [decision(issue) for issue in issues] == [("abort", "operator-abort")] * 5


@pytest.mark.slow
def test_a_job_whose_worker_is_killed_is_done_by_another(new_stack):
    stack = new_stack().start()
    (issue,) = with_unheard_aborts(stack, 1)
    stack.github.fail("hang", method="GET", path=THREAD)
    stack.stored.server.ask_for_reread(stack.github.now() - 60)
    stack.github.wait_for_calls(1, "GET", THREAD)

    stack.workers[0].kill()
    assert issue.transition()["reason"] == "syncing"
    stack.start()

    assert decision(issue) == ("abort", "operator-abort")
