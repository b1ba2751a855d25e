"""The hook as a process, against the real stack. offline/cases.py has the real agents call it."""

import os
import subprocess
from pathlib import Path

import pytest

from app.cli.local_stack import free_port

only_claude = pytest.mark.parametrize("hook", ["claude"], indirect=True)


def denial(output):
    assert output["permissionDecision"] == "deny"
    return output["permissionDecisionReason"]


def test_with_nothing_to_say_it_leaves_permissions_to_the_user(hook):
    assert hook() == {}


def test_outside_a_steered_run_it_does_not_even_read_its_input(hook):
    command = ["steersman", "hook", hook.agent]
    env = {"PATH": hook.env["PATH"]}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert (process.wait(30), process.stdout.read()) == (0, b"")


@pytest.mark.main_path
def test_each_agent_is_told_each_change_once_whoever_asks_first(hook, issue):
    issue.comment("/steer use postgres")
    assert "use postgres" in issue.checkpoint()["guidance"]
    assert "use postgres" in hook.after_tools(agent_id="../helper")
    assert "use postgres" in hook.after_tools()
    assert hook.after_tools() == ""

    issue.comment("/unsteer")
    assert "withdrawn" in hook.after_tools()
    assert hook() == {}


def test_a_subagent_is_told_again_after_its_compaction(hook, issue):
    issue.comment("/steer use postgres")
    assert "use postgres" in hook("SubagentStart", agent_id="a")["additionalContext"]
    assert hook("PreCompact", agent_id="a") == {}
    assert "use postgres" in hook.after_tools(agent_id="a")


def test_guidance_that_was_in_the_prompt_can_be_withdrawn(hook):
    hook.env["STEERSMAN_GUIDANCE"] = "use postgres"
    assert "withdrawn" in hook("SessionStart")["additionalContext"]


def test_the_cap_counts_bytes_and_the_file_holds_every_one(hook, issue):
    issue.comment("/steer " + "語" * 4000)
    reason = hook("Stop")["reason"]
    assert "語" not in reason
    assert Path(reason.split()[-1]).read_text() == issue.checkpoint(guidance="all")["guidance"]


@only_claude
def test_only_the_guidance_file_is_read_without_permission(hook, issue):
    issue.comment("/steer " + "word " * 4000)
    path = hook.after_tools().split()[-1]
    assert hook(tool_name="Read", tool_input={"file_path": path})["permissionDecision"] == "allow"
    assert hook(tool_name="Read", tool_input={"file_path": path + ".other"}) == {}
    assert hook(tool_name="Write", tool_input={"file_path": path}) == {}


@only_claude
def test_records_of_old_sessions_are_removed(hook, issue, tmp_path):
    issue.comment("/steer use postgres")
    hook.after_tools(session_id="old")
    folder = tmp_path / ".local/state/steersman/told"
    os.utime(folder / "old-main.txt", (0, 0))
    hook.after_tools(session_id="new")
    assert [path.name for path in folder.iterdir()] == ["new-main.txt"]


def test_a_pause_holds_the_hook_until_the_resume(hook, issue):
    pause = issue.comment("/pause")
    held = hook.start(hold=100)
    assert pause.gets_its_rocket()
    assert held.poll() is None
    issue.comment("/resume")
    assert hook.output(held) == {}


@only_claude
@pytest.mark.slow
def test_a_pause_is_held_through_an_outage(hook, new_stack):
    stack = new_stack().start()
    issue = stack.add_issue()
    token = issue.transition()["token"]
    hook.env |= {"STEERSMAN_URL": stack.url, "STEERSMAN_ISSUE": issue.name, "STEERSMAN_TOKEN": token}
    pause = issue.comment("/pause")
    held = hook.start(hold=100)
    assert pause.gets_its_rocket()
    stack.webs[0].kill()
    stack.start()
    assert held.poll() is None
    issue.comment("/abort")
    assert "operator-abort" in denial(hook.output(held))


def test_a_pause_that_outlasts_the_hook_blocks_and_leaves_the_step_unfinished(hook, issue, tmp_path):
    hook.env["STEERSMAN_REPORT_FILE"] = str(tmp_path / "report")
    issue.comment("/pause")
    assert "/resume" in denial(hook())
    issue.comment("/resume")
    assert hook("Stop") == {}
    assert '"unfinished": "paused"' in (tmp_path / "report").read_text()


def test_an_abort_is_said_in_the_way_that_each_agent_obeys(hook, issue):
    issue.comment("/abort")
    output = hook(hold=1000)
    assert "operator-abort" in denial(output)
    # Codex would ignore the whole answer, and run the tool.
    assert output.get("continue") is {"claude": False, "codex": None}[hook.agent]
    assert hook("Stop")["continue"] is False


