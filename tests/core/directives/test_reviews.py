from itertools import permutations

import pytest

from app import core
from app.core.model.effects import ListReviewComments
from app.core.model.inputs import (
    Commented,
    DiffLine,
    IssueKey,
    Merged,
    Remark,
    Review,
    ReviewDismissed,
    Source,
)
from tests.support.world import World, gated

PULL, HEAD = IssueKey(7, 57), "a" * 40


def at_the_gate(declared="implement", **options):
    world = World(**options).start("implement", gated("publish"), "merge", on_changes_requested=declared)
    world.next(), world.next()
    world.apply(lambda change: core.link_pull_request(change, PULL))
    assert world.next(evidence={"commit": HEAD}) == "gate"
    return world


def review(world, body="Too slow", by="sam", *, approves=False, **author):
    written = world.write("", by, **author)
    return Commented(
        body=body,
        author=written.author,
        position=written.position,
        private=written.private,
        source=Source("review", written.position.id, PULL),
        verdict=Review(approves=approves, commit=HEAD),
    )


def list_comments(world, *remarks):
    for effect in world.effects_of(ListReviewComments):
        world.apply(lambda change, id_=effect.id: core.remarks_known(change, id_, list(remarks)))


@pytest.mark.parametrize("policy", [{}, {"require_mention": True}])
def test_a_request_for_changes_is_a_redo_that_waits_for_the_reviews_comments(policy):
    world = at_the_gate(**policy)

    world.deliver(review(world, "Too slow <!-- hidden -->"))
    assert world.again() == "syncing"
    list_comments(world, Remark(by="sam", text="Use an index", diff=DiffLine(path="db.py", lines="line 3")))

    assert (world.again(), world.decision.step.redo) == ("implement", True)
    told = world.decision.guidance
    assert told.index("Too slow") < told.index("db.py, line 3") < told.index("Use an index")
    assert "hidden" not in told
    assert world.replies == [
        "`sam` requested changes, so `implement` runs again with the review and its comment."
    ]


@pytest.mark.parametrize("order", list(permutations(range(2))))
def test_the_gate_does_not_pass_until_the_redo_has_finished(order):
    world = at_the_gate()
    deliveries = (review(world), world.write("/approve"))

    for index in order:
        world.deliver(deliveries[index])
    list_comments(world)

    assert [world.again(), world.next(), world.next(evidence={"commit": HEAD})] == [
        "implement",
        "publish",
        "gate",
    ]


@pytest.mark.parametrize("order", list(permutations(range(2))))
@pytest.mark.parametrize(("ending", "then"), [("dismissed", "gate"), ("sam", "gate"), ("noor", "implement")])
def test_a_dismissal_or_the_reviewers_own_approval_takes_it_back(ending, then, order):
    world = at_the_gate()
    first = review(world)
    second = (
        ReviewDismissed(id=first.source.id)
        if ending == "dismissed"
        else review(world, "", ending, approves=True)
    )

    for index in order:
        world.deliver((first, second)[index])
        list_comments(world)

    assert world.again() == then


def test_directives_in_it_act_too():
    world = at_the_gate()

    world.deliver(review(world, "Too slow\n/pause"))
    list_comments(world)

    assert world.again() == "paused"
    world.wait(1)
    world.say("/resume")
    assert world.again() == "implement"


@pytest.mark.parametrize("case", ["undeclared", "stranger", "another App", "no write permission", "merged"])
def test_other_reviews_send_nothing_back(case):
    world = at_the_gate(None if case == "undeclared" else "implement", private=case != "no write permission")
    if case == "merged":
        world.deliver(Merged(pull_request=PULL, at=int(world.now)))
    author = {"stranger": {"by": "eve"}, "another App": {"via_app": "helper"}}.get(case, {})

    world.deliver(review(world, can_write=case != "no write permission", **author))
    list_comments(world)

    assert world.again() == "gate"


@pytest.mark.parametrize("ending", ["no run", "cancelled", "merged"])
def test_a_review_with_no_run_to_send_back_gets_no_reply(ending):
    world = World() if ending == "no run" else at_the_gate()
    if ending != "no run":
        world.deliver(
            Merged(pull_request=PULL, at=int(world.now)) if ending == "merged" else world.write("/cancel")
        )
    world.deliver(review(world), ReviewDismissed(id=1))
    assert (world.replies, world.state.undecided) == ([], [])


def test_a_review_whose_run_was_cancelled_while_it_waited_does_not_reopen_it():
    world = at_the_gate()
    world.deliver(review(world))
    world.say("/cancel")
    list_comments(world)
    assert (world.state.redos, world.again()) == ([], "cancelled")


def test_an_approval_takes_back_only_the_requests_for_changes_before_it():
    world = at_the_gate()
    first, second = review(world, "", approves=True), review(world)
    world.deliver(first, second)
    list_comments(world)
    assert len(world.state.redos) == 1
    world.deliver(review(world, "", approves=True))
    world.deliver(first)
    world.deliver(second)
    list_comments(world)
    assert world.again() == "gate"
    assert [event.by for event in world.events if event.kind == "review_withdrawn"] == ["sam"]


def test_an_approving_review_takes_back_no_typed_redo():
    world = at_the_gate()
    world.say("/redo implement", "sam")
    world.deliver(review(world, "", approves=True))
    assert world.again() == "implement"


def test_each_review_gets_its_own_comments_and_a_long_one_stays_whole():
    world = at_the_gate()
    first, second = review(world), review(world, by="noor")
    world.deliver(first, second)
    remark = Remark(by="sam", text="word " * 1000)
    world.apply(lambda change: core.remarks_known(change, first.source.id, [remark]))
    assert [(redo.by, redo.remarks) for redo in world.state.redos] == [("sam", (remark,))]
    assert [given.author.login for given in world.state.undecided] == ["noor"]


def test_a_strangers_review_leaves_no_trace():
    world = at_the_gate()
    before = world.state
    world.deliver(review(world, by="eve"), review(world, "", by="eve", approves=True))
    assert (world.state, world.replies) == (before, [])


def test_a_review_with_only_comments_on_the_diff_stays_with_its_phase():
    world = at_the_gate()
    world.deliver(review(world, ""))
    list_comments(world, Remark(by="sam", text="Use an index", diff=DiffLine(path="db.py", lines="line 3")))
    world.again(), world.next()
    world.say("/redo implement")
    assert world.again() == "implement"
    assert "Use an index" in world.decision.guidance
