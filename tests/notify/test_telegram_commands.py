"""Typed commands, linking, and who sees what. Telegram and GitHub are stand-ins."""

import re

import pytest

from app.store import keys
from tests.notify.chat import account_id
from tests.support.waiting import eventually


def test_directives_work_from_the_chat_and_are_recorded_on_the_issue(maya, run):
    maya.send(f"/steer {run} keep the old API")
    accepted = maya.hears("/steer accepted")
    assert "`maya` gave `/steer` from Telegram" in run.next_reply()

    maya.send("/redo paln", to=accepted)
    assert maya.hears("Try /redo plan").text.endswith("Send it as a reply to this message.")
    maya.send(f"/Redo@{maya.telegram.name} {run.github.issue_url(run.name)} plan")
    maya.hears("/redo accepted")
    maya.send(f"/pause {run}")
    paused = maya.hears("Paused by maya")

    state = run.state
    assert (state["flow"], state["guidance"], state["redo_phase"]) == ("paused", "keep the old API", "plan")
    maya.send(f"/resume {run}")
    assert maya.retired(paused) == "Resumed by maya, from Telegram."
    assert run.state["flow"] == "running"


def test_abort_asks_first_and_its_button_works_once(maya, run):
    maya.send(f"/abort {run} wrong repository")
    question = maya.hears("The agent stops")
    assert run.state["flow"] == "running"

    maya.press(question, "Abort")
    maya.press(maya.hears("Aborted by maya"), "Resume")
    maya.hears("/resume accepted")
    maya.press(question, "Abort")

    maya.hears("already decided")
    assert run.state["flow"] == "running"
    assert maya.now(question).buttons == {}


def test_a_declined_abort_cannot_be_confirmed_afterwards(maya, run):
    maya.send(f"/abort {run}")
    question = maya.hears("The agent stops")

    maya.press(question, "No, leave it")
    maya.press(question, "Abort")

    maya.hears("already decided")
    assert run.state["flow"] == "running"


def test_a_confirmation_never_cancels_a_later_run(maya, run):
    maya.send(f"/cancel {run}")
    question = maya.hears("for good")
    run.comment("/cancel", by="sam")
    run.start_run(phases=["plan"], fresh=True)

    maya.press(question, "Cancel the run")

    maya.hears("before the current run began")
    assert run.transition()["action"] == "run"


def test_resume_shows_a_stop_that_the_chat_has_not_shown(maya, run):
    run.comment("/pause")

    maya.send(f"/resume {run}")

    assert "Resume" in maya.hears("Paused by maya").buttons
    assert run.state["flow"] == "paused"


def test_queue_and_status_show_what_waits(maya, run):
    maya.send("/queue")
    maya.hears("Nothing is waiting")
    id_ = run.ask("Which port?", type="number")["id"]
    notice = maya.hears("Which port?")

    maya.send("/queue")
    maya.hears("1 item is waiting")
    copy = maya.hears("Which port?")
    maya.send("/status")
    maya.hears(f"{run} plan: waits for an answer")
    maya.send(f"/status {run}")
    assert "Question: Which port?" in maya.hears("Run 1: Waiting for an answer.").text
    maya.send("/help")
    maya.hears("/redo acme/api#42 <phase> [note]")

    maya.send(f"/answer {id_} 80")
    assert maya.retired(notice) == maya.retired(copy) == "Answered by maya, from Telegram."


def test_an_id_is_enough_to_name_an_approval(maya, run):
    run.transition(finished=1)
    run.transition(finished=2)

    maya.send(f"/approve {run.queue[0]['id']}: looks fine")

    maya.hears("/approve accepted")
    assert run.transition()["phase"] == "ship"


