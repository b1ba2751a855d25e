import pytest

from app.core import messages
from app.core.model.change import Conflict
from app.core.model.effects import Reply, RequestReview
from app.core.model.inputs import Closed, IssueKey, Merged, Review
from app.core.runs.publishing import may_publish, published
from tests.support.scenes import link, running
from tests.support.world import World, replace

PULL, A, B = IssueKey(7, 57), "a" * 40, "b" * 40


def publish(world, commit):
    """Who is asked for a review, and the replies."""
    world.apply(lambda change: published(change, commit))
    effects = world.outcome.effects
    return [each.login for each in effects if isinstance(each, RequestReview)], [
        each for each in effects if isinstance(each, Reply)
    ]


@pytest.mark.parametrize(
    ("happens", "code"),
    [
        (lambda world: world.say("/abort"), "run-stopped"),
        (lambda world: world.say("/cancel"), "run-stopped"),
        (lambda world: world.say("/redo plan"), "run-stopped"),
        (lambda world: world.deliver(Closed(at=int(world.now))), "run-stopped"),
        (lambda world: world.deliver(Merged(pull_request=world.context.key, at=int(world.now))), "merged"),
        (lambda world: setattr(world.context, "unprocessed", True), "syncing"),
    ],
    ids=["abort", "cancel", "redo", "closing", "merge", "unread"],
)
def test_a_run_that_is_or_may_be_stopped_publishes_nothing(happens, code):
    world = running()
    happens(world)
    with pytest.raises(Conflict) as refusal:
        world.apply(may_publish)
    assert refusal.value.code == code


def test_a_paused_step_and_a_finished_run_may_publish():
    world = running("plan")
    world.say("/pause")
    assert world.apply(may_publish).phase == "plan"
    world.say("/resume")
    assert (world.next(), world.apply(may_publish).done) == ("done", True)


@pytest.mark.parametrize("starters", [[], ["sam"]])
def test_whoever_started_the_run_is_asked_for_a_review_once(starters):
    world = World()
    for login in starters:
        world.say("/start", login)
    assert publish(world.start("plan"), A) == ([], [])
    link(world, PULL.number)
    assert [publish(world, A), publish(world, B)] == [(starters, []), ([], [])]
    assert [event.kind for event in world.events].count("published") == 1


def addressed(commit):
    world = running("build", on_changes_requested="build")
    link(world, PULL.number)
    world.say("/redo build", "maya")
    for login, reviewed in (("sam", commit), ("noor", A)):
        world.deliver(
            replace(world.write("No", login), verdict=Review(approves=False, commit=reviewed, remarks=()))
        )
    assert [world.again(), world.next()] == ["build", "done"]
    return world


def test_reviewers_are_told_once_that_their_requests_were_addressed_and_whether_anything_changed():
    changed, unchanged = addressed(B), addressed(A)
    (reviewers, (reply,)), (_, (other,)) = publish(changed, A), publish(unchanged, A)
    assert (reviewers, reply.thread, changed.events[-1].kind) == (["noor", "sam"], PULL, "review_addressed")
    assert reply.text == messages.review_addressed({"noor", "sam"}, A, changed=True) != other.text
    assert publish(changed, A) == ([], [])
