import pytest

from app.core.directives.redo import MOST_PENDING
from app.core.model.change import Conflict
from tests.support.scenes import at
from tests.support.world import World


def rest(world):
    return list(iter(world.next, "done"))


def test_a_finished_run_has_nothing_to_skip():
    world = World().start("plan", "build")
    world.say("/cancel")
    assert world.say("/skip build") == "-1"


def test_several_redos_go_back_to_the_earliest_and_each_note_reaches_its_own_phase():
    world = at("review")
    world.say("/redo Implement second")
    world.say("/redo plan first")
    assert world.shown.redo_phase == "plan"

    assert world.next() == "plan"
    assert "first" in world.decision.guidance and "second" not in world.decision.guidance
    assert (world.next(), world.decision.step.redo) == ("build", True)
    assert "second" in world.decision.guidance and "first" not in world.decision.guidance
    assert (rest(world), world.shown.redo_count) == (["review"], 1)


def test_a_redo_never_jumps_forward():
    world = at("plan")
    world.say("/redo review look at the tests")
    assert world.next() == "build"
    assert (world.next(), world.decision.step.redo) == ("review", False)
    assert "look at the tests" in world.decision.guidance
    assert (rest(world), world.shown.redo_count) == ([], 0)


def test_next_does_not_jump_over_a_pending_redo():
    world = at("plan")
    world.say("/redo build")
    assert world.next(next="review") == "build"
    assert (world.again(), world.decision.step.number, world.shown.redo_count) == ("build", 2, 0)


def test_a_loop_back_past_a_pending_redo_reaches_it_in_turn():
    world = at("review")
    world.say("/redo build note")
    assert world.next(next="plan") == "plan"
    assert world.next() == "build" and "note" in world.decision.guidance


def test_a_redo_reopens_a_run_that_is_done():
    world = at("done")
    assert world.shown.run.status == "done"
    world.say("/redo build")
    with pytest.raises(Conflict):
        world.start(fresh=True)
    assert rest(world) == ["build", "review"]
    assert world.shown.redo_count == 1


def test_a_late_redo_fires_above_the_mark_and_is_covered_below_it():
    world = at("review")
    older, middle, newer = (world.write("/redo plan") for _ in range(3))
    world.deliver(middle)
    assert [world.next(), world.next()] == ["plan", "build"]
    world.deliver(older, middle)
    assert (world.reaction(older), world.shown.redo_phase) == ("-1", None)
    world.deliver(newer)
    assert world.next() == "plan"


def test_what_an_abandoned_step_was_told_waits_for_its_phase():
    world = at("review")
    world.say("/redo build redo-note")
    world.say("/resume plain-note")
    assert world.next() == "build"
    world.say("/redo plan")

    assert world.again() == "plan"
    assert "plain-note" not in world.decision.guidance
    with pytest.raises(Conflict):
        world.transition(4)
    assert world.next() == "build" and "redo-note" in world.decision.guidance
    assert "plain-note" in world.decision.guidance


def test_pending_redos_are_bounded():
    world = at("plan")
    world.deliver(*(world.write("/redo plan") for _ in range(MOST_PENDING)))
    assert world.say("/redo plan") == "-1"


def test_a_redo_from_before_the_run_follows_the_runs_aliases():
    world = World()
    world.say("/redo implement carefully")
    world.start({"name": "build", "aliases": ["implement"]})
    assert world.next() == "build" and "carefully" in world.decision.guidance


def test_a_skipped_phase_is_left_out_and_listed_until_dismissed():
    world = at("plan")
    assert [world.say(body) for body in ("/skip plan", "/skip nothing", "/skip build", "/skip build")] == [
        "-1",
        "confused",
        "+1",
        "+1",
    ]
    assert world.next() == "review"
    (item,) = world.queue
    assert [world.say(body) for body in ("/dismiss", "/dismiss s-2222", item.command, item.command)] == [
        "confused",
        "-1",
        "+1",
        "-1",
    ]


@pytest.mark.parametrize("bodies", [("/skip build", "/redo build"), ("/redo build", "/skip build")])
def test_a_redo_beats_a_skip(bodies):
    world = at("plan")
    for body in bodies:
        world.say(body)
    assert (world.queue, world.next()) == ([], "build")


def test_a_phase_that_was_skipped_and_then_redone_is_part_of_the_run_again():
    world = at("plan")
    world.say("/skip build")
    world.say("/redo build")
    assert [world.next(), world.next()] == ["build", "review"]
    world.say("/redo plan")
    assert rest(world) == ["plan", "build", "review"]


def test_a_skip_that_a_pending_redo_beats_is_told_so_and_skips_the_others():
    world = at("plan")
    world.say("/redo build")
    assert (world.say("/skip build, review"), rest(world)) == ("-1", ["build"])


@pytest.mark.parametrize("body", ["/redo plan", "/skip review"])
@pytest.mark.parametrize(("received", "guidance"), [(False, "be brief"), (True, None)])
def test_losing_a_race_with_a_cancel_holds_nothing_back_until_the_orchestrator_has_it(
    body, received, guidance
):
    world = at("plan")
    world.say("/cancel")
    if received:
        world.again()
    assert (world.say(f"{body}\n/steer be brief"), world.shown.guidance) == ("-1", guidance)


def test_a_list_with_one_phase_that_resembles_none_is_not_mended_into_a_shorter_one():
    world = at("plan")
    assert (world.say("/skip review, zzz"), "/skip review" in world.replies[-1]) == ("confused", False)


def test_of_two_redos_the_earlier_phase_runs_first_and_each_gets_its_rocket_when_it_does():
    world, given = at("review"), []
    for phase in ("build", "plan"):
        world.say(f"/redo {phase}")
        given.append(world.last)
    assert world.again() == "plan"
    assert [world.reactions(each) for each in given] == [["+1"], ["+1", "rocket"]]
    assert (world.next(), world.reactions(given[0]), world.state.redo_count) == ("build", ["+1", "rocket"], 1)


def test_a_skip_that_a_redo_beats_names_the_phases_that_are_skipped_all_the_same():
    world = at("plan")
    world.say("/redo build")
    world.say("/skip build, review")
    assert world.state.run.skipped == ["review"]
    assert "`review` will be skipped" in world.replies[-1]
