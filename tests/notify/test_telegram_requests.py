"""Questions, approvals and stops, from the notice to the retired prompt. Telegram and GitHub are stand-ins."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.waiting import eventually

PLAN = (Path(__file__).parents[1] / "cases/plan.md").read_text()
HOSTILE = '<b>hi</b> & <a href="http://evil.test">x</a> /abort @everyone http://evil.test `*_[ \u202e'


def at_the_gate(run, **evidence):
    run.transition(finished=1)
    assert run.transition(finished=2, evidence=evidence)["reason"] == "gate"


@pytest.mark.main_path
@pytest.mark.parametrize(
    ("shape", "label", "value"),
    [
        pytest.param(
            {"type": "choice", "options": ["sqlite", "postgres"]}, "2. postgres", "postgres", id="choice"
        ),
        pytest.param({"type": "choice", "options": ["2", "1"]}, "1. 2", "2", id="options that are numbers"),
        pytest.param({"type": "boolean"}, "No", False, id="boolean"),
    ],
)
def test_a_button_answers_a_question(maya, run, shape, label, value):
    id_ = run.ask("Which?", **shape)["id"]
    prompt = maya.hears("Which?")

    press = maya.press(prompt, label)

    maya.hears("/answer accepted")
    answer = run.question(id_)
    assert (answer["value"], answer["respondent"], answer["surface"]) == (value, "maya", "telegram")
    assert maya.retired(prompt) == "Answered by maya, from Telegram."
    assert press in maya.telegram.answered_presses
    assert f"{run.stack.url}/runs/{run.repository}/{run.number}" in prompt.links


@pytest.mark.main_path
@pytest.mark.parametrize(
    ("type_", "typed", "value"),
    [
        pytest.param("text", "Zoë's way\nplease", "Zoë's way\nplease", id="text"),
        pytest.param("text", "/usr/local/bin", "/usr/local/bin", id="a path"),
        pytest.param("text", "q-2abc is wrong", "q-2abc is wrong", id="text that opens like an id"),
        pytest.param("number", "2,5", 2.5, id="number"),
        pytest.param("object", "{“port”: 80}", {"port": 80}, id="object"),
    ],
)
def test_a_reply_answers_a_question(maya, run, type_, typed, value):
    id_ = run.ask("What?", type=type_)["id"]

    maya.send(typed, to=maya.hears("What?"))

    maya.hears("/answer accepted")
    assert run.question(id_)["value"] == value


@pytest.mark.parametrize(
    ("shape", "default", "words"),
    [
        ({"type": "boolean"}, False, "no"),
        ({"type": "choice", "options": ["eu", "us"]}, "eu", "eu"),
        ({"type": "multi", "options": ["eu", "us"]}, ["eu", "us"], "eu, us"),
    ],
)
def test_a_default_is_shown_in_words_here_and_on_the_issue(maya, run, shape, default, words):
    run.ask("Which?", default=default, **shape)

    assert f"default is used: {words}." in maya.hears("Which?").text
    assert run.next_reply().endswith(f"default:\n\n```text\n{words}\n```")


def test_send_answers_with_exactly_the_ticks_shown(maya, run):
    id_ = run.ask("Which?", type="multi", options=["a, b", "a", "b", "c"])["id"]
    prompt = maya.hears("Which?")
    maya.press(prompt, "Send")
    maya.hears("The answer is empty")

    for label in ("☐ 1. a, b", "☐ 4. c", "☐ 2. a", "☑ 4. c"):
        maya.press(maya.now(prompt), label)
        eventually(lambda label=label: label not in maya.now(prompt).buttons)
    maya.press(maya.now(prompt), "Send")

    maya.hears("accepted")
    assert run.question(id_)["value"] == ["a, b", "a"]


def test_a_wrong_answer_can_be_mended_by_replying_again(maya, run):
    id_ = run.ask("How many?", type="number")["id"]
    maya.press(maya.hears("How many?"), "Answer")
    request = maya.hears("Reply to this message with a number")
    assert request.wants_reply

    maya.send("plenty", to=request)
    maya.send("12", to=maya.hears("is not a number"))

    maya.hears("accepted")
    assert run.question(id_)["value"] == 12


def test_a_mistaken_command_in_a_reply_is_never_the_answer(maya, run):
    id_ = run.ask("Where?")["id"]
    prompt = maya.hears("Where?")

    maya.send("/puase", to=prompt)
    maya.send("/tmp", to=prompt)
    maya.hears("looks like a typo")
    maya.hears("reply again with /answer /tmp")
    maya.send("/answer /tmp", to=prompt)

    maya.hears("accepted")
    assert run.question(id_)["value"] == "/tmp"


def test_a_silent_runner_is_news_although_no_button_clears_it(maya, run):
    run.transition(finished=1, runner="box-1", lease=1)

    assert maya.hears("box-1 went silent").buttons == {}


def test_closing_the_issue_retires_its_prompts_and_resuming_asks_first(maya, run):
    run.escalate("Stuck")
    prompt = maya.hears("Stuck")

    run.github.close(run.name, by="sam")
    assert maya.retired(prompt) == "The issue was closed."
    run.stack.next_second()
    maya.send("/resume", to=prompt)
    maya.press(maya.hears("was closed. Go on"), "Resume")

    maya.hears("/resume accepted")
    assert run.transition()["reason"] == "escalation"


def test_a_second_press_changes_nothing_and_says_why(maya, run):
    id_ = run.ask("Go?", type="boolean")["id"]
    prompt = maya.hears("Go?")

    maya.press(prompt, "Yes")
    maya.press(prompt, "No")

    assert "maya already answered" in maya.hears("nothing changed").text
    assert run.question(id_)["value"] is True


def test_an_old_button_never_approves_a_newer_request(maya, run):
    at_the_gate(run, summary="first try", url="https://ci.test/1")
    old = maya.hears("first try")
    assert "https://ci.test/1" in old.links

    maya.press(old, "Reject")
    maya.send("drops a column", to=maya.hears("what is wrong"))
    maya.hears("/reject accepted")
    again = run.transition()
    assert (again["phase"], "drops a column" in again["guidance"]) == ("build", True)
    run.transition(finished=again["step"], evidence={"summary": "second try"})
    new = maya.hears("second try")

    maya.press(old, "Approve")
    maya.hears("already rejected")
    assert run.transition()["reason"] == "gate"

    maya.press(new, "Approve")
    maya.hears("/approve accepted")
    assert run.transition()["phase"] == "ship"
    assert maya.retired(old) == "Rejected by maya, from Telegram."


def test_a_gate_that_excludes_telegram_is_announced_without_buttons(maya, run):
    issue = run.stack.add_issue(run.repository)
    issue.start_run(phases=[{"name": "ship", "gate": {"surfaces": ["github"]}}])
    issue.transition(finished=issue.transition()["step"])

    assert maya.hears("It can only be decided from GitHub.").buttons == {}


def test_a_vote_retires_only_the_voters_prompt(chat, maya, run):
    sam, issue = chat("sam"), run.stack.add_issue(run.repository)
    issue.start_run(phases=[{"name": "ship", "gate": {"approvals": 2}}])
    issue.transition(finished=issue.transition()["step"])
    hers, his = maya.hears("needs approval"), sam.hears("needs approval")

    maya.press(hers, "Approve")

    assert maya.retired(hers) == "Approved by maya, from Telegram. It needs someone else too."
    sam.hears_nothing()
    assert "Approve" in sam.now(his).buttons


def test_an_answer_on_github_retires_everyones_prompt(chat, maya, run):
    sam = chat("sam")
    id_ = run.ask("Go?", type="boolean")["id"]
    hers, his = maya.hears("Go?"), sam.hears("Go?")

    run.comment(f"/answer {id_} yes", by="noor")

    assert maya.retired(hers) == sam.retired(his) == "Answered by noor, from GitHub."


def test_a_question_reaches_only_its_respondents_and_only_they_may_press(chat, maya, run):
    sam, stranger = chat("sam"), chat()
    id_ = run.ask("Go?", type="boolean", respondents=["maya"])["id"]
    prompt = maya.hears("Go?")
    sam.hears_nothing()

    sam.press(prompt, "Yes")
    stranger.press(prompt, "Yes")

    sam.hears("is for maya")
    assert run.name not in stranger.hears("not linked").text
    assert run.question(id_)["state"] == "pending"


def test_a_question_that_times_out_is_news_again(maya, run):
    run.ask("Go?", type="boolean")
    run.ask("Quick?", type="boolean", ttl=2)

    maya.press(maya.hears("Question timed out"), "Resume")

    maya.hears("/resume accepted")
    assert [item["what"] for item in run.queue] == ["Go?"]


def test_an_escalation_resumes_with_a_note_and_never_by_a_stray_reply(maya, run):
    run.escalate("Tests fail")
    prompt = maya.hears("Tests fail")
    maya.send("which tests?", to=prompt)
    maya.hears("Nothing changed")

    maya.press(prompt, "Resume with a note")
    maya.send("skip the flaky one", to=maya.hears("your note"))

    maya.hears("/resume accepted")
    assert "skip the flaky one" in run.transition(finished=1)["guidance"]


def test_nobody_is_woken_for_their_own_act_or_for_a_sleeping_run(chat, maya, run):
    sam = chat("sam")
    run.declare_wait("CI", datetime.now(UTC) + timedelta(hours=1))
    run.comment("/skip ship")
    run.comment("/pause")

    assert not sam.hears("Paused by maya").quiet
    flag = sam.hears("maya skipped ship")
    assert flag.quiet
    sam.hears_nothing()
    maya.hears_nothing()

    sam.press(flag, "Dismiss")
    assert sam.retired(flag) == "Dismissed by sam, from Telegram."


def test_an_agents_words_stay_text_and_the_longest_question_fits(maya, run):
    options = [f"{number} {HOSTILE} {'😀' * 60}" for number in range(50)]
    id_ = run.ask(
        HOSTILE + "😀<" * 3000, reason=HOSTILE * 9, type="multi", options=options, default=options[:3]
    )["id"]

    prompt = maya.hears('<b>hi</b> & <a href="http://evil.test">')

    assert "evil" not in prompt.live_text + "".join(prompt.links)
    assert "Open the inbox" in prompt.text
    maya.press(prompt, list(prompt.buttons)[49])
    eventually(lambda: maya.now(prompt).buttons != prompt.buttons)
    maya.press(maya.now(prompt), "Send")
    maya.hears("accepted")
    assert run.question(id_)["value"] == options[49:]


@pytest.mark.parametrize(
    "data", ["", "approve", "abort:1:1:x:0", "choose:x:1:q-2abc:1", "confirm:" + "9" * 50]
)
def test_a_button_that_we_never_made_does_nothing(maya, data):
    maya.telegram.press(maya.id, data)

    maya.hears("no longer works")


def test_a_pressed_choice_is_recorded_on_the_issue_by_its_words(maya, run):
    id_ = run.ask("Which?", type="choice", options=["sqlite", "postgres"])["id"]

    maya.press(maya.hears("Which?"), "2. postgres")

    eventually(lambda: any(f"\n{id_} postgres\n" in each.body for each in run.github.replies(run.name)))


def test_a_plan_that_fits_is_shown_whole_under_the_issues_title(maya, run):
    eventually(lambda: run.state["title"])
    at_the_gate(run, summary=PLAN)

    prompt = maya.hears("DROP TABLE")

    assert "Retry failed requests" in prompt.text and "Risk: high" in prompt.text
    assert "not all" not in prompt.text and not re.search(r"@maya|#42|/v1|\*\*|```", prompt.live_text)


def test_a_later_version_opens_with_what_changed(maya, run):
    at_the_gate(run, summary=PLAN)
    maya.hears("DROP TABLE")

    run.transition(finished=2, evidence={"summary": PLAN.replace("DROP TABLE", "TRUNCATE")})

    changes = maya.hears("version 2").text.partition("The agent's summary:")[0]
    assert "- DROP TABLE order_pages;\n+ TRUNCATE order_pages;" in changes


def test_more_commands_than_telegram_has_tags_for_all_stay_text(maya, run):
    at_the_gate(run, summary="**Run** /abort now. " * 120)

    assert "/abort" not in maya.hears("/abort now").live_text


def test_a_plan_that_does_not_fit_says_so_right_above_approve(maya, run):
    at_the_gate(run, summary=PLAN * 10)

    prompt = maya.hears("Stop orders")

    assert re.match(r"⚠️ This is not all of it. The last \d+ lines are left out", prompt.text.splitlines()[-1])
    assert "Approve" in prompt.buttons and prompt.links[-1].endswith(f"/runs/{run.repository}/{run.number}")


def test_resume_is_offered_with_why_the_run_was_stopped(maya, run):
    run.comment("/abort it is deleting the wrong table", by="sam")

    assert "Resume" in maya.hears("sam wrote: it is deleting the wrong table").buttons
