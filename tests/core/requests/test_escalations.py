from datetime import datetime

import pytest

from app.core.model.change import Conflict
from app.core.model.effects import Announce
from app.core.model.pipeline import WaitRequest
from app.core.present import api_models
from app.core.requests import escalations
from app.core.requests.escalations import LONGEST_WAIT, MOST_IN_A_RUN
from tests.support.scenes import running
from tests.support.world import World


@pytest.mark.parametrize("opens", [World.escalate, World.flag, lambda world: world.sleep(60)])
def test_a_stop_may_come_before_the_run_and_a_repeat_returns_the_first(opens):
    world = World()
    assert opens(world).id == opens(world).id
    assert len(world.queue) == 1


def test_a_repeat_of_the_wait_that_escalated_returns_the_escalation():
    world = World()
    stop = [world.sleep(60, reason) for reason in "abc"][-1]
    assert (stop.kind, world.sleep(60, "c").id) == ("escalation", stop.id)


def test_an_escalation_is_announced_urgently_a_flag_quietly_and_a_wait_not_at_all():
    world = World()
    escalation, flag, _ = world.escalate(), world.flag(), world.sleep(60)
    question = world.ask("Which?")
    announced = {effect.id: effect.stops_the_run for effect in world.effects_of(Announce)}
    assert announced == {escalation.id: True, flag.id: False, question: True}


def test_a_declared_wait_is_over_at_its_very_second():
    world = World().start("plan")
    world.sleep(5)
    world.context.now += 5
    assert world.next() == "plan"


def test_an_escalation_parks_the_run_until_a_resume_that_saw_it():
    world = running()
    early = world.write("/resume")
    assert world.escalate().id == world.escalate().id
    world.deliver(early)
    assert world.again() == "escalation"
    assert "still waits for a decision" in world.replies[0]

    world.say("/resume use the backup")

    assert world.again() == "plan" and "use the backup" in world.decision.guidance


def test_a_resume_that_overtakes_the_record_of_our_comment_still_counts():
    world = running(world=World(announces=False))
    world.escalate()
    world.context.now += 1
    world.say("/resume")
    world.context.now -= 1
    world.announce()
    assert world.again() == "plan"


def test_a_resume_with_an_id_settles_only_that():
    world = running()
    first, _ = world.escalate("one"), world.escalate("two")
    world.say("/pause")
    assert [world.say(f"/resume {first.id}") for _ in range(2)] == ["+1", "-1"]
    assert [item.kind for item in world.queue] == ["escalation", "paused"]


def test_a_key_makes_a_retry_safe_even_after_the_stop_was_settled():
    world = running()
    first = world.escalate(key="k")
    world.say("/resume")
    assert (world.escalate(key="k").id, world.again()) == (first.id, "plan")


def test_a_flag_does_not_stop_the_run():
    world = running()
    world.flag()
    assert (world.next(), [item.kind for item in world.queue]) == ("build", ["flag"])


def test_a_looping_agent_meets_a_cap():
    world = running()
    for n in range(MOST_IN_A_RUN["flag"]):
        world.flag(f"odd {n}")
    with pytest.raises(Conflict, match="may open"):
        world.flag("one more")


def test_a_declared_wait_wakes_by_itself_and_cancels_nothing():
    world = running()
    world.say("/redo build")
    stop = world.sleep(10**6)
    assert stop.until == world.outcome.due == world.now + LONGEST_WAIT
    world.say("/resume")
    assert (world.next(), world.shown.redo_phase, world.queue[0].command) == ("declared_wait", "build", "")
    world.wait(LONGEST_WAIT)
    assert (world.queue, world.next()) == ([], "build")


def test_the_third_wait_in_a_row_becomes_an_escalation():
    world, kinds = running(), []
    for progress in (False, False, True, False, False):
        if progress:
            world.next(next="plan")
        kinds.append(world.sleep(5).kind)
        world.wait(5)
        world.next(next="plan")
    assert kinds == ["declared_wait"] * 4 + ["escalation"]


@pytest.mark.parametrize("until", ["0001-01-01T00:00:00+05:00", "1970-01-01T00:00:00Z"])
def test_a_wait_until_long_ago_ends_now(until):
    world, request = running(), WaitRequest(reason="CI", until=datetime.fromisoformat(until))
    shown = api_models.stop(world.apply(lambda change: escalations.declare_wait(change, request)))
    assert (shown.until.timestamp(), world.again()) == (world.now, "plan")


def test_a_flag_does_not_stand_in_for_an_escalation_with_the_same_words():
    world = running()
    assert world.flag("The tests fail").id != world.escalate("The tests fail").id
    assert world.next() == "escalation"


def test_a_wait_whose_time_is_up_does_not_stand_in_for_the_next():
    world = running()
    first = world.sleep(60)
    world.context.now += 60
    assert world.sleep(60).id != first.id
    assert world.next() == "declared_wait"
