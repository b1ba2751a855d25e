from datetime import UTC, datetime, timedelta

import pytest

from app.store import keys
from tests.support.waiting import eventually

PHASES = ["plan", "implement"]
GATED = [{"name": "plan", "gate": True}, "implement"]


@pytest.fixture
def issue(waking_stack):
    return waking_stack.add_issue()


def dispatches(issue):
    """All that there will be: the inbox is empty, and the outbox holds no wake."""
    issue.stack.drained()
    eventually(lambda: not any(id_.endswith(b"wake") for id_ in issue.stack.redis.hkeys(keys.OUTBOX)))
    return [each for each in issue.github.dispatches() if each.repo == issue.repository]


def at_plan(issue, phases=PHASES, **declared):
    issue.start_run(phases=phases, **declared)
    issue.transition()


def told(comment):
    def park(issue):
        at_plan(issue)
        issue.comment(comment)
        return issue.transition(finished=1)

    return park


def needing_approval(**declared):
    def park(issue):
        at_plan(issue, **declared)
        decision = issue.transition(finished=1, cost=2)
        issue.next_reply()
        return decision

    return park


def before_each_step(issue):
    issue.start_run(phases=PHASES, approve_each_step=True)
    decision = issue.transition()
    issue.next_reply()
    return decision


def after(call):
    def park(issue):
        at_plan(issue)
        call(issue)
        issue.next_reply()
        return issue.transition()

    return park


def timed_out(issue):
    at_plan(issue)
    issue.ask("Which database?", ttl=0.01)
    eventually(lambda: any("/resume" in reply.body for reply in issue.unread_replies()))
    return issue.transition()


def done(issue):
    at_plan(issue, ["plan"])
    return issue.transition(finished=1)


asking = after(lambda issue: issue.ask("Which database?"))


@pytest.mark.main_path
@pytest.mark.parametrize(
    ("park", "reason", "comment"),
    [
        (told("/pause"), "paused", "/resume"),
        (told("/abort"), "operator-abort", "/resume"),
        (asking, "question", "/answer postgres"),
        (timed_out, "timed_out", "/resume"),
        (after(lambda issue: issue.escalate("Stuck")), "escalation", "/resume"),
        (needing_approval(phases=GATED), "gate", "/approve"),
        (needing_approval(phases=GATED), "gate", "/reject too big"),
        (needing_approval(phases=GATED), "gate", "/redo plan"),
        (needing_approval(budget=1), "budget", "/approve"),
        (before_each_step, "step_approval", "/approve"),
        (done, None, "/redo plan"),
    ],
)
def test_a_comment_that_frees_a_parked_run_dispatches_once(issue, park, reason, comment):
    assert park(issue).get("reason") == reason
    issue.comment("/steer keep it small")
    assert dispatches(issue) == []

    freeing = issue.comment(comment)
    issue.github.deliver(freeing.event.guid)
    issue.comment("/steer + and tested")
    assert len(dispatches(issue)) == 1
    issue.comment("/steer + and documented")
    assert issue.transition()["action"] == "run"

    (dispatch,) = dispatches(issue)
    assert (dispatch.workflow, dispatch.ref, dispatch.inputs) == (
        "agent.yml",
        "release",
        {"issue": issue.name},
    )


@pytest.mark.parametrize(
    "sleep",
    [
        lambda issue: issue.declare_wait("CI", datetime.now(UTC) + timedelta(seconds=1)),
        lambda issue: issue.ask("Which database?", ttl=1, default="sqlite"),
    ],
    ids=["declared wait", "default answer"],
)
def test_the_clock_dispatches_once(issue, sleep):
    at_plan(issue)
    # Parked first, or on a slow machine the second would be over before the run had parked.
    issue.comment("/pause")
    issue.transition()
    sleep(issue)
    issue.comment("/resume")

    eventually(lambda: dispatches(issue))
    assert issue.transition()["action"] == "run"
    assert len(dispatches(issue)) == 1


@pytest.mark.parametrize("releases", [False, True], ids=["silent", "released"])
def test_a_step_that_lost_its_runner_dispatches_once(issue, releases):
    issue.transition(runner="job", lease=60 if releases else 1)
    if releases:
        issue.call("POST", "heartbeat", {"step": 1, "runner": "job", "release": True})

    eventually(lambda: dispatches(issue))
    assert issue.transition(runner="next job")["step"] == 1
    assert len(dispatches(issue)) == 1


def test_a_step_that_keeps_losing_its_runner_escalates_instead_of_dispatching_for_ever(issue):
    for job, count in [("first", 1), ("second", 2), ("third", 2)]:
        assert issue.transition(runner=job)["step"] == 1
        issue.call("POST", "heartbeat", {"step": 1, "runner": job, "release": True})
        assert len(dispatches(issue)) == count

    assert issue.transition()["reason"] == "escalation"


def test_reopening_the_issue_dispatches_once(issue):
    at_plan(issue)
    issue.github.close(issue.name)
    issue.stack.drained()
    assert issue.transition(finished=1)["reason"] == "issue-closed"
    issue.stack.next_second()
    issue.github.reopen(issue.name)

    assert len(dispatches(issue)) == 1


def test_only_the_last_stop_to_end_dispatches_and_each_parking_gets_its_own(issue):
    asking(issue)
    issue.comment("/pause")
    issue.comment("/answer postgres")
    assert dispatches(issue) == []

    for count in (1, 2):
        issue.comment("/resume")
        assert len(dispatches(issue)) == count
        issue.transition()
        issue.comment("/pause")
        issue.transition()


def test_an_orchestrators_own_calls_dispatch_nothing(issue):
    pull = issue.stack.add_pull_request(issue.repository)
    issue.start_run(phases=PHASES)
    issue.call("PUT", "pull-request", {"number": pull.number})
    issue.transition(runner="job")
    issue.checkpoint()
    issue.flag("Look")
    issue.call("POST", "heartbeat", {"step": 1, "runner": "job"})
    assert [issue.transition(finished=step, runner="job")["action"] for step in (1, 2)] == ["run", "done"]
    issue.start_run(phases=PHASES, fresh=True)
    assert issue.state["run"]["number"] == 2

    assert dispatches(issue) == []


def test_a_stop_that_ends_while_the_job_still_works_dispatches_nothing(issue):
    at_plan(issue)
    issue.ask("Which database?")
    issue.next_reply()
    for comment in ("/answer postgres", "/pause", "/resume", "/redo plan"):
        issue.comment(comment)

    assert dispatches(issue) == []


def test_a_dispatch_that_fails_is_tried_again(issue):
    told("/pause")(issue)
    issue.github.fail(502, method="POST", path=f"{issue.repository}/actions")
    issue.comment("/resume")

    assert len(dispatches(issue)) == 1
    assert issue.github.call_count("POST", f"{issue.repository}/actions") == 2
