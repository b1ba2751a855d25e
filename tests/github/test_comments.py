"""The comments of requests, from the core's state to their text."""

import re
from pathlib import Path

import pytest

from app.core import receive
from app.core.model.effects import ShowOutcome
from app.core.model.inputs import Author, Labelled, Position, Tampered
from app.github.comments import outcome_comment, request_comment
from tests.support.world import World, gated

PLAN = (Path(__file__).parents[1] / "cases/plan.md").read_text()
PAGE = "https://steer.example/runs/acme/api/42"


def comment(world):
    return request_comment(world.queue[0], world.context, PAGE)


def outcomes(world):
    return [outcome_comment(effect) for effect in world.effects_of(ShowOutcome)]


def at_the_gate(*summaries, world=None, **gate):
    world = (world or World()).start(gated("plan", **gate), "build")
    for number, summary in enumerate(summaries):
        if number:
            world.say("/redo plan")
        world.again()
        world.next(evidence={"summary": summary})
    return world


def started_by(login):
    world = World()
    world.deliver(
        Labelled(label="steersman", author=Author(login=login, id=1), at=int(world.now), private=True)
    )
    return world


@pytest.mark.parametrize(
    ("starter", "gate", "called"),
    [
        ("maya", {"approvers": ["sam"]}, ["sam"]),
        ("maya", {"approvers": ["sam", "maya"]}, ["maya", "sam"]),
        ("maya", {}, ["maya"]),
        ("maya", {"exclude": ["maya"]}, ["noor", "sam"]),
        ("maya", {"approvals": 2}, ["maya", "noor", "sam"]),
        (None, {}, ["maya", "noor", "sam"]),
    ],
)
def test_a_request_calls_whom_it_names_else_the_starter_else_everyone(starter, gate, called):
    world = at_the_gate("A plan.", world=started_by(starter) if starter else None, **gate)
    assert re.findall(r"@(\w+)", comment(world)) == called


def test_a_long_plan_is_shown_whole():
    text = comment(at_the_gate(PLAN * 30))
    assert text.count("DROP TABLE") == 30 and "not all" not in text


@pytest.mark.parametrize("piece", [PLAN, "@a ", "a\n", "a|"], ids=["plans", "@", "lines", "pipes"])
def test_a_comment_that_cannot_hold_it_all_fits_and_says_so_before_it_offers_approve(piece):
    text = comment(at_the_gate("b\n" * 30_000, (piece * 60_000)[:60_000] + "*" * 9))
    assert len(text) < 65_480
    assert text.index("This is not all of it") < text.index(PAGE) < text.index("/approve")


def test_a_later_version_opens_with_what_changed():
    text = comment(at_the_gate(PLAN, PLAN.replace("DROP TABLE", "TRUNCATE")))
    changes, _, plan = text.partition("</details>")
    assert "What changed: 1 line added, 1 line removed" in changes
    assert "- DROP TABLE order_pages;\n+ TRUNCATE order_pages;" in changes
    assert "> TRUNCATE order_pages;" in plan and "DROP TABLE" not in plan


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("/approve", "Approved by `maya`."),
        ("/reject too risky", "Rejected by `maya`."),
        ("/redo plan", "Withdrawn, because maya asked for a redo."),
        ("/cancel", "Withdrawn, because maya cancelled the run."),
    ],
)
def test_a_settled_gate_says_how_and_keeps_the_plan_but_no_command(said, outcome):
    world = at_the_gate(PLAN)
    id_ = world.queue[0].id
    world.say(said)
    world.again()

    (text,) = outcomes(world)
    assert text.startswith(f"**Gate on `plan`** `{id_}` {outcome}\n")
    assert "DROP TABLE" in text and not re.search("/approve|/reject", text)


def test_a_gate_that_needs_another_vote_stays_open_and_then_names_both():
    world = at_the_gate("A plan.", approvals=2)
    world.say("/approve: mind the index")
    assert outcomes(world) == []
    assert [(each.by, each.text) for each in world.queue[0].body.notes] == [("maya", "mind the index")]
    world.say("/approve", by="sam")
    assert "Approved by `maya`, `sam`." in outcomes(world)[0]


def test_a_comment_that_someone_changed_is_put_back_and_withdrawn():
    world = at_the_gate("A plan.")
    world.deliver(Tampered(comment_id=world.state.run.approval.comment_id, at=None))
    assert outcomes(world)[0].endswith("Withdrawn, because someone changed this comment.\n\n> A plan.")


def test_a_choice_is_recorded_by_its_words():
    world = World()
    id_ = world.ask("Which **database**?", type="choice", options=["postgres", "sqlite"])
    world.say("/answer 2", by="sam")
    assert outcomes(world) == [f"**Question** `{id_}` Answered by `sam`: `sqlite`\n\n> Which **database**?"]


def test_each_comment_of_a_question_that_timed_out_is_settled_in_its_turn():
    world = World()
    world.ask("Which?", ttl=60)
    world.wait(61)
    world.wait(1)
    world.say("/resume")
    assert [text.split("\n")[0].split("` ")[1] for text in outcomes(world)] == [
        "Nobody answered in time.",
        "Resumed by maya.",
    ]


def test_a_request_that_was_settled_while_its_comment_was_on_its_way_says_so():
    world = at_the_gate("A plan.", world=World(announces=False))
    card = world.queue[0]
    assert world.act(f"/approve {card.id}").accepted

    world.apply(lambda change: receive.announced(change, card.id, 1, Position(int(world.now), 5), card))

    assert "Approved by `maya`." in outcomes(world)[0]
