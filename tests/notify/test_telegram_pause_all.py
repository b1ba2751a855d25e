"""`/pause all`, `/resume all` and `/start`, typed in a chat. Telegram and GitHub are stand-ins."""

import pytest

from tests.support.faults import decision


@pytest.fixture
def other(run):
    issue = run.stack.add_issue(run.repository)
    decision(issue)
    return issue


@pytest.mark.parametrize(
    "typed",
    ["/pause all {repository}", "/pause {repository} all", "/Pause {issue} ALL", "/pause all {url}"],
)
def test_it_takes_a_repository_or_one_of_its_issues(maya, run, other, typed):
    named = {"repository": run.repository, "issue": run.name, "url": run.github.issue_url(run.name)}

    maya.send(typed.format(**named) + ": the disk is full")

    paused = maya.hears("maya paused every run in the repository, from Telegram")
    assert "the disk is full" in paused.text
    assert [each.state["flow"] for each in (run, other)] == ["paused", "paused"]
    maya.press(paused, "Resume all")
    maya.hears("is no longer paused")
    assert [each.state["flow"] for each in (run, other)] == ["running", "running"]


def test_others_hear_of_it_once_and_only_resume_all_lifts_it(maya, run, other):
    run.comment("/pause all", "sam")
    notice = maya.hears("sam paused every run in the repository, on #1")
    maya.hears_nothing()

    for issue in (run, other):
        maya.send(f"/resume {issue}")
        maya.hears("To lift it, post /resume all")
    maya.send(f"/resume {other} all good now")
    maya.hears("stands alone or before a colon")
    assert other.state["flow"] == "paused"
    maya.send(f"/resume all {run.repository}")

    assert maya.retired(notice) == "Resumed by maya."
    assert other.state["flow"] == "running"


def test_resume_all_first_shows_a_pause_that_the_chat_has_not_seen(maya, run, other):
    run.comment("/pause all")

    maya.send(f"/resume all {other}")

    maya.hears("Nothing changed yet")
    shown = maya.hears("Repository paused")
    assert other.state["flow"] == "paused"
    maya.send("/resume all", to=shown)
    maya.hears("/resume all accepted")


def test_a_repository_that_has_had_no_run_can_be_resumed_by_its_name(maya):
    issue = maya.stack.add_issue()
    issue.comment("/pause all", "sam")
    maya.hears("sam paused every run")
    # The notice counts as shown once it is on record, a moment after it is sent.
    maya.hears_nothing()

    maya.send(f"/resume all {issue.repository}")

    maya.hears("is no longer paused")


def test_it_does_not_guess_between_repositories(maya, run):
    elsewhere = run.stack.add_issue()
    decision(elsewhere)

    maya.send("/pause all")
    maya.hears("Name the repository")
    maya.send("/pause all acme/unheard-of")
    maya.hears("no run that you may steer is known")
    maya.send(f"/pause all {run.repository} now")
    maya.hears("with any note after a colon")

    assert [each.state["flow"] for each in (run, elsewhere)] == ["running", "running"]


@pytest.mark.parametrize(
    ("typed", "flows", "is_whole"),
    [
        ("/pause all {here}\n/pause all {there}", ["paused", "paused", "paused", "paused"], True),
        ("/pause {far}\n/pause all {here}", ["paused", "paused", "paused", "running"], True),
        ("/pause {run} all\n/pause {far}", ["paused", "paused", "paused", "running"], True),
        ("/pause all {here}\n/pause all {there} now", ["paused", "paused", "running", "running"], False),
        ("/pause all {here}\n/abort", ["paused", "paused", "running", "running"], False),
        (
            "/pause all\n/steer {run} wait\n/steer {other} wait",
            ["paused", "paused", "running", "running"],
            False,
        ),
    ],
)
def test_it_acts_whatever_else_the_message_names(maya, run, other, typed, flows, is_whole):
    far = run.stack.add_issue()
    runs = [run, other, far, run.stack.add_issue(far.repository)]
    for each in runs[2:]:
        decision(each)

    maya.send(typed.format(here=run.repository, there=far.repository, run=run, other=other, far=far))
    maya.send("/help")

    if not is_whole:
        maya.hears("Send one message for each")
    maya.hears("/unlink")
    assert [each.state["flow"] for each in runs] == flows


def test_it_is_for_all_while_github_is_down_too(maya, run, other):
    run.github.fail(502, path="/permission", times=1000)
    try:
        maya.send(f"/pause all {run.repository}")
        maya.hears("/pause all accepted")
    finally:
        run.github.heal()

    assert [each.state["flow"] for each in (run, other)] == ["paused", "paused"]


def test_start_asks_for_a_run_on_an_untouched_issue_and_casts_no_doubt_on_it(maya, run):
    issue = run.stack.add_issue(run.repository)

    maya.send(f"/start {issue} only the API")

    assert "check its number" not in maya.hears("/start accepted").text
    issue.start_run(fresh="requested")
    assert "only the API" in issue.transition(wait=30)["guidance"]
