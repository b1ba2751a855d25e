import pytest

from app.core.directives.steer import MOST_NOTES
from app.core.model.change import Conflict
from app.core.model.effects import SetLabel
from app.core.model.inputs import Closed
from tests.support.world import World, replace


@pytest.fixture
def world():
    world = World().start("plan", "build", "review")
    assert world.next() == "plan"
    return world


def labels(world):
    return [effect.present for effect in world.effects_of(SetLabel)]


def test_a_pause_lets_the_running_step_finish_and_starts_no_other(world):
    assert world.say("/pause") == "+1"
    pause = world.last

    assert world.next() == "paused"
    assert world.decision.clears == "/resume"
    assert world.reactions(pause) == ["+1", "rocket"]
    assert world.say("/resume") == "+1"
    assert world.next() == "build"
    assert world.reactions(world.last) == ["+1", "rocket"]
    assert world.replies == []


def test_a_pause_only_suspends_the_open_step(world):
    world.say("/pause")
    assert world.again() == "paused"
    world.say("/resume try the other table")

    assert world.again() == "plan"
    assert world.decision.step.number == 1
    assert "try the other table" in world.decision.guidance


def test_an_abort_beats_a_pause_and_holds_a_redo_until_the_resume(world):
    for body in ("/pause", "/abort", "/redo plan"):
        assert world.say(body) == "+1"
    assert world.next() == "operator-abort"
    assert labels(world) == [True]

    world.say("/resume")

    assert labels(world) == [True, False]
    assert (world.next(), world.decision.step.redo) == ("plan", True)


def test_last_applied_is_the_newest_redo_or_abort_that_was_received(world):
    redo = world.write("/redo plan")
    world.wait(5)
    world.say("/abort")
    assert world.shown.last_applied_ts is None
    world.next()
    world.say("/resume")
    world.deliver(redo)
    assert world.next() == "plan"
    assert world.shown.last_applied_ts.timestamp() == world.now


@pytest.mark.parametrize(
    ("first", "second", "flow"),
    [
        ("/pause", "/resume", "running"),
        ("/abort", "/resume", "running"),
        ("/resume", "/pause", "paused"),
        ("/resume", "/abort", "abort"),
    ],
)
def test_a_late_directive_is_told_what_overtook_it(world, first, second, flow):
    late = world.write(first)
    world.say(second, by="sam")
    world.deliver(late)

    assert (world.reaction(late), world.shown.flow) == ("-1", flow)
    assert world.replies == [f"A newer `{second}` from `sam` stands."]


def test_within_one_second_a_stop_in_a_review_beats_a_resume_in_a_comment(world):
    abort = world.write("/abort")
    abort = replace(abort, source=abort.source._replace(kind="diff_comment"))
    world.say("/resume")
    world.deliver(abort)
    assert (world.reaction(abort), world.shown.flow) == ("+1", "abort")


def test_a_note_reaches_the_next_step_only(world):
    world.say("/pause back after lunch")
    world.say("/resume")
    world.next()
    assert "back after lunch" in world.decision.guidance
    world.next()
    assert world.decision.guidance == ""


def test_a_stop_is_never_refused_for_its_note(world):
    for n in range(MOST_NOTES + 1):
        assert world.say(f"/pause <{n}>") == "+1"
    assert len(world.replies) == 1 and "was dropped" in world.replies[0]
    world.say("/resume")
    world.next()
    assert "<0>" not in world.decision.guidance and "<1>" in world.decision.guidance


def test_a_cancel_ends_the_run_for_good_and_a_fresh_one_may_start(world):
    with pytest.raises(Conflict, match="neither done nor cancelled"):
        world.start(fresh=True)
    world.say("/redo plan")
    assert world.say("/cancel") == "+1"
    cancel = world.last
    assert world.say("/redo plan") == "-1"
    world.say("/resume")
    assert world.next() == "cancelled"
    assert world.reactions(cancel) == ["+1", "rocket"]

    world.start(fresh=True)

    assert (world.next(), world.decision.step.number, world.decision.step.redo) == ("plan", 2, False)
    with pytest.raises(Conflict, match="Step 1 cannot be finished: step 2 is open"):
        world.transition(1)


