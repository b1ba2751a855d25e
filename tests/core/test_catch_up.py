import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core import catch_up
from app.core.catch_up import Coverage
from app.core.model.inputs import Closed, Commented, Position, Pushed
from app.core.model.pipeline import Declaration, Evidence
from app.core.model.state import IssueState, Run
from tests.support.scenes import parked
from tests.support.world import World

DAY = 86_400
HEAD = "c" * 40


def with_a_run(**fields):
    run = Run(number=1, declaration=Declaration(), started_at=100, began=Position(100, 0))
    return IssueState(run=run, **fields)


@pytest.mark.parametrize(
    ("coverage", "hold"),
    [
        pytest.param(Coverage(gap=3, repository_read=3, age=10), None, id="read since the gap"),
        pytest.param(Coverage(gap=4, repository_read=3, age=10), "gap", id="not read since"),
        pytest.param(Coverage(gap=2, repository_read=3, age=10), "gap", id="read for another store"),
        pytest.param(Coverage(gap=4, age=0), "gap", id="never read"),
        pytest.param(Coverage(gap=3, repository_read=3, age=50, since_tick=40), "gap", id="just woken"),
        pytest.param(Coverage(gap=4), None, id="no unfinished run"),
        pytest.param(Coverage(gap=3, repository_read=3, age=360), None, id="late"),
        pytest.param(Coverage(gap=3, repository_read=3, age=361), "overdue", id="overdue"),
        pytest.param(Coverage(gap=3, repository_read=3, age=-480), "overdue", id="the clock stepped back"),
    ],
)
def test_what_holds_a_repository(coverage, hold):
    assert catch_up.repository_hold(coverage, 60) == hold
    assert catch_up.holds_issue(coverage, 60) == (hold is not None)
    assert catch_up.holds_issue(coverage._replace(thread_owed=True), 60)


@given(st.integers(0, 99), st.floats(-1e9, 1e9))
def test_no_clock_closes_a_gap(read, age):
    assert catch_up.repository_hold(Coverage(gap=read + 1, repository_read=read, age=age), 60)
    assert catch_up.is_thread_stale(Coverage(gap=read + 1, thread_read=read, age=age))


@pytest.mark.parametrize(("elapsed", "is_a_gap"), [(-480, True), (-1, False), (3, False), (31, True)])
def test_a_silence_or_a_jump_of_the_clock_is_a_gap(elapsed, is_a_gap):
    assert catch_up.is_a_gap(elapsed) == is_a_gap


def test_a_first_read_reaches_back_three_days_but_not_past_the_installation_or_the_retention():
    now = 100 * DAY
    assert catch_up.earliest_that_acts(now, 0, 90) == 97 * DAY
    assert catch_up.earliest_that_acts(now, 99 * DAY + 0.7, 90) == 99 * DAY
    assert catch_up.earliest_that_acts(now, 0, 0.5) == 99.5 * DAY


@pytest.mark.parametrize(
    ("known", "closed_at", "missed"),
    [
        ({}, None, None),
        ({}, 200, Closed(at=200)),
        pytest.param({}, 50, None, id="closed before the run began"),
        pytest.param({"closed_at": [201]}, 200, None, id="delivered with a later time"),
        ({"closed_at": [200]}, None, Closed(at=300, reopened=True)),
        ({"closed_at": [200], "reopened_at": [210]}, None, None),
        ({"closed_at": [200], "reopened_at": [210]}, 220, Closed(at=220)),
        pytest.param({"closed_at": [200]}, 220, Closed(at=220), id="reopened and closed again"),
    ],
)
def test_only_a_closing_or_reopening_that_was_not_heard_is_news(known, closed_at, missed):
    assert catch_up.missed_closing(with_a_run(**known), closed_at, 300) == missed


@pytest.mark.parametrize(
    ("evidence", "replaced"),
    [
        (Evidence(commit=HEAD[:8]), None),
        (Evidence(commit="a" * 8), "a" * 8),
        (Evidence(digest="a" * 40), "a" * 40),
        (Evidence(digest="plan-version-2"), None),
        (Evidence(summary="A plan"), None),
    ],
)
def test_evidence_that_is_bound_to_another_commit_than_the_head_was_pushed_over(evidence, replaced):
    state = with_a_run()
    state.run.finished["build"] = evidence

    assert catch_up.missed_pushes(state, HEAD) == ([Pushed(before=replaced, after=HEAD)] if replaced else [])
    state.run.heads["build"] = HEAD
    assert catch_up.missed_pushes(state, HEAD) == []


