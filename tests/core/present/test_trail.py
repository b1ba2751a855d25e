"""The audit trail as the inbox tells it."""

import re

from app.core.model.change import LONGEST_QUOTE
from app.core.model.codec import to_json
from app.core.present import api_models
from app.core.present.trail import entries
from tests.support.world import World, gated


def story(world):
    told = entries(world.events, (), world.state)
    return [(each.sentence, each.quoted, each.source and each.source.id) for each in told]


def test_it_says_who_did_what_in_which_words_and_in_which_comment():
    world = World().start(gated("plan"), "build", "docs")
    world.next()
    world.next(cost=1234567)
    world.say("/reject keep v1", "sam")
    world.next()
    world.ask("Which **table**?", type="choice", options=["orders", "users"])
    world.say("/answer 2, it is smaller")
    world.say("/redo PLAN shorter\n/skip docs")
    world.act("/abort wrong table", "noor")

    told = story(world)

    assert [each for each in told if each[1] or each[2]] == [
        ("sam rejected `plan`", "keep v1", 1001),
        ("The agent asked", "Which **table**?", None),
        ("maya answered `Which table?`", "users\nit is smaller", world.last.position.id - 1),
        ("maya asked to redo `plan`", "shorter", world.last.position.id),
        ("maya skipped `docs`", "", world.last.position.id),
        ("noor aborted the run", "wrong table", None),
    ]
    assert ("Step 1 finished: `plan`, for $1,234,567", "", None) in told
    assert not re.search(r"\b[aq]-\d|[0-9a-f]{20}", str(told))


def test_the_words_are_bounded_and_are_no_part_of_the_apis_events():
    world = World().start("plan")
    world.say("/steer " + "secret " * 500)

    assert len(story(world)[-1][1]) == LONGEST_QUOTE
    assert "secret" not in api_models.event(world.events[-1]).model_dump_json()


def test_what_was_refused_is_not_kept_and_what_was_deleted_is_not_shown():
    world = World().start("plan")
    world.say("/steer buy my pills", "stranger")
    assert b"pills" not in to_json(world.events)

    world.say("/steer the password is hunter2")
    world.delete(world.last)

    assert ("maya gave guidance, in a comment that was deleted", "", None) in story(world)
    assert "hunter2" not in str(story(world))
