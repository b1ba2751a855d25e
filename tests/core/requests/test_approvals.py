import pytest

from app.core.model.change import Conflict, Invalid
from app.core.model.inputs import Pushed, Tampered
from app.core.requests import queue
from tests.support.scenes import at_first_gate, parked, running
from tests.support.world import World, gated

A, B, C = ("a" * 40, "b" * 40, "c" * 40)


def test_a_gate_parks_the_run_until_it_is_approved():
    world = parked({"digest": "d1"})
    assert [item.what for item in queue.gates_ahead(world.state, world.context)] == [
        "review will need approval when it finishes."
    ]

    assert world.say("/approve: looks right", by="sam") == "+1"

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


def test_forced_gates_hold_whatever_the_run_declares():
    forced = {"gates": {"implement": {"approvals": 2}}}
    with pytest.raises(Conflict, match="force a gate on 'implement'"):
        World(**forced).start("plan")
    world = World(**forced).start({"name": "build", "aliases": ["Implement"], "gate": {"exclude": ["noor"]}})
    world.next()
    world.next()
    assert [world.say("/approve", by=login) for login in ("noor", "maya")] == ["-1", "+1"]
    assert world.next() == "gate"


def test_someone_editing_our_comment_makes_a_new_request():
    world = parked(approvals=2)
    first = world.state.run.approval
    world.say("/approve")
    world.deliver(Tampered(comment_id=first.comment_id, at=int(world.now)))
    assert world.state.run.approval.id != first.id and world.state.run.approval.votes == []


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


def test_the_digest_covers_all_that_was_shown_and_the_commit_that_replaced_it():
    shown = [{}, {"summary": "x"}, {"url": "https://example.com"}, {"commit": A}, {"commit": C}]
    digests = [at_first_gate(**evidence).state.run.approval.digest for evidence in shown]
    for summary, after in (("x", B), ("x", C), ("y", B)):
        world = at_first_gate(summary=summary, commit=A)
        world.deliver(Pushed(before=A, after=after))
        digests.append(world.state.run.approval.digest)
    assert len(set(digests)) == len(digests)
    assert at_first_gate(digest="mine").state.run.approval.digest == "mine"


def test_new_evidence_is_followed_from_its_own_commit():
    world = at_first_gate(commit=A)
    world.deliver(Pushed(before=A, after=B))
    world.transition(1, evidence={"commit": C})
    world.say("/approve")
    world.deliver(Pushed(before=C, after="d" * 40))
    assert world.again() == "gate"


def test_evidence_that_names_a_replaced_commit_again_still_follows_the_pushes():
    world = at_first_gate(commit=A)
    world.deliver(Pushed(before=A, after=B))
    world.transition(1, evidence={"commit": A, "summary": "reworded"})
    world.say("/approve")
    world.deliver(Pushed(before=B, after=C))
    assert world.again() == "gate"


def test_a_push_to_an_issue_with_no_run_in_progress_changes_nothing():
    done = at_first_gate(commit=A)
    done.say("/approve")
    assert (done.next(), done.next()) == ("build", "done")
    for world in (World(), done):
        world.deliver(Pushed(before=A, after=B))
        assert world.outcome.events == []


def test_a_phase_that_runs_again_needs_approval_again_even_with_the_same_evidence():
    world = at_first_gate(digest="same")
    world.say("/approve")
    world.say("/redo plan")
    assert (world.next(), world.next(evidence={"digest": "same"})) == ("plan", "gate")


@pytest.mark.parametrize(("stop", "kinds"), [("/pause", ["gate", "paused"]), ("/abort", ["abort"])])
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


@pytest.mark.parametrize(
    ("gate", "mentions"),
    [
        ({}, {"sam"}),
        ({"exclude": ["sam"]}, {"maya", "noor"}),
        ({"approvers": ["sam", "noor"]}, {"sam", "noor"}),
        ({"approvals": 2}, {"maya", "sam", "noor"}),
    ],
)
def test_a_gate_calls_whoever_started_the_run_unless_it_is_for_others_too(gate, mentions):
    world = World()
    world.say("/start", "sam")
    world.start(gated("plan", **gate)).next()
    assert (world.next(), world.queue[0].mentions) == ("gate", mentions)


def test_a_gate_shows_the_notes_of_its_votes_and_no_others():
    world = parked(approvals=3)
    world.say("/approve: mind the index")
    world.say("Fine.\n\n/approve", "sam")
    world.say("/unsteer: something else")
    assert [note.text for note in world.queue[0].body.notes] == ["mind the index"]


def test_a_gate_shows_the_commit_that_is_to_be_approved():
    world = at_first_gate(commit=A)
    assert world.queue[0].body.commit == A
    world.deliver(Pushed(before=A, after=B))
    assert world.queue[0].body.commit == B


def test_a_request_that_a_redo_makes_needless_is_taken_off_the_queue():
    world = at_first_gate()
    world.say("/redo plan")
    assert world.queue == []


def test_nothing_is_asked_until_an_orchestrator_has_called():
    assert World().start("plan", approve_each_step=True).queue == []


def test_a_budget_is_used_up_at_its_very_amount_but_holds_no_run_that_has_nothing_left():
    more, last = running("plan", "build", budget=1), running("plan", budget=1)
    assert (more.next(cost=1), last.next(cost=1)) == ("budget", "done")


def test_an_approved_phase_that_runs_again_needs_approval_again_even_for_the_same_evidence():
    world = parked({"digest": "abc"})
    world.say("/approve")
    world.again()
    world.say("/redo plan")
    assert (world.again(), world.next(evidence={"digest": "abc"})) == ("plan", "gate")


@pytest.mark.parametrize(("digest", "goes_on_to"), [("abc", "build"), ("def", "gate")])
def test_an_approval_outlasts_new_words_only_if_the_digest_is_the_same(digest, goes_on_to):
    world = parked({"digest": "abc", "summary": "First"})
    world.say("/approve")
    assert world.again(finished=1, evidence={"digest": digest, "summary": "Second"}) == goes_on_to
