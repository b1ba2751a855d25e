"""Start labels, permission look-ups, edits of our comments and transfers."""

import pytest

from app.core import receive
from app.core.model.effects import Announce, CheckPermission
from app.core.model.inputs import Arrived, Author, Closed, IssueKey, Labelled, Pushed, Tampered, Transferred
from app.core.model.state import encode
from tests.support.scenes import running
from tests.support.world import PEOPLE, World, gated, postings


def label(world, by="maya", *, name="steersman", ago=0, **more):
    author, private = Author(login=by, id=PEOPLE.get(by, 99)), world.context.repository.private
    world.deliver(Labelled(label=name, author=author, at=int(world.now) - ago, private=private, **more))


def github_says(world, check, can_write):
    world.apply(lambda change: receive.permission_known(change, check, can_write))


def arrival(moved):
    return Arrived(state=encode(moved.state).decode())


def test_a_start_label_puts_the_issue_in_the_feed():
    world = World()
    label(world)
    assert (world.outcome.in_feed, world.outcome.offer_again) == (True, True)
    assert [(e.kind, e.by, e.surface) for e in world.events] == [("start_requested", "maya", "github")]
    assert not world.effects_of(CheckPermission)


@pytest.mark.parametrize(("by", "enabled"), [("stranger", True), ("maya", False)])
def test_a_start_label_needs_someone_who_may_steer(by, enabled):
    world = World()
    world.context.enabled = enabled
    label(world, by)
    assert not world.outcome.in_feed


@pytest.mark.parametrize(("over", "ago", "starts"), [(False, 0, False), (True, 1, False), (True, 0, True)])
def test_a_start_label_counts_only_after_the_last_run(over, ago, starts):
    world = World().start("plan")
    world.next()
    if over:
        world.next()
    label(world, ago=ago)
    assert world.outcome.in_feed is starts


@pytest.mark.parametrize(("ago", "stands"), [(0, False), (1, True)])
def test_a_start_is_withdrawn_by_a_later_unlabelling_or_closing(ago, stands):
    unlabelled, closed = World(), World()
    for world in (unlabelled, closed):
        label(world)
        label(world, name="another", removed=True)
        world.deliver(Closed(at=int(world.now) + 5, reopened=True))
        assert world.outcome.in_feed
    label(unlabelled, ago=ago, removed=True)
    closed.deliver(Closed(at=int(closed.now) - ago))
    assert (unlabelled.outcome.in_feed, closed.outcome.in_feed) == (stands, stands)


@pytest.mark.parametrize("can_write", [True, False])
def test_on_a_public_repository_a_start_waits_for_its_own_look_up(can_write):
    world = World(private=False)
    label(world)
    [check] = world.effects_of(CheckPermission)
    github_says(world, CheckPermission(login="sam", comment_id=None), True)
    github_says(world, CheckPermission(login="maya", comment_id=5), True)
    assert not world.outcome.in_feed
    github_says(world, check, can_write)
    assert world.outcome.in_feed is can_write


@pytest.mark.parametrize(("can_write", "reaction", "then"), [(True, "+1", "paused"), (False, "-1", "plan")])
def test_on_a_public_repository_a_directive_waits_for_its_own_look_up(can_write, reaction, then):
    world = World(private=False).start("plan")
    world.say("/pause")
    [check] = world.effects_of(CheckPermission)
    github_says(world, CheckPermission(login="maya", comment_id=5), True)
    assert (world.outcome.in_feed, world.reaction(world.last), world.next()) == (False, None, "syncing")
    github_says(world, check, can_write)
    assert (world.reaction(world.last), world.next()) == (reaction, then)


@pytest.mark.parametrize("opens", [World.ask, World.escalate, World.flag])
def test_a_request_whose_comment_was_edited_is_posted_again(opens):
    world = World().start("plan")
    opens(world, "Which?")
    [request] = postings(world)
    for comment_id in (5, request.comment_id, request.comment_id):
        world.deliver(Tampered(comment_id=comment_id, at=None))
    assert [(e.id, e.posting) for e in world.effects_of(Announce)] == [(request.id, 1), (request.id, 2)]
    last = world.events[-1]
    assert (last.kind, last.surface, last.detail) == ("request_tampered", "github", {"id": request.id})


