"""The web and chats go through the same rules as a comment, with no comment id to order them by."""

import pytest

from app.core.comments.parse import read_comment
from app.core.directives import dispatch
from app.core.directives.pause import CLOSING
from app.core.model.effects import Reply
from app.core.model.inputs import Author, Closed, Reading
from tests.support.scenes import running
from tests.support.world import World


@pytest.mark.parametrize(("can_write", "flow"), [(True, "paused"), (False, "running"), (None, "running")])
def test_from_another_surface_unknown_write_permission_is_none(can_write, flow):
    world = World(private=False)
    author = Author(login="maya", id=1, can_write=can_write)
    act = dispatch.Act(surface="web", reading=read_comment("/pause", dispatch.VERBS)[0])
    verdict = world.apply(lambda change: dispatch.obey_person(change, author, act))
    assert (world.shown.flow, "write permission" in (verdict.reply or "")) == (flow, not can_write)


def test_another_surface_leaves_a_record_of_each_change_and_of_nothing_else():
    world = World()
    for body in ("/status", "/help", "/cancel", "/steer a", "/steer b"):
        world.act(body, run=0)
    assert len({reply.key for reply in world.effects_of(Reply)}) == len(world.replies) == 2


@pytest.mark.parametrize(
    ("shape", "typed", "words"),
    [
        ({"type": "choice", "options": ["orders", "users"]}, "2", "users"),
        ({"type": "choice", "options": ["orders", "users"]}, "2, it is smaller", "users\nit is smaller"),
        ({"type": "multi", "options": ["eu", "us", "ap"]}, "3 1", "eu, ap"),
        ({"type": "boolean"}, "n", "no"),
    ],
)
def test_a_typed_answer_goes_on_record_by_its_words(shape, typed, words):
    world = World().start("plan")
    world.next()
    id_ = world.ask("Which?", **shape)
    assert world.act(f"/answer {id_} {typed}", surface="telegram").accepted
    assert world.replies[-1] == f"`maya` gave `/answer` from Telegram:\n\n```text\n{id_} {words}\n```"


def test_a_stop_from_another_surface_outranks_comments_still_on_their_way():
    world = World()
    resume = world.write("/resume")
    assert world.act("/pause").accepted
    world.deliver(resume)
    assert world.shown.flow == "paused"
    assert world.replies[0] == "`maya` gave `/pause` from the web inbox."


def test_a_stop_sorts_after_every_mark_even_when_our_clock_is_behind():
    world = World()
    world.context.now += 100
    world.say("/resume")
    world.context.now -= 100
    world.act("/abort")
    assert world.shown.flow == "abort"


def test_a_resume_clears_only_the_stops_that_were_displayed():
    world = World()
    unseen = world.write("/abort")
    world.say("/pause")
    displayed = tuple(item.id for item in world.queue)
    world.deliver(unseen)

    assert world.act("/resume", displayed=displayed).accepted
    assert [item.kind for item in world.queue] == ["abort"]
    world.say("/pause")
    assert not world.act("/resume", displayed=displayed).accepted


def test_a_resume_lifts_a_closing_only_if_that_was_displayed():
    world = World().start("plan")
    world.say("/pause")
    displayed = tuple(item.id for item in world.queue)
    world.deliver(Closed(at=int(world.now)))
    world.wait(1)
    world.act("/resume", displayed=displayed)
    assert world.next() == "issue-closed"
    world.act("/resume", displayed=(CLOSING,))
    assert world.next() == "plan"


def test_messages_that_waited_apply_in_the_order_written():
    world = World()
    written_at = world.now
    world.wait(60)
    for body, later in (("/steer a", 0), ("/steer b", 1), ("/steer c", 1)):
        assert world.act(body, written_at=written_at + later).accepted
    assert world.shown.guidance == "c"


def test_the_same_key_acts_once():
    world = World().start("plan", "build")
    world.next()
    world.act("/redo plan", key="message-1")
    assert world.next() == "plan"
    world.act("/redo plan", key="message-1")
    assert world.next() == "build"


def test_a_message_that_waited_does_not_beat_newer_guidance():
    world = World()
    written_at = world.now
    world.wait(60)
    world.say("/steer new")
    assert not world.act("/steer old", written_at=written_at).accepted
    assert world.shown.guidance == "new"


def test_a_page_of_an_earlier_run_may_only_stop_the_current_one():
    world = World().start("plan")
    world.say("/cancel")
    world.start(fresh=True)
    assert [world.act(body, run=1).accepted for body in ("/cancel", "/redo plan", "/pause")] == [
        False,
        False,
        True,
    ]


def test_the_allowlist_and_write_permission_apply_on_every_surface():
    assert not World().act("/pause", by="mallory").accepted
    assert not World(private=False).act("/pause").accepted


def second_run():
    world = running()
    world.say("/cancel")
    world.start(fresh=True).wait(1)
    return world


def test_a_page_of_the_current_run_may_do_anything():
    assert second_run().act("/steer be brief", run=2).accepted


def test_from_a_page_of_an_earlier_run_a_stop_acts_without_its_neighbours():
    world = second_run()
    assert world.act("/steer be brief", run=1).reaction == "-1"
    world.act("/steer be brief\n/pause", run=1)
    assert (world.state.flow, world.state.guidance) == ("paused", [])


def test_a_stop_that_waited_acts_from_when_it_is_read():
    world = running()
    written_at = world.now
    world.wait(60)
    world.say("/resume")
    assert (world.act("/pause", written_at=written_at).accepted, world.state.flow) == (True, "paused")


def test_a_message_with_no_directive_changes_nothing():
    world = World()
    assert (world.act("@steersman hello").reaction, world.events) == ("confused", [])


def test_only_a_typed_message_is_told_what_to_type():
    typed, pressed = (World().act("/cancel", typed=typed).reply for typed in (True, False))
    assert ("`/abort`" in typed, "/abort" in pressed) == (True, False)


def test_a_value_from_a_form_is_checked_and_goes_on_record_under_its_own_question():
    world = running()
    world.say(f"/answer {world.ask('Why?')} because")
    world.ask("When?", default="never", ttl=1)
    world.wait(1)
    id_ = world.ask("How many?", type="number")

    def press(value):
        act = dispatch.Act(
            surface="web", reading=Reading(verb="answer", request=id_, value=value, note="at most")
        )
        return world.apply(lambda change: dispatch.obey_person(change, Author(login="maya", id=1), act))

    assert [press("many").reaction, press(12).reaction] == ["confused", "+1"]
    answer = world.question(id_).answer
    assert (answer.value, answer.said.text) == (12, "at most")
    assert f"{id_} 12" in world.replies[-1]
