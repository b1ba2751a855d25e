import pytest

from app.core.model.change import Conflict, Invalid
from app.core.model.inputs import Author, Labelled
from app.core.requests import escalations, questions
from tests.support.scenes import at, link
from tests.support.world import World, gated


def start_past_an_unread_comment(world):
    world.say("/cancel")
    world.context.unprocessed = True
    world.start(fresh=True)


def ask_in_rounds(world):
    for n in range(questions.MOST_IN_A_RUN + 1):
        world.say(f"/answer {world.ask(f'Question {n}?')} yes")


def rest(world):
    return list(iter(world.next, "done"))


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


def test_attaching_takes_the_same_declaration_or_none():
    world = World().start("plan", "build")
    world.start("plan", "build").start().start("plan", "build", fresh=True)
    assert world.shown.run.number == 1
    for other in ({"phases": ["plan"]}, {"phases": ["plan", "build"], "budget": 1}):
        with pytest.raises(Conflict, match="declared differently"):
            world.start(**other)


def test_a_run_that_only_a_question_started_takes_the_first_declaration():
    world = World()
    world.ask("Which?")
    assert world.start("only").shown.run.phases == ["only"]


def test_no_fresh_run_starts_past_an_unread_comment():
    world = at("done")
    world.context.unprocessed = True
    with pytest.raises(Conflict, match="still unread"):
        world.start(fresh=True)


def test_a_start_label_starts_one_run_however_many_runners_saw_it():
    world = at("done")
    world.deliver(
        Labelled(label="steersman", author=Author(login="maya", id=1), at=int(world.now), private=True)
    )
    assert world.outcome.in_feed
    for _ in range(2):
        rest(world.start(fresh="requested"))
    assert (world.shown.run.number, world.outcome.in_feed) == (2, False)


def test_declaring_a_run_that_began_with_the_default_phases_forgets_a_next_that_it_lacks():
    world = World()
    world.say("/pause")
    world.again(next="shape")
    world.say("/resume")
    assert world.start("only").next() == "only"


def test_a_skip_follows_the_declaration_or_is_dropped_with_a_reply():
    world = World()
    world.flag()
    for phase in ("shape", "implement", "review"):
        world.say(f"/skip {phase}")
    world.start("plan", {"name": "build", "aliases": ["implement"]}, gated("review"))
    assert [world.next(), world.next()] == ["plan", "review"]
    assert [item.kind for item in world.queue] == ["flag", "skipped"]
    assert ["`shape`" in world.replies[0], "`review`" in world.replies[1]] == [True, True]


def test_the_default_phases_are_final_once_a_step_has_begun_and_so_is_the_first_declaration():
    begun, declared = World(), World()
    begun.next()
    declared.ask("Which?")
    declared.start("plan")
    for world in (begun, declared):
        with pytest.raises(Conflict, match="declared differently"):
            world.start("build")


def test_a_gate_that_shares_no_surface_with_the_forced_one_is_refused():
    with pytest.raises(Invalid, match="Nobody could pass"):
        World(gates={"plan": {"surfaces": ["web"]}}).start(gated("plan", surfaces=["github"]))


def test_a_redo_of_a_phase_that_the_run_turns_out_to_lack_is_dropped_with_a_reply():
    world = World()
    world.say("/redo shape", "sam")
    world.start("plan")
    assert (world.state.redos, "`shape`" in world.replies[-1]) == ([], True)
