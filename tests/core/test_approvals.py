import pytest

from app.core.model.change import Conflict, Invalid
from app.core.model.inputs import Pushed, Tampered
from app.core.requests import queue
from tests.support.world import World, gated

A, B, C = ("a" * 40, "b" * 40, "c" * 40)


def parked(evidence=None, **gate):
    world = World().start(gated("plan", **gate), "build", gated("review"))
    world.next()
    assert world.next(evidence=evidence) == "gate"
    return world


def test_a_gate_parks_the_run_until_it_is_approved():
    world = parked({"digest": "d1"})
    assert [item.what for item in queue.gates_ahead(world.state, world.context)] == [
        "review will need approval when it finishes."
    ]

    assert world.say("/approve looks right", by="sam") == "+1"

    assert world.next() == "build" and "looks right" in world.decision.guidance
    (decision,) = [event for event in world.events if event.kind == "approved"]
    assert (decision.by, decision.surface, decision.at, decision.detail["digest"]) == (
        "sam",
        "github",
        world.now,
        "d1",
    )
    assert world.reactions(world.last) == ["+1", "rocket"]
    assert [world.next(), world.next()] == ["review", "gate"]


@pytest.mark.parametrize(
    "body", ["/resume", "/answer yes", "/answer {id} yes", "/resume {id}", "/dismiss {id}", "/skip review"]
)
def test_nothing_else_approves(body):
    world = parked()
    world.say(body.format(id=world.queue[0].id))
    world.wait(10**7)
    assert world.next() == "gate"
    assert len(world.replies) == 1


def test_an_approval_never_answers_a_question():
    world = World()
    id_ = world.ask("Go on?", type="boolean")
    assert world.say("/approve") == world.say(f"/approve {id_}") == "-1"


def test_an_approval_written_before_the_request_does_not_count():
    world = World().start(gated("plan"))
    world.next()
    early = world.write("/approve")
    world.next()
    world.deliver(early)
    assert (world.reaction(early), world.next()) == ("-1", "gate")


def test_a_rejection_runs_the_phase_again_with_its_note():
    world = parked()
    first = world.queue[0].id
    assert world.say("/reject") == "confused"
    assert world.say("/reject wrong table") == "+1"
    assert world.say("/approve", by="sam") == "-1"
    assert world.replies[-1] == f"`maya` already rejected `{first}`."
    world.delete(world.last)

    assert world.next() == "plan" and "wrong table" in world.decision.guidance
    assert world.next() == "gate"
    assert world.say(f"/approve {first}") == "-1"


def test_a_gate_may_need_several_different_people():
    world = parked(approvals=2, exclude=["noor"])
    assert [world.say("/approve", by=login) for login in ("maya", "maya", "noor")] == ["+1", "-1", "-1"]
    assert (world.next(), world.queue[0].people) == ("gate", {"sam"})
    world.say("/approve", by="sam")
    assert world.next() == "build"


def test_a_gate_may_name_its_approvers_and_surfaces():
    world = parked(approvers=["sam"], surfaces=["web"])
    command = world.queue[0].command
    assert (
        world.say(command, by="sam")
        == world.act(command).reaction
        == world.act("/approve", by="sam").reaction
        == "-1"
    )
    assert world.act(command, by="sam").accepted
    assert world.next() == "build"


def test_a_gate_that_nobody_could_pass_is_refused():
    with pytest.raises(Invalid, match="Nobody could pass"):
        World().start(gated("plan", approvals=2, approvers=["maya", "mallory"]))


def test_next_cannot_jump_over_a_gate_but_may_loop_back_from_one():
    world = World().start("plan", gated("build"), "review")
    world.next()
    with pytest.raises(Conflict, match="cannot jump"):
        world.next(next="review")
    assert [world.next(), world.next(next="plan"), world.next(), world.next(next="review")] == [
        "build",
        "plan",
        "build",
        "gate",
    ]


def test_handing_out_a_phase_voids_its_approval_and_all_later_ones():
    world = parked()
    for expected in (["build", "review", "gate"], ["done"]):
        world.say("/approve")
        assert [world.next() for _ in expected] == expected
    world.say("/redo build")
    assert [world.next() for _ in range(3)] == ["build", "review", "gate"]


def test_forced_gates_hold_whatever_the_run_declares():
    forced = {"gates": {"implement": {"approvals": 2}}}
    with pytest.raises(Conflict, match="force a gate on 'implement'"):
        World(**forced).start("plan")
    world = World(**forced).start({"name": "build", "aliases": ["Implement"], "gate": {"exclude": ["noor"]}})
    world.next()
    world.next()
    assert [world.say("/approve", by=login) for login in ("noor", "maya")] == ["-1", "+1"]
    assert world.next() == "gate"


