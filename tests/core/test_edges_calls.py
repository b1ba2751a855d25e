"""An orchestrator's calls at their limits, and the error codes that clients branch on."""

import pytest

from app.core.model.change import Conflict, Invalid
from app.core.model.effects import Announce, WakeWorkflow
from app.core.model.pipeline import Link
from app.core.requests import escalations, questions
from app.core.requests.obstacles import Obstacle
from app.core.runs import lifecycle
from app.core.steps import checkpoints
from tests.support.world import World, gated

WAKE = {"workflow": "agent.yml", "ref": "trunk"}


def link(world, number):
    world.apply(lambda change: lifecycle.link_pull_request(change, Link(number=number)))


def start_past_an_unread_comment(world):
    world.say("/cancel")
    world.context.unprocessed = True
    world.start(fresh=True)


def ask_in_rounds(world):
    for n in range(questions.MOST_IN_A_RUN + 1):
        world.say(f"/answer {world.ask(f'Question {n}?')} yes")


@pytest.mark.parametrize(
    ("code", "call"),
    [
        ("stale-step", lambda w: w.transition(7, runner="one")),
        ("gate-ahead", lambda w: w.next(next="ship", runner="one")),
        ("lease-lost", lambda w: w.heartbeat(1, "two")),
        ("lease-lost", lambda w: w.heartbeat(2, "one")),
        ("run-in-progress", lambda w: w.start(fresh=True)),
        ("different-run", lambda w: w.start("other")),
        ("run-stopped", lambda w: (w.say("/abort"), w.flag())),
        ("syncing", start_past_an_unread_comment),
        ("limit", lambda w: [w.ask(f"{n}?") for n in range(questions.MOST_OPEN + 1)]),
        ("limit", ask_in_rounds),
        ("limit", lambda _: ask_in_rounds(World(question_rounds=100))),
        ("limit", lambda w: [w.flag(str(n)) for n in range(escalations.MOST_IN_A_RUN["flag"] + 1)]),
        ("invalid", lambda w: link(w, 42)),
        ("no-run", lambda _: World().start(fresh="requested")),
        ("no-run", lambda _: World().checkpoint()),
        ("forced-gate", lambda _: World(gates={"deploy": True}).start("plan")),
    ],
)
def test_a_call_that_does_not_fit_names_its_code(code, call):
    world = World().start("plan", gated("build"), "ship")
    world.next(runner="one")
    with pytest.raises(Conflict, match=r"\w \w") as refusal:
        call(world)
    assert refusal.value.code == code


@pytest.mark.parametrize("opens", [World.escalate, World.flag, lambda world: world.sleep(60)])
def test_a_stop_may_come_before_the_run_and_a_repeat_returns_the_first(opens):
    world = World()
    assert opens(world).id == opens(world).id
    assert len(world.queue) == 1


def test_a_repeat_of_the_wait_that_escalated_returns_the_escalation():
    world = World()
    stop = [world.sleep(60, reason) for reason in "abc"][-1]
    assert (stop.kind, world.sleep(60, "c").id) == ("escalation", stop.id)


def test_an_escalation_is_announced_urgently_a_flag_quietly_and_a_wait_not_at_all():
    world = World()
    escalation, flag, _ = world.escalate(), world.flag(), world.sleep(60)
    question = world.ask("Which?")
    announced = {effect.id: effect.stops_the_run for effect in world.effects_of(Announce)}
    assert announced == {escalation.id: True, flag.id: False, question: True}


def test_an_abort_is_told_even_to_those_whose_step_it_is_not():
    world = World().start("plan")
    world.next(runner="one")
    world.say("/abort")
    told = [world.transition(runner="two"), world.checkpoint(step=9), world.heartbeat(9, "two", release=True)]
    assert [found.reason for found in told] == ["operator-abort"] * 3


@pytest.mark.parametrize(
    ("reason", "ends"), [("operator-abort", True), ("superseded", True), ("paused", False)]
)
def test_only_an_abort_or_the_loss_of_its_step_ends_an_agent(reason, ends):
    assert checkpoints.stops_the_agent(Obstacle(reason)) is ends