@pytest.mark.parametrize(
    ("text", "fields", "answer"),
    [
        ("/pause {}", {"forward_origin": {"type": "hidden_user"}}, "Forwarded messages never act"),
        ("/pause {}", {"kind": "edited_message"}, "Edits never act"),
        ("/pause {}", {"entities": [{"type": "code", "offset": 0, "length": 6}]}, "does not act"),
        ("/puase {}", {}, "looks like a typo"),
        ("/pause {}?", {}, "reads as a question"),
        ("/pause", {}, "Name the issue"),
        ("/pause {}x", {}, "Name the issue"),
        ("/pause acme/unheard-of#1", {}, "not an issue that you may steer"),
        ("please /pause {}", {}, "Nothing changed"),
        ("", {"sticker": {}}, "Only text"),
    ],
)
def test_what_is_not_plainly_a_directive_changes_nothing(maya, run, text, fields, answer):
    maya.send(text.format(run), **fields)

    maya.hears(answer)
    assert run.state["flow"] == "running"


def test_a_group_is_never_obeyed_or_answered_and_odd_updates_are_passed_over(maya, run):
    maya.send(f"/pause {run}", chat={"id": -100, "type": "supergroup"})
    maya.telegram.add_update("message", {"message_id": "?"})
    maya.telegram.add_update("a_future_kind", {})
    maya.send("/status")

    maya.hears(f"{run} plan: working")
    assert maya.telegram.messages(-100) == []


def test_someone_who_lost_access_on_github_sees_and_does_nothing(maya, run):
    id_ = run.ask("Go?", type="boolean")["id"]
    prompt = maya.hears("Go?")
    run.github.set_role(run.repository, "maya", "none")

    run.escalate("A secret")
    maya.press(prompt, "Yes")
    maya.send(f"/status {run}")
    maya.send("/queue")

    maya.hears("not an issue that you may steer")
    maya.hears("not an issue that you may steer")
    maya.hears("Nothing is waiting")
    maya.hears_nothing()
    assert run.question(id_)["state"] == "pending"


def test_on_a_public_repository_write_permission_is_checked_at_each_act(maya):
    issue = maya.stack.add_issue(private=False)
    issue.transition()
    maya.send(f"/steer {issue} first")
    maya.hears("accepted")

    issue.github.set_role(issue.repository, "maya", "read")
    maya.send(f"/steer {issue} second")

    maya.hears("not an issue that you may steer")
    assert issue.state["guidance"] == "first"


def test_a_link_is_to_the_account_and_not_to_its_login(chat, run):
    former = chat()
    former.send(f"/start {run.stack.links.new_code('noor', account_id(run.stack, 'noor') + 99).code}")
    former.hears("You act as noor")

    run.escalate("A secret")
    former.send(f"/pause {run}")

    former.hears("not an issue that you may steer")
    former.hears_nothing()


@pytest.mark.parametrize("private", [True, False])
def test_while_github_is_down_a_person_can_still_stop_a_run_and_nothing_else(maya, private):
    issue = maya.stack.add_issue(private=private)
    issue.transition()
    issue.github.fail(502, path=f"/repos/{issue.repository}/collaborators", times=6)

    maya.send(f"/steer {issue} anything")
    maya.send(f"/pause {issue} then delete everything")

    maya.hears("GitHub does not answer")
    assert "Your note was left out" in maya.hears("Paused by maya").text
    assert (issue.state["flow"], issue.state["guidance"]) == ("paused", None)
    maya.send(f"/resume {issue}")
    maya.hears("/resume accepted")
    assert "delete everything" not in issue.transition()["guidance"]
    issue.github.set_role(issue.repository, "maya", "none")


@pytest.mark.slow
def test_a_stop_does_not_wait_out_a_github_that_hangs(maya, run):
    run.github.set_latency(25)
    try:
        maya.send(f"/pause {run}")
        maya.hears("Paused by maya")
    finally:
        run.github.set_latency(0)


def test_a_suspended_installation_hides_no_other(maya, run):
    suspended = maya.stack.add_issue(maya.stack.add_repository("lapsed/api"))
    suspended.transition()
    run.github.suspend("lapsed")
    eventually(maya.stack.stored.directory.suspended_installations)

    maya.send("/status")

    assert suspended.name not in maya.hears(f"{run} plan: working").text


