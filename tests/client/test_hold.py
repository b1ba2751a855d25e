"""The server's own hold says why, and what ends it, wherever an orchestrator meets it."""

import pytest

from steersman import Parked

WHY = "because the store was restored from a backup"
END = "`steersman-server release`"


@pytest.fixture(scope="module")
def stack(own_stack):
    with own_stack() as own:
        yield own.start()


@pytest.fixture
def server(stack):
    yield stack.stored.server
    stack.stored.server.release()


def test_each_answer_of_the_api_and_the_library_explains_it(client, issue, server):
    step = client.transition(issue.name, runner="one").step
    assert "detail" not in issue.checkpoint()
    server.hold("restored")

    details = {
        client.checkpoint(issue.name, step=step).detail,
        client.heartbeat(issue.name, step=step, runner="one").detail,
        client.transition(issue.name, finished=step, runner="one").detail,
        client.state(issue.name).waiting.detail,
        client.feed().detail,
    }
    with pytest.raises(Parked) as parked:
        next(iter(client.run(issue.name, wait=False)))

    assert details == {detail := parked.value.detail}
    assert WHY in detail and END in detail
    assert detail in str(parked.value) and detail in client.queue().summary


def test_each_command_explains_it(shell, issue, server):
    shell.pipeline(plan="")
    server.hold("restored")

    said = [
        shell("run", issue, "--no-wait", code=10).err,
        shell("next", issue, code=10).json["detail"],
        shell("status", issue).out,
        shell("work", "--once").err,
    ]

    for text in said:
        assert WHY in (words := " ".join(text.split())) and END in words
    assert shell.ran == []


def test_the_runner_explains_one_that_begins_during_a_step(shell, issue, server):
    shell.pipeline(plan="echo . > began; until [ -e go ]; do sleep 0.05; done", build="")
    runner = shell.start("run", issue)
    shell.waits_for("began")
    server.hold("restored")
    shell.touch("go")

    runner.says(f"is waiting (hold). The server is holding runs, {WHY}")
    server.release()
    assert f"is held at its next checkpoint. The server is holding runs, {WHY}" in runner.ends(0).err
