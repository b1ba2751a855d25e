"""Someone who is evidently talking to us gets the comment to paste, and pasting it works."""

import re

import pytest

from app.core.model.change import REPLIES_PER_HOUR
from tests.support.world import World, gated


def situation(name, **options):
    world = World(**options).start(gated("plan"), "build", "docs", "lint", gated("ship"))
    world.next()
    world.next()
    if name != "gate":
        world.act(f"/approve {world.queue[0].id}")
        world.next()
    if name == "paused":
        world.say("/pause")
    if name == "choice":
        world.ask("Which?", type="choice", options=["postgres", "sqlite"], other=True)
    world.effects.clear()
    return world


def commands(reply):
    return re.findall(r"(?:post|Try|takes|example:) `([^`]+)`", reply)


@pytest.mark.parametrize(
    ("name", "body", "command"),
    [
        ("gate", "/approve keep the flag off", "/approve {id}"),
        ("gate", "/aprove: keep the flag off", "/approve {id}: keep the flag off"),
        ("gate", "/approve ship", "/approve {id}"),
        ("gate", "/reject ship steps are missing", "/reject {id} ship steps are missing"),
        *(("gate", body, "/approve {id}") for body in ("Approved!", "I approve", "/continue", "/answer yes")),
        *(("gate", body, "/approve {id}") for body in ("LGTM", "Looks good, thanks!", "👍🏽", "ok, ship it")),
        ("gate", "@steersman looks fine to me", "/approve {id}"),
        ("gate", "Fine by me /approve plan", "/approve {id}"),
        ("choice", "SQLite.", "/answer {id} SQLite."),
        ("choice", "> Which?\n\n2", "/answer {id} 2"),
        ("choice", "@steersman sqlite", "/answer {id} sqlite"),
        ("choice", "Let us /answer sqlite", "/answer {id} sqlite"),
        ("paused", "/continue", "/resume"),
        ("paused", "Type:\n/resume", "/resume"),
        *(("running", body, "/pause") for body in ("/hold", "stop!", "@steersman can you pause", "`/pause`")),
        ("running", "/abort?", "/abort"),
        ("running", "/cancel my last comment", "/cancel"),
        ("running", "/steer请保留旧接口", "/steer 请保留旧接口"),
        ("running", '"/redo plna wrong table"', "/redo plan: wrong table"),
        ("running", "C:/Program Files/Git/steer use `x` here", None),
        ("running", "/skip docs, lnit", "/skip docs, lint"),
        *(("running", f"/skip docs{sign}lnit", "/skip docs, lint") for sign in "/+&|"),
        ("running", "/skip docs lint is enough", "/skip docs, lint: is enough"),
        ("running", "@steersman use tabs", "/steer + use tabs"),
    ],
)
def test_the_hint_gives_a_comment_that_then_works(name, body, command):
    world = situation(name)
    before = world.queue
    assert world.say(body) in ("confused", "-1")
    assert world.queue == before
    (reply,) = world.replies
    if command is None:
        assert "`` /steer use `x` here ``" in reply
        return
    assert commands(reply)[0] == command.format(id=before[0].id if before else "")
    assert world.say(commands(reply)[0]) == "+1"


@pytest.mark.parametrize("opening", ["/answer {id}", "/answer", "/steer", "/steer +"])
def test_a_text_that_is_only_a_stop_is_offered_both_ways(opening):
    world = situation("choice")
    opening = opening.format(id=world.queue[0].id)
    assert world.say(f"{opening} /pause") == "confused"
    (reply,) = world.replies
    assert commands(reply) == ["/pause"] and reply.endswith(f": `` {opening} `/pause` ``.")
    assert (world.say(f"{opening} `/pause`"), world.state.pause) == ("+1", None)


@pytest.mark.parametrize("body", ["/approve", "approve", "/aprove", "/approve it"])
def test_approving_while_only_a_question_is_open_points_to_the_question(body):
    world = situation("choice")
    world.say(body)
    assert commands(world.replies[0]) == [world.queue[0].command] and "already" not in world.replies[0]


@pytest.mark.parametrize(
    "body",
    [
        *(
            "ok",
            "yes",
            "wait",
            "duckdb",
            "I will look after lunch.",
            "We can /redo it",
            "I will /answer tomorrow",
        ),
        *(
            "@sam please /approve",
            "@sam /pause",
            "ask `@steersman`",
            "> @steersman stop",
            "me@steersman.dev",
            "/lgtm",
        ),
    ],
)
def test_talk_gets_nothing_and_leaves_no_trace(body):
    world = situation("choice")
    before = world.state
    assert (world.say(body), world.effects, world.state) == (None, [], before)


