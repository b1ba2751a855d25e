import pytest

from app.core.model.change import Conflict
from app.core.model.effects import WakeWorkflow
from app.core.requests.obstacles import SUPERSEDED, Obstacle
from tests.support.scenes import running
from tests.support.world import World


def test_an_abort_is_told_even_to_those_whose_step_it_is_not():
    world = World().start("plan")
    world.next(runner="one")
    world.say("/abort")
    told = [world.transition(runner="two"), world.checkpoint(step=9), world.heartbeat(9, "two", release=True)]
    assert [found.reason for found in told] == ["operator-abort"] * 3


@pytest.mark.parametrize(
    ("reason", "ends"), [("operator-abort", True), ("superseded", True), ("paused", False)]
)
def test_only_an_abort_or_the_loss_of_its_step_ends_an_agent(reason, ends):
    assert Obstacle(reason).stops_the_agent is ends


@pytest.mark.parametrize(
    ("runner", "call", "offered"),
    [(None, World.again, True), (None, World.checkpoint, True), ("one", World.checkpoint, False)],
)
def test_a_stopped_step_is_offered_after_the_resume_unless_a_runner_still_has_it(runner, call, offered):
    world = World().start("plan")
    world.next(runner=runner)
    world.say("/abort")
    call(world)
    world.say("/resume")
    assert world.outcome.in_feed is offered


def test_a_checkpoint_returns_each_change_once():
    world = running()
    assert world.checkpoint() == ""
    world.say("/steer first")
    assert world.checkpoint(guidance="none") == ""
    assert "first" in world.checkpoint(key="k") == world.checkpoint(key="k")
    assert world.checkpoint() == ""
    world.say("/steer + second")
    assert "second" in (news := world.checkpoint()) and "first" not in news and "withdrawn" not in news
    assert "first" in world.checkpoint(guidance="all")
    world.say("/unsteer")
    assert "withdrawn" in world.checkpoint()
    assert world.checkpoint() == ""


def test_a_checkpoint_with_no_news_changes_nothing():
    world = running()
    world.say("/steer first")
    world.checkpoint()
    before = world.state
    for guidance in ("new", "all", "none"):
        world.checkpoint(guidance=guidance, key=guidance)
    assert world.state == before


def test_a_checkpoint_holds_for_a_pause_but_not_for_an_open_question_and_stops_for_an_abort():
    world = running()
    world.ask("Which?")
    assert world.checkpoint() == ""
    world.say("/answer red")
    assert "red" in world.checkpoint()
    for body, reason in (("/pause", "paused"), ("/abort", "operator-abort")):
        world.say(body)
        assert world.checkpoint().reason == reason
        assert world.reactions(world.last) == ["+1", "rocket"]


def test_an_open_question_does_not_hide_a_declared_wait_from_a_checkpoint():
    world = running()
    world.ask("Which?")
    world.sleep(60)
    assert world.checkpoint().reason == "declared_wait"


def test_a_step_that_a_checkpoint_stopped_is_not_done_however_its_agent_exits():
    world = running()
    world.say("/abort")
    world.checkpoint()
    world.say("/resume")

    for _ in range(2):
        assert (world.again(finished=1, cost=2), world.decision.step.number) == ("plan", 2)
    assert (world.next(), world.shown.run.spent) == ("build", 2)


def test_a_stopped_step_that_is_offered_again_can_be_finished():
    world = running()
    world.say("/abort")
    world.checkpoint()
    world.say("/resume")
    assert [world.again(), world.again(finished=1)] == ["plan", "build"]


def test_an_agent_whose_step_is_over_is_told_to_stop():
    world = running()
    world.next()
    assert world.checkpoint(step=1) == SUPERSEDED


def test_a_leased_step_is_one_runners_until_it_goes_silent():
    world = World().start("plan", "build")
    assert world.again(runner="a", lease=10) == "plan"
    assert world.again(runner="b") == world.again(finished=1, runner="b") == world.again() == "leased"
    world.wait(9)
    world.heartbeat(1, "a")
    world.wait(9)
    assert (world.again(runner="b"), world.outcome.in_feed) == ("leased", False)

    world.wait(1)

    assert ([item.kind for item in world.queue], world.outcome.in_feed) == (["silent_runner"], True)
    assert (world.again(runner="b"), world.queue) == ("plan", [])
    with pytest.raises(Conflict, match="no longer yours"):
        world.heartbeat(1, "a")


def test_a_silent_runner_that_nobody_replaced_may_carry_on_or_let_go():
    world = World().start("plan")
    world.again(runner="a", lease=10)
    world.wait(60)
    assert (world.heartbeat(1, "a"), world.queue, world.outcome.in_feed) == (None, [], False)
    world.heartbeat(1, "a", release=True)
    assert (world.outcome.in_feed, world.again(runner="b")) == (True, "plan")


def test_a_heartbeat_that_waits_for_a_stop_renews_nothing():
    world = World().start("plan")
    world.again(runner="a", lease=10)
    world.wait(9)
    assert world.heartbeat(1, "a", wait=5) is None
    world.wait(1)
    assert world.again(runner="b") == "plan"
    with pytest.raises(Conflict, match="no longer yours"):
        world.heartbeat(1, "a", wait=5)


def test_an_agent_whose_step_is_over_is_not_made_to_wait_out_a_pause():
    world = running()
    world.next()
    world.say("/pause")
    assert world.checkpoint(step=1) == SUPERSEDED


def test_a_runner_that_was_told_to_wait_gives_up_its_lease():
    world = World().start("plan")
    world.again(runner="one")
    world.say("/pause")
    assert world.again(runner="two") == "leased"
    assert world.again(runner="one") == "paused"
    with pytest.raises(Conflict, match="no longer yours"):
        world.heartbeat(1, "one")
    world.say("/resume")
    assert (world.queue, world.again(runner="two")) == ([], "plan")


def test_a_step_that_is_taken_over_without_a_lease_keeps_none():
    world = World().start("plan")
    world.again(runner="one", lease=5)
    world.wait(5)
    world.again()
    world.wait(60)
    assert (world.queue, world.outcome.in_feed) == ([], False)


def test_a_runners_silence_and_return_go_on_record_once_each():
    world = World().start("plan")
    world.again(runner="one", lease=5)
    world.events.clear()
    world.heartbeat(1, "one")
    world.wait(5)
    world.wait(5)
    world.heartbeat(1, "one")
    assert [event.kind for event in world.events] == ["runner_silent", "runner_back"]


def test_runners_that_leave_a_stopped_run_do_not_count_as_lost():
    world = World(wake={"workflow": "agent.yml"}).start("plan")
    for _ in range(3):
        assert world.again(runner="one") == "plan"
        world.say("/pause")
        world.heartbeat(1, "one", release=True)
        world.say("/resume")
    assert (world.state.run.stops, len(world.effects_of(WakeWorkflow))) == ([], 3)


def test_an_agent_that_is_stopping_still_has_its_step():
    world = World().start("plan")
    world.again(runner="one")
    world.say("/abort")
    world.checkpoint()
    world.say("/resume")
    assert (world.outcome.in_feed, world.queue) == (False, [])


def test_a_checkpoint_tells_an_answer_once():
    world = running()
    world.ask("Which?")
    world.say("/answer postgres")
    assert ("postgres" in world.checkpoint(), world.checkpoint()) == (True, "")
