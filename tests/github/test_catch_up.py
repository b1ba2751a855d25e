import time

import pytest

from sandbox import Draft
from tests.support.faults import (
    DAY,
    catch_up_once,
    decision,
    events,
    last_caught_up,
    no_more_catch_ups,
    stop_server,
)
from tests.support.waiting import eventually

LOG = "^/app/hook/deliveries$"
ONE_DELIVERY = r"^/app/hook/deliveries/\d+$"


@pytest.mark.main_path
def test_an_abort_typed_while_the_server_was_down_stops_the_agent_before_any_step(stack, issue):
    assert decision(issue) == ("run", "discover")
    stop_server(stack)
    abort = issue.post("/abort")
    assert abort.event.status == 0

    stack.start(synced=False)

    assert decision(issue, finished=1) == ("abort", "operator-abort")
    assert abort.reaction == "+1"
    assert len(events(issue, "step_started")) == 1


def test_a_delivery_is_fetched_once_and_by_its_exact_id(stack, github, issue):
    pause = issue.comment("/pause", deliver="dropped")
    catch_up_once(stack)
    catch_up_once(stack)

    (attempt,) = [each for each in github.attempts() if each.guid == pause.event.guid]
    assert attempt.id > 2**53
    assert github.call_count("GET", f"^/app/hook/deliveries/{attempt.id}$") == 1


def test_a_stop_whose_delivery_github_cannot_give_back_is_found_on_the_thread(github, issue):
    assert decision(issue) == ("run", "discover")
    github.fail(404, method="GET", path=ONE_DELIVERY)

    assert issue.comment("/abort", deliver="dropped").reaction == "+1"
    assert decision(issue, finished=1) == ("abort", "operator-abort")


def test_a_thread_that_github_refuses_to_show_is_not_taken_for_silent(stack, github, issue):
    issue.start_run()
    github.fail(403, method="GET", path=f"/repos/{issue.repository}/issues/", times=10_000)
    issue.post("/abort", deliver="never")
    stack.stored.connection.missed_something()

    eventually(lambda: any("403" in (each.failure or "") for each in stack.stored.reads.held_repositories()))
    assert issue.transition()["reason"] == "syncing"
    github.heal()
    assert decision(issue) == ("abort", "operator-abort")


def test_a_delivery_found_by_catch_up_and_then_redelivered_acts_once(stack, github, issue):
    steer = issue.comment("/steer use postgres", deliver="dropped")

    assert github.deliver(steer.event.guid) == 200

    stack.drained()
    assert len(events(issue, "directive")) == 1


@pytest.mark.slow
def test_catch_up_gets_through_a_flaky_github(github, issue):
    github.fail(502, path=ONE_DELIVERY, times=4)
    github.fail("lose", path=LOG, times=2)

    assert issue.comment("/pause", deliver="dropped").reaction == "+1"


def test_with_a_wrong_secret_directives_still_act_and_act_once_when_it_is_fixed(stack, github, issue):
    github.configure_app(webhook_secret="mistyped")
    try:
        pause = issue.post("/pause")
        assert pause.event.status == 401
        assert pause.reaction == "+1"
    finally:
        github.configure_app(webhook_secret=stack.environment["STEERSMAN_WEBHOOK_SECRET"])

    assert github.deliver(pause.event.guid) == 200
    assert issue.comment("/resume").event.status == 202
    assert len(events(issue, "directive")) == 2


def test_a_laptop_with_no_public_url_can_be_steered(github, issue):
    github.deliver_to()
    assert decision(issue) == ("run", "discover")

    redo = issue.comment("/redo discover")

    assert (redo.event.status, redo.reaction) == (0, "+1")
    assert decision(issue, finished=1) == ("run", "discover")


@pytest.mark.parametrize("way_out", ["success", "release"])
def test_a_new_store_answers_syncing_until_the_log_has_been_read_or_it_is_released(new_stack, way_out):
    stack = new_stack(STEERSMAN_CATCH_UP_SECONDS="0.2")
    stack.github.fail(500, path=LOG, times=10_000)
    issue, server = stack.start(synced=False).add_issue(), stack.stored.server
    eventually(lambda: server.progress().failure)

    assert issue.transition()["reason"] == "syncing"
    eventually(lambda: "until `steersman-server release`" in stack.log)

    if way_out == "success":
        stack.github.heal()
    else:
        server.release()
    assert decision(issue) == ("run", "discover")


