import pytest

from app.core.directives.pause import CLOSING
from app.core.directives.steer import MOST_NOTES
from app.core.model.change import Conflict
from app.core.model.inputs import Closed
from tests.support.scenes import running, skewed
from tests.support.world import World, gated, replace


@pytest.fixture
def world():
    world = World().start("plan", "build", "review")
    assert world.next() == "plan"
    return world


def test_the_cancel_that_ended_a_run_does_not_end_the_next_when_it_is_delivered_again():
    world = World().start("plan")
    world.say("/cancel")
    world.start(fresh=True).deliver(world.last)
    assert world.next() == "plan"


def test_a_resume_with_an_id_settles_that_escalation_and_not_its_neighbour():
    world = World()
    first, second = world.escalate("one").id, world.escalate("two").id
    world.say(f"/resume {first}")
    assert [item.id for item in world.queue] == [second]


def test_a_resume_that_names_nothing_open_is_refused_on_a_closed_issue_too():
    world = World().start("plan")
    world.deliver(Closed(at=int(world.now)))
    assert world.say("/resume e-2222") == "-1"


def test_last_applied_counts_a_redo_but_not_a_rejection():
    world = World().start(gated("plan"))
    for body, applied in (("/reject no", None), ("/redo plan", int(world.now))):
        while world.next() != "gate":
            pass
        world.say(body)
        assert (world.next(), world.state.last_applied) == ("plan", applied)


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
        assert world.say(f"/pause why{n}") == "+1"
    assert len(world.replies) == 1 and "was dropped" in world.replies[0]
    world.say("/resume")
    world.next()
    assert "why0\n" not in world.decision.guidance and "why1\n" in world.decision.guidance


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
    for body in ("/steer be brief", "/cancel", "/pause"):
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


@pytest.mark.parametrize("verb", ["/pause", "/abort"])
def test_a_stop_that_no_longer_stands_gets_no_thumbs_up(verb):
    world = running()
    late = world.write(verb)
    world.act(verb, by="sam")
    world.act("/resume", by="noor", displayed=(world.queue[0].id,))
    world.deliver(late)
    assert (world.shown.flow, world.reaction(late)) == ("running", "-1")
    assert world.replies[-1] == "A newer `/resume` from `noor` stands."


@pytest.mark.parametrize("stop", ["escalation", "timed_out"])
def test_a_resume_that_we_had_before_the_stop_never_settles_it_whatever_its_time_says(stop):
    world = running()
    world.deliver(skewed(world.write("/resume"), 5))
    world.escalate() if stop == "escalation" else world.ask("Which?", ttl=1)
    world.wait(1)
    assert world.again() == stop
    world.wait(5)
    world.say("/resume")
    assert world.again() == "plan"


def test_a_resume_that_came_too_early_is_told_which_stop_is_left():
    world = running()
    early = world.write("/resume")
    stop = world.escalate()
    world.deliver(early)
    assert world.replies == [f"The run still waits for a decision. To go on, post `/resume {stop.id}`."]


def test_a_resume_is_not_told_that_the_run_waits_while_it_may_yet_count():
    world = running()
    world.announces = False
    world.escalate()
    assert (world.say("/resume"), world.replies) == ("+1", [])


@pytest.mark.parametrize("stop", ["/pause", "/abort"])
@pytest.mark.parametrize("late", [False, True])
def test_a_cancel_clears_the_stops_before_it_so_the_fresh_run_starts(world, stop, late):
    first, cancel = world.write(stop), world.write("/cancel")
    for comment in (cancel, first) if late else (first, cancel):
        world.deliver(comment)
    world.start(fresh=True)
    assert (world.next(), world.state.labelled) == ("plan", False)
    assert world.replies == ["A newer `/cancel` from `maya` stands."] * late


@pytest.mark.parametrize("stop", ["/pause", "/abort"])
def test_a_stop_on_a_finished_run_says_that_it_had_finished(world, stop):
    while world.next() != "done":
        pass
    assert world.say(stop) == "+1"
    assert world.replies == [
        "The run had already finished. This stop holds whatever starts here next, until `/resume`."
    ]


