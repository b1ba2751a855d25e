import pytest

from app.core.model.inputs import Pushed, Tampered
from tests.support.scenes import at_first_gate, parked, running, skewed
from tests.support.world import World, gated

A, B, C = ("a" * 40, "b" * 40, "c" * 40)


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


def test_handing_out_a_phase_voids_its_approval_and_all_later_ones():
    world = parked()
    for expected in (["build", "review", "gate"], ["done"]):
        world.say("/approve")
        assert [world.next() for _ in expected] == expected
    world.say("/redo build")
    assert [world.next() for _ in range(3)] == ["build", "review", "gate"]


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


@pytest.mark.parametrize(("edited_after", "outcome"), [(0, "gate"), (5, "build")])
def test_an_edit_delivered_late_voids_the_votes_that_it_could_have_misled(edited_after, outcome):
    world = parked()
    comment_id = world.state.run.approval.comment_id
    world.say("/approve")
    world.deliver(Tampered(comment_id=comment_id, at=int(world.now) + edited_after))
    assert world.next() == outcome


def test_evidence_that_a_push_has_already_replaced_asks_about_the_new_commit():
    world = World().start(gated("plan"))
    world.next()
    world.deliver(Pushed(before=A, after=B))
    world.next(evidence={"commit": A})
    assert world.state.run.heads == {"plan": B}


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


def test_a_bare_approval_waits_to_learn_where_our_comment_stands_and_a_named_one_does_not():
    bare, named = at_first_gate(announces=False), at_first_gate(announces=False)
    assert (bare.say("/approve"), bare.again()) == (None, "syncing")
    assert named.say(f"/approve {named.state.run.approval.id}") == "+1"


@pytest.mark.parametrize(("seconds_before", "reaction"), [(3, "+1"), (4, "-1")])
def test_a_named_approval_is_allowed_only_a_little_clock_error(seconds_before, reaction):
    world = at_first_gate()
    world.context.now -= seconds_before
    assert world.say(f"/approve {world.state.run.approval.id}") == reaction


def test_a_rejection_that_names_another_request_leaves_this_one_open():
    world = at_first_gate()
    assert (world.say("/reject a-2222 no"), world.again()) == ("-1", "gate")


def test_a_rejection_is_not_undone_by_deleting_its_comment():
    world = at_first_gate()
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


@pytest.mark.parametrize("verb", ["/approve", "/answer"])
def test_an_id_counts_below_our_comment_even_if_our_clock_was_ahead(verb):
    world = running(gated("plan"))
    world.announces = False
    world.context.now += 60
    world.next() if verb == "/approve" else world.ask("Which?")
    world.context.now -= 60
    world.announce()
    assert world.say(f"{verb} {world.queue[0].id}: yes") == "+1"


@pytest.mark.parametrize("verb", ["/approve", "/answer"])
def test_an_open_id_in_an_older_comment_is_not_called_unknown(verb):
    world = running(gated("plan"))
    world.next() if verb == "/approve" else world.ask("Which?")
    world.deliver(skewed(world.write(f"{verb} {world.queue[0].id}: yes"), -60))
    assert world.replies[0].startswith("That was written before the open request")


def test_a_rejection_that_lost_to_an_approval_is_told_how_to_get_its_way():
    world = running(gated("plan"), "build")
    world.next()
    late = world.write("/reject wrong table", by="sam")
    world.say("/approve")
    world.deliver(late)
    assert world.reaction(late) == "-1" and "`/redo plan <note>`" in world.replies[0]


def test_a_command_pasted_with_its_blank_or_a_clipped_id_answers_nothing():
    world = running()
    id_ = world.ask("Which?")
    assert [world.say(world.queue[0].command), world.say("/answer q-7k2 red")] == ["confused", "-1"]
    assert world.question(id_).state == "pending"


def test_a_rejections_note_may_stand_above_it():
    world = at_first_gate()
    assert world.say("The migration drops a column.\n\n/reject") == "+1"
    assert "drops a column" in world.transition().guidance


def test_nobody_is_told_that_an_approval_was_given_once_a_push_has_voided_it():
    world = at_first_gate(commit=A)
    id_ = world.queue[0].id
    world.say("/approve")
    world.deliver(Pushed(before=A, after=B))
    assert (world.say(f"/approve {id_}", by="sam"), "already" in world.replies[-1]) == ("-1", False)


@pytest.mark.parametrize(("step_began", "guidance"), [(False, "be brief"), (True, None)])
@pytest.mark.parametrize("approve_each_step", [False, True])
def test_a_second_yes_holds_back_its_neighbours_only_once_the_run_has_moved_on(
    approve_each_step, step_began, guidance
):
    world = running("plan", approve_each_step=True) if approve_each_step else at_first_gate()
    world.say("/approve")
    if step_began:
        world.again()
    assert world.say("/approve\n/steer be brief", by="sam") == "-1"
    assert ("already" in world.replies[-1], world.shown.guidance) == (True, guidance)


def test_a_late_yes_that_names_its_gate_is_told_who_was_quicker_whatever_waits_now():
    world = at_first_gate()
    id_ = world.queue[0].id
    world.say("/approve")
    world.again()
    world.ask("Which?")
    assert (world.say(f"/approve {id_}", by="sam"), "`maya`" in world.replies[-1]) == ("-1", True)


def test_a_yes_to_the_last_gate_that_is_delivered_late_is_pointed_to_the_open_one():
    world = running(gated("plan"), gated("build"))
    world.next()
    late = world.write("/approve", by="sam")
    world.say("/approve")
    assert [world.again(), world.next()] == ["build", "gate"]
    world.deliver(late)
    assert (world.again(), world.queue[0].id in world.replies[-1]) == ("gate", True)


def test_a_resume_that_was_written_after_a_rejected_step_lifts_its_pause_within_the_second():
    world = running("plan", approve_each_step=True)
    reject, resume = world.write("/reject not tonight"), world.write("/resume")
    world.deliver(reject)
    assert world.state.pause.position == reject.position
    world.deliver(resume)
    assert world.again() == "step_approval"
