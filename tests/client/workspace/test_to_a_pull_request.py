"""From a label to a merge, and what `work` needs for it."""

import json
import sys
from pathlib import Path

import pytest

import sandbox
from tests.support.waiting import eventually

PUBLISH = "[[phases]]\nname = 'publish'\npull_request = true\n"
AGENT = """
if "Write a plan" in prompt:
    say("Plan: " + ("retry" if "Retry failed requests" in prompt else "no task"))
else:
    write("work", "reviewed" if "Name it better" in prompt else "mended" if "3 tests fail" in prompt else "broken")
    say("Adds retries. Fixes #999.")
"""


@pytest.mark.main_path
def test_a_label_becomes_a_merged_pull_request_through_a_failing_test_and_a_review(project, stack, issue):
    (project.home / "agent.py").write_text(AGENT)
    agent = json.dumps(
        [sys.executable, "-I", str(Path(sandbox.__file__).with_name("agent.py")), f"{project.home}/agent.py"]
    )
    project.pipeline(
        "on_changes_requested = 'implement'\n"
        f"[[phases]]\nname = 'plan'\nagent = {agent}\nprompt = 'Write a plan.'\ngate = true\n"
        f"[[phases]]\nname = 'implement'\nagent = {agent}\nprompt = 'Carry it out.'",
        PUBLISH,
        test=(
            "if grep -q broken work; then touch core; echo '3 tests fail'; exit 1; fi",
            "on_failure = 'implement'",
        ),
    )
    project.start("work")
    stack.github.label(issue.name, "steersman", by="maya")
    assert project.waits_for("gate")["text"] == "Plan: retry"
    project.approve()
    eventually(lambda: issue.is_done)
    (pull,) = stack.github.pull_requests(issue.repository)
    assert (project.read("work"), project.files()) == ("mended", {"code", "doomed", "work"})
    assert pull.body.count("Plan: retry") == pull.body.count("Adds retries") == 1

    stack.github.review(pull.name, "Name it better", by="maya", state="changes_requested")
    eventually(lambda: project.read("work") == "reviewed" and issue.is_done)
    assert len(stack.github.pull_requests(issue.repository)) == 1
    stack.github.merge(pull.name, by="maya")
    stack.drained()
    assert (issue.state["run"]["merged"], project.git("show", "trunk:work")) == (True, "reviewed")
    eventually(lambda: not project.workspaces)


def test_the_pull_request_has_the_approved_plan_once_and_no_earlier_version(project, stack, issue):
    plan = ("echo Version $STEERSMAN_STEP > PLAN.md", "gate = true\nshow = 'PLAN.md'")
    project.pipeline("", PUBLISH, plan=plan, build="touch work")
    project.run(10)
    issue.comment("/redo plan")
    project.run(10)
    project.approve()
    project.run()
    (pull,) = stack.github.pull_requests(issue.repository)
    assert (pull.body.count("Version 1"), pull.body.count("Version 2")) == (0, 1)


def test_a_step_whose_files_were_all_pushed_as_it_parked_still_describes_them(project, stack, issue):
    asks = (
        "touch work; steersman ask Sure? --type boolean --wait 0; steersman report --summary 'Adds retries.'"
    )
    project.pipeline("", PUBLISH, build=asks)
    project.run(10)
    project.settle("question", "/answer", " yes")
    project.run()
    assert project.subjects == ["build: step 1 (unfinished)", "build: Adds retries"]
    assert "Adds retries." in stack.github.pull_requests(issue.repository)[0].body


def test_with_no_change_to_show_the_run_ends_and_says_so(project, stack, issue):
    project.pipeline("", PUBLISH, build="touch work", tidy="rm work")
    project.run()
    assert "no change to show" in issue.next_reply()
    assert stack.github.pull_requests(issue.repository) == []


