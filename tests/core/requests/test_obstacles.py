import pytest

from app.core.model.effects import SetLabel
from app.core.model.inputs import Closed
from app.core.requests.obstacles import standing
from tests.support.world import World, gated


def labels(world):
    return [effect.present for effect in world.effects_of(SetLabel)]


def test_a_hold_does_not_hide_the_end_of_a_run():
    world = World().start("plan")
    assert (world.next(), world.next()) == ("plan", "done")
    world.context.hold = "operator"
    assert world.next() == "done"


@pytest.mark.parametrize("stop", [World.escalate, lambda world: world.ask("Which?", ttl=1)])
def test_an_escalation_or_a_timeout_says_that_a_resume_clears_it(stop):
    world = World()
    stop(world)
    world.wait(1)
    assert world.transition().clears.split()[0] == "/resume"


def test_an_abort_beats_a_pause_and_holds_a_redo_until_the_resume(world):
    for body in ("/pause", "/abort", "/redo plan"):
        assert world.say(body) == "+1"
    assert world.next() == "operator-abort"
    assert labels(world) == [True]

    world.say("/resume")

    assert labels(world) == [True, False]
    assert (world.next(), world.decision.step.redo) == ("plan", True)


@pytest.mark.parametrize(
    ("flag", "value", "reason"),
    [("catching_up", True, "syncing"), ("unprocessed", True, "syncing"), ("hold", "operator", "hold")],
)
def test_no_step_starts_while_the_server_is_unsure_and_the_report_is_kept(world, flag, value, reason):
    setattr(world.context, flag, value)
    assert world.next(cost=2, next="review") == reason
    setattr(world.context, flag, None)
    assert world.again(finished=1, cost=2, next="review") == "review"
    assert world.shown.run.spent == 2


def test_status_says_when_the_server_holds_the_run(world):
    world.context.hold = "operator"
    world.say("/status")
    assert "holding runs" in world.replies[0]


def test_a_hold_hides_neither_an_abort_nor_the_end(world):
    world.context.hold = "operator"
    world.say("/abort")
    assert world.next() == "operator-abort"
    world.say("/cancel")
    assert world.next() == "cancelled"


def test_a_hold_is_told_before_a_pause(world):
    world.say("/pause")
    world.context.hold = "operator"
    assert world.next() == "hold"


def test_a_closed_issue_is_told_before_its_last_gate():
    world = World().start(gated("plan"))
    world.next()
    world.deliver(Closed(at=int(world.now)))
    assert (world.next(), world.queue) == ("issue-closed", [])


def test_what_needs_a_person_is_told_first_and_of_that_what_holds_the_agent(world):
    world.sleep(60)
    world.ask("Which?")
    assert world.again() == "question"
    world.escalate()
    assert (world.again(), world.decision.clears) == ("escalation", "/resume")


@pytest.mark.parametrize(
    ("body", "word"),
    [("/status", "not started"), ("/pause", "paused"), ("/abort", "aborted"), ("/pause all", "paused")],
)
def test_an_issue_with_no_run_stands_as_its_stop_says(body, word):
    world = World()
    world.say(body)
    assert standing(world.state, world.context) == word
