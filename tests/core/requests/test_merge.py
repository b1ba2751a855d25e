from itertools import permutations

import pytest

from app import core
from app.core.model.effects import CheckMerge
from app.core.model.inputs import Closed, IssueKey, Merged
from app.core.present.status_comment import summary
from app.core.steps.checkpoints import SUPERSEDED
from tests.support.world import World, gated

PULL = IssueKey(7, 57)


def linked(*phases, **declaration):
    world = World().start(*phases, **declaration)
    world.next()
    world.apply(lambda change: core.link_pull_request(change, PULL))
    world.wait(10)
    return world


def merge_and_closing(world):
    return Merged(pull_request=PULL, at=int(world.now)), Closed(at=int(world.now) + 1)


@pytest.mark.parametrize("order", list(permutations(range(2))))
def test_the_closing_by_a_merge_never_stops_the_agent_and_the_run_goes_on(order):
    world = linked("review", "deploy")
    deliveries = merge_and_closing(world)

    for index in order:
        world.deliver(deliveries[index])
        signal = world.checkpoint()
        assert signal == "" or not signal.stops_the_agent

    assert (world.next(), world.shown.run.merged) == ("deploy", True)
    assert world.say("/redo review") == "-1"
    assert "/start" in world.replies[-1]
    assert world.say("/redo deploy") == "+1"


@pytest.mark.parametrize(("merged", "then"), [(True, "deploy"), (False, "issue-closed")])
def test_github_is_asked_whether_a_merge_closed_the_issue(merged, then):
    world = linked("review", "deploy")
    world.deliver(Closed(at=int(world.now)))
    assert world.next() == "syncing"

    (check,) = world.effects_of(CheckMerge)
    world.apply(lambda change: core.merge_known(change, check, int(world.now) if merged else None))

    assert world.again() == then


def test_a_closing_long_after_the_merge_is_a_stop():
    world = linked("review", "deploy")
    world.deliver(merge_and_closing(world)[0])
    world.wait(3600)

    world.deliver(Closed(at=int(world.now)))

    assert world.next() == "issue-closed"


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_run_that_ends_on_merge_is_done_and_asks_nothing_more(order):
    world = linked("implement", gated("publish"), ends_on_merge=True)
    question, action = world.ask("Which?"), world.confirm()
    world.flag(), world.escalate()
    deliveries = (*merge_and_closing(world), world.write("/redo implement"))

    for index in order:
        world.deliver(deliveries[index])

    assert (world.shown.run.standing, world.queue, world.checkpoint(step=1)) == ("done", [], SUPERSEDED)
    assert (world.question(question).state, world.approval(action).state) == ("abandoned", "abandoned")
    assert world.transition(1) is None
    assert "Done, and merged. `/start`" in summary(world.state, world.context)


def test_another_pull_requests_merge_means_nothing():
    world = linked("implement", ends_on_merge=True)

    world.deliver(Merged(pull_request=IssueKey(7, 58), at=int(world.now)))

    assert world.shown.run.status == "active"


def kinds(world):
    return [event.kind for event in world.events]


def test_a_run_on_a_pull_request_itself_ends_with_its_merge():
    world = World().start("build", ends_on_merge=True)
    world.deliver(Merged(pull_request=world.context.key, at=int(world.now)))
    assert world.again() == "done"


def test_a_merge_means_nothing_without_a_run_before_it_or_after_its_cancel():
    none, later, cancelled = World(), linked("build", ends_on_merge=True), linked("build", ends_on_merge=True)
    cancelled.say("/cancel")
    none.apply(lambda change: core.merge_known(change, CheckMerge(pull_request=PULL), 1))
    for world in (none, later, cancelled):
        world.deliver(Merged(pull_request=PULL, at=int(world.now) - (11 if world is later else 0)))
        assert "merged" not in kinds(world)


def test_a_merge_that_ends_a_run_settles_everything_once():
    world = linked("build", "deploy", ends_on_merge=True)
    world.flag()
    merge, _ = merge_and_closing(world)
    world.events.clear()
    world.deliver(merge)
    world.deliver(merge)
    assert (kinds(world), world.queue) == (["merged", "step_abandoned", "run_done"], [])
    assert (world.state.run.done_at, world.say("/redo deploy")) == (world.now, "-1")


def test_a_merge_after_the_last_step_does_not_end_the_run_again():
    world = linked("build", ends_on_merge=True)
    assert world.next() == "done"
    world.deliver(*merge_and_closing(world))
    assert (kinds(world).count("run_done"), world.state.run.checks_merge) == (1, False)


@pytest.mark.parametrize(("merged_before", "redoable"), [(1, ["deploy"]), (0, [])])
def test_a_phase_that_began_after_the_merge_may_be_redone_however_late_that_is_delivered(
    merged_before, redoable
):
    world = linked("build", "deploy")
    world.next()
    world.deliver(Merged(pull_request=PULL, at=int(world.now) - merged_before))
    assert [phase for phase in ("build", "deploy") if world.say(f"/redo {phase}") == "+1"] == redoable


def test_a_merge_is_final_only_for_its_own_pull_request():
    world = linked("build", "deploy")
    world.deliver(Merged(pull_request=PULL, at=int(world.now)))
    world.apply(lambda change: core.link_pull_request(change, IssueKey(7, 58)))
    assert world.say("/redo build") == "+1"


def test_github_is_not_asked_about_a_reopening_or_the_closing_of_a_finished_run():
    reopened, finished = linked("build"), linked("build")
    finished.next()
    reopened.deliver(Closed(at=int(reopened.now), reopened=True))
    finished.deliver(Closed(at=int(finished.now)))
    assert reopened.effects_of(CheckMerge) == finished.effects_of(CheckMerge) == []


@pytest.mark.parametrize(
    ("closed", "reopened", "then"),
    [
        ([1, 20], [10], "issue-closed"),
        ([1, 20], [10, 15], "issue-closed"),
        ([1], [-5], "deploy"),
        ([1, 2], [0], "issue-closed"),
    ],
)
def test_a_closing_after_a_reopening_is_a_persons_however_soon_after_the_merge(closed, reopened, then):
    world = linked("build", "deploy")
    now = int(world.now)
    world.deliver(Merged(pull_request=PULL, at=now))
    world.deliver(*(Closed(at=now + at, reopened=at in reopened) for at in (*closed, *reopened)))
    assert world.next() == then


def test_the_gate_of_a_run_that_ends_on_merge_says_why_it_was_withdrawn():
    world = linked(gated("build"), ends_on_merge=True)
    world.next()
    world.deliver(*merge_and_closing(world))
    assert [event.detail["why"] for event in world.events if event.kind == "approval_voided"] == ["merged"]


def test_guidance_after_the_merge_is_pointed_to_a_command_that_works():
    world = linked("build", ends_on_merge=True)
    world.deliver(*merge_and_closing(world))
    world.wait(5)
    world.say("/steer also the totals")
    assert world.replies[-1].endswith("To have it acted on, comment `/start`.")
    assert world.say("/start") == "+1"