def test_after_a_restart_no_run_waits_for_the_log(stack, github, issue):
    issue.start_run()
    github.fail(500, path=LOG, times=10_000)
    stack.webs[0].kill()
    stack.start(synced=False)
    eventually(lambda: stack.stored.server.progress().failure)

    assert decision(issue) == ("run", "discover")


@pytest.mark.parametrize("seconds", [40, 310])
def test_after_the_machine_has_slept_no_step_starts_before_a_catch_up(stack, issue, seconds):
    assert decision(issue) == ("run", "discover")
    stack.workers[0].kill()
    issue.post("/abort", deliver="dropped")
    last_caught_up(stack, seconds)
    assert issue.transition(finished=1)["reason"] == "syncing"
    stack.start(synced=False)
    assert decision(issue) == ("abort", "operator-abort")


def test_after_a_gap_longer_than_the_log_comments_are_reread_and_an_edited_one_does_not_act(
    stack, github, new_issue
):
    paused, edited, closed, finished = (new_issue() for _ in range(4))
    for issue in (paused, edited, closed):
        issue.start_run()
    steered = paused.comment("/steer old news")
    finished.start_run(phases=["only"])
    finished.transition()
    assert decision(finished, finished=1) == ("done", None)
    stop_server(stack)
    reads = github.call_count("GET", f"^/repos/{finished.repository}/")
    paused.post("/pause")
    github.edit(edited.post("Looks fine", created_at=time.time() - 60).id, "/abort", by="mallory")
    github.close(closed.name)
    github.forget_deliveries()
    last_caught_up(stack, 4 * DAY)

    stack.start(synced=False)

    assert decision(paused) == ("wait", "paused")
    assert decision(edited) == ("run", "discover")
    assert decision(closed) == ("abort", "issue-closed")
    assert [event["detail"]["comment"] for event in events(paused, "directive")].count(steered.id) == 1
    assert github.call_count("GET", f"^/repos/{finished.repository}/") == reads


def test_catch_up_pages_back_to_the_last_check_at_a_cost_that_no_issue_adds_to(new_stack):
    stack = new_stack().start()
    assert float(stack.redis.hget("steersman:meta", "rest")) <= 10, "the log may lag behind a gap"
    no_more_catch_ups(stack)
    github = stack.github
    names = github.add_issues(stack.add_repository(), 150)
    issue = stack.add_issue()
    github.configure_app(echo=False)
    github.set_clock_offset(-1000)
    github.comment_many([Draft(name, "/pause", "maya") for name in names], deliver="now")
    github.set_clock_offset(0)
    github.wait_for_reactions(150)
    catch_up_once(stack)  # in which it learns GitHub's clock again

    def cost_of_a_catch_up():
        before = github.call_count("GET", "^/app")
        catch_up_once(stack)
        no_more_catch_ups(stack)
        return [call.path for call in github.calls("GET", "^/app")[before:]]

    assert cost_of_a_catch_up() == ["/app", "/app/hook/deliveries"]

    abort = issue.post("/abort", deliver="dropped")
    github.comment_many([Draft(issue.name, "Any news?", "sam")] * 220, deliver="now")
    assert cost_of_a_catch_up().count("/app/hook/deliveries") == 3
    assert abort.reaction == "+1"


@pytest.mark.parametrize("offset", [-45, pytest.param(300, marks=pytest.mark.slow)])
def test_githubs_clock_is_followed_when_it_is_not_ours(new_stack, offset):
    stack = new_stack(STEERSMAN_CATCH_UP_SECONDS="0.2")
    stack.github.set_clock_offset(offset)
    issue = stack.start().add_issue()
    issue.transition()
    question = issue.ask("Which database?", ttl=120)

    assert issue.comment(f"/answer {question['id']} postgres", deliver="dropped").reaction == "+1"
    assert issue.question(question["id"])["value"] == "postgres"
