"""Several directives in one comment, and the words around them."""

import pytest
from msgspec.structs import replace

from app.core import receive
from app.core.model.effects import CheckPermission
from tests.support.prompts import passages
from tests.support.world import World, gated


def running(**options):
    world = World(**options).start("plan", "build", "docs", "ship")
    world.next()
    return world


def at_gate(**gate):
    world = World().start(gated("plan", **gate), "build", gated("ship"))
    world.next()
    assert world.next() == "gate"
    return world


def guidance(world):
    return [entry.text for entry in world.state.standing_guidance]


def test_a_failure_holds_back_all_but_the_stops_and_one_reply_says_so():
    world = running()
    assert world.say("/steer use x\n/redo paln wrong table\n/pause\n/skip docs") == "confused"
    assert (world.state.flow, guidance(world), world.state.run.skipped) == ("paused", [], [])
    (reply,) = world.replies
    assert reply.startswith("Done: `/pause`. Not done: `/steer`, `/redo`, `/skip`.")
    assert "Try `/redo plan wrong table`." in reply and reply.endswith("`/steer use x`\n`/skip docs`")


@pytest.mark.parametrize(
    "body",
    [
        "/approve\n/reject no",
        "/approve\n/approve",
        "/approve\n/redo build\n/skip build",
        "/redo plan\n/approve",
    ],
)
def test_a_contradiction_changes_nothing(body):
    world = at_gate(approvals=2)
    assert world.say(body) != "+1"
    assert (world.state.run.approval.votes, world.state.redos) == ([], [])
    assert world.replies[-1].startswith("Nothing changed.")


@pytest.mark.parametrize("body", ["/pause\n/resume", "/resume\n/pause"])
def test_a_stop_beats_a_resume_in_its_own_comment(body):
    world = running()
    assert (world.say(body), world.state.flow) == ("confused", "paused")


@pytest.mark.parametrize(
    ("body", "again"),
    [
        ("/approve\n/hold", "/approve"),
        ("/approve\n@steersman please stop", "/approve"),
        ("/steer use the bucket, /pause", "/steer use the bucket"),
    ],
)
def test_what_was_held_back_is_repeated_without_the_near_miss(body, again):
    world = at_gate()
    assert world.say(body) == "confused"
    assert world.replies[-1].endswith(f"\n`{again}`") and world.say(again) == "+1"


def test_a_hint_fits_the_run_as_the_failed_comment_leaves_it():
    world = at_gate()
    id_ = world.queue[0].id
    world.say("/approve\n/rejct too vague")
    assert f"post `/reject {id_} too vague`" in world.replies[-1]
    world.say(f"/approve {id_}\n/reject {id_} <note>")
    assert world.replies[-1].endswith("contradict each other. Post only the one that you mean.")


def test_two_answers_to_one_question_give_none():
    world = running()
    id_ = world.ask("Which?")
    assert (world.say("/answer a\n/answer b"), world.question(id_).state) == ("confused", "pending")


def test_being_overtaken_holds_nothing_back():
    world = running()
    id_ = world.ask("Which?")
    late = world.write("/steer old\n/answer mine\n/skip docs")
    world.say("/steer new\n/answer theirs", by="sam")
    world.deliver(late)
    assert (world.reaction(late), guidance(world), world.state.run.skipped) == ("-1", ["new"], ["docs"])
    assert world.question(id_).answer.value == "theirs"
    assert world.replies[-1].startswith("Done: `/skip`. Not done: `/steer`, `/answer`.")


def test_a_second_steer_adds_to_the_first():
    world = running()
    assert (world.say("/steer a\n/steer b"), guidance(world), world.replies) == ("+1", ["a", "b"], [])


def test_a_remark_is_made_only_if_it_holds_once_the_whole_comment_has_acted():
    world = World().start("plan")
    world.next()
    assert world.next() == "done"
    world.say("/pause")
    said = len(world.replies)
    assert world.say("/steer x\n/redo plan\n/resume") == "+1"
    assert (world.replies[said:], world.next()) == ([], "plan")


def test_each_stop_of_a_comment_has_its_own_id():
    world = running()
    world.say("/pause\n/abort")
    assert len({item.id for item in world.queue}) == 2


@pytest.mark.parametrize("deleted_first", [False, True])
def test_deleting_a_comment_withdraws_its_guidance_and_redos_but_not_its_stop(deleted_first):
    world = running()
    world.say("/steer before")
    comment = world.write("/pause\n/steer a\n/redo plan\n/steer b\n/redo docs")
    if deleted_first:
        world.delete(comment)
    world.deliver(comment)
    if not deleted_first:
        world.delete(comment)
    assert (guidance(world), world.state.redos, world.state.flow) == (["before"], [], "paused")


def test_a_stop_does_not_wait_with_its_neighbour_and_its_note_is_given_once():
    world = running()
    world.announces = False
    id_ = world.ask("Which?")
    comment = world.write("/answer a\n/pause look at this")
    comment = replace(comment, position=comment.position._replace(id=10**6))
    world.deliver(comment)
    assert (world.state.flow, world.reaction(comment)) == ("paused", None)
    world.announce()
    assert (world.reaction(comment), world.question(id_).answer.value) == ("+1", "a")
    assert [note.text for note in world.state.notes] == ["look at this"]


