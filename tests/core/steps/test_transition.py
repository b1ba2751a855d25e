import pytest

from app.core.model.change import Conflict, Invalid
from app.core.model.inputs import Pushed
from app.core.model.pipeline import DEFAULT_PHASES
from tests.support.scenes import at, running
from tests.support.world import World, gated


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


def test_a_report_waits_for_a_run_that_may_be_among_the_unread_deliveries():
    world = World()
    world.context.unprocessed = True
    assert (world.again(finished=3), world.state.run) == ("syncing", None)


def test_a_gate_that_the_settings_force_later_holds_a_run_that_lacks_its_phase():
    world = running("build")
    world.context.policy = World(gates={"plan": True}).context.policy
    with pytest.raises(Conflict, match="force a gate on 'plan'"):
        world.next()


def test_the_cost_of_a_finished_step_counts_once_even_if_it_names_its_attempt():
    world = running()
    world.again(attempt="free")
    world.again(attempt="first", cost=1)
    world.next(attempt="second", cost=2)
    assert world.state.run.spent == 3
    assert [event.detail for event in world.events if event.kind == "attempt_cost"] == [{"cost": 1}]


def test_a_repeated_report_does_not_choose_what_follows_the_step_that_it_started():
    world = running()
    assert [world.again(finished=1, next="build") for _ in range(2)] == ["build", "build"]
    assert (world.state.run.loops, world.next()) == ({}, "review")


def test_a_late_report_changes_nothing_that_was_approved_in_a_finished_run():
    world = running(gated("plan"))
    world.next(evidence={"summary": "One"})
    world.say("/approve")
    assert world.again() == "done"
    assert world.again(finished=1, evidence={"summary": "Two"}, next="plan") == "done"
    assert world.state.run.next is None


def test_a_repeated_report_does_not_finish_its_phase_while_that_runs_again():
    world = running(gated("plan"))
    world.next(evidence={"summary": "One"})
    world.say("/redo plan")
    world.again()
    assert (world.again(finished=1, evidence={"summary": "One"}), world.state.run.finished) == ("plan", {})


def test_going_back_forgets_what_later_phases_showed_so_that_the_same_evidence_is_asked_about_again():
    world = running("plan", gated("build"), "ship")
    world.next()
    world.next(evidence={"commit": "a" * 40})
    world.deliver(Pushed(before="a" * 40, after="b" * 40))
    world.say("/approve")
    world.say("/redo plan")
    assert world.again() == "plan"
    run = world.state.run
    assert (run.approved, run.finished, run.heads, run.visited) == ({}, {}, {}, ["plan", "build"])


def test_a_step_is_a_redo_only_if_a_person_asked_for_a_phase_that_had_run():
    def is_redo(phase):
        assert world.next() == phase
        return world.decision.step.redo

    world = running("plan", "build", "review")
    world.say("/redo build")
    assert [is_redo("build"), is_redo("review")] == [False, False]
    world.say("/redo plan\n/redo review")
    assert [is_redo("plan"), is_redo("build"), is_redo("review")] == [True, False, True]


def test_a_step_takes_only_the_redos_of_its_own_phase():
    world = at("review")
    world.say("/redo plan one\n/redo review two")
    assert [redo.text for redo in world.transition().step.redos] == ["one"]


def test_a_redo_between_two_that_a_step_has_taken_is_covered():
    world = at("build")
    world.say("/redo plan")
    late = world.write("/redo plan")
    world.say("/redo plan")
    world.again()
    world.deliver(late)
    assert (world.reaction(late), world.next()) == ("-1", "build")


def test_evidence_that_comes_after_the_end_changes_nothing():
    world = running("plan")
    assert world.next(evidence={"summary": "First"}) == "done"
    world.again(finished=1, evidence={"summary": "Second"})
    assert world.state.run.finished["plan"].summary == "First"
