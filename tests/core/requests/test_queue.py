"""What each waiting item tells a person: since when, who may act, and what to type."""

import pytest

from app.core.model.inputs import Closed
from app.core.requests import queue
from tests.support.scenes import running
from tests.support.world import EPOCH, PEOPLE, World, gated, postings

ANYONE, PLAN, NOTHING = set(PEOPLE), "the plan phase", "nothing"


def time_out(world):
    world.ask("Which?", ttl=5)
    world.wait(5)


def lose_runner(world):
    world.next(runner="one", lease=5)
    world.wait(5)


@pytest.mark.parametrize(
    ("cause", "kind", "what", "unblocks", "command", "after"),
    [
        (lambda w: w.say("/pause"), "paused", "Paused by maya", PLAN, "/resume", -100),
        (lambda w: w.say("/abort"), "abort", "Aborted by maya", PLAN, "/resume", -100),
        (lambda w: w.ask("Which?", type="number"), "question", "Which?", PLAN, "/answer {} <number>", 0),
        (time_out, "timed_out", "Which?", PLAN, "/resume {}", 5),
        (lose_runner, "silent_runner", "runner one", PLAN, "", 5),
        (World.escalate, "escalation", "stuck", PLAN, "/resume {} <decision>", 0),
        (World.flag, "flag", "odd", NOTHING, "/dismiss {}", 0),
        (lambda w: w.sleep(60), "declared_wait", "08:01 UTC: CI is running", PLAN, "", 0),
        (lambda w: w.say("/skip build"), "skipped", "maya skipped build", NOTHING, "/dismiss {}", 0),
    ],
)
def test_an_item_says_what_waits_since_when_and_what_to_type(cause, kind, what, unblocks, command, after):
    world = World().start("plan", "build")
    assert not world.outcome.in_queue
    world.context.clock_offset = 100
    cause(world)
    [item] = world.queue
    assert world.outcome.in_queue
    assert (item.kind, item.unblocks, item.command) == (kind, unblocks, command.format(item.id))
    assert (what in item.what, item.id[1], item.since, item.people) == (True, "-", EPOCH + after, ANYONE)


def test_the_most_urgent_comes_first_and_then_the_oldest():
    world = World().start("plan")
    world.say(f"/dismiss {world.flag('reviewed').id}")
    world.flag()
    world.ask("Long?", ttl=10)
    world.ask("Short?", ttl=5)
    world.wait(10)
    world.say("/pause")
    assert [item.what.split()[-1] for item in world.queue] == ["Short?", "Long?", "maya.", "odd"]


def test_a_deadline_within_the_hour_outranks_everything_and_a_chosen_stop_outranks_no_request():
    world = World().start("plan")
    world.ask("Tomorrow?")
    world.ask("Later?", ttl=4000, default="x")
    world.ask("Soon?", ttl=1200, default="x")
    world.sleep(3000, "asleep")
    world.escalate()
    world.say("/pause")

    def order():
        return [item.what.split()[-1] for item in world.queue]

    assert order() == ["Soon?", "stuck", "Tomorrow?", "Later?", "maya.", "asleep"]
    assert [item.waits_on("maya") for item in world.queue] == [True] * 5 + [False]
    world.wait(500)
    assert order()[:3] == ["Soon?", "Later?", "stuck"]


def test_a_gate_is_listed_as_ahead_then_for_those_yet_to_vote_then_not_at_all():
    world = World().start(gated("plan", approvals=2), gated("build", approvers=["sam"]))

    def ahead():
        return [(item.what.split()[0], item.people) for item in queue.gates_ahead(world.state, world.context)]

    assert (world.outcome.in_queue, ahead()) == (True, [("plan", ANYONE), ("build", {"sam"})])
    first, second = queue.gates_ahead(world.state, world.context)
    assert (first.kind, first.command, first.since, first.id != second.id) == ("gate_ahead", "", EPOCH, True)
    world.next()
    world.next(evidence={"summary": "Two tables."})
    world.say("/approve")
    [item] = world.queue
    assert (item.people, item.command, item.since) == ({"sam", "noor"}, f"/approve {item.id}", EPOCH)
    assert (item.what.endswith("Two tables."), item.unblocks) == (True, "the build phase")
    assert ahead() == [("build", {"sam"})]
    world.say("/approve", "sam")
    assert ahead() == [("build", {"sam"})]
    world.say("/cancel")
    assert (world.outcome.in_queue, ahead()) == (False, [])


def test_a_stop_before_any_run_is_listed_and_counts_as_unfinished():
    world = World()
    world.say("/steer small")
    assert (world.outcome.in_queue, world.outcome.unfinished) == (False, False)
    world.say("/pause")
    assert (world.outcome.unfinished, [item.unblocks for item in world.queue]) == (True, ["the first run"])


def test_a_run_is_unfinished_until_it_is_done():
    world = World().start("plan")
    assert [(world.next(), world.outcome.unfinished) for _ in range(2)] == [("plan", True), ("done", False)]


def test_flags_and_skips_wait_for_their_look_after_the_run_is_done():
    world = running("plan", "build")
    world.announces = False
    flag = world.flag()
    world.say("/skip build")
    assert world.next() == "done"
    assert [request.id for request in postings(world)] == [flag.id]

    world.say("/pause")
    assert ([item.kind for item in world.queue], world.outcome.in_queue) == (["flag", "skipped"], True)
    assert [world.say(item.command) for item in world.queue] == ["+1", "+1"]
    assert not world.outcome.in_queue


@pytest.mark.parametrize("end", ["cancel", "close", "expiry"])
def test_ending_the_work_takes_a_finished_runs_flags_off_the_queue(end):
    world = running("plan")
    world.flag()
    world.next()
    assert world.outcome.in_queue
    if end == "expiry":
        world.wait(91 * 86_400)
    else:
        world.deliver(world.write("/cancel") if end == "cancel" else Closed(at=int(world.now)))
    assert not world.outcome.in_queue


def test_an_item_waits_on_its_own_people_and_takes_its_own_verbs():
    world = running(gated("plan", approvers=["sam"]))
    world.next()
    (card,) = world.queue
    assert [login for login in PEOPLE if card.waits_on(login)] == ["sam"]
    assert [verb for verb in ("approve", "reject", "resume") if card.takes(verb)] == ["approve", "reject"]


def test_a_gate_ahead_waits_on_nobody_and_is_listed_while_a_step_of_its_phase_is_to_be_approved():
    world = running(gated("plan"), approve_each_step=True)
    (card,) = queue.gates_ahead(world.state, world.context)
    assert not card.waits_on("maya")


def test_a_pause_shows_its_own_note_and_no_other():
    world = running()
    world.say("/pause: first"), world.say("/resume: second"), world.say("/pause: third")
    assert [note.text for note in world.queue[0].body.notes] == ["third"]
    world.say("/resume"), world.say("/pause")
    assert not world.queue[0].body.notes