def test_changed_evidence_makes_a_new_request_and_voids_the_votes():
    world = parked({"digest": "d1"}, approvals=2)
    first = world.queue[0].id
    world.say("/approve")
    world.again(finished=1, evidence={"digest": "d1", "summary": "reworded"})
    assert world.queue[0].id == first

    world.again(finished=1, evidence={"digest": "d2"})

    assert world.say(f"/approve {first}", by="sam") == "-1"
    world.say("/approve", by="sam")
    assert world.next() == "gate"


def test_someone_editing_our_comment_makes_a_new_request():
    world = parked(approvals=2)
    first = world.state.run.approval
    world.say("/approve")
    world.deliver(Tampered(comment_id=first.comment_id, at=int(world.now)))
    assert world.state.run.approval.id != first.id and world.state.run.approval.votes == []


@pytest.mark.parametrize(("edited_after", "outcome"), [(0, "gate"), (5, "build")])
def test_an_edit_delivered_late_voids_the_votes_that_it_could_have_misled(edited_after, outcome):
    world = parked()
    comment_id = world.state.run.approval.comment_id
    world.say("/approve")
    world.deliver(Tampered(comment_id=comment_id, at=int(world.now) + edited_after))
    assert world.next() == outcome


@pytest.mark.parametrize("evidence", [{"commit": A}, {"digest": A}, {"commit": A[:7]}])
def test_a_push_voids_what_is_bound_to_the_earlier_commit(evidence):
    world = parked(evidence)
    world.say("/approve")
    world.deliver(Pushed(before=B, after=C))
    assert world.queue == []
    world.deliver(Pushed(before=A, after=B))
    assert (world.next(), world.state.run.heads) == ("gate", {"plan": C})
    world.say("/approve")
    assert world.again(finished=1, evidence=evidence) == "build"


def test_a_push_after_a_force_push_back_still_voids():
    world = parked({"commit": A})
    world.deliver(Pushed(before=A, after=B), Pushed(before=B, after=A))
    world.say("/approve")
    world.deliver(Pushed(before=A, after=C))
    assert (world.next(), world.state.run.heads) == ("gate", {"plan": C})


def test_evidence_that_a_push_has_already_replaced_asks_about_the_new_commit():
    world = World().start(gated("plan"))
    world.next()
    world.deliver(Pushed(before=A, after=B))
    world.next(evidence={"commit": A})
    assert world.state.run.heads == {"plan": B}


def test_a_push_leaves_other_approvals_alone():
    world = parked({"summary": "the plan"})
    world.say("/approve")
    world.deliver(Pushed(before=A, after=B))
    assert world.next() == "build"


def test_approving_each_step_releases_exactly_one_and_never_confirms_a_phase():
    world = World().start(gated("plan"), "build", approve_each_step=True)
    seen = []
    while world.next() != "done":
        seen.append(world.again())
        world.say("/approve")
    assert seen == ["step_approval", "plan", "gate", "step_approval", "build"]


def test_a_released_step_is_the_one_that_was_shown():
    world = World().start("plan", "build", approve_each_step=True)
    for _ in range(3):
        world.next()
        world.say("/approve")
    world.say("/redo plan")
    assert world.next() == "step_approval"


def test_a_budget_grants_one_more_window_and_never_resets_the_total():
    world = World().start("work", budget=1)
    world.next()
    assert [world.next(cost=0.1, next="work") for _ in range(10)] == ["work"] * 9 + ["budget"]
    world.say("/approve")
    assert [world.next(), world.next(cost=0.9, next="work"), world.next(cost=5, next="work")] == [
        "work",
        "work",
        "budget",
    ]
    world.say("/approve")
    assert [world.next(), world.next(cost=7)] == ["work", "done"]
    assert world.shown.run.spent == pytest.approx(13.9)


def test_rejecting_a_step_pauses_even_past_a_newer_resume_and_asks_again_afterwards():
    world = World().start("plan", approve_each_step=True)
    world.next()
    reject = world.write("/reject not tonight")
    world.say("/resume")
    world.deliver(reject)
    assert (world.next(), [item.kind for item in world.queue]) == ("paused", ["paused"])
    world.wait(1)
    world.say("/resume")
    assert world.next() == "step_approval"
