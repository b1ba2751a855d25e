"""Version 0.1.0's own server and client, beside this version."""

import subprocess

import pytest

from app.cli.local_stack import SERVER, free_port
from app.store import keys
from tests.store import released
from tests.support.conversation import Issue
from tests.support.faults import decision, hurried, key
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

PROGRAM = """
import sys
from steersman import Client

client = Client()
run = client.run(sys.argv[1], phases=[{"name": "plan", "gate": True}, "build"], budget=5.0, runner="old", lease=60)
run.link(int(sys.argv[2]))
for step in run:
    assert run.heartbeat().action == Client(token=step.token).checkpoint(sys.argv[1]).action == "continue"
    if step.phase == "build":
        print("answer", run.ask("Which database?", options=["postgres", "sqlite"]).value)
        run.flag("Look at the lock file.")
    print(step.phase, step.redo, "small commits" in step.guidance)
    step.report(cost=0.5, evidence={"summary": "Done."})
print(run.state().run.status, run.state().run.spent, run.events()[0].kind)
"""
PIPELINE = """
[[phases]]
name = "plan"
command = "echo planned $STEERSMAN_STEP >> result"
gate = true

[[phases]]
name = "build"
command = "echo built $STEERSMAN_STEP >> result"
"""


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return released.install(tmp_path_factory.mktemp("released"))


def test_its_data_folder_opens_whole(programs, new_stack):
    stack = new_stack()
    with released.running(stack, programs):
        issues = released.fill(stack.start())
        trails = {name: issue.events for name, issue in issues.items()}
        released.catch_a_transfer_midway(stack, programs, issues)
    stack.kill()
    stack.github.heal()

    stack.start().drained()

    assert stack.stored.intake.set_aside() == {}
    for name, issue in issues.items():
        told = [(each["kind"], each["at"]) for each in issue.events]
        assert told[: len(trails[name])] == [(each["kind"], each["at"]) for each in trails[name]], name
    assert hurried(
        issues["steered"],
        lambda: "Run 1" in "".join(each.body for each in issues["steered"].unread_replies()),
    )
    hurried(issues["public"], lambda: issues["public"].state["flow"] == "paused")
    assert decision(issues["unread"]) == ("wait", "paused")
    issues["unread"].comment("/resume")
    assert "read me later" in issues["unread"].transition()["guidance"]
    issues["gated"].comment(issues["gated"].queue[0]["command"], by="sam")
    assert decision(issues["gated"]) == ("run", "ship")
    arrived = Issue(stack, stack.github.locate(issues["arriving"].name))
    assert decision(arrived, finished=1, runner="host-1") == ("run", "ship")
    assert issues["long_answer"].transition(wait=20)["answers"][0]["value"] == released.LONG_ANSWER
    assert len(issues["steered"].status_comments()) == 1


def test_its_running_processes_change_nothing_once_the_store_is_migrated(programs, new_stack):
    stack = new_stack()
    with released.running(stack, programs):
        issue = stack.start().add_issue()
        issue.transition(runner="host", lease=600)
    port = free_port()
    web, worker = (stack.add(SERVER, name, PORT=str(port)) for name in ("web", "worker"))
    web.log = worker.log = stack.directory / "new.log"
    web.start()
    eventually(lambda: stack.redis.hmget(keys.META, "format", "migrating") == [b"2", None])
    before = stack.redis.hget(keys.ISSUE + key(issue), "state")

    assert issue.call("POST", "heartbeat", {"step": 1, "runner": "host"}).status == 503
    assert issue.call("POST", "transition", {"finished": 1, "runner": "host"}).status == 503
    assert stack.add_issue(issue.repository).call("POST", "transition", {}).status == 503
    pause = issue.post("/pause")
    assert pause.event.status == 503
    assert stack.redis.hget(keys.ISSUE + key(issue), "state") == before
    with released.running(stack, programs):
        assert "Upgrade Steersman" in stack.command("worker").stderr

    worker.start()
    stack.ports.insert(0, port)
    assert pause.reaction == "+1"
    assert decision(issue, finished=1, runner="host") == ("wait", "paused")


def as_its_user(issue, folder, *words):
    environment = {
        "STEERSMAN_URL": issue.stack.url,
        "STEERSMAN_TOKEN": issue.stack.token,
        "HOME": str(folder),
    }
    return subprocess.Popen(words, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def settle(issue, kind, command):
    (item,) = eventually(lambda: [item for item in issue.queue if item["kind"] == kind])
    eventually(lambda: any(item["id"] in reply.body for reply in issue.unread_replies()))
    assert issue.comment(command.format(item["id"])).reaction == "+1"


def test_its_library_drives_a_run(programs, issue, tmp_path):
    pull = issue.stack.add_pull_request(issue.repository)
    program = as_its_user(issue, tmp_path, programs / "python", "-c", PROGRAM, issue.name, str(pull.number))
    try:
        settle(issue, "gate", "/redo plan small commits")
        eventually(lambda: issue.state["run"]["step"] == 2)
        settle(issue, "gate", "/approve {}")
        settle(issue, "question", "/answer {} sqlite")
        output, _ = program.communicate(timeout=60)
    finally:
        program.kill()

    assert output.splitlines()[:3] == ["plan False False", "plan True True", "answer sqlite"]
    assert output.splitlines()[-1] == "done 1.5 run_started"


def test_its_runner_drives_a_run(programs, issue, tmp_path):
    (tmp_path / "steersman.toml").write_text(PIPELINE)
    runner = as_its_user(issue, tmp_path, programs / "steersman", "run", issue.name)
    try:
        settle(issue, "gate", "/approve {}")
        runner.communicate(timeout=60)
    finally:
        runner.kill()

    assert (runner.returncode, (tmp_path / "result").read_text()) == (0, "planned 1\nbuilt 2\n")
