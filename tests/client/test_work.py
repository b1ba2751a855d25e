import sys

import pytest

from steersman.runner.pipeline import load
from steersman.runner.runner import Runner
from steersman.runner.worker import Worker
from tests.support.waiting import eventually


@pytest.fixture
def name(issue):
    """A pipeline name of the test's own, since the feed is shared."""
    return issue.repository.replace("/", "-")


@pytest.mark.main_path
def test_work_wakes_parked_and_finished_runs(shell, issue, name):
    shell.pipeline(f"name = '{name}'", plan="", build="")
    issue.comment("/pause")
    shell("run", issue, "--no-wait", code=10)
    worker = shell.start("work")
    issue.comment("/resume")
    worker.says("is done")
    issue.comment("/redo build")
    eventually(lambda: shell.ran == ["plan", "build", "build"] and issue.is_done)
    worker.terminate()
    worker.ends(130)


def test_a_restarted_worker_does_not_wait_out_its_lease_and_leaves_a_living_ones_alone(shell, issue, name):
    shell.pipeline(f"name = '{name}'", plan="echo > began; until [ -e go ]; do sleep 0.02; done")
    issue.comment("/pause")
    shell("run", issue, "--no-wait", code=10)
    issue.comment("/resume")
    first = shell.start("work", "--lease", "1h")
    shell.waits_for("began")
    shell("work", "--once")
    assert issue.transition(runner="another")["reason"] == "leased"

    first.kill()
    first.wait()
    shell.touch("go")
    shell("work", "--once")
    assert issue.is_done


def test_work_starts_runs_only_for_its_label(shell, stack, issue, name):
    shell.pipeline(f"name = '{name}'", plan="")
    stack.github.label(issue.name, "steersman", by="maya")
    stack.drained()
    shell("work", "--once")
    shell("work", "--once", "--label", "other")
    assert issue.state["run"] is None
    shell("work", "--once", "--label", "Steersman")
    assert issue.is_done


def test_one_bad_issue_does_not_stop_the_others_and_other_pipelines_are_left_alone(shell, stack, issue, name):
    good, foreign = stack.add_issue(issue.repository), stack.add_issue(issue.repository)
    issue.start_run(phases=["other"], pipeline=name)
    foreign.start_run(phases=["plan"])
    good.start_run(phases=["plan"], pipeline=name)
    shell.pipeline(f"name = '{name}'", plan="")
    assert shell("work", "--once", code=1).err.count(f"{issue} is set aside") == 1
    assert (good.is_done, shell.ran) == (True, ["plan"])


@pytest.mark.slow
def test_a_worker_does_not_spin_on_what_it_skips(shell, stack, issue, name, monkeypatch):
    issue.start_run(phases=["other"], pipeline=name)
    shell.pipeline(f"name = '{name}'", plan="")
    for variable, value in (shell.env | {"XDG_STATE_HOME": str(shell.folder)}).items():
        monkeypatch.setenv(variable, value)
    said = []
    runner = Runner(wait=False, resident=True, lease=2, kill_on_abort=False, say=said.append)
    feed, pages = runner.client.feed, []

    def counted(**options):
        if len(pages) == 3:
            raise KeyboardInterrupt
        pages.append(feed(**options))
        return pages[-1]

    monkeypatch.setattr(runner.client, "feed", counted)
    with pytest.raises(KeyboardInterrupt):
        Worker(runner, load(shell.folder / "steersman.toml"), labels=[], jobs=2).work(once=False)
    seen = [issue.name in [item.issue for item in page.items] for page in pages]
    assert seen[0] and seen != [True] * 3
    assert sum("set aside" in line for line in said) == 1


# The kernel frees the lock when its holder dies, so only two live commands can collide on it.
EXCLUSIVE = """
import fcntl, os, time
step = os.environ["STEERSMAN_ISSUE"].split("#")[1] + "-" + os.environ["STEERSMAN_STEP"]
file = open(step + ".lock", "w")
try:
    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
except OSError:
    open("collisions", "a").write(step)
if os.environ.get("DOOMED") and len(open("ran").read().split()) > 20:
    open("stuck", "w").write(step)
    time.sleep(600)
"""


@pytest.mark.slow
def test_two_workers_share_fifty_runs_and_one_is_killed(shell, stack, issue, name):
    (shell.folder / "step.py").write_text(EXCLUSIVE)
    command = f"{sys.executable} -IS step.py"
    shell.pipeline(f"name = '{name}'", plan=command, build=command)
    issues = [stack.add_issue(issue.repository) for _ in range(50)]
    for each in issues:
        each.start_run(phases=["plan", "build"], pipeline=name)

    # With a home each, as on two machines, only the lease keeps them apart.
    work = ("work", "--jobs", 3, "--lease", 4)
    doomed = shell.start(*work, DOOMED="1", XDG_STATE_HOME=str(shell.folder / "a"))
    doomed.says("starts")
    shell.start(*work, XDG_STATE_HOME=str(shell.folder / "b"))
    shell.waits_for("stuck")
    doomed.kill()

    for each in issues:
        eventually(lambda each=each: each.is_done, timeout=90)
    assert shell.read("collisions") == ""
    assert len(list(shell.folder.glob("*.lock"))) == 100
    assert [each.state["run"]["step"] for each in issues] == [2] * 50
