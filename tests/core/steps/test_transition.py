import pytest

from app.core.model.change import Conflict, Invalid
from app.core.model.pipeline import DEFAULT_PHASES
from tests.support.scenes import at, running
from tests.support.world import World


def rest(world):
    return list(iter(world.next, "done"))


def stop_the_step(world):
    world.say("/abort")
    world.checkpoint()
    world.say("/resume")


def test_a_transition_without_a_run_starts_the_default_phases():
    assert rest(World()) == list(DEFAULT_PHASES)


def test_next_is_checked_and_a_wrong_one_records_nothing():
    world = at("plan")
    with pytest.raises(Conflict, match="no phase 'nowhere'"):
        world.next(next="nowhere", cost=1)
    assert (world.again(), world.shown.run.spent) == ("plan", 0)


def test_the_first_transition_may_choose_where_to_begin():
    assert World().start("plan", "build").again(next="BUILD") == "build"


def test_finishing_a_step_of_an_unknown_run_starts_nothing():
    with pytest.raises(Conflict, match="no step is open"):
        World().transition(3)


def test_a_stopped_step_that_used_up_the_budget_does_not_come_again_unasked():
    world = running(budget=1)
    stop_the_step(world)
    assert world.again(finished=1, cost=2) == "budget"
    world.say("/approve")
    assert (world.again(finished=1, cost=2), world.decision.step.number) == ("plan", 2)


def test_one_approval_never_releases_a_stopped_step_and_its_repeat():
    world = running(approve_each_step=True)
    world.say("/approve")
    world.next()
    stop_the_step(world)
    assert world.again(finished=1) == "step_approval"


def test_next_counts_when_it_is_first_given_after_a_wait():
    world = running()
    world.say("/pause")
    assert world.next() == world.again(next="review") == world.again(next="build") == "paused"
    world.say("/resume")
    assert world.again() == "review"


def test_an_unknown_next_is_refused_even_while_a_step_is_open():
    with pytest.raises(Invalid, match="no phase 'nowhere'"):
        running().again(next="nowhere")


def test_what_unfinished_attempts_spent_counts_once_and_holds_back_the_open_step():
    world = running(budget=1, approve_each_step=True)
    world.say("/approve")
    assert [world.again(attempt=name, cost=0.4) for name in "abac"] == ["plan", "plan", "plan", "budget"]
    world.say("/approve")
    assert (world.again(attempt="c", cost=0.4), world.decision.step.number) == ("plan", 1)
    assert world.shown.run.spent == pytest.approx(1.2)
