import time

import pytest

from tests.support.conversation import Issue
from tests.support.faults import (
    catch_up_once,
    decision,
    events,
    hurried,
    key,
    last_caught_up,
    owner,
    stop_server,
    unsent,
)
from tests.support.waiting import eventually


def now_called(issue):
    return Issue(issue.stack, issue.github.locate(issue.name))


@pytest.mark.parametrize("deliver", ["now", "dropped", "held"])
@pytest.mark.parametrize("move", ["renamed", "transferred"])
def test_a_moved_repository_keeps_its_runs_under_both_names(github, issue, move, deliver):
    issue.transition()
    issue.comment("/pause")

    if move == "renamed":
        github.rename_repo(issue.repository, "service", deliver=deliver)
    else:
        github.transfer_repo(issue.repository, f"new-{owner(issue)}", deliver=deliver)

    moved = now_called(issue)
    assert moved.name != issue.name
    assert decision(issue) == decision(moved) == ("wait", "paused")
    assert moved.comment("/resume").reaction == "+1"
    assert decision(issue, finished=1) == decision(moved, finished=1) == ("run", "shape")
    assert issue.state["issue"] == moved.name


def test_a_new_repository_under_a_freed_name_inherits_nothing(stack, github, issue):
    issue.comment("/pause")
    github.rename_repo(issue.repository, "old")
    old = now_called(issue)

    newcomer = stack.add_issue(stack.add_repository(issue.repository))
    github.install(newcomer.repository)

    assert decision(newcomer) == ("run", "discover")
    assert decision(old) == ("wait", "paused")


@pytest.mark.parametrize("first", ["transfer", "comment"])
def test_a_transferred_issue_takes_its_run_along(stack, github, issue, first):
    issue.transition()
    question = issue.ask("Which database?")
    issue.next_reply()
    issue.comment("/steer keep the old API")
    issue.call("POST", "activity", {"step": 1, "text": "before\n"})
    transfer = github.transfer_issue(issue.name, stack.add_repository(f"{owner(issue)}/web"), deliver="held")
    moved = now_called(issue)

    if first == "transfer":
        github.deliver(transfer.guid)
    moved.comment("/pause")
    github.deliver(transfer.guid)

    assert decision(issue) == decision(moved) == ("wait", "paused")
    assert moved.state["guidance"] == "keep the old API"
    assert moved.call("GET", "activity").json["at"]
    issue.call("POST", "activity", {"step": 1, "text": "after\n"})
    log = moved.call("GET", "activity").json
    assert (log["text"], log["cursor"]) == ("before\nafter\n", 13)
    assert moved.comment(f"/answer {question['id']} postgres").reaction == "+1"
    assert moved.question(question["id"])["value"] == "postgres"
    moved.comment("/resume")
    assert decision(issue, finished=1) == ("run", "shape")
    numbers = [event["seq"] for event in moved.events]
    assert numbers == list(range(1, len(numbers) + 1))
    assert len(events(moved, "directive")) == 4


def test_a_suspended_installation_holds_its_runs_and_what_was_said_meanwhile_counts(github, issue):
    issue.transition()
    github.suspend(owner(issue))
    abort = issue.post("/abort")
    assert abort.event.status is None
    assert decision(issue, finished=1) == ("wait", "hold")

    github.unsuspend(owner(issue))

    assert decision(issue, finished=1) == ("abort", "operator-abort")
    assert abort.reaction == "+1"


def test_a_suspension_that_we_hear_of_late_is_reread_from_when_it_may_have_begun(stack, github, issue):
    issue.transition()
    stop_server(stack)
    last_caught_up(stack, 3600)
    github.suspend(owner(issue))
    issue.post("/abort", created_at=time.time() - 1800)
    github.unsuspend(owner(issue))

    stack.start(synced=False)

    # The run is on hold from when the suspension is heard of until its end is.
    answer = eventually(lambda: (found := decision(issue, finished=1)) != ("wait", "hold") and found)
    assert answer == ("abort", "operator-abort")


def test_effects_wait_out_a_suspension(github, issue):
    issue.comment("/pause")
    asked = issue.post("/help", deliver="held")
    github.suspend(owner(issue))
    github.deliver(asked.event.guid)
    eventually(lambda: any(call.status == 403 for call in github.calls("POST", issue.repository)))
    eventually(lambda: issue.stack.redis.keys("steersman:lane:*:blocked"))

    github.unsuspend(owner(issue))

    assert asked.reaction == "+1"
    assert "/redo" in issue.next_reply()


def test_a_suspension_delivered_after_its_end_does_not_hold_for_ever(stack, github, issue):
    issue.transition()
    suspension = github.suspend(owner(issue), deliver="held")
    github.unsuspend(owner(issue))

    github.deliver(suspension.guid)

    catch_up_once(stack)
    assert decision(issue, finished=1) == ("run", "shape")


@pytest.mark.parametrize("removed", ["repository", "installation"])
def test_a_reinstalled_app_finds_its_runs_and_what_was_said_meanwhile(github, issue, removed):
    issue.transition()
    issue.comment("/steer keep the old API")
    if removed == "repository":
        github.uninstall(issue.repository)
    else:
        github.remove_installation(owner(issue))
    pause = issue.post("/pause")
    assert issue.call("POST", "transition", {"finished": 1}).status == 404

    github.install(issue.repository)

    assert decision(issue, finished=1) == ("wait", "paused")
    assert issue.state["guidance"] == "keep the old API"
    assert pause.reaction == "+1"


def test_effects_for_a_removed_installation_end_quietly(stack, github, issue):
    issue.comment("/pause")
    asked = issue.post("/help", deliver="held")
    lane = github.repository(issue.repository).installation_id
    github.remove_installation(owner(issue))

    github.deliver(asked.event.guid)

    stack.drained()
    eventually(lambda: not unsent(issue))
    assert github.calls("POST", f"/{lane}/access_tokens")[-1].status == 404


def test_closing_an_issue_stops_its_run_and_reopening_lets_it_go_on(stack, github, issue):
    issue.transition()
    github.close(issue.name, deliver="dropped")
    catch_up_once(stack)
    assert decision(issue, finished=1) == ("abort", "issue-closed")

    stack.next_second()
    github.reopen(issue.name)

    assert decision(issue, finished=1) == ("run", "shape")


def test_finished_runs_expire_without_restarting_step_numbers_and_others_never_do(new_stack):
    stack = new_stack(rules="[defaults]\nretention_days = 0.00001").start()
    paused, done, cancelled, closed = issues = [stack.add_issue() for _ in range(4)]
    for issue in issues:
        issue.start_run(phases=["only"])
        issue.transition()
    paused.comment("/pause")
    cancelled.comment("/cancel")
    stack.github.close(closed.name)
    assert decision(done, finished=1) == ("done", None)

    for issue in (done, cancelled, closed):
        hurried(issue, lambda issue=issue: not stack.redis.keys(f"steersman:*:{key(issue)}"))

    assert (done.state["run"], done.events) == (None, [])
    assert done.transition()["step"] == 2
    assert decision(paused) == ("wait", "paused")