def test_a_thread_is_stale_until_it_has_been_read_since_the_last_gap():
    assert [catch_up.is_thread_stale(Coverage(gap=2, thread_read=read)) for read in (None, 1, 2)] == [
        True,
        True,
        False,
    ]


def test_only_a_finished_run_starts_no_step():
    finished = with_a_run()
    finished.run.done = True
    assert [catch_up.may_start_a_step(each) for each in (IssueState(), with_a_run(), finished)] == [
        True,
        True,
        False,
    ]


def test_a_failed_read_is_tried_again_ever_later_but_within_the_interval():
    assert [catch_up.retry_delay(failures, 60) for failures in (0, 3, 8, 10_000)] == [0.25, 2, 60, 60]


def test_a_repository_that_was_idle_is_read_back_to_then_but_at_most_three_days():
    assert [catch_up.looks_back_to(10 * DAY, since * DAY) for since in (9, 1)] == [9 * DAY, 7 * DAY]


@pytest.mark.parametrize(
    ("body", "any_stop", "of_its_issue"),
    [
        ("/steer be brief\n/abort", True, True),
        ("/pause all", True, False),
        ("/pause\n/pause all", True, False),
        ("/abort all", True, True),
        ("/puase", False, False),
        ("/resume", False, False),
        ("Two lines\nof talk", False, False),
    ],
)
def test_which_comments_show_a_stop(body, any_stop, of_its_issue):
    written = World().write("")
    comment = Commented(
        body=body, author=written.author, position=written.position, private=True, source=written.source
    )
    assert (catch_up.shows_a_stop(comment), catch_up.shows_a_stop(comment, of_its_issue=True)) == (
        any_stop,
        of_its_issue,
    )


def test_any_text_that_names_a_stop_may_have_been_one():
    assert [catch_up.may_be_a_stop(text) for text in ("> /PAUSE", "so /abort", "/resume")] == [
        True,
        True,
        False,
    ]


def test_a_change_to_our_comment_may_mislead_while_it_is_open_or_if_a_vote_came_after_it():
    world = parked(approvals=2)
    ours, began = world.state.run.approval.comment_id, world.now

    def misled(comment_id, after):
        return catch_up.may_have_misled(world.state, comment_id, began + after)

    world.say("/pause")
    assert [misled(ours, 99), misled(ours + 1, 99)] == [True, False]
    world.say("/approve")
    world.wait(10)
    world.say("/approve", "sam")
    assert [misled(ours, 9), misled(ours, 10), misled(ours + 1, 9)] == [True, False, False]
    assert not catch_up.may_have_misled(IssueState(), ours, began)


@pytest.mark.parametrize(
    ("known", "is_deleted", "closes"),
    [
        ({}, True, True),
        ({}, False, False),
        ({"title": "Seen"}, False, True),
        ({"closed_at": [150, 300], "reopened_at": [200]}, True, False),
        ({"closed_at": [200], "reopened_at": [150, 300]}, True, True),
    ],
)
def test_an_issue_that_has_gone_counts_as_closed_once(known, is_deleted, closes):
    assert catch_up.missed_disappearance(with_a_run(**known), is_deleted=is_deleted) is closes


@pytest.mark.parametrize(
    ("known", "closed_at", "is_news"),
    [
        ({"closed_at": [150, 300]}, 200, False),
        ({"closed_at": [200]}, 200, False),
        ({"closed_at": [200], "reopened_at": [200]}, 200, True),
        ({"closed_at": [200], "reopened_at": [300]}, 199, False),
        ({}, 100, True),
    ],
)
def test_a_closing_is_news_only_if_it_is_no_older_than_the_run_and_all_that_we_heard(
    known, closed_at, is_news
):
    assert (catch_up.missed_closing(with_a_run(**known), closed_at, 400) is not None) is is_news


def test_without_a_run_no_closing_or_push_was_missed():
    assert (catch_up.missed_closing(IssueState(), 200, 400), catch_up.missed_pushes(IssueState(), HEAD)) == (
        None,
        [],
    )


def test_a_short_commit_is_bound_like_a_whole_one():
    state = with_a_run()
    state.run.finished = {"plan": Evidence(commit="a" * 7), "shape": Evidence()}
    assert catch_up.missed_pushes(state, HEAD) == [Pushed(before="a" * 7, after=HEAD)]