@pytest.mark.parametrize(
    ("runner", "call", "offered"),
    [(None, World.again, True), (None, World.checkpoint, True), ("one", World.checkpoint, False)],
)
def test_a_stopped_step_is_offered_after_the_resume_unless_a_runner_still_has_it(runner, call, offered):
    world = World().start("plan")
    world.next(runner=runner)
    world.say("/abort")
    call(world)
    world.say("/resume")
    assert world.outcome.in_feed is offered


def test_a_workflow_is_woken_for_a_released_step_but_not_while_its_own_job_is_calling():
    world = World(wake=WAKE)
    link(world, 43)
    world.next(runner="one")
    assert world.effects_of(WakeWorkflow) == []
    world.heartbeat(1, "one", release=True)
    assert world.effects_of(WakeWorkflow) == [WakeWorkflow(**WAKE)]

    flagging = World(wake=WAKE)
    flagging.flag()
    assert flagging.effects_of(WakeWorkflow) == []


def test_without_a_workflow_to_wake_lost_runners_are_never_escalated():
    world = World().start("plan")
    for _ in range(checkpoints.MOST_RUNNERS_LOST + 1):
        assert world.again(runner="one") == "plan"
        world.heartbeat(1, "one", release=True)


def test_a_hold_does_not_hide_the_end_of_a_run():
    world = World().start("plan")
    assert (world.next(), world.next()) == ("plan", "done")
    world.context.on_hold = True
    assert world.next() == "done"


@pytest.mark.parametrize(
    "asked",
    [
        {"question": "\x1b" * 2500 + "?", "reason": "\x1b" * 2500 + "!", "default": "x" * 20_000},
        {"question": "Which?", "type": "choice", "options": ["a" * 25_000, "b" * 25_000]},
        {"question": "Which?", "type": "object", "schema": {"description": "x" * 46_000}},
    ],
)
def test_every_part_of_a_question_counts_towards_the_size_of_its_comment(asked):
    with pytest.raises(Invalid, match="fit one comment"):
        World().ask(**asked)


def test_a_questions_hash_covers_its_words_its_deadline_and_its_issue():
    hashes = []
    for number, asked in ((42, {}), (43, {}), (42, {"reason": "why"}), (42, {"ttl": 5})):
        world = World()
        world.context.number = number
        question = world.question(world.ask("Which?", **asked))
        assert question.reason == asked.get("reason")
        hashes.append(question.hash)
    assert len(set(hashes)) == 4


def test_a_question_that_was_never_asked_is_not_found():
    assert (World().question("q-2222"), World().start().question("q-2222")) == (None, None)


def test_each_question_meets_its_own_deadline():
    world = World()
    ids = [world.ask("Later?", ttl=60), world.ask("Sooner?", ttl=5)]
    assert world.outcome.due == world.now + 5
    world.wait(5)
    assert [world.question(id_).state for id_ in ids] == ["pending", "timed_out"]
    assert world.outcome.due == world.now + 55


def test_an_answer_in_the_last_second_counts_and_asking_again_delivers_it():
    world = World()
    id_ = world.ask("Which?", ttl=5)
    world.context.now += 5
    world.say("/answer postgres")
    assert world.ask("Which?") == id_
    assert world.reactions(world.last) == ["+1", "rocket"]


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda w: w.start("plan", {"name": "build", "aliases": ["PLAN"]}), "'plan' is used twice"),
        (lambda w: w.transition(cost=1), "belong to a finished step"),
        (lambda w: w.transition(evidence={"summary": "x"}), "belong to a finished step"),
        (lambda w: w.escalate("\x01" * 10_000), "control characters"),
    ],
)
def test_a_malformed_call_is_refused_with_the_cause(call, complaint):
    with pytest.raises(ValueError, match=complaint):
        call(World())


def test_a_declared_wait_is_over_at_its_very_second():
    world = World().start("plan")
    world.sleep(5)
    world.context.now += 5
    assert world.next() == "plan"


@pytest.mark.parametrize("stop", [World.escalate, lambda world: world.ask("Which?", ttl=1)])
def test_an_escalation_or_a_timeout_says_that_a_resume_clears_it(stop):
    world = World()
    stop(world)
    world.wait(1)
    assert world.transition().clears.split()[0] == "/resume"
