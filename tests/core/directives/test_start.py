import pytest

from app.core.model.effects import CheckPermission
from app.core.model.inputs import Author, Closed, IssueKey, IssueText, Labelled
from app.core.present import api_models
from app.core.present.status_comment import summary
from app.core.receive import permission_known
from tests.support.world import World, replace


def label_offered(world):
    return api_models.feed_item(world.state, world.context).label if world.outcome.in_feed else None


def test_it_asks_for_a_run_as_the_label_does_and_its_note_reaches_each_step_once():
    world = World()

    assert world.say("/start only the API", "sam") == "+1"

    assert label_offered(world) == "steersman"
    assert "Asked for by `sam`" in summary(world.state, world.context)
    world.start("plan", "implement", fresh="requested")
    for _ in range(2):
        world.next()
        assert (world.decision.task + world.decision.guidance).count("only the API") == 1
    assert (world.state.run.started_by, world.reactions(world.last)) == ("sam", ["+1", "rocket"])


def test_it_is_refused_during_a_run_and_follows_a_cancel():
    world = World().start("plan")
    world.next()

    assert world.say("/start") == "-1"
    assert "/cancel" in world.replies[-1]
    assert world.say("/cancel\n/start again") == "+1"
    assert label_offered(world) == "steersman"


def test_a_late_one_starts_no_second_run():
    world = World()
    late = world.write("/start")
    world.wait(5)
    world.start("plan")
    world.next(), world.next()

    world.deliver(late)

    assert (world.reaction(late), world.state.start) == ("-1", None)


def test_it_stands_for_the_only_label_and_does_not_guess_between_several():
    one, several = World(start_labels={"agent"}), World(start_labels={"backend", "docs"})

    assert (one.say("/start"), label_offered(one)) == ("+1", "agent")
    assert several.say("/start") == "-1"
    assert "`backend` or `docs`" in several.replies[-1]


def test_it_says_once_when_no_worker_comes():
    world = World()
    world.say("/start")

    for _ in range(3):
        world.wait(61)

    assert [reply.partition(" has taken")[0] for reply in world.replies] == ["@maya No worker"]


def test_it_says_that_a_stop_will_hold_the_run():
    world = World()
    world.say("/pause")

    assert world.say("/start") == "+1"
    assert "/resume" in world.replies[-1]


def test_a_closing_withdraws_it_in_either_order_of_delivery():
    for order in (1, -1):
        world = World()
        asked = world.write("/start")
        world.wait(5)

        for given in (asked, Closed(at=int(world.now)))[::order]:
            world.deliver(given)

        assert world.state.start is None


def labelled(world, **more):
    given = {"label": "steersman", "at": int(world.now), **more}
    return Labelled(author=Author(login="sam", id=2), private=True, **given)


@pytest.mark.parametrize(("closed_later", "starts"), [(0, True), (1, False)])
def test_a_label_that_is_delivered_after_a_later_closing_asks_for_nothing(closed_later, starts):
    world = World()
    world.deliver(Closed(at=int(world.now) - 60), Closed(at=int(world.now) + closed_later))
    world.deliver(labelled(world))
    assert (world.outcome.in_feed, world.replies) == (starts, [])


@pytest.mark.parametrize("again", ["label", "/start"])
def test_asking_again_keeps_the_note(again):
    world = World()
    world.say("/start only the API")
    world.deliver(labelled(world) if again == "label" else world.write(again))
    assert world.start().state.run.task.note.text == "only the API"


@pytest.mark.parametrize(("number", "is_the_task"), [(42, True), (57, False)])
def test_the_task_is_never_the_text_of_a_linked_pull_request(number, is_the_task):
    world = World()
    comment, issue = world.write("/start"), IssueText(title="Shown", author="sam", at=1)
    world.deliver(replace(comment, issue=issue, source=comment.source._replace(thread=IssueKey(7, number))))
    assert world.state.start.issue == (issue if is_the_task else None)


def test_another_surface_may_ask_for_a_run():
    world = World()
    assert (world.act("/start").accepted, label_offered(world)) == (True, "steersman")


@pytest.mark.parametrize(
    ("login", "can_write", "label"), [("maya", True, "steersman"), ("maya", False, None), ("sam", True, None)]
)
def test_in_public_a_label_counts_once_github_says_that_its_giver_can_write(login, can_write, label):
    world = World(private=False)
    world.deliver(
        Labelled(label="steersman", author=Author(login="maya", id=1), at=int(world.now), private=False)
    )
    assert label_offered(world) is None
    (check,) = world.effects_of(CheckPermission)
    world.apply(lambda change: permission_known(change, replace(check, login=login), can_write))
    assert label_offered(world) == label


def test_it_stands_for_the_label_that_started_the_last_run():
    world = World(start_labels={"steersman", "docs"})
    world.deliver(Labelled(label="docs", author=Author(login="maya", id=1), at=int(world.now), private=True))
    world.start("plan").say("/cancel\n/start")
    assert label_offered(world) == "docs"