@only_claude
def test_an_escalation_ends_the_attempt_without_waiting(hook, issue):
    issue.escalate("Stuck")
    assert "escalation" in denial(hook(hold=1000))


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("STEERSMAN_URL", None, "Cannot reach Steersman"),
        ("STEERSMAN_TOKEN", "wrong", "401"),
        ("STEERSMAN_ISSUE", "nonsense", "is not an issue"),
        ("XDG_STATE_HOME", os.devnull, "NotADirectoryError"),
    ],
)
def test_any_failure_blocks_with_its_cause(hook, variable, value, cause):
    hook.env[variable] = value or f"http://127.0.0.1:{free_port()}"
    assert cause in denial(hook())


def test_a_mistyped_option_blocks_tools_but_does_not_keep_the_agent_from_ending(hook):
    assert "--hold SECONDS" in denial(hook(hold="soon"))
    assert "decision" not in hook("Stop", hold="soon")


@pytest.mark.parametrize("stdin", [b"", b"[]", b"\xff"])
def test_unreadable_input_exits_with_the_blocking_status(step, stdin):
    ran = subprocess.run(["steersman", "hook", "claude"], env=step, input=stdin, capture_output=True)
    assert ran.returncode == 2
    assert b"no tool may run" in ran.stderr


def asking(*questions, labels=("red", "green", "blue")):
    options = [{"label": label, "description": f"Paint it {label}"} for label in labels]
    listed = [{"question": text, "options": options, "multiSelect": "ones" in text} for text in questions]
    return {"tool_name": "AskUserQuestion", "tool_input": {"questions": listed}}


@only_claude
def test_claudes_questions_are_posted_once_and_answered_with_its_own_labels(hook, issue):
    call = asking("Which one?", "Which ones?")
    waiting = hook.start(hold=100, **call)
    assert all("Paint it green" in issue.next_reply() for _ in range(2))
    assert "/answer q-" in denial(hook(hold=0, **call))
    ids = {"ones" in item["what"]: item["id"] for item in issue.queue}
    assert len(issue.queue) == 2
    issue.comment(f"/answer {ids[False]} 2")
    issue.comment(f"/answer {ids[True]} BLUE, red")

    output = hook.output(waiting)
    answers = {"Which one?": "green", "Which ones?": "red, blue"}
    assert output["updatedInput"] == call["tool_input"] | {"answers": answers}


@only_claude
def test_a_persons_own_words_answer_claudes_question_only_through_the_fence(hook, issue):
    waiting = hook.start(hold=100, **asking("Which one?"))
    assert "or in your own words" in issue.next_reply()
    id_ = issue.queue[0]["id"]
    issue.comment("/answer something like teal")

    (answer,) = hook.output(waiting)["updatedInput"]["answers"].values()
    assert id_ in answer and "teal" not in answer
    assert "something like teal" in issue.checkpoint(guidance="all")["guidance"]


@only_claude
def test_under_the_runner_an_open_question_soon_leaves_the_step_unfinished(hook, issue, tmp_path):
    hook.env |= {"STEERSMAN_REPORT_FILE": str(tmp_path / "report"), "STEERSMAN_PARK_AFTER": "1"}
    assert "/answer q-" in denial(hook(hold=1000, **asking("Which one?")))
    assert "Which one?" in issue.next_reply()
    assert '"unfinished": "question"' in (tmp_path / "report").read_text()


def test_in_an_agent_phase_installed_hooks_leave_the_guidance_to_those_that_were_passed(hook, issue):
    hook.env["STEERSMAN_AGENT_PHASE"] = "1"
    issue.comment("/steer use postgres")
    assert hook.after_tools() == ""


@only_claude
def test_an_abort_ends_the_wait_for_an_answer(hook, issue):
    waiting = hook.start(hold=100, **asking("Which one?"))
    issue.next_reply()
    issue.comment("/abort")
    assert hook.output(waiting)["continue"] is False


@only_claude
def test_an_option_that_holds_a_secret_goes_back_to_claude(hook, tmp_path):
    hook.env |= {"STEERSMAN_REPORT_FILE": str(tmp_path / "report"), "SECRET_KEY": "development"}
    output = hook(**asking("Which one?", labels=("development", "production")))
    assert "cannot hold a secret" in denial(output)
    assert "continue" not in output


@only_claude
def test_a_question_that_cannot_be_asked_goes_back_to_claude(hook):
    output = hook(**asking("Which one?", labels=("red", "RED")))
    assert "remove one" in denial(output)
    assert "continue" not in output
