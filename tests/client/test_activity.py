import json
import subprocess
import sys
from pathlib import Path

import pytest

from steersman import Client, Conflict, Unreachable
from steersman.masking import Secrets
from steersman.runner.activity import Activity
from tests.client.test_run import UNTIL_GO
from tests.support.waiting import eventually


def test_a_steps_token_posts_and_reads_while_its_step_is_open(client, stack, issue):
    agent = Client(stack.url, issue.transition()["token"])
    agent.post_activity(issue.name, "\x1b[32mok\x1b[0m \udce9\r\n", tool="pytest", key="a")
    agent.post_activity(issue.name, "a repeat", key="a")
    first = agent.activity(issue.name)
    assert (first.step, first.text, first.tool) == (1, "ok \ufffd\n", "pytest")
    agent.post_activity(issue.name, "é more")
    assert client.activity(issue.name, step=1, after=first.cursor).text == "é more"

    issue.transition(finished=1)
    with pytest.raises(Conflict, match="step 2 is open"):
        client.post_activity(issue.name, "late", step=1)
    assert client.activity(issue.name).tool is None


def test_the_output_of_a_command_is_followed_live_and_still_reaches_the_terminal(shell, issue):
    shell.pipeline(plan=f"echo one $MY_KEY; {UNTIL_GO}; printf 'two ' >&2", build="printf three")
    following = shell.start("logs", issue, "--follow")
    following.says("no log yet")
    runner = shell.start("run", issue, MY_KEY="s3cret-value")
    eventually(lambda: following.out == "one ${MY_KEY}\n")
    shell.touch("go")
    assert runner.ends(0).out == "one s3cret-value\nthree" and "two " in runner.err
    assert following.ends(0).out == "one ${MY_KEY}\ntwo three"
    assert (shell("logs", issue).out, shell("logs", issue, "--step", 1).out) == (
        "three",
        "one ${MY_KEY}\ntwo ",
    )
    assert "These steps have one: 1, 2." in shell("logs", issue, "--step", 7).err


def test_status_names_the_running_tool_and_never_its_output(shell, issue, client):
    (shell.folder / "check.sh").write_text(f"#!/bin/sh\necho private words; {UNTIL_GO}")
    (shell.folder / "check.sh").chmod(0o755)
    (shell.folder / "steersman.toml").write_text(
        "[[phases]]\nname = 'plan'\ncommand = './check.sh --private'"
    )
    shell.start("run", issue)
    eventually(lambda: client.activity(issue.name).text)
    issue.comment("/status")
    reply = issue.next_reply()
    assert "`check.sh`" in reply and "private" not in reply


def test_what_could_not_be_sent_is_repeated_as_it_was_and_the_rest_follows():
    posts = []

    def post(**fields):
        posts.append(fields)
        if len(posts) == 1:
            activity.add("out", b"second\n")
            raise Unreachable

    activity = Activity(Secrets({}), post, print)
    activity.add("out", b"first\n")
    with activity.sending():
        eventually(lambda: len(posts) == 3)
    assert posts[0] == posts[1]
    assert [each["text"] for each in posts[1:]] == ["first\n", "second\n"]


def test_another_stream_cannot_split_a_secret():
    activity = Activity(Secrets({"KEY": "s3cret-value"}), lambda **_: None, print)
    for source, chunk in (("out", b"s3cret"), ("err", b"warning\n"), ("out", b"-value\n")):
        activity.add(source, chunk)
    assert activity.tail() == "warning\n${KEY}\n"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It reads the runner's memory in /proc.")
def test_500_mb_of_output_cost_the_store_under_1_mb_and_the_runner_no_more_memory(
    shell, stack, issue, client
):
    peak = "grep VmHWM /proc/$(cat runner)/status"
    command = f"sleep 1; {peak} > before; yes 'a line of the log' | head -c 500000000; echo end; sleep 1; {peak} > after"
    (shell.folder / "steersman.toml").write_text(
        f"[[phases]]\nname = 'plan'\ncommand = {json.dumps(command)}"
    )
    program = Path(sys.executable).with_name("steersman")
    line = ["sh", "-c", f"echo $$ > runner; exec {program} run '{issue}'"]
    subprocess.run(line, cwd=shell.folder, env=shell.env, stdout=subprocess.DEVNULL, check=True)

    before, after = (int(shell.read(name).split()[1]) for name in ("before", "after"))
    assert after - before < 8 * 1024
    key = stack.steering.find_named(issue.repository, issue.number).key
    assert sum(map(stack.redis.memory_usage, stack.redis.keys(f"*:{key}*"))) < 500_000
    log = client.activity(issue.name)
    assert log.text.endswith("end\n") and len(log.text) > 100_000
