import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.waiting import eventually


def started(issue, **declaration):
    issue.start_run(**{"phases": ["plan", "build", "review"], **declaration})
    return issue.transition()


STOPS = {
    "paused": ({}, lambda issue: issue.comment("/pause")),
    "abort": ({}, lambda issue: issue.comment("/abort")),
    "budget": ({"budget": 1}, lambda issue: issue.transition(finished=1, cost=3)),
    "step_approval": ({"approve_each_step": True}, lambda issue: None),
    "timed_out": ({}, lambda issue: issue.question(issue.ask("Which?", ttl=0.05)["id"], wait=20)),
    "escalation": ({}, lambda issue: issue.escalate("stuck")),
    "question": ({}, lambda issue: issue.ask("Which?", type="choice", options=["a", "b"])),
    "gate": (
        {"phases": [{"name": "plan", "gate": True}, "build"]},
        lambda issue: issue.transition(finished=1),
    ),
    "flag": ({}, lambda issue: issue.flag("odd")),
    "skipped": ({}, lambda issue: issue.comment("/skip build")),
}


@pytest.mark.parametrize("kind", STOPS)
def test_posting_an_items_command_clears_it_and_the_run_moves(issue, kind):
    declaration, stop = STOPS[kind]
    started(issue, **declaration)
    stop(issue)
    (item,) = issue.queue
    assert (item["kind"], item["people"]) == (kind, ["maya", "noor", "sam"])
    assert (issue.transition()["action"] == "run") == (kind in ("flag", "skipped"))

    assert issue.comment(re.sub("<.*>", "1", item["command"])).reaction == "+1"

    assert (issue.queue, issue.transition()["action"]) == ([], "run")


def test_a_declared_wait_has_no_command_says_when_it_wakes_and_wakes(issue):
    started(issue)
    issue.declare_wait("CI is running", datetime.now(UTC) + timedelta(seconds=1.5))
    (item,) = issue.queue
    assert item["command"] == "" and item["what"].startswith("Wakes at ")
    assert issue.transition(wait=30)["action"] == "run"
    assert eventually(lambda: issue.queue == [])


def test_a_silent_runner_is_listed_until_another_takes_over(issue):
    issue.transition(runner="first", lease=1)
    assert eventually(lambda: issue.queue)[0]["kind"] == "silent_runner"
    assert issue.transition(runner="second")["step"] == 1
    assert issue.queue == []


def test_the_queue_is_most_urgent_first_with_gates_ahead_apart_and_can_be_one_persons(stack):
    first, second = stack.add_issue(), stack.add_issue()
    started(first, phases=["plan", {"name": "build", "gate": True}])
    first.flag("odd")
    first.ask("Which?", respondents=["sam"])
    second.comment("/pause")

    def kinds(path, part="items"):
        listed = stack.call("GET", path).json[part]
        return [item["kind"] for item in listed if item["issue"] in (first.name, second.name)]

    assert kinds("/v1/queue") == ["question", "paused", "flag"]
    assert kinds("/v1/queue", "ahead") == ["gate_ahead"]
    assert kinds("/v1/queue?for=@Maya") == ["paused", "flag"]


def test_the_whole_queue_shows_each_change_at_its_next_read(stack):
    repository = stack.add_repository()
    first, second = stack.add_issue(repository), stack.add_issue(repository)
    started(first)

    def kinds():
        items = [item for item in stack.queue()["items"] if item["issue"] == first.name]
        assert items == first.call("GET", "queue").json["items"]
        return [item["kind"] for item in items]

    first.flag("odd")
    assert kinds() == kinds() == ["flag"]
    first.ask("Which?")
    assert kinds() == ["question", "flag"]
    first.comment("/pause all")
    assert kinds() == ["question", "paused", "flag"]
    second.comment("/resume all")
    assert kinds() == ["question", "flag"]


def test_an_empty_queue_says_so_and_an_unreadable_store_is_an_error(new_stack):
    stack = new_stack().start()
    assert re.fullmatch(r"Nothing is waiting as of \d{4}-\d\d-\d\d \d\d:\d\d UTC\.", stack.queue()["summary"])
    stack.stored.server.hold("operator")
    assert "holding runs" in stack.queue()["summary"]
    stack.store.kill()
    assert stack.call("GET", "/v1/queue").status == stack.call("GET", "/readyz").status == 503
    assert stack.call("GET", "/healthz").status == 200


def test_an_issues_own_queue_has_its_items_and_no_others(stack, issue):
    other, untouched = stack.add_issue(issue.repository), stack.add_issue(issue.repository)
    for each in (issue, other):
        started(each)
        each.flag("odd")
        each.ask("Which?")

    own = issue.call("GET", "queue").json["items"]

    assert [item["kind"] for item in own] == ["question", "flag"]
    assert own == [item for item in stack.queue()["items"] if item["issue"] == issue.name]
    assert untouched.call("GET", "queue").json["items"] == []
