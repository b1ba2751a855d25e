import pytest

from app.core.model.change import Conflict
from app.core.model.effects import WakeWorkflow
from app.core.requests.escalations import LONGEST_WAIT, MOST_IN_A_RUN
from app.core.requests.obstacles import SUPERSEDED
from tests.support.world import World


def running(**options):
    world = World(**options).start("plan", "build", "review")
    world.next()
    return world


def test_an_escalation_parks_the_run_until_a_resume_that_saw_it():
    world = running()
    early = world.write("/resume")
    assert world.escalate().id == world.escalate().id
    world.deliver(early)
    assert world.again() == "escalation"
    assert "still waits (escalation)" in world.replies[0]

    world.say("/resume use the backup")

    assert world.again() == "plan" and "use the backup" in world.decision.guidance


def test_a_resume_that_overtakes_the_record_of_our_comment_still_counts():
    world = running(announces=False)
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
    assert [item.kind for item in world.queue] == ["paused", "escalation"]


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
    world.say("/redo plan")
    stop = world.sleep(10**6)
    assert stop.until == world.outcome.due == world.now + LONGEST_WAIT
    world.say("/resume")
    assert (world.next(), world.shown.redo_phase, world.queue[0].command) == ("declared_wait", "plan", "")
    world.wait(LONGEST_WAIT)
    assert (world.queue, world.next()) == ([], "plan")


def test_the_third_wait_in_a_row_becomes_an_escalation():
    world, kinds = running(), []
    for progress in (False, False, True, False, False):
        if progress:
            world.next(next="plan")
        kinds.append(world.sleep(5).kind)
        world.wait(5)
        world.next(next="plan")
    assert kinds == ["declared_wait"] * 4 + ["escalation"]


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


def test_a_workflow_is_woken_once_when_a_parked_run_can_move():
    world = running(wake={"workflow": "agent.yml"})
    world.say("/pause")
    world.say("/resume")
    assert world.effects_of(WakeWorkflow) == []
    world.say("/pause")
    world.next()
    world.say("/resume")
    world.say("/steer more")
    assert len(world.effects_of(WakeWorkflow)) == 1


@pytest.mark.parametrize("turned_away", [True, False])
def test_a_workflow_is_woken_when_a_hold_ends_and_not_before(turned_away):
    world = World(wake={"workflow": "agent.yml"}).start("plan")
    world.context.on_hold = True
    if turned_away:
        assert world.next() == "hold"
    else:
        world.say("/pause")
        world.say("/resume")
    world.wait(600)
    assert world.effects_of(WakeWorkflow) == []
    world.context.on_hold = False
    world.wait(world.outcome.due - world.now)
    assert (len(world.effects_of(WakeWorkflow)), world.outcome.due) == (1, None)


def test_a_step_that_keeps_losing_its_runner_is_escalated_instead_of_woken_again():
    world = World(wake={"workflow": "agent.yml"}).start("plan")
    for runner in "abc":
        assert world.again(runner=runner, lease=10) == "plan"
        world.wait(10)
    assert (len(world.effects_of(WakeWorkflow)), world.again()) == (2, "escalation")
