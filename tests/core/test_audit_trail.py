"""The events that the API, the timeline and an audit are built from."""

from unittest.mock import ANY

from app.core import link_pull_request
from app.core.model.inputs import Closed, Pushed, Tampered
from tests.support.world import World, gated


def history(world):
    """What was recorded since the last look, apart from the directives themselves."""
    events, world.events = world.events, []
    return [
        (event.kind, *filter(None, (event.by, event.surface)), event.detail)
        for event in events
        if event.kind != "directive"
    ]


def test_a_run_is_recorded_from_its_start_to_its_end():
    world = World().start("plan", "build")
    world.next()
    world.next(cost=2.5)
    world.say("/redo plan")
    world.again()
    world.say("/skip build")
    world.next()
    world.next()
    assert [(event.seq, event.at) for event in world.events] == [(n, world.now) for n in range(1, 12)]
    assert history(world) == [
        ("run_started", {"run": 1, "phases": ["plan", "build"]}),
        ("orchestrator_called", {}),
        ("step_started", {"step": 1, "phase": "plan", "redo": False}),
        ("step_finished", {"step": 1, "phase": "plan", "cost": 2.5}),
        ("step_started", {"step": 2, "phase": "build", "redo": False}),
        ("step_abandoned", {"step": 2, "phase": "build"}),
        ("step_started", {"step": 3, "phase": "plan", "redo": True}),
        ("step_finished", {"step": 3, "phase": "plan"}),
        ("run_done", {"run": 1}),
    ]


def test_each_directive_is_recorded_with_who_gave_it_where_and_what_became_of_it():
    world = World()
    for body, by in (("/pause", "maya"), ("/cancel", "sam"), ("/redo", "noor")):
        world.say(body, by)
    world.act("/abort", surface="telegram")
    assert [(event.kind, event.by, event.surface, event.detail) for event in world.events] == [
        ("directive", "maya", "github", {"verb": "pause", "outcome": "accepted", "comment": 1000}),
        ("directive", "sam", "github", {"verb": "cancel", "outcome": "refused", "comment": 1001}),
        ("directive", "noor", "github", {"verb": "redo", "outcome": "not_understood", "comment": 1002}),
        ("directive", "maya", "telegram", {"verb": "abort", "outcome": "accepted"}),
    ]


def test_an_abort_is_recorded_when_the_agent_learns_of_it_and_so_is_what_the_step_cost():
    world = World().start("plan")
    world.next()
    world.say("/abort")
    history(world)
    world.checkpoint()
    world.checkpoint()
    world.next(cost=3)
    assert history(world) == [
        ("agent_checked_in", {"step": 1}),
        ("stop_received", {"reason": "operator-abort"}),
        ("step_stopped", {"step": 1, "phase": "plan", "cost": 3}),
    ]


def test_a_runners_comings_and_goings_are_recorded():
    world = World().start("plan")
    world.next(runner="one")
    history(world)
    world.wait(30)
    world.heartbeat(1, "one")
    world.wait(30)
    world.again(runner="two")
    world.heartbeat(1, "two", release=True)
    kinds = ("runner_silent", "runner_back", "runner_silent", "step_taken_over", "step_released")
    assert history(world) == [(kind, {"step": 1}) for kind in kinds]


def test_a_decision_is_recorded_with_the_digest_of_what_was_shown():
    world = World().start(gated("plan"), "build")
    world.next()
    for verb, kind in (("/reject", "rejected"), ("/approve", "approved")):
        world.next()
        asked = world.state.run.approval
        world.act(f"{verb} {asked.id}: because", "sam")
        detail = {"id": asked.id, "kind": "gate", "phase": "plan", "digest": asked.digest}
        assert history(world)[-2:] == [("approval_requested", detail), (kind, "sam", "web", detail)]
        world.next()


def test_a_voided_approval_is_recorded_with_the_reason():
    world = World().start(gated("plan"), "build")
    world.next()
    world.next(evidence={"commit": "a" * 40})

    def voids(why, change, *, approved):
        id_ = world.state.run.approval.id
        if approved:
            world.say("/approve")
        history(world)
        change()
        return ("approval_voided", {"id": id_, "phase": "plan", "why": why}) in history(world)

    for approved, (before, after) in ((False, "ab"), (True, "bc")):
        push = Pushed(before=before * 40, after=after * 40)
        assert voids("pushed", lambda push=push: world.deliver(push), approved=approved)
    for approved in (False, True):
        edit = Tampered(comment_id=world.state.run.approval.comment_id, at=int(world.now))
        assert voids("comment changed", lambda edit=edit: world.deliver(edit), approved=approved)
    assert voids("new evidence", lambda: world.transition(1, evidence={"summary": "v2"}), approved=False)
    assert voids("runs again", lambda: (world.say("/redo plan"), world.next()), approved=True)
    world.next()
    assert voids("not needed", lambda: world.say("/cancel"), approved=False)


def test_however_a_question_ends_it_is_recorded_with_its_hash():
    world = World().start("plan")
    history(world)
    ids = [world.ask("A?"), world.ask("B?", ttl=5), world.ask("C?", ttl=5, default="c"), world.ask("D?")]
    a, b, c, d = details = [{"id": id_, "hash": world.question(id_).hash} for id_ in ids]
    world.act(f"/answer {ids[0]} yes", "sam")
    world.wait(5)
    world.say(f"/resume {ids[1]}", "noor")
    world.say("/abort")
    assert history(world) == [
        *(("question_asked", detail) for detail in details),
        ("question_answered", "sam", "web", a),
        ("question_timed_out", b),
        ("question_defaulted", c),
        ("settled", "noor", {"id": ids[1]}),
        ("question_abandoned", d),
    ]


def test_the_agents_stops_are_recorded_and_so_is_who_cleared_them():
    world = World().start("plan")
    history(world)
    escalation, flag, nap = world.escalate().id, world.flag().id, world.sleep(5).id
    world.say("/resume", "sam")
    world.act(f"/dismiss {flag}", "noor")
    world.wait(5)
    assert [id_[:2] for id_ in (escalation, flag, nap)] == ["e-", "f-", "w-"]
    assert history(world) == [
        ("escalation", {"id": escalation}),
        ("flag", {"id": flag}),
        ("declared_wait", {"id": nap}),
        ("settled", "sam", {"id": escalation}),
        ("dismissed", "noor", "web", {"id": flag}),
        ("woke", {"id": nap}),
    ]


def test_what_happens_on_github_is_recorded_once():
    world = World()
    world.say("/redo shape", "sam")
    world.start("plan")
    for _ in range(2):
        world.apply(lambda change: link_pull_request(change, change.context.key._replace(number=43)))
    for body in ("/steer small", "/redo plan", "/pause"):
        world.say(body)
        world.delete(world.last)
    world.deliver(Pushed(before="a" * 40, after="b" * 40), Closed(at=1), Closed(at=2, reopened=True))
    assert world.state.run.pull_request == (7, 43)
    assert history(world) == [
        ("redo_dropped", "sam", {"phase": "shape"}),
        ("run_started", ANY),
        ("linked", {"pull_request": 43}),
        ("withdrawn", "github", {"comment": 1001}),
        ("withdrawn", "github", {"comment": 1002}),
        ("pushed", "github", {"commit": "b" * 40}),
        ("issue_closed", "github", {}),
        ("issue_reopened", "github", {}),
    ]
