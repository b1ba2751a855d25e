"""What a change asks of the server: when to look again, and which comments to post where."""

import pytest

from app.core.directives.steer import MOST_NOTES
from app.core.model.effects import React, Reply, ShowStatus
from app.core.model.inputs import IssueKey, Source
from tests.support.world import World, replace


def test_a_run_at_work_needs_no_timer_but_its_lease():
    world = World().start("plan")
    assert world.outcome.due is None
    world.next(runner="one", lease=20)
    assert world.outcome.due == world.now + 20
    world.wait(20)
    assert world.outcome.due is None


@pytest.mark.parametrize("prepare", [lambda w: w.ask("Which?", ttl=86_400), lambda w: w.say("/help")])
def test_a_deadline_or_expiry_that_waits_for_deliveries_is_looked_at_again_soon(prepare):
    world = World(retention_days=1)
    prepare(world)
    world.context.unprocessed = True
    world.wait(86_400)
    assert world.now < world.outcome.due <= world.now + 10


def test_a_run_leaves_the_feed_while_a_delivery_is_unread():
    world = World().start("plan")
    assert world.outcome.in_feed
    world.context.unprocessed = True
    world.wait(1)
    assert not world.outcome.in_feed


def test_the_status_comment_follows_changes_to_a_run_and_nothing_else():
    world = World()
    world.say("/steer small")
    world.start("plan").wait(1)
    assert world.effects_of(ShowStatus) == [ShowStatus()]


def test_a_deadline_is_compared_by_githubs_clock():
    world = World()
    world.context.clock_offset = 100
    world.ask("Which?", ttl=5)
    world.context.now += 104
    answer = world.write("/answer postgres")
    world.context.now -= 100
    world.deliver(answer)
    assert world.reaction(answer) == "+1"


def test_a_review_gets_its_verdict_as_a_reply_on_its_own_pull_request():
    world, thread = World(), IssueKey(7, 43)
    for body in ("/pause", "/cancel"):
        comment = world.write(body)
        world.deliver(replace(comment, source=Source("review", comment.position.id, thread)))
    accepted, refused = world.effects_of(Reply)
    assert accepted.text == "Accepted `/pause` from the review by `maya`."
    assert "no run to cancel" in refused.text
    assert (accepted.thread, refused.thread, world.effects_of(React)) == (thread, thread, [])


def test_no_reply_takes_the_place_of_another_in_the_outbox():
    world = World()
    world.say("/help")
    world.deliver(replace(world.last, edited=True))
    world.say("/help")
    for question in ("A?", "B?"):
        world.ask(question, ttl=1, default="x")
    world.wait(1)
    for _ in range(MOST_NOTES + 2):
        world.say("/pause a note")
    assert len({reply.key for reply in world.effects_of(Reply)}) == len(world.replies) == 7


def test_directives_that_waited_are_decided_in_the_order_written():
    world = World().start("plan")
    world.context.slug = None
    cancel, redo = world.write("@steersman /cancel"), world.write("@steersman /redo plan")
    world.deliver(redo)
    world.deliver(cancel)
    world.context.slug = "steersman"
    world.wait(1)
    assert (world.reaction(cancel), world.reaction(redo)) == ("+1", "-1")
    assert "was cancelled" in world.replies[-1]