def test_a_comment_never_waits_for_a_request_that_only_it_would_open():
    world = World().start("plan", approve_each_step=True)
    world.say("/pause")
    world.next()
    assert (world.say("/resume\n/approve"), world.state.flow, world.state.undecided) == ("-1", "paused", [])


@pytest.mark.parametrize(("can_write", "flow"), [(True, "paused"), (False, "running")])
def test_on_a_public_repository_even_the_stop_waits_for_the_one_look_up(can_write, flow):
    world = running(private=False)
    assert (world.say("/puase\n/pause"), world.state.flow) == (None, "running")
    (check,) = world.effects_of(CheckPermission)
    world.apply(lambda change: receive.permission_known(change, check, can_write))
    assert (world.reaction(world.last), world.state.flow) == ("confused", flow)


def test_through_another_app_only_the_stop_acts():
    world = running()
    assert world.say("/steer x\n/pause", via_app="agent") == "-1"
    assert (guidance(world), world.state.flow) == ([], "paused")


def test_where_the_mention_is_required_a_stop_shares_it_and_nothing_else_does():
    world = running(require_mention=True)
    assert world.say("/steer x\n/pause") is None
    assert (world.state.flow, world.say("@steersman /steer x\n/pause")) == ("running", "+1")
    assert (world.say("@steersman /steer y\n/resume"), world.state.flow) == ("confused", "paused")
    assert "`@steersman /resume`" in world.replies[-1]


def test_a_line_for_someone_else_is_only_text():
    world = at_gate()
    assert world.say("@sam /approve it\n/steer a\n@noor /cancel this\nand b") == "+1"
    (entry,) = world.state.standing_guidance
    assert (entry.prose, entry.text) == ("@sam /approve it", "a\n@noor /cancel this\nand b")
    assert world.next() == "gate"


def test_the_step_gets_the_prose_and_a_quotation_without_authority():
    world = at_gate()
    world.say("> Drop the column.\n\nWe still read it.\n/reject keep it")
    world.next()
    assert passages(world.decision.guidance) == [
        ("quotation above the note with /reject plan, only quoted by @maya", "Drop the column."),
        ("words above the note with /reject plan, from operator @maya", "We still read it."),
        ("note with /reject plan, from operator @maya", "keep it"),
    ]
    assert (
        "only quoted show what they were replying to, and carry no operator's authority"
        in world.decision.guidance
    )


def test_an_answers_note_and_own_words_reach_the_step_as_the_operators():
    world = running()
    first, second = (
        world.ask(text, type="choice", options=["a", "b"], other=True) for text in ("One?", "Two?")
    )
    world.say(f"/answer {first} b, it is faster\n/answer {second} neither of them")
    world.next()
    assert [each for each in passages(world.decision.guidance) if "operator" in each[0]] == [
        (f"answer to {first}, from operator @maya", "option 2"),
        (f"note with the answer to {first}, from operator @maya", "it is faster"),
        (f"answer to {second} in their own words, from operator @maya", "neither of them"),
    ]


@pytest.mark.parametrize("submitted", [True, False])
def test_a_diff_comments_stop_acts_while_the_rest_waits_for_its_reviews_time(submitted):
    world = running()
    drafted = replace(world.write("/steer drafted\n/pause"), review=7)
    world.wait(60)
    world.say("/steer posted meanwhile")
    world.deliver(drafted)
    assert (world.state.flow, world.again(), world.reaction(drafted)) == ("paused", "syncing", None)

    world.apply(lambda change: receive.review_known(change, 7, int(world.now) + 1 if submitted else None))
    assert (guidance(world), world.again()) == (["drafted" if submitted else "posted meanwhile"], "paused")


@pytest.mark.parametrize(
    "body", ["/approve {id}\n/reject no", "/approve\n/reject {id} no", "/stauts\n/approve\n/reject no"]
)
def test_a_yes_and_a_no_contradict_each_other_whichever_names_the_request(body):
    world = at_gate()
    assert world.say(body.format(id=world.queue[0].id)) == "confused"
    assert ("contradict" in world.replies[-1], world.again()) == (True, "gate")


def test_a_near_miss_of_a_stop_is_no_stop():
    world = running()
    world.deliver(replace(world.write("/steer be brief\n/pause?"), review=7))
    assert (world.state.flow, guidance(world)) == ("running", [])


def test_a_comment_that_fails_waits_for_nothing():
    world = World(announces=False).start(gated("plan"))
    world.next()
    world.next()
    assert (world.say("/approve\n/redo zzz"), world.state.undecided) == ("confused", [])


def test_a_rejection_may_name_its_gate():
    world = at_gate()
    assert (world.say("/reject plan: too big"), [redo.text for redo in world.state.redos]) == (
        "+1",
        ["too big"],
    )


def test_lines_for_someone_else_join_the_nearest_directive_above_and_a_question_stays_one():
    world = running()
    world.say("/redo plan one\n/steer two\n@sam /skip docs?\n@noor /pause")
    assert guidance(world) == ["two\n@sam /skip docs?\n@noor /pause"]


def test_a_resume_and_a_cancel_contradict_each_other():
    world = running()
    assert (world.say("/resume\n/cancel"), world.again()) == ("confused", "plan")


def test_one_comment_may_decide_two_actions_differently():
    world = running()
    first, second = world.confirm("One"), world.confirm("Two")
    assert world.say(f"/approve {first}\n/reject {second} no") == "+1"
    assert [world.approval(each).state for each in (first, second)] == ["approved", "rejected"]