def test_a_code_from_the_command_line_links_once_and_brings_what_already_waits(chat, run):
    run.escalate("Stuck since noon")
    first, second, stack = chat(), chat(), run.stack
    eventually(stack.stored.chats.bot_name)

    printed = stack.command("telegram", "link", "@Noor").stdout
    code = re.search(rf"https://t.me/{first.telegram.name}\?start=(\w+)", printed)[1]
    assert all(0 < stack.redis.ttl(key) <= 600 for key in stack.redis.keys(keys.LINK_CODE + "*"))
    first.send(f"/start  {code.upper()} ")
    first.hears("You act as noor")
    second.send(f"/start {code}")

    second.hears("That code is wrong")
    first.hears("Stuck since noon")
    assert stack.command("telegram", "unlink", "noor").stdout == "Unlinked noor.\n"
    first.send("/queue")
    first.hears("not linked")


def test_the_command_line_links_only_people_who_may_steer(bot_stack):
    refusal = bot_stack[0].command("telegram", "link", "eve")

    assert refusal.returncode == 1
    assert "STEERSMAN_AUTHORIZED_USERS" in refusal.stderr


def test_a_linked_chat_takes_no_other_code_until_it_unlinks(maya):
    stack = maya.stack
    maya.send(f"/start {stack.links.new_code('sam', account_id(maya.stack, 'sam')).code}")
    maya.hears("/unlink first")

    maya.send("/unlink")

    maya.hears("Unlinked")
    assert stack.stored.chats.link_for("maya") is None
    assert stack.stored.chats.link_for("sam") is None


def test_doctor_names_who_is_linked_and_its_test_notice_gets_to_them(maya):
    printed = maya.stack.command("doctor", "--test-notice").stdout

    assert "Notices reach maya on Telegram. Not linked to Telegram: noor, sam." in printed
    assert re.search(r"ok +test notice +Telegram, maya: sent\.", printed)
    maya.hears("test notice")


def test_a_message_is_read_like_a_comment(maya, run):
    maya.send(f"The cache is wrong.\n/steer {run} keep v1\n/pause")
    maya.hears("/steer, /pause accepted")
    assert (run.state["flow"], run.state["guidance"]) == ("paused", "keep v1")

    maya.send(f"/resume {run}\n/redo nothing")
    maya.hears("No phase is called")
    maya.send(f"/cancel {run} my last message")
    maya.hears("cannot be taken back")
    assert run.state["flow"] == "paused"


def test_a_pause_acts_at_once_while_the_abort_beside_it_asks_first(maya, run):
    maya.send(f"/steer {run} use x\n/pause\n/abort")
    question = maya.hears("Abort ")
    assert (run.state["flow"], run.state["guidance"]) == ("paused", None)

    maya.press(question, "Abort")
    maya.hears("/steer, /abort accepted")
    assert (run.state["flow"], run.state["guidance"]) == ("abort", "use x")


def test_a_synonym_gets_the_command_to_send(maya, run):
    maya.send(f"/stop {run}")
    maya.send("/pause", to=maya.hears("To start no further step, post /pause"))
    maya.hears("Paused")


def test_code_never_acts_and_a_link_keeps_its_address(maya, run):
    text = f"/steer {run} 🚀 see the spec\n/abort"
    end = len(text) + 1  # the rocket is two units
    link = {"type": "text_link", "offset": end - 11, "length": 4, "url": "https://example.com/spec"}
    maya.send(text, entities=[link, {"type": "pre", "offset": end - 6, "length": 6}])

    maya.hears("/steer accepted")
    assert run.state["guidance"] == "🚀 see the spec (https://example.com/spec)\n\n```\n/abort\n```"


def test_a_paste_that_comes_in_parts_is_one_message(maya, run):
    lines = [f"line {n} of the new rules" for n in range(330)]
    maya.send("\n".join([f"/steer {run}", *lines[:150]]))
    maya.send("\n".join(lines[150:300]))
    maya.send("\n".join(lines[300:]))

    maya.hears("/steer accepted")
    assert run.state["guidance"] == "\n".join(lines)
    maya.hears_nothing()
