import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core import catch_up
from app.core.catch_up import Coverage
from app.core.model.inputs import Closed, Position, Pushed
from app.core.model.pipeline import Declaration, Evidence
from app.core.model.state import IssueState, Run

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
