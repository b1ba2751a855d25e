"""Pausing a repository, and starting a run, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support.faults import decision
from tests.web.inbox.browsing import press, told
from tests.web.inbox.visitor import path_of


@pytest.fixture
def other(stack, issue):
    made = stack.add_issue(issue.repository)
    decision(issue), decision(made)
    return made


@pytest.mark.slow
def test_one_page_pauses_them_all_and_any_other_shows_it_and_lifts_it(open_inbox, issue, other, me):
    page = open_inbox(path_of(issue))

    page.get_by_text("Stop the whole repository").click()
    page.get_by_label("Reason, for everyone").fill("the <b>disk</b> is full")
    press(page, "Pause all")

    told(page, f"Every run in {issue.repository} is paused")
    assert other.transition(finished=1)["reason"] == "paused"
    for path in ("/", path_of(other)):
        page.goto(path)
        card = page.get_by_role("article")
        expect(card).to_have_count(1)
        expect(card).to_contain_text(f"{me} paused every run in the repository, from the web inbox.")
        expect(card).to_contain_text("the <b>disk</b> is full")
    press(page, "Resume all")
    told(page, "is no longer paused")
    expect(card).to_have_count(0)
    assert [each.transition(finished=1)["action"] for each in (issue, other)] == ["run", "run"]


@pytest.mark.slow
def test_a_run_that_is_started_meanwhile_says_that_it_waits(open_inbox, issue, other):
    issue.comment("/cancel")
    other.comment("/pause all", "sam")
    page = open_inbox(path_of(issue))

    page.get_by_text("Start a run").click()
    page.get_by_label("Note for the new run").fill("only the API")
    press(page, "Start")

    told(page, "The run will wait: sam paused the whole repository")
    issue.start_run(fresh="requested")
    assert issue.transition()["reason"] == "paused"
    other.comment("/resume all")
    assert "only the API" in issue.transition(wait=30)["guidance"]


def test_the_stop_page_pauses_them_all_while_github_is_down(visitor, issue, other, github_down):
    github_down()

    visitor.submit(visitor.get("/stop"), "stop", issue=issue.name, do="pause-all")

    assert other.state["flow"] == "paused"
