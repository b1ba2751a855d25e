"""Rare sequences in which a 👍, a limit or a request for a look could come to nothing."""

from datetime import datetime

import pytest

from app.core import receive
from app.core.model.change import Invalid
from app.core.model.inputs import Arrived, Closed, Tampered
from app.core.model.pipeline import WaitRequest
from app.core.model.state import encode
from app.core.present import api_models
from app.core.requests import escalations
from tests.support.world import World, gated, replace


def running(*phases, **declaration):
    world = World().start(*(phases or ("plan", "build", "review")), **declaration)
    world.next()
    return world


def skewed(comment, seconds):
    return replace(comment, position=comment.position._replace(at=comment.position.at + seconds))


def stop_the_step(world):
    world.say("/abort")
    world.checkpoint()
    world.say("/resume")


@pytest.mark.parametrize("verb", ["/pause", "/abort"])
def test_a_stop_that_no_longer_stands_gets_no_thumbs_up(verb):
    world = running()
    late = world.write(verb)
    world.act(verb, by="sam")
    world.act("/resume", by="noor", displayed=(world.queue[0].id,))
    world.deliver(late)
    assert (world.shown.flow, world.reaction(late)) == ("running", "-1")
    assert world.replies[-1] == "A newer `/resume` from `noor` stands."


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


def test_declaring_a_run_that_began_with_the_default_phases_forgets_a_next_that_it_lacks():
    world = World()
    world.say("/pause")
    world.again(next="shape")
    world.say("/resume")
    assert world.start("only").next() == "only"


def test_a_skip_follows_the_declaration_or_is_dropped_with_a_reply():
    world = World()
    world.flag()
    for phase in ("shape", "implement", "review"):
        world.say(f"/skip {phase}")
    world.start("plan", {"name": "build", "aliases": ["implement"]}, gated("review"))
    assert [world.next(), world.next()] == ["plan", "review"]
    assert [item.kind for item in world.queue] == ["flag", "skipped"]
    assert ["`shape`" in world.replies[0], "`review`" in world.replies[1]] == [True, True]


def test_flags_and_skips_wait_for_their_look_after_the_run_is_done():
    world = running("plan", "build")
    world.announces = False
    flag = world.flag()
    world.say("/skip build")
    assert world.next() == "done"
    assert [request.id for request in receive.open_requests(world.state)] == [flag.id]

    world.say("/pause")
    assert ([item.kind for item in world.queue], world.outcome.in_queue) == (["flag", "skipped"], True)
    assert [world.say(item.command) for item in world.queue] == ["+1", "+1"]
    assert not world.outcome.in_queue


@pytest.mark.parametrize("end", ["cancel", "close", "expiry"])
def test_ending_the_work_takes_a_finished_runs_flags_off_the_queue(end):
    world = running("plan")
    world.flag()
    world.next()
    assert world.outcome.in_queue
    if end == "expiry":
        world.wait(91 * 86_400)
    else:
        world.deliver(world.write("/cancel") if end == "cancel" else Closed(at=int(world.now)))
    assert not world.outcome.in_queue


@pytest.mark.parametrize("stop", ["escalation", "timed_out"])
def test_a_resume_that_we_had_before_the_stop_never_settles_it_whatever_its_time_says(stop):
    world = running()
    world.deliver(skewed(world.write("/resume"), 5))
    world.escalate() if stop == "escalation" else world.ask("Which?", ttl=1)
    world.wait(1)
    assert world.again() == stop
    world.wait(5)
    world.say("/resume")
    assert world.again() == "plan"


def test_a_resume_that_came_too_early_is_told_which_stop_is_left():
    world = running()
    early = world.write("/resume")
    stop = world.escalate()
    world.deliver(early)
    assert world.replies == [f"The run still waits (escalation). That takes `/resume {stop.id}`."]


def test_a_resume_is_not_told_that_the_run_waits_while_it_may_yet_count():
    world = running()
    world.announces = False
    world.escalate()
    assert (world.say("/resume"), world.replies) == ("+1", [])


@pytest.mark.parametrize("verb", ["/approve", "/answer"])
def test_an_id_counts_below_our_comment_even_if_our_clock_was_ahead(verb):
    world = running(gated("plan"))
    world.announces = False
    world.context.now += 60
    world.next() if verb == "/approve" else world.ask("Which?")
    world.context.now -= 60
    world.announce()
    assert world.say(f"{verb} {world.queue[0].id} yes") == "+1"


@pytest.mark.parametrize("verb", ["/approve", "/answer"])
def test_an_open_id_in_an_older_comment_is_not_called_unknown(verb):
    world = running(gated("plan"))
    world.next() if verb == "/approve" else world.ask("Which?")
    world.deliver(skewed(world.write(f"{verb} {world.queue[0].id} yes"), -60))
    assert world.replies[0].startswith("That was written before the open request")


def test_a_rejection_that_lost_to_an_approval_is_told_how_to_get_its_way():
    world = running(gated("plan"), "build")
    world.next()
    late = world.write("/reject wrong table", by="sam")
    world.say("/approve")
    world.deliver(late)
    assert world.reaction(late) == "-1" and "`/redo plan <note>`" in world.replies[0]


def test_a_command_pasted_with_its_blank_or_a_clipped_id_answers_nothing():
    world = running()
    id_ = world.ask("Which?")
    assert [world.say(world.queue[0].command), world.say("/answer q-7k2 red")] == ["confused", "-1"]
    assert world.question(id_).state == "pending"


@pytest.mark.parametrize("until", ["0001-01-01T00:00:00+05:00", "1970-01-01T00:00:00Z"])
def test_a_wait_until_long_ago_ends_now(until):
    world, request = running(), WaitRequest(reason="CI", until=datetime.fromisoformat(until))
    shown = api_models.stop(world.apply(lambda change: escalations.declare_wait(change, request)))
    assert (shown.until.timestamp(), world.again()) == (world.now, "plan")


def test_no_two_parts_of_the_state_or_its_views_share_anything_mutable():
    world = running(gated("plan"), "build")
    world.ask("Which?", type="object", default={"ports": [80]}, ttl=1)
    world.wait(1)
    (question,) = world.state.run.questions
    api_models.answer(question).value["ports"].append(1)
    question.answer.value["ports"].append(2)
    assert (question.default, question.answer.value) == ({"ports": [80]}, {"ports": [80, 2]})

    world.next()
    world.say("/approve")
    assert world.state.run.last_decided is not world.state.run.approved["plan"]


def test_what_unfinished_attempts_spent_counts_once_and_holds_back_the_open_step():
    world = running(budget=1, approve_each_step=True)
    world.say("/approve")
    assert [world.again(attempt=name, cost=0.4) for name in "abac"] == ["plan", "plan", "plan", "budget"]
    world.say("/approve")
    assert (world.again(attempt="c", cost=0.4), world.decision.step.number) == ("plan", 1)
    assert world.shown.run.spent == pytest.approx(1.2)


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