def test_a_stop_that_was_overtaken_is_told_so_even_while_a_newer_one_stands(world):
    late = world.write("/pause")
    world.say("/resume")
    world.say("/pause", "sam")
    world.deliver(late)
    assert (world.reaction(late), world.state.flow) == ("-1", "paused")


def test_an_abort_that_was_overtaken_abandons_no_question(world):
    late = world.write("/abort")
    world.say("/resume")
    id_ = world.ask("Which?")
    world.deliver(late)
    assert world.question(id_).state == "pending"


def test_a_cancel_abandons_the_open_questions(world):
    id_ = world.ask("Which?")
    world.say("/cancel")
    assert world.question(id_).state == "abandoned"


@pytest.mark.parametrize(
    ("named", "then"), [("{id}", "cancelled"), ("plan", "cancelled"), ("build", "gate"), ("a-2222", "gate")]
)
def test_a_cancel_may_name_only_what_waits(named, then):
    world = running(gated("plan"), "build")
    world.next()
    world.say(f"/cancel {named}".format(id=world.queue[0].id))
    assert world.again() == then


def test_a_later_run_can_be_cancelled_too(world):
    world.say("/cancel")
    world.start(fresh=True).wait(1)
    assert (world.say("/cancel"), world.again()) == ("+1", "cancelled")


def test_a_resume_by_id_is_not_overtaken_by_a_newer_pause(world):
    resume = world.write(f"/resume {world.escalate().id}")
    world.say("/pause")
    world.deliver(resume)
    assert (world.reaction(resume), [card.kind for card in world.queue]) == ("+1", ["paused"])


def test_a_resume_by_id_leaves_a_closed_issue_closed(world):
    id_ = world.escalate().id
    world.deliver(Closed(at=int(world.now)))
    world.wait(1)
    assert (world.say(f"/resume {id_}"), world.again()) == ("+1", "issue-closed")


def test_a_late_resume_is_not_overtaken_by_a_stop_that_has_been_lifted(world):
    late = world.write("/resume")
    world.say("/pause")
    world.say("/resume")
    world.deliver(late)
    assert world.reaction(late) == "+1"


@pytest.mark.parametrize("body", ["/resume {id}", "/skip review"])
def test_a_resume_by_id_and_a_skip_get_their_rocket_at_the_next_step(world, body):
    id_ = world.escalate().id
    world.say(body.format(id=id_))
    given = world.last
    world.act("/resume", displayed=(id_,))
    assert world.reactions(given) == ["+1"]
    world.next()
    assert world.reactions(given) == ["+1", "rocket"]


@pytest.mark.parametrize(
    ("body", "warned"), [("/resume", True), ("/resume use sqlite", False), ("Use sqlite.\n\n/resume", False)]
)
def test_a_resume_is_warned_only_if_it_leaves_an_escalations_question_unanswered(world, body, warned):
    id_ = world.escalate("Which database?").id
    assert (world.say(body), any(id_ in reply for reply in world.replies)) == ("+1", warned)


def test_a_resume_says_that_a_gate_still_waits():
    world = World(announces=False).start(gated("plan"))
    world.next()
    world.next()
    assert world.say("/resume") == "+1"
    assert f"/approve {world.queue[0].id}" in world.replies[-1]


def test_a_displayed_closing_that_has_been_lifted_leaves_nothing_to_resume(world):
    assert not world.act("/resume", displayed=(CLOSING,)).accepted
    assert not World().act("/resume", displayed=(CLOSING,)).accepted


def test_of_two_cancels_the_earlier_one_ended_the_run_whichever_is_delivered_first(world):
    first, second = world.write("/cancel", "sam"), world.write("/cancel", "noor")
    world.deliver(second)
    world.deliver(first)
    assert world.state.run.cancel.by == "sam"
