"""The keys that shape a phase, with no workspace."""

import time
from pathlib import Path

import pytest

from steersman.errors import BadInput
from steersman.runner.pipeline import load
from steersman.runner.workspace.checkout import repository_of
from tests.client.test_init import MANUAL
from tests.support.waiting import eventually


def with_keys(shell, keys):
    """For the last phase."""
    with (shell.folder / "steersman.toml").open("a") as file:
        file.write(f"\n{keys}\n")


def test_a_failure_goes_back_with_its_output_and_then_escalates(shell, issue):
    shell.pipeline(build='cp "$STEERSMAN_GUIDANCE_FILE" told', test="echo 3 tests fail $MY_TOKEN; exit 1")
    with_keys(shell, "on_failure = { goto = 'Build', max = 2 }")
    shell("run", issue, "--no-wait", code=10, MY_TOKEN="hunter2hunter2")
    assert shell.ran == ["build", "test"] * 3
    assert "3 tests fail ${MY_TOKEN}" in shell.read("told")
    reply = issue.next_reply()
    assert "exited with status 1" in reply and "3 tests fail" not in reply


def test_a_loop_by_next_escalates_after_max_loops(shell, issue):
    shell.pipeline("max_loops = 1", build="", review="steersman report --next build")
    shell("run", issue, "--no-wait", code=10)
    assert shell.ran == ["build", "review"] * 2


def test_a_rejection_goes_to_the_phase_named(shell, issue):
    shell.pipeline(build="", review="")
    with_keys(shell, "gate = true\non_reject = 'build'")
    shell("run", issue, "--no-wait", code=10)
    issue.next_reply()
    issue.comment("/reject too slow")
    shell("run", issue, "--no-wait", code=10)
    assert shell.ran == ["build", "review"] * 2


def test_a_timeout_ends_the_command_and_counts_no_wait_for_people(shell, issue):
    shell.pipeline(build="echo > began; sleep 100")
    with_keys(shell, "timeout = 2")
    running = shell.start("run", issue, "--no-wait")
    shell.waits_for("began")
    issue.ask("Which database?")
    issue.next_reply()
    time.sleep(2.5)
    assert running.poll() is None
    issue.comment("/answer postgres")
    running.ends(10)
    assert "ran past its timeout of 2s" in issue.next_reply()


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (r"printf '\357\273\277Use a **cache**\r\n' > PLAN.md", "Use a **cache**"),
        ("", "did not write"),
        ("touch PLAN.md", "empty"),
        ("ln -s /etc/passwd PLAN.md", "leads out of its folder"),
    ],
)
def test_show_makes_a_file_the_summary(shell, issue, command, shown):
    shell.pipeline(plan=f'cp "$STEERSMAN_TASK_FILE" task; {command}')
    with_keys(shell, "gate = true\nshow = 'PLAN.md'")
    shell("run", issue, "--no-wait", code=10)
    assert shown in issue.next_reply()
    assert "Retry failed requests" in shell.read("task")


def test_work_takes_only_the_issues_of_the_checkouts_origin(shell, stack, issue):
    foreign, name = stack.add_issue(), issue.repository.replace("/", "-")
    for each in (issue, foreign):
        each.start_run(phases=["plan"], pipeline=name)
    git = f"git init -q; git remote add origin git@github.com:{issue.repository.upper()}.git"
    shell("-ec", git, program="/bin/sh")
    shell.pipeline(f"name = '{name}'", plan="")
    shell("work", "--once")
    assert [each.state["run"]["status"] for each in (issue, foreign)] == ["done", "active"]
    shell.pipeline(f"name = '{name}'\nrepository = '*'", plan="")
    shell("work", "--once")
    eventually(lambda: foreign.state["run"]["status"] == "done")


@pytest.mark.parametrize(
    ("url", "repository"),
    [
        ("https://github.com/acme/api", "acme/api"),
        ("https://x:token@github.com/acme/api.js.git/", "acme/api.js"),
        ("git@github.com-work:acme/api.git", "acme/api"),
        ("ssh://git@ssh.github.com:443/acme/api.git", "acme/api"),
        ("acme@acme.ghe.com:42/api.git", "42/api"),
        ("https://gitlab.com/acme/api", None),
        ("/srv/github/acme/api.git", None),
    ],
)
def test_an_origin_names_its_repository(url, repository):
    assert repository_of(url) == repository


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"acme/api"', '"api"', "`repository` cannot be 'api'"),
        ('"acme/api"', '"*"', "in one repository"),
        ("workspace = true", "", "`setup` runs in each new workspace"),
        ('setup = "uv sync"', "setup = { comand = 'x' }", "Did you mean `command`"),
        ('setup = "uv sync"', 'timeout = "1h"', "Move it into a"),
        ('requested = "implement"', 'requested = "build"', "Name a phase to go back to: plan, implement"),
        ('goto = "implement"', 'goto = "publish"', "go back to: plan, implement, test."),
        ("max = 3", "max = 0", "from 1 to 100"),
        ("gate = true", "on_failure = 'plan'", "is for a command"),
        ("gate = true", "on_reject = 'plan'", "needs a gate"),
        ("gate = true", "show = '../plan'", "inside the folder"),
        ("pull_request = true", "pull_request = true\ncommand = 'x'", "takes no `command`"),
    ],
)
def test_a_wrong_key_names_its_fix(tmp_path, old, new, cause):
    (tmp_path / "p.toml").write_text(MANUAL.replace(old, new))
    with pytest.raises(BadInput, match=cause):
        load(tmp_path / "p.toml")


@pytest.mark.parametrize(
    "example",
    sorted((Path(__file__).parents[2] / "examples").glob("*/steersman.toml")),
    ids=lambda path: path.parent.name,
)
def test_every_example_loads_with_all_its_phases(example):
    assert len(load(example).phases) == example.read_text().count("[[phases]]")
