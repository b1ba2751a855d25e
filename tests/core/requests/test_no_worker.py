import pytest

from app.core.model.effects import ShowStatus
from app.core.model.inputs import Author, Labelled
from app.core.present import standing
from tests.support.scenes import running
from tests.support.world import World, gated


def seen(world):
    return world.shown.run.standing, [card.kind for card in world.queue]


def test_a_run_that_nobody_takes_for_a_minute_says_so_until_someone_does():
    world = World().start(gated("plan"), "build")
    world.next(), world.next()
    world.wait(3600)
    assert seen(world) == ("waiting", ["gate"])

    world.say("/approve")
    assert world.outcome.due == world.now + 60
    world.wait(59)
    assert seen(world) == ("working", [])
    world.wait(1)
    assert seen(world) == ("no_worker", ["no_worker"])
    assert world.outcome.in_feed and world.outcome.in_queue and world.shown.waiting is None

    assert world.next() == "build"
    world.wait(3600)
    assert seen(world) == ("working", [])


def test_a_start_that_nobody_takes_says_so():
    world = World()
    world.deliver(
        Labelled(label="steersman", author=Author(login="maya", id=1), at=int(world.now), private=True)
    )
    world.wait(60)
    assert (standing(world.state, world.context), world.queue[0].kind) == ("no_worker", "no_worker")


def test_a_pause_begins_the_minute_anew():
    world = World().start("plan")
    world.wait(60)
    world.say("/pause")
    assert seen(world) == ("paused", ["paused"])
    world.say("/resume")
    assert seen(world) == ("working", [])


def test_workers_are_not_blamed_while_the_server_holds_runs():
    world = World().start("plan")
    world.context.hold = "operator"
    world.wait(600)
    assert world.queue == []
    world.context.hold = None
    world.wait(60)
    assert seen(world) == ("no_worker", ["no_worker"])


def test_a_silent_runner_is_one_item():
    world = World().start("plan")
    world.next(runner="box", lease=30)
    world.wait(30)
    assert seen(world) == ("no_worker", ["silent_runner"])
    world.wait(60)
    assert seen(world) == ("no_worker", ["silent_runner"])

    world.heartbeat(1, "box")
    assert seen(world) == ("working", [])


def asked_for_by_sam(**policy):
    world = World(**policy)
    world.say("/start", by="sam")
    return world.start(gated("plan"), "build", fresh="requested")


def test_whoever_asked_for_a_run_is_told_once_that_its_worker_died():
    world = asked_for_by_sam()
    world.next(runner="box", lease=30)
    world.wait(30), world.wait(59)
    assert world.replies == []
    world.wait(1), world.wait(3600)
    [told] = world.replies
    assert told.startswith("@sam The worker went silent during `plan`")


@pytest.mark.parametrize("wake", [None, {"workflow": "agent.yml"}])
def test_they_are_told_that_nobody_acts_on_an_approval_unless_a_workflow_is_to(wake):
    world = asked_for_by_sam(wake=wake)
    world.next(), world.next()
    world.say("/approve")
    world.wait(60)
    assert [reply.split(".")[0] for reply in world.replies] == (
        [] if wake else ["@sam No worker has taken this run for a minute"]
    )


def test_time_in_which_deliveries_were_unread_is_not_held_against_the_workers():
    world = World().start("plan")
    world.context.unprocessed = True
    world.wait(600)
    world.context.unprocessed = False
    world.wait(59)
    assert world.queue == []
    world.wait(1)
    assert ([card.kind for card in world.queue], world.events[-1].kind, world.replies) == (
        ["no_worker"],
        "no_worker",
        [],
    )


def test_the_status_is_brought_up_to_date_when_a_worker_takes_over_a_step():
    world = running()
    world.say("/pause")
    world.checkpoint(), world.again()
    world.say("/resume")
    world.wait(60)
    assert seen(world) == ("no_worker", ["no_worker"])
    world.again()
    assert ShowStatus() in world.outcome.effects


def test_a_run_that_nobody_asked_for_tells_nobody_that_it_has_no_worker():
    world = World().start("plan")
    world.wait(60)
    assert (seen(world)[0], world.replies) == ("no_worker", [])
