import pytest

from app.core import receive
from app.core.model.effects import Announce, CheckPermission, WakeWorkflow
from tests.support.scenes import running
from tests.support.world import World

WAKE = WakeWorkflow(workflow="agent.yml", ref="")
LOOK_UP = CheckPermission(login="maya", comment_id=1)


def refuse(world, effect, why="Not Found."):
    world.apply(lambda change: receive.refused(change, effect, why))
    return [card.kind for card in world.queue if why.rstrip(".") in card.what]


@pytest.mark.parametrize(
    ("effect", "told"),
    [
        (WAKE, ["escalation"]),
        (LOOK_UP, ["escalation"]),
        (Announce(id="q-2222", posting=1), ["flag"]),
        (Announce(id="f-2222", posting=1, stops_the_run=False), []),
    ],
)
def test_people_are_told_once_of_a_refusal_that_the_run_depends_on(effect, told):
    world = World().start("plan")
    world.flag("Something else")
    assert refuse(world, effect) == refuse(world, effect) == told


def test_they_are_told_again_if_it_is_refused_again_after_a_resume():
    world = World().start("plan")
    refuse(world, WAKE)
    world.say("/resume")
    assert refuse(world, WAKE) == ["escalation"]


def test_a_run_that_has_been_taken_meanwhile_needs_no_waking():
    assert refuse(running(), WAKE) == []


def test_without_a_run_in_progress_there_is_nothing_to_stop():
    finished = running("plan")
    finished.next()
    assert (refuse(World(), LOOK_UP), refuse(finished, LOOK_UP), finished.state.run.stops) == ([], [], [])


def test_a_stop_whose_author_could_not_be_checked_still_halts_the_run():
    world = World(private=False).start("plan")
    world.say("/pause")
    refuse(world, *world.effects_of(CheckPermission))
    assert (world.reaction(world.last), world.next()) == ("-1", "escalation")
