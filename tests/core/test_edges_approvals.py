"""What an approval is bound to, and when one is asked for."""

import pytest

from app.core.model.inputs import Pushed
from tests.support.world import World, gated

A, B, C = ("a" * 40, "b" * 40, "c" * 40)


def parked(*, announces=True, **evidence):
    world = World(announces=announces).start(gated("plan"), "build")
    world.next()
    assert world.next(evidence=evidence) == "gate"
    return world


def test_the_digest_covers_all_that_was_shown_and_the_commit_that_replaced_it():
    shown = [{}, {"summary": "x"}, {"url": "https://example.com"}, {"commit": A}, {"commit": C}]
    digests = [parked(**evidence).state.run.approval.digest for evidence in shown]
    for summary, after in (("x", B), ("x", C), ("y", B)):
        world = parked(summary=summary, commit=A)
        world.deliver(Pushed(before=A, after=after))
        digests.append(world.state.run.approval.digest)
    assert len(set(digests)) == len(digests)
    assert parked(digest="mine").state.run.approval.digest == "mine"


def test_new_evidence_is_followed_from_its_own_commit():
    world = parked(commit=A)
    world.deliver(Pushed(before=A, after=B))
    world.transition(1, evidence={"commit": C})
    world.say("/approve")
    world.deliver(Pushed(before=C, after="d" * 40))
    assert world.again() == "gate"


def test_evidence_that_names_a_replaced_commit_again_still_follows_the_pushes():
    world = parked(commit=A)
    world.deliver(Pushed(before=A, after=B))
    world.transition(1, evidence={"commit": A, "summary": "reworded"})
    world.say("/approve")
    world.deliver(Pushed(before=B, after=C))
    assert world.again() == "gate"


def test_a_push_to_an_issue_with_no_run_in_progress_changes_nothing():
    done = parked(commit=A)
    done.say("/approve")
    assert (done.next(), done.next()) == ("build", "done")
    for world in (World(), done):
        world.deliver(Pushed(before=A, after=B))
        assert world.outcome.events == []


def test_a_phase_that_runs_again_needs_approval_again_even_with_the_same_evidence():
    world = parked(digest="same")
    world.say("/approve")
    world.say("/redo plan")
    assert (world.next(), world.next(evidence={"digest": "same"})) == ("plan", "gate")


@pytest.mark.parametrize(("stop", "kinds"), [("/pause", ["paused", "gate"]), ("/abort", ["abort"])])
def test_a_gate_is_opened_during_a_pause_but_not_during_an_abort(stop, kinds):
    world = World().start(gated("plan"), "build")
    world.next()
    world.say(stop)
    world.next()
    assert [item.kind for item in world.queue] == kinds


def test_approving_a_step_of_a_gated_phase_is_not_held_to_the_gates_rules():
    world = World().start(gated("plan", approvers=["sam"]), approve_each_step=True)
    assert (world.next(), world.say("/approve", "maya"), world.next()) == ("step_approval", "+1", "plan")


def test_next_may_name_a_gated_phase():
    assert World().start("plan", gated("build")).next(next="build") == "build"


def test_a_bare_approval_waits_to_learn_where_our_comment_stands_and_a_named_one_does_not():
    bare, named = parked(announces=False), parked(announces=False)
    assert (bare.say("/approve"), bare.again()) == (None, "syncing")
    assert named.say(f"/approve {named.state.run.approval.id}") == "+1"


@pytest.mark.parametrize(("seconds_before", "reaction"), [(3, "+1"), (4, "-1")])
def test_a_named_approval_is_allowed_only_a_little_clock_error(seconds_before, reaction):
    world = parked()
    world.context.now -= seconds_before
    assert world.say(f"/approve {world.state.run.approval.id}") == reaction


def test_a_rejection_that_names_another_request_leaves_this_one_open():
    world = parked()
    assert (world.say("/reject a-2222 no"), world.again()) == ("-1", "gate")


def test_a_rejection_is_not_undone_by_deleting_its_comment():
    world = parked()
    world.say("/reject too big")
    world.delete(world.last)
    assert world.again() == "plan"
    assert "note with /reject plan" in world.decision.guidance


def test_the_note_of_a_rejected_step_reaches_it_once_it_is_approved():
    world = World().start("plan", approve_each_step=True)
    world.next()
    for body in ("/reject mind the index", "/resume", "/approve"):
        world.say(body)
    assert "mind the index" in world.transition().guidance


def test_a_forced_gate_and_a_declared_one_both_hold():
    forced = {"plan": {"approvers": ["maya", "sam"], "surfaces": ["github", "telegram"]}, "build": True}
    declared = gated("plan", approvers=["sam", "noor"], surfaces=["github", "web"])
    world = World(gates=forced).start(declared, "build")
    assert (world.next(), world.next()) == ("plan", "gate")
    approve = f"/approve {world.state.run.approval.id}"
    assert [world.say(approve, by) for by in ("maya", "noor")] == ["-1", "-1"]
    for surface in ("web", "telegram"):
        assert "only be decided from GitHub." in world.act(approve, "sam", surface).reply
    assert (world.say(approve, "sam"), world.next(), world.next()) == ("+1", "build", "gate")


def test_a_gate_set_to_false_is_no_gate():
    world = World().start({"name": "plan", "gate": False})
    assert (world.next(), world.next()) == ("plan", "done")


def test_each_step_to_approve_has_a_digest_of_its_own():
    world, digests = World().start("plan", approve_each_step=True), set()
    for _ in range(2):
        assert world.next() == "step_approval"
        digests.add(world.state.run.approval.digest)
        world.say("/approve")
        world.next()
        world.say("/redo plan")
    assert len(digests) == 2
