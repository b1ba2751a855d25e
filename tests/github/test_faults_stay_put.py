"""What goes wrong with one delivery, repository or installation holds no other, and a bad clock holds nothing."""

import shutil
import time

import pytest

from app.store import keys
from sandbox import Draft
from tests.support.faults import HOUR, catch_up_once, decision, events, installation, stop_server
from tests.support.waiting import eventually

LOG = "^/app/hook/deliveries$"
STOPPED = ("abort", "operator-abort")


def gap(stack):
    stack.stored.connection.missed_something()


def test_a_delivery_that_always_fails_holds_neither_runs_nor_later_deliveries(stack, github, new_issue):
    poisoned, closed = new_issue(), new_issue()
    assert [decision(each) for each in (poisoned, closed)] == [("run", "discover")] * 2
    stop_server(stack)
    poisoned.post("/abort")
    github.fail(500, path=f"^/app/hook/deliveries/{github.attempts()[-1].id}$", times=10_000)
    github.close(closed.name)

    stack.start(synced=False)

    eventually(lambda: events(closed, "issue_closed"))
    assert decision(poisoned, finished=1) == STOPPED
    eventually(lambda: "500" in (stack.stored.server.progress().failure or ""))
    assert decision(new_issue()) == ("run", "discover")


@pytest.mark.parametrize("fault", [403, "primary", pytest.param("hang", marks=pytest.mark.slow)])
def test_an_installation_that_cannot_be_read_holds_only_its_own_runs(stack, github, new_issue, fault):
    held, free = new_issue(), new_issue()
    assert [decision(each) for each in (held, free)] == [("run", "discover")] * 2
    github.fail(fault, method="GET", installation_id=installation(held), times=10_000, seconds=None)
    held.post("/abort", deliver="never")
    gap(stack)

    assert decision(free, finished=1) == ("run", "shape")
    stack.stored.server.release()
    assert held.transition(finished=1)["reason"] == "syncing"
    github.heal()
    if fault == "hang":
        # Or the calls would first have to time out.
        stop_server(stack)
        stack.start(synced=False)
    assert decision(held) == STOPPED


def test_doctor_names_the_repository_that_is_held_and_why(stack, github, new_issue):
    held, free = new_issue(), new_issue()
    for each in (held, free):
        each.transition()
    github.fail(403, method="GET", path=f"^/repos/{held.repository}/", times=10_000)
    github.fail(404, method="GET", path=f"^/repos/{free.repository}/issues/comments$", times=10_000)
    eventually(lambda: any(each.is_unlisted for each in stack.stored.reads.all()))
    gap(stack)
    eventually(lambda: [each.name for each in stack.stored.reads.held_repositories()] == [held.repository])
    eventually(lambda: stack.stored.reads.held_repositories()[0].failure)

    said = " ".join(stack.command("doctor").stdout.split())

    assert f"Runs in {held.repository} answer `syncing`, because its comments have not been read" in said
    assert "GitHub answered 403" in said and f"Runs in {free.repository}" not in said
    assert f"404 for the comments of {free.repository}, so one that is never delivered" in said
    assert f"Runs in {held.repository} answer `syncing`" in stack.command("release").stdout
    assert "steersman_syncing_repositories 1.0" in stack.call("GET", "/metrics").body.decode()


def test_the_feed_passes_over_a_held_repository_and_offers_its_runs_afterwards(stack, github, new_issue):
    cursor = stack.call("GET", "/v1/feed").json["cursor"]
    held, free = new_issue(), new_issue()
    for each in (held, free):
        each.start_run()
    github.fail(403, method="GET", installation_id=installation(held), times=10_000)
    gap(stack)
    eventually(lambda: [each.name for each in stack.stored.reads.held_repositories()] == [held.repository])

    first = stack.call("GET", f"/v1/feed?after={cursor}").json
    github.heal()
    second = stack.call("GET", f"/v1/feed?after={first['cursor']}&wait=20").json

    assert {held.name, free.name} & {item["issue"] for item in first["items"]} == {free.name}
    assert held.name in [item["issue"] for item in second["items"]]


def test_an_abort_just_before_a_restart_is_obeyed_though_the_log_does_not_show_it_yet(stack, github, issue):
    issue.transition()
    stop_server(stack)
    github.set_log_lag(HOUR)
    issue.post("/abort")
    github.set_log_lag(0)

    stack.start(synced=False)

    assert decision(issue, finished=1) == STOPPED


