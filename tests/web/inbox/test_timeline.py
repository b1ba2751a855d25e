from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.model.change import Event
from app.core.model.inputs import Position
from app.core.model.pipeline import Declaration
from app.core.model.state import IssueState, Mark, Run
from app.core.present.phases import PhaseMark
from app.core.present.timeline import Span, Timeline, timeline
from app.web.inbox.picture import picture

PLAN = [PhaseMark("plan", "current", False)]


def said(at, verb, outcome="accepted"):
    return at, "directive", {"verb": verb, "outcome": outcome}


def step(at, what, number, redo=False):
    return at, f"step_{what}", {"step": number, "phase": "plan", "redo": redo}


def spans(*trail, done=False, **marks):
    run = Run(number=1, declaration=Declaration(), started_at=0, began=Position(0, 0), done=done)
    events = [Event(seq=n, at=at, kind=kind, detail=detail) for n, (at, kind, detail) in enumerate(trail)]
    line = timeline(IssueState(run=run, touched_at=events[-1].at, **marks), run, events, now=100)
    return [(span.kind, span.start, span.end) for span in line.spans]


def test_steps_redos_pauses_and_waits_each_get_their_span():
    assert spans(
        step(1, "started", 1),
        (2, "approval_requested", {"id": "a-1"}),
        (3, "approved", {"id": "a-1"}),
        (4, "approved", {"id": "a-1"}),
        said(5, "abort", "refused"),
        said(6, "pause"),
        step(7, "finished", 1),
        said(8, "resume"),
        step(9, "started", 2, redo=True),
    ) == [("step", 1, 7), ("approval", 2, 4), ("paused", 6, 8), ("redo", 9, None)]


def test_a_resume_that_named_an_escalation_does_not_end_the_pause():
    trail = (
        (1, "escalation", {"id": "e-1"}),
        said(2, "pause"),
        (3, "settled", {"id": "e-1"}),
        said(3, "resume"),
    )

    assert spans(*trail, pause=Mark(position=Position(2, 0), by="maya"))[1] == ("paused", 2, None)
    assert spans(*trail, said(9, "resume")) == [("escalation", 1, 3), ("paused", 2, 9)]


def test_a_fresh_run_shows_nothing_of_the_last_but_a_pause_that_carried_over():
    trail = step(1, "started", 1), said(2, "pause"), (5, "run_started", {}), said(7, "resume")

    assert spans(*trail) == [("paused", 5, 7)]


def test_a_finished_run_ends_where_it_finished():
    assert spans(step(1, "started", 1), (4, "run_done", {}), said(9, "pause"), done=True) == [("step", 1, 4)]


def test_a_nights_wait_leaves_the_steps_readable_and_is_marked_as_shortened():
    line = Timeline(0, 30_000, False, [Span("step", 0, 60, "plan"), Span("approval", 60)])

    drawn = picture(line, PLAN)

    assert [(bar.left, bar.width, bar.seconds) for bar in drawn.bars] == [(0, 20, 60), (20, 80, 29_940)]
    assert drawn.breaks == [60]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 1e6), st.none() | st.floats(0, 1e6)), max_size=8), st.floats(0, 2e6))
def test_every_bar_is_visible_and_inside_the_picture(stretches, now):
    steps = [Span("step", start, None if took is None else start + took, "plan") for start, took in stretches]

    for bar in picture(Timeline(0, now, False, steps), PLAN).bars:
        assert bar.left >= 0 and bar.width >= 1 and bar.left + bar.width <= 100.02
