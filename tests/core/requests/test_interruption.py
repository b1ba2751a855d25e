"""A redo of the running phase, or of an earlier one, takes effect at once."""

import pytest

from app.core.requests.obstacles import REDO
from tests.support.world import World, gated


def building(**declaration):
    world = World().start("plan", "build", "review", **declaration)
    world.next()
    assert world.next() == "build"
    return world


def time_out(world):
    world.ask("Which?", ttl=1)
    world.wait(2)


WAITS = {
    "question": lambda world: world.ask("Which?"),
    "timed out": time_out,
    "escalation": lambda world: world.escalate(),
    "declared wait": lambda world: world.sleep(3600),
}


@pytest.mark.parametrize("phase", ["plan", "build"])
@pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS)
@pytest.mark.parametrize("finishes", [True, False])
def test_nothing_that_the_step_waited_for_holds_the_redo_up(wait, phase, finishes):
    world = building()
    wait(world)
    flag = world.flag()

    assert world.say(f"/redo {phase}") == "+1"

    assert (world.checkpoint(), [item.id for item in world.queue], world.replies) == (REDO, [flag.id], [])
    assert (world.next() if finishes else world.again()) == phase
    assert world.checkpoint() == ""


@pytest.mark.parametrize("wait", [WAITS[name] for name in ("question", "escalation", "declared wait")])
def test_nor_does_what_it_asks_for_before_it_learns_of_the_redo(wait):
    world = building()
    world.say("/redo plan")
    wait(world)
    assert (world.queue, world.next()) == ([], "plan")


def test_a_question_asked_after_its_step_was_reported_is_abandoned_too():
    world = building()
    id_ = world.ask("Which?")
    assert world.next() == "question"
    world.say("/redo plan")
    assert (world.question(id_).state, world.again()) == ("abandoned", "plan")


def test_a_redo_of_a_phase_ahead_interrupts_nothing():
    world = building()
    id_ = world.ask("Which?")
    world.say("/redo review")
    assert (world.checkpoint(), world.question(id_).state) == ("", "pending")


def test_a_heartbeat_tells_the_runner_of_the_redo():
    world = World().start("plan")
    world.next(runner="one")
    world.say("/redo plan")
    assert world.heartbeat(1, "one") == REDO


@pytest.mark.parametrize(
    ("stop", "reason", "told"),
    [("/pause", "paused", "is paused"), ("/abort", "operator-abort", "is aborted")],
)
def test_a_redo_waits_for_a_stop_and_says_so(stop, reason, told):
    world = building()
    world.say(stop)
    assert world.say("/redo plan") == "+1"
    assert world.replies == [f"The redo waits, because the run {told}. To go on, post `/resume`."]
    assert (world.checkpoint().reason, world.again()) == (reason, reason)
    world.say("/resume")
    assert world.again() == "plan"


def test_a_redo_waits_for_a_budget_and_says_so():
    world = building(budget=1)
    assert world.next(cost=2) == "budget"
    world.say("/redo plan")
    assert world.replies == [
        f"The redo waits, because the run has used up its budget. To go on, post `{world.queue[0].command}`."
    ]


def test_if_the_redo_is_deleted_the_interrupted_phase_runs_again_and_asks_anew():
    world = building()
    first, escalation = world.ask("Which?", key="k"), world.escalate(key="e")
    world.say("/redo plan")
    world.delete(world.last)

    assert world.next() == "build"
    assert world.ask("Which?", key="k") != first
    assert world.escalate(key="e").id != escalation.id
    assert {item.kind for item in world.queue} == {"question", "escalation"}


def test_a_redo_that_is_deleted_before_it_touched_the_step_costs_nothing():
    world = building()
    world.say("/redo plan")
    world.delete(world.last)
    assert (world.checkpoint(), world.next()) == ("", "review")


def test_a_rejection_is_not_held_up_by_a_question_either():
    world = World().start(gated("plan"), "build")
    world.next()
    world.ask("Which?")
    world.next()
    assert (world.say("/reject wrong table"), world.again()) == ("+1", "plan")


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_an_answer_written_after_the_redo_counts_in_no_order_of_delivery(order):
    world = building()
    id_ = world.ask("Which?")
    comments = [world.write("/redo plan"), world.write("/answer red")]
    for index in order:
        world.deliver(comments[index])
    assert world.question(id_).state == "abandoned"
