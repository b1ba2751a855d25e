"""Who is heard, what they are told, and where their notes go."""

import pytest

from app.core.comments.parse import read_comment
from app.core.directives import access, dispatch
from app.core.model.effects import Reply
from app.core.model.inputs import Author, Closed
from tests.support.world import World, gated


@pytest.mark.parametrize(
    ("body", "reaction", "told"),
    [
        ("/cancel", "-1", "no run to cancel"),
        ("/skip plan", "-1", "no run in progress"),
        ("/answer yes", "-1", "No question is open"),
        ("/approve", "-1", "Nothing is waiting for approval"),
        ("/approve a-2222", "-1", "`a-2222` is not an open approval"),
        ("/resume e-2222", "-1", "`e-2222` is not an open escalation"),
        ("/dismiss f-2222", "-1", "`f-2222` is not an open flag"),
        ("/dismiss", "confused", "Nothing is flagged"),
        ("/steer", "confused", "Say what the guidance is"),
        ("/redo plna", "confused", "`plna`. Try `/redo plan`"),
        ("/puase", "confused", "typo, so nothing changed. To act, open a new comment with `/pause`"),
        ("/status", "+1", "run"),
        ("/help", "+1", "`/pause`"),
    ],
)
def test_before_any_run_a_directive_is_told_where_things_stand(body, reaction, told):
    world = World()
    assert (world.say(body), told in world.replies[-1]) == (reaction, True)


def test_at_a_gate_each_reply_names_the_request_and_the_way_on():
    world = World().start(gated("plan", approvals=2, exclude=["noor"]), "build")
    world.next()
    early = world.write("/approve")
    world.next()
    id_ = world.state.run.approval.id
    world.deliver(early)
    assert f"comment `/approve {id_}`" in world.replies[-1]
    for body, by, told in (
        ("/approve a-2222", "maya", f"open one takes `/approve {id_}`"),
        ("/approve", "noor", f"`{id_}` is for `maya`, `sam`"),
        ("/reject", "maya", f"`/reject {id_} "),
        ("/skip plan", "maya", "`plan` cannot be skipped: it has a gate"),
        ("/approve", "maya", f"`{id_}` needs 1 more"),
        ("/approve", "maya", f"You have already approved `{id_}`"),
    ):
        world.say(body, by)
        assert told in world.replies[-1]
    world.say("/approve", "sam")
    for body, told in ((f"/approve {id_}", "already approved"), ("/approve a-2222", "not an open approval")):
        world.say(body)
        assert told in world.replies[-1]


def test_a_reply_about_a_question_names_the_one_that_is_meant():
    world = World()
    early = world.write("/answer yes")
    first = world.ask("First?", respondents=["sam"])
    world.deliver(early)
    assert f"comment `/answer {first} " in world.replies[-1]
    second = world.ask("Second?")
    for body, told in (
        ("/answer yes", f"`/answer {second} "),
        ("/answer q-2222 yes", "`q-2222` is not an open question"),
        (f"/answer {first} yes", f"`{first}` is for `sam`"),
    ):
        world.say(body)
        assert told in world.replies[-1]
    for body in (f"/answer {first} yes", f"/answer {second} yes", "/answer no"):
        world.say(body, "sam")
    assert f"already answered `{second}`" in world.replies[-1]
    assert (world.state.run.answers_accepted, world.state.run.answers_rejected) == (2, 5)


@pytest.mark.parametrize("body", ["/abort", "/unsteer", "/skip build", "/cancel"])
def test_a_note_reaches_the_next_step_whichever_directive_carried_it(body):
    world = World().start("plan", "build")
    world.say(f"{body} mind the index")
    world.say("/resume")
    world.start(fresh=body == "/cancel")
    assert "mind the index" in world.transition().guidance


def test_a_finished_run_has_nothing_to_skip():
    world = World().start("plan", "build")
    world.say("/cancel")
    assert world.say("/skip build") == "-1"