def test_a_row_that_enters_the_log_three_minutes_late_is_still_fetched(new_stack):
    stack = new_stack(STEERSMAN_CATCH_UP_SECONDS="0.2").start()
    github, issue = stack.github, stack.add_issue()
    github.set_log_lag(180)
    pause = issue.post("/pause", deliver="dropped")
    github.set_clock_offset(170)
    catch_up_once(stack)
    catch_up_once(stack)
    assert issue.state["flow"] == "running"

    github.set_clock_offset(180)

    assert pause.reaction == "+1"


@pytest.mark.slow
def test_a_walk_through_the_log_keeps_its_place_and_no_run_waits_for_it(new_stack):
    stack = new_stack().start()
    github, issue, elsewhere = stack.github, stack.add_issue(), stack.add_issue()
    github.configure_app(echo=False)
    issue.transition()
    stop_server(stack)
    oldest = elsewhere.post("/pause")
    github.comment_many([Draft(elsewhere.name, "Any news?", "bob")] * 250, deliver="dropped")
    pages = github.call_count("GET", LOG)
    github.fail(500, path=r"^/app/hook/deliveries/\d+$", times=10_000)

    stack.start(synced=False)

    assert decision(issue, finished=1) == ("run", "shape")
    eventually(lambda: stack.stored.server.progress().failure)
    assert (stack.stored.missed.count(), github.call_count("GET", LOG) >= pages + 3) == (251, True)
    stop_server(stack)
    github.heal()
    failed = github.call_count("GET", r"^/app/hook/deliveries/\d+$")
    stack.start()
    assert oldest.reaction == "+1"
    fetched = [call.path for call in github.calls("GET", r"^/app/hook/deliveries/\d+$")[failed:]]
    assert len(fetched) == len(set(fetched)) == 251


def test_after_the_store_has_gone_back_in_time_no_step_starts_past_a_stop(new_stack, tmp_path):
    stack = new_stack().start()
    issue = stack.add_issue()
    issue.transition()
    stack.store.kill()
    shutil.copytree(stack.store.directory, tmp_path / "snapshot", ignore=shutil.ignore_patterns("*.sock"))
    stack.start()
    issue.comment("/help")
    issue.next_reply()
    abort = issue.comment("/abort")
    assert decision(issue, finished=1) == STOPPED and abort.gets_its_rocket()
    stack.github.forget_deliveries()

    stack.store.kill()
    shutil.rmtree(stack.store.directory)
    shutil.copytree(tmp_path / "snapshot", stack.store.directory)
    stack.start(synced=False)

    assert decision(issue, finished=1) == STOPPED
    assert issue.remaining_replies() == []


def step_the_clock(stack, seconds):
    """A test cannot move the machine's clock, so it moves every time that the store has noted the other way."""
    redis = stack.redis
    for key, fields in [
        (keys.META, ("ticked_at", "tried_at")),
        *((keys.REPOSITORY + each.decode(), ("read_at", "located_at")) for each in redis.hkeys(keys.WATCHED)),
    ]:
        for field in fields:
            redis.hincrbyfloat(key, field, -seconds)
    for key in (keys.READS, keys.DUE, keys.LANES):
        for member in redis.zrange(key, 0, -1):
            redis.zincrby(key, -seconds, member)
    if seconds < 0:
        redis.set(keys.LOCK + "catch-up", "a worker that has gone", px=-seconds * 1000)


@pytest.mark.parametrize("seconds", [-480, HOUR])
def test_after_a_jump_of_the_clock_no_step_starts_before_a_catch_up_and_one_comes_at_once(
    stack, issue, seconds
):
    issue.transition()
    # A worker's start opens no gap. One that was only frozen would keep times that the test cannot move.
    stack.workers[0].kill()
    issue.post("/abort", deliver="never")
    elsewhere = stack.add_issue().post("/pause", deliver="dropped")
    step_the_clock(stack, seconds)
    assert issue.transition(finished=1)["reason"] == "syncing"

    stack.start(synced=False)

    assert decision(issue) == STOPPED
    assert elsewhere.reaction == "+1"


@pytest.mark.parametrize("ahead", [-HOUR, pytest.param(HOUR, marks=pytest.mark.slow)])
def test_catch_up_goes_on_while_our_clock_is_far_from_githubs(new_stack, ahead):
    stack = new_stack(STEERSMAN_CATCH_UP_SECONDS="0.2")
    stack.github.set_clock_offset(ahead)
    issue = stack.start().add_issue()
    assert decision(issue) == ("run", "discover")

    assert issue.post("/abort", created_at=time.time() + ahead, deliver="never").reaction == "+1"