@pytest.mark.parametrize(
    ("plan", "build", "bound"),
    [
        (("touch a", "gate = true"), ("touch b", "gate = true"), True),
        (("touch a", "gate = true"), ("", "gate = true"), False),
        (("echo Plan > PLAN.md", "gate = true\nshow = 'PLAN.md'"), "touch b", False),
    ],
)
def test_only_the_last_gate_is_bound_to_a_commit_and_only_to_one_that_it_made(
    project, shell, plan, build, bound
):
    project.pipeline(
        "", PUBLISH, plan=plan, build=build, check="echo $STEERSMAN_APPROVED_COMMIT > ~/approved"
    )
    while project.start().wait() == 10:
        project.approve()
    assert project.issue.is_done
    assert shell.read("approved").strip() == (project.head if bound else "")


def test_issues_run_at_once_and_one_that_waits_for_an_answer_keeps_no_other_from_starting(
    project, stack, issue
):
    others = [stack.add_issue(issue.repository) for _ in range(3)]
    foreign = stack.add_issue()
    asks = f'[ "$STEERSMAN_ISSUE" != "{issue}" ] || steersman ask Sure? --type boolean'
    project.pipeline(build=f"echo $STEERSMAN_ISSUE > work; {asks}")
    stack.github.label(issue.name, "steersman", by="maya")
    single = project.start("work", "--jobs", 1)
    project.waits_for("question")
    stack.github.label(foreign.name, "steersman", by="maya")
    stack.github.label(others[0].name, "steersman", by="maya")
    eventually(lambda: others[0].is_done)
    single.terminate()
    single.ends(130)

    project.settle("question", "/answer", " yes")
    project.pushes("touch fresh", to="trunk")
    for each in others[1:]:
        stack.github.label(each.name, "steersman", by="maya")
    stack.drained()
    project.start("work", "--once").ends(0)
    for each in (issue, *others):
        assert project.git("show", f"steersman/{each.name.partition('#')[2]}:work") == each.name
    assert foreign.state["run"] is None


@pytest.mark.parametrize("pushed", [True, False])
def test_a_cancelled_runs_workspace_is_removed_unless_it_holds_the_only_copy(project, pushed):
    project.hook("" if pushed else "exit 1")
    project.pipeline(build=("touch work", "gate = true"))
    project.run(10)
    project.start("work", "--once").ends(0)
    assert len(project.workspaces) == 1
    project.issue.comment("/cancel")
    project.start("work", "--once").ends(0)
    assert len(project.workspaces) == (0 if pushed else 1)


def test_work_says_that_the_app_is_not_installed_on_its_repository(project):
    project.pipeline(build="")
    assert "No work can come" not in project.start("work", "--once").ends(0).err
    file = project.home / "steersman.toml"
    file.write_text(file.read_text().replace(f"'{project.issue.repository}'", "'acme/forgotten'"))

    said = project.start("work", "--once").ends(0).err

    assert "No work can come from acme/forgotten yet. The App is not installed" in said


def test_work_names_what_to_mend_before_it_takes_anything(project, stack):
    def says(code=1, **options):
        return project.start("work", "--once", **options).ends(code).err

    project.pipeline(build="")
    assert "start this in a clone" in says(cwd=project.home)
    assert "`git`, which is not on the PATH" in says(PATH="/nowhere")
    assert "token" in says(STEERSMAN_TOKEN="wrong")
    assert "is not in" in project.start("run", stack.add_issue()).ends(2).err
    project.git("config", "remote.origin.pushurl", "/nowhere", cwd=project.checkout)
    assert "Cannot push to the origin" in says()
    project.git("init", "-q", "--bare", "empty.git", cwd=project.home)
    project.git("config", "remote.origin.url", project.home / "empty.git", cwd=project.checkout)
    assert says().strip().endswith("Push a first commit to it.")
    project.git("config", "remote.origin.url", "git@github.com:someone/fork.git", cwd=project.checkout)
    assert "would be pushed to someone/fork" in says(2)
    project.git("remote", "remove", "origin", cwd=project.checkout)
    assert "git remote add origin" in says()