@pytest.mark.parametrize("body", ["/stop", "@steersman stop", "Wrong branch! /abort", "approve", '"/pause"'])
def test_a_guess_is_answered_only_for_a_listed_persons_new_comment_on_an_unfinished_run(body):
    finished = World().start("plan")
    finished.next()
    finished.next()
    assert [World().say(body), finished.say(body)] == [None, None]
    world = situation("gate")
    assert [world.say(body, by="stranger"), world.say(body, edited=True), world.effects] == [None, None, []]
    assert world.say(body) == "confused"


def test_a_hint_needs_no_look_up_and_stays_within_the_reply_limit():
    world = situation("running", private=False)
    for _ in range(REPLIES_PER_HOUR + 5):
        assert world.say("/stop " + "word " * 10_000) == "confused"
    assert len(world.replies) == REPLIES_PER_HOUR
    assert max(map(len, world.replies)) < 1000


def test_a_pasted_placeholder_is_not_mended_into_an_empty_decision():
    world = situation("running")
    id_ = world.escalate("May I drop the table?").id
    assert world.say(f"/resume {id_} <decision>") == "confused"
    assert world.replies[-1].endswith(f"Put your own words in its place: `/resume {id_} <decision>`.")


@pytest.mark.parametrize(
    ("name", "body", "offered"),
    [
        ("running", "We should /redo plan", ["/redo plan"]),
        ("running", "We should /redo biuld", ["/redo build"]),
        ("running", "We should /pause ALL", ["/pause all"]),
        ("running", "/hold", ["/pause", "/abort"]),
        ("running", "@steersman please stop", ["/pause", "/abort"]),
        ("running", "/puase", ["/pause"]),
        ("running", "/skpi docs", ["/skip docs"]),
        ("running", "/cancle: wrong issue", ["/cancel: wrong issue"]),
        ("running", "/stere + be brief", ["/steer + be brief"]),
        ("paused", "/resmue go slowly", ["/resume go slowly"]),
        ("gate", "I would /approve {id}", ["/approve {id}"]),
        ("gate", "/rejcet", ["/reject {id} <note>"]),
    ],
)
def test_a_hint_offers_what_was_meant_and_no_more(name, body, offered):
    world = situation(name)
    id_ = world.queue[0].id if world.queue else ""
    assert world.say(body.format(id=id_)) == "confused"
    assert re.findall("`(/[^`]+)`", world.replies[0]) == [each.format(id=id_) for each in offered]


@pytest.mark.parametrize(
    "body", ["We can /redo everything", "We can /redo all", "We can /pause later", "I will /answer plan"]
)
def test_a_verb_at_the_end_of_a_sentence_is_talk_unless_what_follows_fits_it(body):
    world = situation("choice")
    assert (world.say(body), world.effects) == (None, [])


def test_a_hint_names_only_the_question_that_was_named():
    world = situation("choice")
    first, second = world.queue[0].id, world.ask("Why?")
    world.say(f"/anwser {second} because")
    assert (first in world.replies[0], second in world.replies[0]) == (False, True)


def test_bare_words_may_answer_any_question_with_options_but_none_that_takes_text():
    world = situation("running")
    world.ask("Why?")
    world.ask("Which?", type="choice", options=["postgres", "sqlite"])
    third = world.ask("Where?", type="choice", options=["here", "there"])
    assert [world.say("Sounds fine"), world.say("there")] == [None, "confused"]
    assert commands(world.replies[0]) == [f"/answer {third} there"]


def test_a_stop_that_is_only_asked_for_is_not_lost_beside_a_directive():
    world = situation("running")
    assert world.say("@steersman please stop\n\n/steer be brief") == "confused"
    assert world.say("@steersman please stop\n\n/pause") == "+1"


@pytest.mark.parametrize(
    ("name", "body"), [("running", "LGTM"), ("paused", "ok"), ("gate", "Thanks"), ("gate", "ok, I will look")]
)
def test_agreeing_is_only_talk_unless_it_could_pass_for_an_approval(name, body):
    world = situation(name)
    assert (world.say(body), world.replies) == (None, [])
