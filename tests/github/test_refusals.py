"""GitHub refuses an effect that a run depends on."""

import pytest

from app.cli.manifest import load_manifest
from tests.support.faults import all_sent, decision
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def module_stack(own_stack):
    with own_stack(rules='[defaults]\nwake = { workflow = "agent.yml" }') as stack:
        stack.github.configure_app(permissions=load_manifest()["default_permissions"] | {"actions": "write"})
        yield stack


def park(issue):
    issue.start_run(phases=["plan", "build"])
    decision(issue)
    issue.comment("/pause")
    decision(issue, finished=1)
    all_sent(issue)


def dispatched_on(issue):
    return [each.ref for each in issue.github.dispatches() if each.repo == issue.repository]


def test_a_first_step_that_waits_for_its_thread_to_be_read_dispatches_nothing(new_issue):
    # It is a race between the waiting transition and the worker that applies what was read.
    issues = [new_issue() for _ in range(8)]
    assert [decision(each) for each in issues] == [("run", "discover")] * 8

    for each in issues:
        all_sent(each)

    assert [ref for each in issues for ref in dispatched_on(each)] == []


def test_a_dispatch_goes_to_the_default_branch(github, issue):
    park(issue)
    github.set_workflows(issue.repository, {"agent.yml": "active"}, branch="trunk")

    issue.comment("/resume")

    assert eventually(lambda: dispatched_on(issue)) == ["trunk"]


@pytest.mark.parametrize(
    ("workflows", "message"),
    [({}, "404: Not Found"), ({"agent.yml": "disabled_manually"}, "422: Cannot trigger")],
)
def test_a_refused_dispatch_escalates_and_resuming_tries_again(github, issue, workflows, message):
    park(issue)
    github.set_workflows(issue.repository, workflows)

    issue.comment("/resume")

    (posted,) = github.wait_for_replies(issue.name, containing=message)
    assert "agent.yml" in posted.body
    assert issue.state["run"]["standing"] == "waiting"
    (item,) = issue.queue
    assert item["kind"] == "escalation"
    github.set_workflows(issue.repository, {"agent.yml": "active"})
    issue.stack.next_second()
    issue.comment(f"/resume {item['id']}")
    assert eventually(lambda: dispatched_on(issue)) == ["main"]


def test_a_run_that_was_taken_meanwhile_is_not_dispatched_again(github, issue):
    park(issue)
    github.set_workflows(issue.repository, {})
    github.fail(502, path="/dispatches", times=1000)
    issue.comment("/resume")
    github.wait_for_calls(1, "POST", f"{issue.repository}/.*/dispatches")
    assert decision(issue) == ("run", "build")

    github.heal()

    all_sent(issue)
    assert github.calls("POST", f"{issue.repository}/.*/dispatches")[-1].status == 502
    assert issue.queue == []


def test_no_step_starts_past_a_stop_whose_permission_check_is_refused(github, new_issue):
    issue = new_issue(private=False)
    issue.start_run()
    github.fail(403, path=f"{issue.repository}/collaborators/", times=2)

    for _ in range(2):
        issue.comment("/abort")

    assert decision(issue) == ("wait", "escalation")
    (item,) = issue.queue
    assert "403: A fault from the sandbox" in str(item)


def test_someone_whom_github_does_not_know_stops_nothing(github, new_issue):
    issue = new_issue(private=False)
    issue.start_run(phases=["plan"])
    github.fail(404, path=f"{issue.repository}/collaborators/")

    assert issue.comment("/abort").reaction == "-1"
    assert decision(issue) == ("run", "plan")


def test_requests_that_cannot_be_posted_are_flagged_once_with_githubs_message(github, issue):
    issue.transition()
    github.lock(issue.name)

    issue.ask("Which database?")
    issue.escalate("Stuck")
    all_sent(issue)

    (flag,) = (item for item in issue.queue if item["kind"] == "flag")
    assert "GitHub answered 403" in str(flag)
