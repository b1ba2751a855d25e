import pytest
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer

from sandbox import Draft
from tests.support.by_hand import claim
from tests.support.faults import all_sent, decision, events, hurried, key, unsent
from tests.support.waiting import eventually


@pytest.mark.slow
def test_work_that_a_killed_worker_had_claimed_is_done_by_another(stack, github, new_issue):
    in_flight, claimed = new_issue(), new_issue()
    github.fail("hang", path=f"{in_flight.repository}/.*reactions")
    sent = in_flight.post("/pause")
    github.wait_for_calls(1, "POST", f"{in_flight.repository}/.*reactions")
    stack.workers[0].kill()
    undecided = claimed.post("/abort")
    assert claim(stack).batch, "claimed, as by a worker that then died"
    assert claimed.transition()["reason"] == "syncing"

    stack.start()

    assert (sent.reaction, undecided.reaction) == ("+1", "+1")
    assert decision(claimed) == ("abort", "operator-abort")


def test_web_workers_and_timers_outlive_a_restart_of_the_store(stack, issue):
    issue.transition()
    processes = [process.popen.pid for process in stack.processes]
    question = issue.ask("Which database?", ttl=1, default="sqlite")

    stack.store.kill()
    stack.start()

    eventually(lambda: events(issue, "question_defaulted"))
    assert issue.question(question["id"])["value"] == "sqlite"
    assert issue.comment("/pause").reaction == "+1"
    assert [process.popen.pid for process in stack.processes] == processes


def test_while_the_store_is_down_everything_is_a_503_and_nothing_is_lost(stack, issue):
    issue.transition()
    stack.store.kill()

    abort = issue.post("/abort")
    assert abort.event.status == 503
    assert issue.call("POST", "transition", {"finished": 1}).status == 503
    assert stack.call("GET", "/readyz").status == 503
    assert stack.call("GET", "/healthz").status == 200

    stack.store.start()
    assert decision(issue, finished=1) == ("abort", "operator-abort")
    assert abort.reaction == "+1"


def test_an_acknowledged_directive_survives_a_crash_of_everything_without_githubs_help(stack, github, issue):
    issue.start_run()
    stack.workers[0].kill()
    assert issue.post("/pause").event.status == 202

    stack.kill()
    github.forget_deliveries()
    stack.start()

    assert decision(issue) == ("wait", "paused")


@pytest.mark.slow
def test_an_open_question_and_an_open_gate_survive_a_restart_of_everything(stack, new_issue):
    asking, gated = new_issue(), new_issue()
    asking.transition()
    question = asking.ask("Which database?", type="choice", options=["postgres", "sqlite"])
    gated.start_run(phases=[{"name": "plan", "gate": True}, "build"])
    gated.transition()
    assert decision(gated, finished=1) == ("wait", "gate")
    all_sent(asking)
    all_sent(gated)
    waiting = asking.queue + gated.queue

    stack.kill()
    stack.start()

    assert asking.queue + gated.queue == waiting
    assert (decision(asking), decision(gated)) == (("wait", "question"), ("wait", "gate"))
    assert (asking.comment("/answer 2").reaction, gated.comment("/approve").reaction) == ("+1", "+1")
    assert asking.question(question["id"])["value"] == "sqlite"
    assert decision(gated) == ("run", "build")
    assert len(asking.unread_replies()) == len(gated.unread_replies()) == 1


def test_a_poisoned_input_is_set_aside_holds_only_its_issue_and_can_be_replayed(stack, github, new_issue):
    poisoned, neighbour = new_issue(), new_issue()
    intake, redis = stack.stored.intake, stack.redis
    poisoned.start_run()
    stack.workers[0].kill()
    drafts = [(poisoned, "/pause"), (poisoned, "/steer after it"), (neighbour, "/pause")]
    pause, steer, other = (issue.post(body) for issue, body in drafts)
    good = redis.lindex(f"steersman:inbox:{key(poisoned)}", 0)
    redis.lset(f"steersman:inbox:{key(poisoned)}", 0, good[:40])

    stack.start()

    assert (steer.reaction, other.reaction) == ("+1", "+1")
    assert decision(neighbour) == ("wait", "paused")
    assert poisoned.transition()["reason"] == "syncing"
    assert {str(issue): count for issue, count in intake.set_aside().items()} == {key(poisoned): 1}

    redis.lset(f"steersman:set-aside:{key(poisoned)}", 0, good)
    assert intake.replay() == 1
    assert pause.reaction == "+1"
    assert decision(poisoned) == ("wait", "paused")
    assert intake.set_aside() == {}


def test_an_unreadable_state_holds_only_its_issue_and_keeps_its_inputs(stack, new_issue):
    broken, neighbour = new_issue(), new_issue()
    broken.start_run()
    intake, stored = stack.stored.intake, f"steersman:issue:{key(broken)}"
    good = stack.redis.hget(stored, "state")
    stack.redis.hset(stored, "state", "{")

    abort = broken.post("/abort")

    eventually(intake.set_aside)
    assert neighbour.comment("/pause").reaction == "+1"
    assert broken.call("POST", "transition", {}).status >= 500
    stack.redis.hset(stored, "state", good)
    intake.replay()
    assert abort.reaction == "+1"


@pytest.mark.parametrize("fault", ["lose", "hang"])
@pytest.mark.slow
def test_a_comment_is_posted_once_if_we_crash_before_recording_it(stack, github, issue, fault):
    comments = f"{issue.repository}/issues/1/comments"
    github.fail(fault, method="POST", path=comments)
    github.fail("hang", method="GET", path=comments, times=100)
    issue.post("/help")
    github.wait_for_calls(1, "POST", comments)

    stack.workers[0].kill()
    github.heal()
    stack.start()

    hurried(issue, lambda: not unsent(issue))
    assert len(issue.unread_replies()) == 1


def test_a_worker_that_is_asked_to_stop_leaves_nothing_undone(stack, github, issue):
    drafts = [Draft(issue.name, "/pause", "maya")] * 50
    comments = github.comment_many(drafts, deliver="now")

    assert stack.workers[0].stop() == 0
    listed = {worker.pid for worker in SimpleWorker.all(connection=stack.redis, serializer=JSONSerializer)}
    assert stack.workers[0].popen.pid not in listed
    stack.start()

    assert all(github.wait_for_reaction(comment.id) == ["+1"] for comment in comments)
    assert len(events(issue, "directive")) == 50


@pytest.mark.slow
def test_killed_workers_leave_nothing_of_rqs_behind_for_ever(stack):
    redis = stack.redis
    for _ in range(2):
        stack.workers[0].kill()
        stack.start()
    eventually(lambda: redis.exists("rq:wip:steersman-directives"))
    stack.workers[0].kill()
    # As if the minutes had passed after which RQ gives a dead worker up.
    redis.delete(*redis.keys("rq:worker:*"))
    for started in redis.keys("rq:wip:*"):
        redis.zadd(started, dict.fromkeys(redis.zrange(started, 0, -1), 1))
    for name in ("directives", "jobs", "catch-up", "reads"):
        queue = Queue(f"steersman-{name}", connection=redis, serializer=JSONSerializer)
        queue.empty()
        queue.release_maintenance_lock()
        SimpleWorker([queue], connection=redis, serializer=JSONSerializer).clean_registries()

    lasting = {key.decode() for key in redis.keys("rq:*") if redis.ttl(key) == -1}
    assert {key for key in lasting if "steersman-" not in key} <= {"rq:queues"}
