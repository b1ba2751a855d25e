"""A runner that loses touch suspends its command, and two never work on one step."""

import signal
import sys
import time

import pytest

from steersman.errors import Unreachable
from steersman.runner import lease
from tests.client.test_run import is_gone
from tests.support.waiting import eventually

DETACH = "setsid" if sys.platform == "linux" else ""
# The work is done by a grandchild in a session of its own, which no signal to the command's group reaches.
WORK = f"""
trap '' TERM; echo $$ > pid
{DETACH} sh -c 'echo $$ > helper; while [ ! -e go ]; do echo >> work; sleep 0.02; done' &
wait
"""


def stands_still(shell):
    before = shell.read("work")
    time.sleep(0.5)
    return shell.read("work") == before


def test_a_runner_that_slept_goes_on_with_the_same_command(shell, issue):
    shell.pipeline(plan=WORK)
    runner = shell.start("run", issue, "--lease", 2)
    shell.waits_for("work")
    runner.send_signal(signal.SIGSTOP)
    eventually(lambda: [item["kind"] for item in issue.queue] == ["silent_runner"])
    assert stands_still(shell)
    shell.touch("go")
    runner.send_signal(signal.SIGCONT)
    runner.ends(0)
    assert shell.ran == ["plan"]


def held(beat, timeout):
    quiet = {"first_beat": lambda: None, "renewed": lambda: None, "tell": lambda _: None}
    return lease.Lease(0.3, 0.01, timeout, beat=beat, **quiet)


def test_a_laptop_that_wakes_before_its_network_keeps_its_step_however_long_it_slept(monkeypatch):
    awake, beats = lease.clock, []

    def beat():
        beats.append(None)
        monkeypatch.setattr(lease, "clock", lambda: awake() + 8 * 3600)
        if len(beats) <= 3:
            raise Unreachable("No network yet.")

    with held(beat, timeout=900) as kept:
        eventually(lambda: kept.lost or len(beats) > 4)

    assert kept.lost is None


def test_a_runner_gives_its_step_up_when_its_patience_is_over():
    def beat():
        raise Unreachable("No network.")

    with held(beat, timeout=0.1) as kept:
        assert isinstance(eventually(lambda: kept.lost), Unreachable)


@pytest.mark.parametrize("how", [signal.SIGCONT, signal.SIGKILL])
def test_a_suspended_command_never_runs_again_once_the_step_is_anothers(shell, issue, how):
    shell.pipeline(plan=WORK)
    runner = shell.start("run", issue, "--lease", 2)
    shell.waits_for("work")
    runner.send_signal(signal.SIGSTOP)
    assert issue.transition(runner="another", wait=30)["action"] == "run"
    work = shell.read("work")
    assert stands_still(shell)
    runner.send_signal(how)
    eventually(lambda: is_gone(shell.read("pid")) and is_gone(shell.read("helper")))
    assert shell.read("work") == work


@pytest.mark.slow
@pytest.mark.parametrize("down", ["everything", "the API"])
def test_an_outage_longer_than_the_lease_loses_neither_the_step_nor_its_work(shell, new_stack, down):
    stack = new_stack().start()
    issue = stack.add_issue()
    shell.pipeline(plan=WORK)
    runner = shell.start("run", issue, "--lease", 15, STEERSMAN_URL=stack.url)
    shell.waits_for("work")
    (stack if down == "everything" else stack.webs[0]).kill()
    runner.says("is suspended")
    assert stands_still(shell)
    # Kept back, so that another runner asks first, and well after the lease's end.
    runner.send_signal(signal.SIGSTOP)
    time.sleep(3)
    stack.start()
    assert issue.transition(runner="another")["reason"] == "leased"
    runner.send_signal(signal.SIGCONT)
    runner.says("is still ours")
    shell.touch("go")
    runner.ends(0)
    assert shell.ran == ["plan"]
    assert "runner_silent" not in shell("events", issue, STEERSMAN_URL=stack.url).out
