import os
import signal
import sys

import pytest

from tests.support.waiting import eventually

UNTIL_GO = "echo $$ > pid; while [ ! -e go ]; do sleep 0.02; done"


def is_gone(pid):
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    return False


def resume(issue):
    (item,) = eventually(lambda: issue.queue)
    issue.comment(item["command"].replace("<decision>", "try again"))
    return item


@pytest.mark.main_path
def test_a_command_gets_the_text_as_text_and_only_the_steps_token(shell, issue, stack):
    text = "café $(touch hacked) `touch hacked` '\""
    issue.comment(f"/steer {text}")
    shell.pipeline(plan='env > env; cat > stdin; cp "$STEERSMAN_GUIDANCE_FILE" file; steersman state > state')
    shell("run", issue, STEERSMAN_API_TOKEN="another", COPY=stack.token, MINE="kept")
    env = shell.read("env")
    assert text in env and text in shell.read("file") and issue.name in shell.read("state")
    assert {f"STEERSMAN_ISSUE={issue}", "STEERSMAN_STEP=1", "MINE=kept"} <= set(env.splitlines())
    assert stack.token not in env and "=another" not in env
    assert shell.read("stdin") == ""
    assert not (shell.folder / "hacked").exists()


def test_guidance_too_large_for_a_variable_still_arrives(shell, issue):
    for _ in range(4):
        assert issue.comment("/steer + " + "😀" * 9000).reaction == "+1"
    shell.pipeline(plan='echo "$STEERSMAN_GUIDANCE" > variable; cp "$STEERSMAN_GUIDANCE_FILE" file')
    shell("run", issue)
    assert shell.read("file").count("😀") == 36_000
    assert "guidance.txt" in shell.read("variable")


@pytest.mark.main_path
def test_a_command_reports_by_file_or_by_command(shell, issue, stack):
    pull_request = stack.add_pull_request(issue.repository)
    shell.pipeline(
        plan="""printf '{\\n"cost": 1, "next": "ship"}' > "$STEERSMAN_REPORT_FILE"; steersman report --cost 0.5""",
        build="",
        ship=f"steersman link {pull_request.number}",
    )
    shell("run", issue)
    run = issue.state["run"]
    assert (shell.ran, run["spent"], run["pull_request"]) == (["plan", "ship"], 1.5, pull_request.number)


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        ("false; true", "status 1"),
        ("kill -9 $$", "signal 9"),
        ("steersman escalate 'Need a key'", "Need a key"),
    ],
)
def test_a_failed_or_escalated_step_runs_again_on_resume(shell, issue, failure, said):
    shell.pipeline(plan=f"steersman report --cost 1; if [ ! -e go ]; then {failure}; fi", build="")
    shell("run", issue, "--no-wait", code=10)
    shell.touch("go")
    assert said in resume(issue)["what"]
    shell("run", issue)
    assert (shell.ran, issue.state["run"]["spent"]) == (["plan", "plan", "build"], 2)


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("oops", "cannot be read"),
        ('{"evidence": {"summary": "cut', "cannot be read"),
        ('{"cots": 1}', "`cots` is not"),
        ('{"next": "paln"}', "no phase 'paln'"),
        ('{"evidence": {"commit": 7}}', "commit"),
    ],
)
def test_a_step_with_a_bad_report_stands_with_the_rest_of_it_and_a_person_is_asked(shell, issue, entry, said):
    bad = f"echo '{entry}' >> $STEERSMAN_REPORT_FILE"
    shell.pipeline(
        plan=f"steersman report --cost 1; {bad}; steersman report --cost 2 --summary Done", build=""
    )
    shell("run", issue, "--no-wait", code=10)
    assert (shell.ran, issue.state["run"]["spent"]) == (["plan"], 3)
    asked = resume(issue)["text"]
    assert all(words in asked for words in (said, "`/redo plan`", "Done"))
    shell("run", issue, XDG_STATE_HOME="another machine")
    assert (shell.ran, issue.state["run"]["spent"]) == (["plan", "build"], 3)


def test_a_last_step_with_a_bad_report_holds_the_run_and_can_be_redone(shell, issue):
    shell.pipeline(plan="if [ ! -e go ]; then echo oops >> $STEERSMAN_REPORT_FILE; fi")
    shell("run", issue, "--no-wait", code=10)
    shell.touch("go")
    issue.comment("/redo plan")
    shell("run", issue, "--no-wait")
    assert shell.ran == ["plan", "plan"]


def test_a_step_that_keeps_failing_uses_up_the_budget_on_whichever_machine(shell, issue):
    shell.pipeline("budget = 2", plan="steersman report --cost 1; false")
    for machine in "ab":
        shell("run", issue, "--no-wait", code=10, XDG_STATE_HOME=machine)
        issue.comment(f"/resume {next(i['id'] for i in issue.queue if i['kind'] == 'escalation')}")
    assert "(budget)" in shell("run", issue, "--no-wait", code=10).err
    assert (shell.ran, issue.state["run"]["spent"]) == (["plan", "plan"], 2)
    (reply,) = issue.remaining_replies()
    assert reply.startswith("The run still waits for more budget.")