def test_a_request_that_github_never_takes_counts_as_announced_from_then():
    world = World(announces=False).start("plan")
    id_ = world.escalate().id
    early = world.write("/resume")
    world.apply(lambda change: receive.announced(change, id_, 1, None))
    world.deliver(early)
    assert world.next() == "escalation"
    world.wait(1)
    world.say("/resume")
    assert world.next() == "plan"


def test_a_push_voids_a_request_before_an_approval_in_the_same_batch_can_decide_it():
    world = World().start(gated("plan"), "build")
    world.next()
    world.next(evidence={"commit": "a" * 40})
    approval = world.write("/approve")
    world.deliver(approval, Pushed(before="a" * 40, after="b" * 40))
    assert (world.reaction(approval), world.next()) == ("-1", "gate")


def test_a_transfer_says_where_the_issue_went():
    world = World()
    world.deliver(Transferred(to=IssueKey(8, 3)))
    assert world.outcome.moved_to == (8, 3)
    assert [(e.kind, e.surface, e.detail) for e in world.events] == [
        ("issue_transferred", "github", {"to": "8:3"})
    ]


def test_a_transferred_run_keeps_what_was_said_at_both_addresses():
    old, new = World().start("plan", "build"), World()
    old.next()
    for body in ("/steer old guidance", "/pause old note", "/resume", "/redo build old redo"):
        old.say(body)
    new.wait(10)
    for body in ("/steer + new guidance", "/pause new note", "/redo plan new redo", "/redo review"):
        new.say(body)
    new.deliver(arrival(old))
    assert [redo.phase for redo in new.state.redos] == ["build", "plan"]
    last = new.events[-1]
    assert (last.kind, last.surface, last.seq) == ("issue_arrived", "github", len(old.events + new.events))

    assert new.again() == "paused"
    new.say("/resume")
    assert (new.again(), new.decision.step.number) == ("plan", 2)
    for text in ("old guidance", "new guidance", "old note", "new note", "new redo"):
        assert text in new.decision.guidance


@pytest.mark.parametrize(
    ("there", "here", "flow"),
    [(["/abort"], [], "abort"), ([], ["/abort"], "abort"), (["/resume", "/pause"], ["/resume"], "running")],
)
def test_after_a_transfer_the_newest_mark_of_either_address_stands(there, here, flow):
    old, new = World(), World().start("plan")
    new.wait(10)
    for world, bodies in ((old, there), (new, here)):
        for body in bodies:
            world.say(body)
    new.deliver(arrival(old))
    assert (new.shown.flow, new.state.declaration.names) == (flow, ["plan"])


def test_a_transfer_loses_no_directive_that_waits_for_a_look_up():
    old, new = World(private=False), World(private=False)
    old.say("/steer small", "sam")
    new.say("/pause")
    new.deliver(arrival(old))
    for check in (*old.effects_of(CheckPermission), *new.effects_of(CheckPermission)):
        github_says(new, check, True)
    assert (new.shown.guidance, new.shown.flow) == ("small", "paused")


def test_a_comment_in_the_same_batch_as_a_transfer_finds_the_run():
    old, new = World().start("plan"), World()
    new.deliver(new.write("/cancel"), arrival(old))
    assert new.next() == "cancelled"


def test_the_record_of_one_comment_does_not_count_for_another_request():
    world = World(announces=False)
    _, unseen = world.escalate("one"), world.escalate("two")
    world.unannounced.pop()
    world.announce()
    world.say("/resume")
    assert [item.id for item in world.queue] == [unseen.id]


def test_late_news_of_our_comments_changes_nothing_where_there_is_no_run():
    world = World()
    world.apply(lambda change: receive.announced(change, "e-2222", 1, None))
    world.deliver(Tampered(comment_id=5, at=None))
    assert world.events == world.effects == []


def test_a_transfer_keeps_a_closing_and_a_deletion_that_reached_the_new_address_first():
    old, new = running(), World()
    old.say("/steer drop the table")
    new.deliver(Closed(at=int(new.now)))
    new.delete(old.last)
    new.deliver(Arrived(state=encode(old.state).decode()))
    assert (new.again(), new.shown.guidance) == ("issue-closed", None)


def test_a_finished_runs_flag_is_posted_again_if_someone_edits_it():
    world = running("plan")
    world.flag()
    world.next()
    world.deliver(Tampered(comment_id=world.state.run.stops[0].comment_id, at=int(world.now)))
    assert world.state.run.stops[0].posting == 2
