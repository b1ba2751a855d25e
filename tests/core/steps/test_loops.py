import pytest
from pydantic import ValidationError

from tests.support.world import World, gated


def at_test(**declaration):
    world = World().start("implement", "test", "publish", **declaration)
    world.next(), world.next()
    return world


def rounds_until_it_stops(world, between=lambda: None, **report):
    rounds = 0
    while rounds < 30 and world.next(next="implement", **report) == "implement":
        rounds += 1
        between()
        assert world.next() == "test"
    return rounds


def test_a_loop_escalates_after_ten_rounds_and_a_resume_lets_it_go_back():
    world = at_test()

    assert rounds_until_it_stops(world, lambda: world.say("/status")) == 10

    assert "10 times" in world.queue[0].what
    world.say("/resume try the other fixture")
    assert world.again() == "implement"
    assert "try the other fixture" in world.decision.guidance


def test_a_word_from_a_person_starts_a_loops_count_anew():
    world = at_test(max_loops=2)

    assert rounds_until_it_stops(world, lambda: world.say("/steer go on")) == 30


def test_a_phases_own_limit_holds_whoever_speaks_and_whichever_runner_reports():
    world = at_test()
    report = {"max_loops": 3, "feedback": "secret output", "evidence": {"summary": "2 tests fail"}}

    assert rounds_until_it_stops(world, lambda: world.say("/steer go on"), **report) == 3

    assert "2 tests fail" in world.queue[0].what
    assert "secret output" not in world.queue[0].what
    world.say("/resume")
    assert (world.again(), world.next()) == ("implement", "test")
    assert rounds_until_it_stops(world, **report) == 2


def test_a_repeated_report_counts_once_and_getting_past_the_phase_counts_anew():
    world = at_test()
    world.say("/pause")
    for _ in range(3):
        world.transition(2, next="implement", max_loops=1)
    world.say("/resume")
    assert [world.again(), world.next(), world.next()] == ["implement", "test", "publish"]

    assert [world.next(next="test"), world.next(next="implement", max_loops=1)] == ["test", "implement"]


def test_only_the_next_step_is_told_why_and_again_if_it_is_offered_again():
    world = at_test()

    world.next(next="implement", feedback="x" * 30_000 + "AssertionError")

    told = world.decision.guidance
    assert "output of test" in told
    assert "AssertionError" in told
    assert len(told) < 21_000
    assert world.transition().guidance == told
    assert (world.next(), world.decision.guidance) == ("test", "")


def test_a_rejection_goes_back_to_the_phase_that_the_gate_names():
    world = World().start({"name": "implement", "aliases": ["build"]}, gated("test", on_reject="build"))
    assert [world.next() for _ in range(3)] == ["implement", "test", "gate"]
    assert "runs `implement` again" in world.queue[0].actions[1].effect

    world.say("/reject it is slow")

    assert world.again() == "implement"
    assert "it is slow" in world.decision.guidance
    assert [world.next(), world.next()] == ["test", "gate"]


@pytest.mark.parametrize(
    ("phases", "more", "complaint"),
    [
        ([gated("plan", on_reject="implement"), "implement"], {}, "or an earlier one"),
        (["plan"], {"on_changes_requested": "implement"}, "not one of the phases"),
    ],
)
def test_a_target_that_cannot_be_gone_back_to_is_refused(phases, more, complaint):
    with pytest.raises(ValidationError, match=complaint):
        World().start(*phases, **more)


def test_a_phase_that_repeats_itself_meets_the_limit_too():
    world = at_test(max_loops=2)
    assert [world.next(next="test") for _ in range(3)] == ["test", "test", "escalation"]


@pytest.mark.parametrize("body", ["/status", "/help", "/skip implement"])
def test_a_look_or_a_refused_directive_does_not_start_the_count_anew(body):
    world = at_test(max_loops=2)
    assert rounds_until_it_stops(world, lambda: world.say(body)) == 2


def test_a_redo_starts_a_phases_own_count_anew():
    world = at_test()
    assert [world.next(next="implement", max_loops=1), world.next()] == ["implement", "test"]
    world.say("/redo implement")
    assert [world.next(), world.next(), world.next(next="implement", max_loops=1)] == [
        "implement",
        "test",
        "implement",
    ]


def test_feedback_goes_to_the_step_that_replaces_a_stopped_one_but_not_to_another_phase():
    world = World().start("plan", "implement", "test")
    while world.next() != "test":
        pass
    world.next(next="implement", feedback="3 tests fail")
    world.say("/redo implement")
    assert (world.again(), "3 tests fail" in world.decision.guidance) == ("implement", True)
    assert world.checkpoint() == ""
    world.say("/redo plan")
    assert (world.again(), "3 tests fail" in world.decision.guidance) == ("plan", False)


def test_a_rejection_may_go_back_to_the_gates_own_phase():
    assert World().start(gated("plan", on_reject="plan")).next() == "plan"


def test_feedback_is_not_given_to_a_phase_that_a_redo_puts_first():
    world = World().start("plan", "implement", "test")
    world.next(), world.next(), world.next()
    world.say("/pause")
    world.next(next="implement", feedback="AssertionError")
    world.say("/redo plan\n/resume")
    assert world.again() == "plan"
    assert "AssertionError" not in world.decision.guidance
