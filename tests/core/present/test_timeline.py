from app.core.present.timeline import timeline
from tests.support.world import EPOCH, World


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


def test_on_the_timeline_a_repositorys_pause_ends_with_its_resume():
    world = World().start("plan")
    for body in ("/pause all", "/resume all", "/status", "/steer go on"):
        world.wait(1)
        world.say(body)
        world.context.marks = world.outcome.marks
    assert stretches(lived(world)) == [("paused", 1, 2)]


def test_the_timeline_has_only_the_current_run_and_ends_with_it():
    world = World().start("plan")
    world.next(), world.next()
    world.wait(10)
    world.start("plan", fresh=True).next()
    world.wait(5)
    world.next()
    line = lived(world, "/status")
    assert (stretches(line), line.start - EPOCH, line.end - EPOCH) == ([("step", 10, 15)], 10, 15)
