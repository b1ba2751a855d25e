import pytest

from app.core.receive import may_concern_us
from tests.support.world import World


@pytest.mark.parametrize(
    ("body", "author", "reaction", "told"),
    [
        ("/resume", {"via_app": "other"}, "-1", "App `other`"),
        ("/resume", {"via_app": "trusted"}, "+1", None),
        ("/resume", {"this_minute": 1}, "+1", None),
        ("/resume", {"this_minute": 2}, "-1", "more than 1 "),
        ("/pause", {"via_app": "other", "this_minute": 2}, "+1", None),
        ("/pause", {"known_id": 77}, "-1", "another account"),
        ("/pause", {"can_write": False}, "+1", None),
        ("/pause", {"edited": True}, None, "Edits never act"),
    ],
)
def test_apps_haste_and_edits_limit_what_a_listed_person_may_do(body, author, reaction, told):
    world = World(trusted_apps={"trusted"}, directives_per_minute=1)
    assert world.say(body, **author) == reaction
    assert [told in reply for reply in world.replies] == ([True] if told else [])


def test_a_rate_limit_of_zero_is_no_limit():
    assert World(directives_per_minute=0).say("/resume", this_minute=1000) == "+1"


def test_a_stranger_is_told_once_and_only_for_a_real_directive_on_a_private_repository():
    private, public = World(), World(private=False)
    public.say("/pause", "stranger")
    private.say("/puase", "stranger")
    private.say("/pause", "stranger", edited=True)
    assert public.effects == private.effects == []
    assert [(private.say("/pause", "stranger"), len(private.replies)) for _ in range(2)] == [("-1", 1)] * 2


@pytest.mark.parametrize(
    ("login", "private", "read"),
    [("maya", False, True), ("stranger", True, True), ("stranger", False, False)],
)
def test_only_a_stranger_on_a_public_repository_goes_unread(login, private, read):
    assert may_concern_us("/pause", listed=login == "maya", private=private, edited=False) is read


def test_where_our_mention_is_required_only_ours_is_heard_and_replies_carry_it():
    world = World(require_mention=True)
    assert [world.say(f"{to}/pause") for to in ("", "@other ", "@steersman ")] == [None, None, "+1"]
    world.say("@steersman /steer")
    assert "`@steersman /steer keep" in world.replies[-1]
    assert world.transition().clears == "@steersman /resume"


def test_a_login_stays_with_the_account_that_was_first_seen_with_it():
    assert [World().say("/pause", known_id=known) for known in (1, 77)] == ["+1", "-1"]


@pytest.mark.parametrize("body", ["/pause", "/steer be brief"])
def test_while_steering_is_switched_off_nothing_acts(body):
    world = World()
    world.context.enabled = False
    assert (world.say(body), world.state.flow, world.state.guidance) == ("-1", "running", [])


def test_a_stranger_is_told_even_if_a_near_miss_stands_beside_the_directive():
    assert World().say("/puase\n/pause", "stranger") == "-1"