@pytest.mark.parametrize("body", ["/redo plan", "/skip review", "/cancel"])
def test_what_was_written_for_an_earlier_run_is_refused(world, body):
    late = world.write(body)
    world.say("/cancel")
    world.start(fresh=True)
    world.deliver(late)
    assert world.reaction(late) == "-1"
    assert world.next() == "plan"


def test_a_pause_and_guidance_carry_over_to_a_fresh_run(world):
    for body in ("/steer be brief", "/pause", "/cancel"):
        world.say(body)
    world.start(fresh=True)
    assert (world.next(), world.shown.guidance) == ("paused", "be brief")


def test_there_is_nothing_to_cancel_before_a_run():
    assert World().say("/cancel") == "-1"


@pytest.mark.parametrize("lift", ["reopen", "/resume", "/redo plan"])
def test_closing_the_issue_stops_the_run_until_something_later_lifts_that(world, lift):
    world.say("/resume")
    world.deliver(Closed(at=int(world.now)))
    assert world.next() == "issue-closed"
    assert (world.shown.run.status, world.queue) == ("closed", [])

    world.wait(1)
    world.deliver(Closed(at=int(world.now), reopened=True) if lift == "reopen" else world.write(lift))

    assert world.next() in ("build", "plan")


def test_a_closing_and_a_reopening_in_one_second_leave_the_issue_as_it_was(world):
    both = (Closed(at=int(world.now) + 5), Closed(at=int(world.now) + 5, reopened=True))
    world.deliver(*both)
    assert world.again() == "plan"
    world.deliver(Closed(at=int(world.now)))
    assert world.again() == "issue-closed"


def test_a_last_step_that_closes_its_issue_ends_in_done(world):
    world.next(next="review")
    world.deliver(Closed(at=int(world.now)))
    assert world.next() == "done"


def test_a_closing_from_before_a_fresh_run_does_not_stop_it(world):
    world.deliver(Closed(at=int(world.now)))
    world.say("/cancel")
    world.wait(1)
    assert world.start(fresh=True).next() == "plan"


def test_only_runs_that_wait_on_nobody_expire(world):
    days = 86_400
    world.say("/pause")
    world.wait(1000 * days)
    assert (world.outcome.expired, world.outcome.due) == (False, None)
    world.say("/cancel")
    assert world.outcome.due == world.now + 90 * days
    world.wait(90 * days - 1)
    assert not world.outcome.expired
    world.wait(1)
    assert world.outcome.expired


@pytest.mark.parametrize(
    ("body", "expires"), [("/help", True), ("/pause", False), ("/steer x", False), ("/redo plan", False)]
)
def test_an_issue_without_a_run_is_kept_while_it_holds_something(body, expires):
    world = World()
    world.say(body)
    world.wait(91 * 86_400)
    assert world.outcome.expired is expires


@pytest.mark.parametrize(
    ("flag", "reason"), [("catching_up", "syncing"), ("unprocessed", "syncing"), ("on_hold", "hold")]
)
def test_no_step_starts_while_the_server_is_unsure_and_the_report_is_kept(world, flag, reason):
    setattr(world.context, flag, True)
    assert world.next(cost=2, next="review") == reason
    setattr(world.context, flag, False)
    assert world.again(finished=1, cost=2, next="review") == "review"
    assert world.shown.run.spent == 2


def test_status_says_when_the_server_holds_the_run(world):
    world.context.on_hold = True
    world.say("/status")
    assert "holding runs" in world.replies[0]


def test_a_hold_hides_neither_an_abort_nor_the_end(world):
    world.context.on_hold = True
    world.say("/abort")
    assert world.next() == "operator-abort"
    world.say("/cancel")
    assert world.next() == "cancelled"