def test_a_waiting_runner_goes_on_by_itself(shell, issue):
    shell.pipeline(plan="test -e go")
    runner = shell.start("run", issue)
    runner.says("is waiting (escalation)")
    shell.touch("go")
    resume(issue)
    runner.ends(0)
    assert shell.ran == ["plan", "plan"]


def test_an_agent_that_a_checkpoint_stopped_has_not_done_its_phase_even_if_resumed_at_once(shell, issue):
    shell.pipeline(
        plan=f"{UNTIL_GO}; steersman checkpoint > told || true; while [ ! -e end ]; do sleep 0.02; done",
        build="",
    )
    runner = shell.start("run", issue)
    shell.waits_for("pid")
    issue.comment("/abort")
    shell.touch("go")
    assert "stop" in shell.waits_for("told")
    issue.comment("/resume")
    shell.touch("end")
    runner.ends(0)
    assert shell.ran == ["plan", "plan", "build"]


def test_an_abort_lets_the_command_end_by_itself(shell, issue):
    shell.pipeline(plan=f"{UNTIL_GO}; echo whole > written", build="")
    runner = shell.start("run", issue, "--lease", 6)
    shell.waits_for("pid")
    issue.comment("/abort")
    runner.says("waiting for its command to end")
    shell.touch("go")
    runner.ends(11)
    assert (shell.read("written"), shell.ran, issue.state["run"]["step_open"]) == ("whole\n", ["plan"], True)


def test_a_command_that_a_redo_interrupts_neither_escalates_nor_counts_as_a_loop(shell, issue):
    shell.pipeline(plan="test $STEERSMAN_STEP = 6 || { while steersman checkpoint; do :; done; exit 1; }")
    runner = shell.start("run", issue)
    for times in range(1, 6):
        eventually(lambda times=times: len(shell.ran) == times)
        issue.comment("/redo plan")
    runner.ends(0)
    assert shell.ran == ["plan"] * 6


def test_a_codex_that_keeps_trying_tools_after_an_abort_is_ended(shell, issue):
    call = """echo '{"hook_event_name": "PreToolUse"}' | steersman hook codex"""
    shell.pipeline(plan=f"{UNTIL_GO}; {call}; {call}; {call}; sleep 600")
    runner = shell.start("run", issue, "--lease", 6)
    shell.waits_for("pid")
    issue.comment("/abort")
    shell.touch("go")
    assert "keeps trying tools" in runner.ends(11).err


def test_a_question_that_timed_out_lets_its_command_past_after_the_resume(shell, issue):
    shell.pipeline(plan="steersman ask Where? --ttl 0.01 > asked", build="")
    shell("run", issue, "--no-wait", code=10)
    assert resume(issue)["kind"] == "timed_out"
    shell("run", issue, "--no-wait")
    assert shell.ran == ["plan", "plan", "build"]
    assert '"state": "timed_out"' in shell.read("asked")


def test_kill_on_abort_ends_the_whole_process_group(shell, issue):
    shell.pipeline(plan="trap 'exit 0' TERM; sleep 600 & echo $! > pid; wait")
    runner = shell.start("run", issue, "--kill-on-abort")
    pid = shell.waits_for("pid")
    issue.comment("/abort")
    runner.ends(11)
    assert is_gone(pid)
    assert issue.state["run"]["step_open"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_no_command_outlives_its_runner_and_the_next_one_need_not_wait_for_the_lease(shell, issue, how):
    detach = "setsid" if sys.platform == "linux" else ""
    shell.pipeline(plan=f"{detach} sleep 600 & echo $! > helper; {UNTIL_GO}", build="")
    runner = shell.start("run", issue, "--lease", "1h")
    pids = shell.waits_for("pid"), shell.read("helper")
    runner.send_signal(how)
    eventually(lambda: all(map(is_gone, pids)))
    shell.touch("go")
    shell("run", issue)
    assert shell.ran == ["plan", "plan", "build"]
    assert is_gone(shell.read("helper"))


def test_a_crash_between_a_commands_end_and_its_report_does_not_repeat_it(shell, issue):
    shell.pipeline(plan=f"steersman report --cost 2; {UNTIL_GO}", build="")
    runner = shell.start("run", issue)
    pid = shell.waits_for("pid")
    runner.send_signal(signal.SIGSTOP)
    shell.touch("go")
    eventually(lambda: is_gone(pid))
    runner.kill()
    shell("run", issue)
    assert (shell.ran, issue.state["run"]["spent"]) == (["plan", "build"], 2)


def test_a_command_that_keeps_ending_unfinished_escalates(shell, issue):
    shell.pipeline(plan='touch "$STEERSMAN_REPORT_FILE.held"')
    shell("run", issue, "--no-wait", code=10)
    assert shell.ran == ["plan"] * 4
    assert "keeps ending unfinished" in issue.queue[0]["what"]
