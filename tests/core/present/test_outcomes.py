import pytest

from app.core.model.effects import ShowOutcome
from app.core.model.inputs import Closed, Pushed, Tampered
from app.core.present.events import what_became_of
from tests.support.scenes import at_first_gate, parked, running

A, B = "a" * 40, "b" * 40


@pytest.mark.parametrize(
    ("happens", "words"),
    [
        (lambda world: world.say("/approve", "sam"), "Approved by `sam`"),
        (lambda world: world.say("/reject no", "sam"), "Rejected by `sam`"),
        (lambda world: world.say("/steer be brief\n/redo plan", "sam"), "sam asked for a redo"),
        (lambda world: world.deliver(Pushed(before=A, after=B)), "a push"),
        (
            lambda world: world.deliver(Tampered(comment_id=world.state.run.approval.comment_id, at=1)),
            "changed this comment",
        ),
    ],
    ids=["approved", "rejected", "redo", "push", "edit"],
)
def test_a_gates_comment_says_how_it_ended_and_keeps_what_it_showed(happens, words):
    world = at_first_gate(summary="Add an index", url="https://example.com", commit=A)
    world.flag()
    happens(world)
    (shown,) = world.effects_of(ShowOutcome)
    assert words in shown.outcome and "`plan`" in shown.subject
    assert (shown.text, shown.url, shown.commit) == ("Add an index", "https://example.com", A)


def test_a_questions_comment_gives_its_answer_and_not_the_last_gates_decision():
    world = at_first_gate()
    world.say("/approve")
    world.again()
    world.ask("Which?")
    world.say("/answer postgres", "sam")
    shown = world.effects_of(ShowOutcome)[-1]
    assert (shown.subject, "`sam`" in shown.outcome, "postgres" in shown.outcome) == ("Question", True, True)


def became_of(world, card):
    return what_became_of(card.id, card.kind, world.state, world.events)


def test_the_latest_vote_is_named_and_whether_it_was_enough():
    world = parked(approvals=2)
    (card,) = world.queue
    world.say("/approve")
    assert "maya" in became_of(world, card) and "someone else" in became_of(world, card)
    world.say("/approve", "sam")
    world.say(f"/dismiss {world.flag().id}", "noor")
    assert "sam" in became_of(world, card) and "someone else" not in became_of(world, card)


@pytest.mark.parametrize(("body", "words"), [("/resume", "Resumed by sam"), ("/cancel", "over")])
def test_timing_out_is_not_how_a_timed_out_question_ended(body, words):
    world = running()
    world.ask("Which?", ttl=1)
    world.wait(2)
    (card,) = world.queue
    world.say(body, "sam")
    assert words in became_of(world, card)


@pytest.mark.parametrize("stop", ["/pause", "/abort"])
def test_a_stop_was_replaced_resumed_or_ended_with_its_issue(stop):
    world = running()
    world.say("/resume", "noor")
    world.say(stop)
    (card,) = world.queue
    world.say(stop)
    assert "newer stop" in became_of(world, card)
    world.say("/resume", "sam")
    assert "Resumed by sam" in became_of(world, card)
    world.deliver(Closed(at=int(world.now)))
    assert "closed" in became_of(world, card)
