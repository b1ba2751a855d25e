import pytest

from app.core.directives.steer import MOST_ADDITIONS, MOST_CHARACTERS
from tests.support.scenes import at
from tests.support.world import World


@pytest.fixture
def world():
    return World().start("plan", "build", "review")


def test_guidance_reaches_every_later_step_until_it_is_cleared(world):
    world.say("/steer use postgres")
    steer = world.last
    for _ in range(2):
        world.next()
        assert "use postgres" in world.decision.guidance and "maya" in world.decision.guidance
    assert world.reactions(steer) == ["+1", "rocket"]

    world.say("/unsteer")
    world.next()

    assert (world.decision.guidance, world.shown.guidance, world.replies) == ("", None, [])


def test_an_addition_may_arrive_before_what_it_adds_to(world):
    base, addition = world.write("/steer a"), world.write("/steer + b")
    world.deliver(addition)
    world.deliver(base)
    assert (world.shown.guidance, world.reaction(base), world.replies) == ("a\nb", "+1", [])


@pytest.mark.parametrize(
    ("body", "guidance"), [("/steer +1 on postgres", "+1 on postgres"), ("/steer +\nb", "a\nb")]
)
def test_only_a_plus_that_stands_alone_adds(world, body, guidance):
    world.say("/steer a")
    world.say(body)
    assert world.shown.guidance == guidance


def test_a_plus_with_nothing_after_it_is_not_understood(world):
    assert world.say("/steer +") == "confused"


def test_replacing_someone_elses_or_unreceived_guidance_is_said(world):
    world.say("/steer a")
    world.say("/steer b")
    world.next()
    world.say("/steer c", by="sam")
    assert [reply.partition(".")[0] for reply in world.replies] == [
        "That replaces your earlier guidance that no step had received",
        "That replaces guidance from `maya`",
    ]


@pytest.mark.parametrize(("by", "replies"), [("maya", []), ("sam", ["That clears guidance from `maya`."])])
def test_clearing_guidance_is_said_only_if_it_was_someone_elses(world, by, replies):
    world.say("/steer a")
    world.say("/unsteer", by=by)
    assert world.replies == replies


def test_late_guidance_does_not_beat_newer(world):
    late = world.write("/steer old")
    world.say("/unsteer", by="sam")
    world.deliver(late)
    assert (world.reaction(late), world.shown.guidance) == ("-1", None)
    assert world.replies == ["A newer `/unsteer` from `sam` stands."]


def test_additions_past_the_limits_are_refused_and_nothing_is_dropped(world):
    world.say("/steer base")
    assert {world.say(f"/steer + {n}") for n in range(MOST_ADDITIONS)} == {"+1"}
    assert world.say("/steer + one more") == "-1"
    assert world.shown.guidance.startswith("base\n0\n")

    half = "x" * (MOST_CHARACTERS // 2)
    assert [world.say(body) for body in (f"/steer {half}", f"/steer + {half}", "/steer + y")] == [
        "+1",
        "+1",
        "-1",
    ]


def test_the_state_does_not_grow_with_the_number_of_directives(world):
    for n in range(200):
        world.say(f"/steer text {n}")
    assert len(world.state.guidance) <= 11


def test_deleting_guidance_brings_back_what_it_replaced(world):
    world.say("/steer a")
    world.say("/steer b")
    world.delete(world.last)
    assert world.shown.guidance == "a"


@pytest.mark.parametrize("body", ["/steer a", "/redo plan"])
def test_a_deletion_that_arrives_first_still_withdraws(world, body):
    comment = world.write(body)
    world.delete(comment)
    world.deliver(comment)
    assert (world.shown.guidance, world.shown.redo_phase, world.reactions(comment)) == (None, None, [])


@pytest.mark.parametrize("bodies", [["/pause"], ["/abort"], ["/pause", "/resume"], ["/steer a", "/unsteer"]])
def test_no_deletion_undoes_anything_else(world, bodies):
    for body in bodies:
        world.say(body)
    before = world.shown
    world.delete(world.last)
    assert world.shown == before


UNRECEIVED = (
    "No step of this run is left to receive that guidance. To have it acted on, comment `/redo build`."
)


@pytest.mark.parametrize("steps_before", [2, 3], ids=["during the last step", "after it"])
@pytest.mark.parametrize("gate", [False, True])
def test_guidance_that_no_step_will_receive_gets_one_reply_that_names_redo(steps_before, gate):
    world = World().start("plan", {"name": "build", "gate": gate})
    for _ in range(steps_before):
        world.next()
    assert world.say("/steer use postgres") == "+1"
    world.next()
    world.next()
    assert world.replies == [UNRECEIVED]


@pytest.mark.parametrize("steps_before", [2, 3], ids=["during the last step", "after it"])
def test_that_reply_names_the_phase_that_makes_changes(steps_before):
    world = World().start("build", "publish", on_changes_requested="build")
    for _ in range(steps_before):
        world.next()
    world.say("/steer use postgres")
    world.next()
    assert world.replies == [UNRECEIVED]


def test_guidance_that_the_last_step_received_gets_none():
    world = World().start("build")
    world.next()
    world.say("/steer use postgres")
    assert "use postgres" in world.checkpoint()
    assert (world.next(), world.replies) == ("done", [])


@pytest.mark.parametrize("above", ["", "> "])
def test_the_words_above_an_addition_count_towards_the_limit(world, above):
    reactions = [
        world.say(f"{above}{'word ' * 300}\n\n/steer + {'more ' * 300}")
        for _ in range(MOST_CHARACTERS // 2500)
    ]
    assert (reactions[0], reactions[-1]) == ("+1", "-1")


def test_a_deletion_leaves_guidance_from_another_surface(world):
    world.act("/steer be brief")
    world.delete(world.write("/steer deleted"))
    assert world.shown.guidance == "be brief"


def test_deleting_a_comment_withdraws_no_other_comments_redo():
    world = at("build")
    world.say("/redo plan")
    world.say("/steer keep the API")
    world.delete(world.last)
    assert world.again() == "plan"
