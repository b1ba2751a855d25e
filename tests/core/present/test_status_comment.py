import re

import pytest

from app.core import link_pull_request
from app.core.model.effects import ShowStatus
from app.core.model.inputs import IssueKey
from app.core.present.status_comment import summary
from app.core.runs.publishing import published
from app.core.text.escape import printable
from tests.support.world import World, gated


def status(world):
    return summary(world.state, world.context)


@pytest.mark.parametrize(
    ("change", "headline"),
    [
        (lambda _: None, "Ready to begin."),
        (lambda w: (w.next(), w.wait(850)), "Working on `plan` for 14 min."),
        (lambda w: w.wait(60), "Waiting for a worker."),
        (World.escalate, "Waiting for a decision."),
        (lambda w: w.say("/pause"), "Paused."),
        (lambda w: w.say("/abort"), "Aborted."),
        (lambda w: w.say("/cancel"), "Cancelled."),
        (lambda w: (w.next(), w.next()), "Done."),
    ],
)
def test_the_status_opens_with_where_the_run_stands(change, headline):
    world = World().start("plan")
    change(world)
    assert status(world).startswith(f"**Run 1:** {headline}")


def test_the_status_marks_what_is_finished_current_gated_and_skipped():
    world = World().start("plan", gated("build"), "review", "ship")
    world.say("/skip review")
    assert (world.next(), world.next(), world.next()) == ("plan", "build", "gate")
    assert "✓ `plan` → ▶ **`build` (gate)** (finished) → `review` (skipped) → `ship`\n" in status(world)
    world.say("/redo plan")
    assert "Pending redo: `plan`." in status(world)
    world.next()
    assert "▶ **`plan`** → `build` (gate) → " in status(world)


def test_the_status_lists_guidance_and_what_waits_and_says_when_it_leaves_some_out():
    world = World().start("plan")
    world.say("/steer small")
    stop = world.escalate()
    assert f"`stuck`\n  Comment `/resume {stop.id} <decision>`." in status(world)
    assert "Guidance from `maya`:\n\n```text\nsmall\n```" in status(world)
    world.say("/steer + " + "word " * 500, "sam")
    for n in range(13):
        world.escalate(str(n))
    assert "The queue has 2 more." in status(world)
    assert "Guidance from `maya`, `sam` (the first 2,000 characters):" in status(world)


def test_the_state_names_the_step_and_what_it_waits_for():
    world = World().start("plan", budget=5, pipeline="nightly")
    assert (world.shown.run.step, world.shown.waiting) == (None, None)
    world.next()
    world.say("/pause")
    run, waiting = world.shown.run, world.shown.waiting
    assert (run.pipeline, run.phase, run.step, run.budget) == ("nightly", "plan", 1, 5)
    assert (waiting.reason, waiting.clears) == ("paused", "/resume")


@pytest.mark.parametrize("words", ["`/v1/users`", "`/pause` it", "/v1/users", "\x02/pause"])
def test_the_apps_mention_goes_before_our_commands_and_never_into_anyones_words(words):
    world = World(require_mention=True).start("plan", "build")
    world.next()
    flag = world.flag(words)
    world.say(f"@steersman /steer keep {words}")

    world.say("@steersman /status")
    world.say("@steersman /redo /v1/users")

    status, refusal = world.replies
    assert re.findall(r"@steersman [^`]*", status) == [f"@steersman /dismiss {flag.id}"]
    assert f"keep {printable(words)}" in status
    assert refusal.startswith("No phase is called `/v1/users`. Try `@steersman /redo <phase>`")
    assert "`/redo <phase>`" in world.act("/redo nothing").reply


def test_the_status_names_the_pull_request_the_money_and_the_time():
    world = World().start("plan", budget=10)
    world.next()
    world.apply(lambda change: link_pull_request(change, IssueKey(7, 57)))
    assert "`plan` since 2027-01-15 08:00 UTC." in summary(world.state, world.context, live=False)
    world.wait(3900)
    world.next(cost=1.2)
    assert status(world).endswith("\n\nPull request #57 · Spent $1.20 of $10 · Took 1 h 5 min")


def test_a_phase_that_sends_the_run_back_is_not_shown_as_finished():
    world = World().start("build", "test")
    for report in ({}, {}, {"next": "build", "max_loops": 1}, {}, {"next": "build", "max_loops": 1}):
        world.next(**report)
    assert "▶ **`test`** (goes back to `build`)" in status(world)
    assert "test has still not passed, after going back to build once." in status(world)


def test_a_finished_run_points_to_the_pull_request_that_it_opened():
    world = World().start("build")
    world.next()
    world.apply(lambda change: (link_pull_request(change, IssueKey(7, 57)), published(change, "a" * 40)))
    world.next()
    assert status(world).startswith("**Run 1:** Done. The work is in #57, to review and merge.")


def test_the_status_is_edited_when_a_parked_step_goes_on():
    world = World().start("plan")
    world.next()
    world.confirm()
    assert world.again() == "action"
    world.say("/approve")
    assert "Ready for the next step." in status(world)

    for edits in (1, 0):
        world.effects.clear()
        assert (world.again(), len(world.effects_of(ShowStatus))) == ("plan", edits)
    assert "Working on `plan`" in status(world)


def test_a_stuck_run_says_what_happened_and_what_to_do():
    world = World().start("plan")
    world.wait(60)
    assert "**No worker:** The run can go on, but no worker has taken it. Check that" in status(world)
    world.next(runner="@vm-1")
    world.wait(31)
    assert "**Silent runner:** The runner `@vm-1` went silent during `plan`. Check its" in status(world)


def test_a_start_after_a_finished_run_is_shown_as_the_next_run():
    world = World().start("plan")
    world.next(), world.next()
    world.say("/start", "sam")
    assert summary(world.state, world.context).startswith("**Run 2:** Asked for by `sam`.")
