"""What a change asks of the server: when to look again, what to wake, and which comments to post where."""

import pytest

from app.core.directives.steer import MOST_NOTES
from app.core.model.effects import React, ReadTitle, Reply, ShowStatus, WakeWorkflow
from app.core.model.inputs import IssueKey, Source
from app.core.present import api_models
from app.core.requests import no_worker
from app.core.steps import checkpoints
from tests.support.scenes import link, running
from tests.support.world import World, gated, replace

WAKE = {"workflow": "agent.yml", "ref": "trunk"}


def test_a_workflow_is_woken_for_a_released_step_but_not_while_its_own_job_is_calling():
    world = World(wake=WAKE)
    link(world, 43)
    world.next(runner="one")
    assert world.effects_of(WakeWorkflow) == []
    world.heartbeat(1, "one", release=True)
    assert world.effects_of(WakeWorkflow) == [WakeWorkflow(**WAKE, at=world.state.woken_at)]

    flagging = World(wake=WAKE)
    flagging.flag()
    assert flagging.effects_of(WakeWorkflow) == []


def test_without_a_workflow_to_wake_lost_runners_are_never_escalated():
    world = World().start("plan")
    for _ in range(checkpoints.MOST_RUNNERS_LOST + 1):
        assert world.again(runner="one") == "plan"
        world.heartbeat(1, "one", release=True)


def test_a_run_at_work_needs_no_timer_but_its_lease():
    world = World().start("plan")
    world.next()
    assert world.outcome.due is None
    world.again(runner="one", lease=20)
    assert world.outcome.due == world.now + 20
    world.wait(20)
    world.wait(no_worker.GRACE)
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


def test_only_runs_that_wait_on_nobody_expire(world):
    days = 86_400
    world.say("/pause")
    world.wait(1000 * days)
    assert (world.outcome.expired, world.outcome.due) == (False, None)
    world.say("/cancel")
    assert world.outcome.due == world.now + 90 * days
    world.wait(90 * days - 1)
    assert not world.outcome.expired
    world.wait(1)
    assert world.outcome.expired


@pytest.mark.parametrize(
    ("body", "expires"), [("/help", True), ("/pause", False), ("/steer x", False), ("/redo plan", False)]
)
def test_an_issue_without_a_run_is_kept_while_it_holds_something(body, expires):
    world = World()
    world.say(body)
    world.wait(91 * 86_400)
    assert world.outcome.expired is expires


def test_a_workflow_is_woken_once_when_a_parked_run_can_move():
    world = running(world=World(wake={"workflow": "agent.yml"}))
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
    world.context.hold = "operator"
    if turned_away:
        assert world.next() == "hold"
    else:
        world.say("/pause")
        world.say("/resume")
    world.wait(600)
    assert world.effects_of(WakeWorkflow) == []
    world.context.hold = None
    world.wait(world.outcome.due - world.now)
    assert (len(world.effects_of(WakeWorkflow)), world.outcome.due) == (1, no_worker.deadline(world.state))


def test_a_step_that_keeps_losing_its_runner_is_escalated_instead_of_woken_again():
    world = World(wake={"workflow": "agent.yml"}).start("plan")
    for runner in "abc":
        assert world.again(runner=runner, lease=10) == "plan"
        world.wait(10)
    assert (len(world.effects_of(WakeWorkflow)), world.again()) == (2, "escalation")


def test_no_two_parts_of_the_state_or_its_views_share_anything_mutable():
    world = World().start(gated("plan"), "build")
    world.next()
    world.ask("Which?", type="object", default={"ports": [80]}, ttl=1)
    world.wait(1)
    (question,) = world.state.run.questions
    api_models.answer(question).value["ports"].append(1)
    question.answer.value["ports"].append(2)
    assert (question.default, question.answer.value) == ({"ports": [80]}, {"ports": [80, 2]})

    world.next()
    world.say("/approve")
    assert world.state.run.last_decided is not world.state.run.approved["plan"]


def test_a_dispatch_that_still_waits_is_void_once_the_run_has_been_taken():
    world = running(world=World(wake=WAKE))
    world.say("/pause")
    world.next()
    world.say("/resume")
    (waiting,) = world.effects_of(WakeWorkflow)
    assert world.state.woken_at == waiting.at != 0

    while world.next() != "done":
        pass
    world.start(fresh=True)

    assert world.state.can_move and world.state.woken_at != waiting.at


@pytest.mark.parametrize(
    ("body", "reads"),
    [("/status", 0), ("/steer be brief", 0), ("/pause", 1), ("/abort", 1), ("/start", 1), (None, 1)],
)
def test_the_title_is_read_once_and_only_for_an_issue_that_will_be_listed(body, reads):
    world = World()
    world.say(body) if body else world.start()
    world.wait(1)
    assert len(world.effects_of(ReadTitle)) == reads


def test_the_status_comment_follows_a_start_from_when_it_is_asked_for():
    world = World()
    for edits, body in enumerate(("/start", "/pause"), 1):
        world.say(body)
        assert len(world.effects_of(ShowStatus)) == edits


def test_a_status_comment_is_edited_once_when_its_turn_comes(world):
    world.effects.clear()
    world.state.status_due = world.now + 10
    edits = []
    for seconds in (9, 1, 1):
        world.wait(seconds)
        edits.append(len(world.effects_of(ShowStatus)))
    assert edits == [0, 1, 1]


def test_an_issue_gives_up_its_handles_when_it_expires(world):
    id_ = world.ask("Which?")
    world.say("/cancel")
    assert world.outcome.handles.questions == {id_}
    world.wait(world.outcome.due - world.now)
    assert (world.outcome.expired, world.outcome.handles.questions) == (True, set())


def test_a_wake_that_a_hold_delays_is_looked_at_again_and_dropped_if_the_run_is_stopped():
    world = World(wake=WAKE).start("plan")
    world.say("/pause")
    world.context.hold = "operator"
    world.say("/resume")
    assert world.outcome.due == world.now + 5
    world.say("/pause")
    assert world.outcome.due is None


def test_an_issue_does_not_expire_while_something_on_it_is_unread(world):
    world.say("/cancel")
    world.context.unprocessed = True
    world.wait(91 * 86_400)
    assert not world.outcome.expired


def test_a_gate_ahead_keeps_a_working_run_in_the_queues_index():
    assert [running("plan", last).outcome.in_queue for last in (gated("build"), "build")] == [True, False]
