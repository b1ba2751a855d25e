"""What the status comment, the API's state and the timeline say about a run."""

import pytest

from app.core.present.status_comment import summary
from app.core.present.timeline import timeline
from tests.support.world import EPOCH, World, gated


def status(world):
    return summary(world.state, world.context)


@pytest.mark.parametrize(
    ("change", "headline"),
    [
        (lambda _: None, "Running."),
        (World.escalate, "Waiting."),
        (lambda w: w.say("/pause"), "Paused."),
        (lambda w: w.say("/abort"), "Aborted."),
        (lambda w: w.say("/cancel"), "Cancelled."),
        (lambda w: (w.next(), w.next()), "Done."),
    ],
)
def test_the_status_opens_with_where_the_run_stands(change, headline):
    world = World().start("plan")
    change(world)
    assert status(world).startswith(f"**Run 1:** {headline}")


def test_the_status_marks_what_is_finished_current_gated_and_skipped():
    world = World().start("plan", gated("build"), "review", "ship")
    world.say("/skip review")
    assert (world.next(), world.next(), world.next()) == ("plan", "build", "gate")
    assert "✓ `plan` → ▶ **`build` (gate)** (finished) → `review` (skipped) → `ship`\n" in status(world)
    world.say("/redo plan")
    assert "Pending redo: `plan`." in status(world)
    world.next()
    assert "▶ **`plan`** → `build` (gate) → " in status(world)


def test_the_status_lists_guidance_and_what_waits_and_says_when_it_leaves_some_out():
    world = World().start("plan")
    world.say("/steer small")
    stop = world.escalate()
    assert f"`stuck` Comment `/resume {stop.id} <decision>`." in status(world)
    assert "Guidance from `maya`:\n\n```text\nsmall\n```" in status(world)
    world.say("/steer + " + "word " * 500, "sam")
    for n in range(13):
        world.escalate(str(n))
    assert "The queue has 2 more." in status(world)
    assert "Guidance from `maya`, `sam` (the first 2,000 characters):" in status(world)


def test_the_state_names_the_step_and_what_it_waits_for():
    world = World().start("plan", budget=5, pipeline="nightly")
    assert (world.shown.run.step, world.shown.waiting) == (None, None)
    world.next()
    world.say("/pause")
    run, waiting = world.shown.run, world.shown.waiting
    assert (run.pipeline, run.phase, run.step, run.budget) == ("nightly", "plan", 1, 5)
    assert (waiting.reason, waiting.clears) == ("paused", "/resume")


def lived(world, *moves):
    """The timeline after one move a second, each a comment or else a transition."""
    for move in moves:
        world.wait(1)
        world.say(move) if move.startswith("/") else world.again()
    world.wait(100)
    return timeline(world.state, world.state.run, world.events, world.now)


def stretches(line):
    return [(span.kind, span.start - EPOCH, span.end and span.end - EPOCH) for span in line.spans]


def test_on_the_timeline_an_abort_takes_over_from_a_pause_and_a_pause_never_from_an_abort():
    line = lived(World().start("plan"), "/pause", "/pause", "/abort", "/pause", "/status", "/resume")
    assert stretches(line) == [("paused", 1, 3), ("abort", 3, 6)]
    assert (line.start, line.end, line.over, len(line.directives)) == (EPOCH, EPOCH + 106, False, 5)


def test_on_the_timeline_a_rejected_step_is_a_pause():
    line = lived(World().start("plan", approve_each_step=True), "step", "/reject no", "/status")
    assert stretches(line) == [("approval", 1, 2), ("paused", 2, None)]


def test_the_timeline_ends_at_a_cancel_and_marks_the_step_that_a_redo_cut_short():
    line = lived(World().start("plan"), "step", "/redo plan", "step", "/cancel", "/steer later")
    assert stretches(line) == [("step", 1, 3), ("redo", 3, 4)]
    assert [(span.phase, span.abandoned) for span in line.spans] == [("plan", True), ("plan", False)]
    assert (line.end, line.over, len(line.directives)) == (EPOCH + 4, True, 2)


def test_a_stop_older_than_the_kept_events_still_shows_on_the_timeline():
    world = World().start("plan")
    world.say("/pause")
    world.events.clear()
    assert stretches(lived(world)) == [("paused", 0, None)]
    assert stretches(lived(world, "/status")) == [("paused", 101, None)]