def test_a_comment_from_before_the_first_run_applies_to_it():
    world = World()
    cancel = world.write("/cancel")
    world.wait(5)
    world.start("plan").deliver(cancel)
    assert (world.next(), world.shown.run.status) == ("cancelled", "cancelled")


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


@pytest.mark.parametrize(
    ("body", "author", "reaction", "told"),
    [
        ("/resume", {"via_app": "other"}, "-1", "App `other`"),
        ("/resume", {"via_app": "trusted"}, "+1", None),
        ("/resume", {"this_minute": 1}, "+1", None),
        ("/resume", {"this_minute": 2}, "-1", "more than 1 "),
        ("/pause", {"via_app": "other", "this_minute": 2}, "+1", None),
        ("/pause", {"known_id": 77}, "-1", "another account"),
        ("/pause", {"can_write": False}, "+1", None),
        ("/pause", {"edited": True}, None, "Edits never act"),
    ],
)
def test_apps_haste_and_edits_limit_what_a_listed_person_may_do(body, author, reaction, told):
    world = World(trusted_apps={"trusted"}, directives_per_minute=1)
    assert world.say(body, **author) == reaction
    assert [told in reply for reply in world.replies] == ([True] if told else [])


def test_a_rate_limit_of_zero_is_no_limit():
    assert World(directives_per_minute=0).say("/resume", this_minute=1000) == "+1"


def test_a_stranger_is_told_once_and_only_for_a_real_directive_on_a_private_repository():
    private, public = World(), World(private=False)
    public.say("/pause", "stranger")
    private.say("/puase", "stranger")
    private.say("/pause", "stranger", edited=True)
    assert public.effects == private.effects == []
    assert [(private.say("/pause", "stranger"), len(private.replies)) for _ in range(2)] == [("-1", 1)] * 2


@pytest.mark.parametrize(
    ("login", "private", "read"),
    [("maya", False, True), ("stranger", True, True), ("stranger", False, False)],
)
def test_only_a_stranger_on_a_public_repository_goes_unread(login, private, read):
    assert access.is_worth_reading(login, frozenset({"maya"}), private=private) is read


def test_where_our_mention_is_required_only_ours_is_heard_and_replies_carry_it():
    world = World(require_mention=True)
    assert [world.say(f"{to}/pause") for to in ("", "@other ", "@steersman ")] == [None, None, "+1"]
    world.say("@steersman /steer")
    assert "`@steersman /steer keep" in world.replies[-1]
    assert world.transition().clears == "@steersman /resume"


def test_only_so_many_directives_wait_for_github_but_a_stop_always_may(monkeypatch):
    monkeypatch.setattr(dispatch, "MOST_UNDECIDED", 2)
    world = World(private=False)
    assert [world.say(body) for body in ("/steer a", "/steer b", "/steer c")] == [None, None, "-1"]
    assert "Too many" in world.replies[0]
    stop = world.write("/pause")
    world.deliver(stop)
    assert (world.reaction(stop), len(world.state.undecided)) == (None, 3)


@pytest.mark.parametrize(("can_write", "flow"), [(True, "paused"), (False, "running"), (None, "running")])
def test_from_another_surface_unknown_write_permission_is_none(can_write, flow):
    world = World(private=False)
    author = Author(login="maya", id=1, can_write=can_write)
    act = dispatch.Act(author=author, surface="web", reading=read_comment("/pause", dispatch.VERBS))
    verdict = world.apply(lambda change: dispatch.obey_person(change, act))
    assert (world.shown.flow, "write permission" in (verdict.reply or "")) == (flow, not can_write)


def test_another_surface_leaves_a_record_of_each_change_and_of_nothing_else():
    world = World()
    for body in ("/status", "/help", "/cancel", "/steer a", "/steer b"):
        world.act(body, run=0)
    assert len({reply.key for reply in world.effects_of(Reply)}) == len(world.replies) == 2
