"""A decision with no id, in a reply that quotes one of our requests."""

import pytest

from tests.support.world import World, gated

REPLIES = [
    "{words}\r\n\r\nOn Mon, 4 Jan 2027 at 09:12, steersman[bot] wrote:\r\n\r\n> *It waits.* {id} @maya\r\n",
    '<div class="email-fragment">{words}</div>\n<div class="email-quoted-reply">It waits. `{id}` @maya</div>',
    "> **It waits.** `{id}` @maya\n\n{words}",
]


def replanned(world):
    world.next()
    first = world.state.run.approval.id
    world.say("/reject too big", "sam")
    assert (world.next(), world.next()) == ("plan", "gate")
    return first, world.state.run.approval.id


def at_a_command(world):
    world.next()
    first = world.state.run.approval.id
    world.say("/approve", "sam")
    world.next()
    return first, world.confirm()


def asked_again(world):
    first = world.ask("Keep the table?")
    world.say("/answer yes", "sam")
    return first, world.ask("Drop the column?")


@pytest.mark.parametrize("reply", REPLIES)
@pytest.mark.parametrize(
    ("move_on", "words"),
    [
        *((each, words) for each in (replanned, at_a_command) for words in ("/approve", "/reject no")),
        (asked_again, "/answer yes"),
    ],
)
def test_it_settles_only_the_request_that_it_quotes(reply, move_on, words):
    world = World().start(gated("plan"), "build")
    world.next()
    earlier, now = move_on(world)
    world.wait(3600)

    assert world.say(reply.format(words=words, id=earlier)) == "-1"
    assert world.replies[-1].startswith(f"That quotes `{earlier}`, but it is `{now}` that waits now.")
    assert now in [card.id for card in world.queue]

    assert world.say(reply.format(words=words, id=now)) == "+1"
    assert now not in [card.id for card in world.queue]


@pytest.mark.parametrize(
    "body", ["> `{earlier}`\n\n/approve {now}", "/approve: better than {earlier}", "> step one\n\n/approve"]
)
def test_ones_own_words_and_other_quotations_stand_in_no_way(body):
    world = World().start(gated("plan"), "build")
    world.next()
    earlier, now = replanned(world)

    assert world.say(body.format(earlier=earlier, now=now)) == "+1"
