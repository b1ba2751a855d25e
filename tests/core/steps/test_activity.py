import pytest

from app.core.model.activity import Activity
from app.core.model.change import Conflict
from app.core.steps.activity import QUIET_AFTER, running_tool, step_to_log, tool_name
from tests.support.world import World, replace


def working():
    world = World().start("plan", "build")
    world.again()
    return world


def post(world, step=1, tool=""):
    world.context = replace(world.context, activity=Activity(step, world.now, tool))
    world.wait(0)


def kinds(world):
    return [item.kind for item in world.queue]


def test_a_step_is_quiet_from_half_an_hour_after_its_last_post_until_its_next():
    world = working()
    world.wait(100)
    post(world)
    assert world.outcome.due == world.now + QUIET_AFTER
    world.wait(QUIET_AFTER - 1)
    assert kinds(world) == []
    world.wait(1)
    assert (kinds(world), world.outcome.in_queue, world.outcome.due) == (["quiet"], True, None)
    assert (world.queue[0].since, world.checkpoint()) == (world.now - QUIET_AFTER, "")
    post(world)
    assert (kinds(world), world.outcome.in_queue) == ([], False)


def test_a_step_that_never_posted_is_not_expected_to():
    world = working()
    post(world)
    world.next()
    world.wait(2 * QUIET_AFTER)
    assert kinds(world) == []


@pytest.mark.parametrize(
    ("begin", "end"),
    [(lambda world: world.say("/pause"), "/resume"), (lambda world: world.ask("Which?"), "/answer this")],
)
def test_waiting_for_a_person_is_not_being_quiet(begin, end):
    world = working()
    post(world)
    begin(world)
    world.wait(2 * QUIET_AFTER)
    assert "quiet" not in kinds(world)
    world.say(end)
    world.wait(QUIET_AFTER - 1)
    assert kinds(world) == []
    world.wait(1)
    assert kinds(world) == ["quiet"]


def test_a_step_without_a_runner_is_neither_quiet_nor_running_a_tool():
    world = World().start("plan")
    world.again(runner="a", lease=10)
    post(world, tool="pytest")
    world.say("/status")
    assert "`pytest`" in world.replies[-1]
    world.wait(QUIET_AFTER)
    world.say("/status")
    assert kinds(world) == ["silent_runner"] and "pytest" not in world.replies[-1]


def test_only_the_open_step_has_activity():
    world = working()
    assert step_to_log(world.state, None) == step_to_log(world.state, 1) == 1
    with pytest.raises(Conflict, match="step 1 is open"):
        step_to_log(world.state, 2)


def test_a_tools_name_is_one_short_line():
    assert tool_name("\x1b[1mrun\x1b[0m\n tests") == "run tests"
    assert tool_name("x" * 10_000) == "x" * 79 + "…"


def test_a_runner_has_a_whole_lease_from_the_end_of_an_outage():
    world = World().start("plan")
    world.again(runner="a", lease=10)
    world.context = replace(world.context, now=world.now + 101, answering_since=world.now + 100)
    assert (world.again(runner="b"), world.queue, world.outcome.due) == ("leased", [], world.now + 9)
    world.wait(9)
    assert kinds(world) == ["silent_runner"]


def test_an_outage_revives_no_lease_that_had_run_out_before():
    world = World().start("plan")
    world.again(runner="a", lease=10)
    world.wait(10)
    world.context = replace(world.context, answering_since=world.now)
    assert world.again(runner="b") == "plan"


def test_only_turning_quiet_and_its_end_go_on_record():
    world = working()
    world.events.clear()
    post(world)
    world.wait(QUIET_AFTER)
    world.wait(60)
    post(world)
    assert [event.kind for event in world.events] == ["step_quiet", "quiet_ended"]


def test_the_last_steps_post_says_nothing_of_this_one():
    world = working()
    post(world, tool="pytest")
    world.next()
    world.wait(QUIET_AFTER)
    assert (kinds(world), running_tool(world.state, world.context)) == ([], None)


def test_a_step_that_is_taken_over_has_its_half_hour_anew():
    world = World().start("plan")
    world.again(runner="one", lease=5)
    post(world)
    world.wait(QUIET_AFTER)
    world.again()
    assert (kinds(world), world.outcome.due) == ([], world.now + QUIET_AFTER)


def test_with_no_open_step_there_is_nothing_to_log():
    for world in (World(), World().start("plan")):
        with pytest.raises(Conflict, match="no step is open"):
            step_to_log(world.state, None)


def test_status_does_not_claim_that_a_tool_runs_during_a_pause():
    world = working()
    post(world, tool="git")
    world.say("/pause")
    world.say("/status")
    assert world.replies[-1].endswith("The step is running `git`, or is held before it.")


def test_going_quiet_and_the_end_of_it_are_recorded_once_each():
    world = working()
    post(world)
    world.wait(QUIET_AFTER), world.wait(1)
    post(world), post(world)
    assert [event.kind for event in world.events if "quiet" in event.kind] == ["step_quiet", "quiet_ended"]
