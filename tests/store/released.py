"""Version 0.1.0, installed from this repository's history, and a store that its own server fills.

`python -m tests.store.released` wrote `fixtures/full/format-1.*`, which never change.
"""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from app.store import keys
from tests.store import stored_fixture as basic
from tests.support.stack import TOKEN, Stack
from tests.support.waiting import eventually

COMMIT = "8ace57e"
FULL = basic.FOLDER / "full" / "format-1.backup"
LONG_ANSWER = " ".join(f'Part {number} of "a long answer", in café.' for number in range(200))
HEAD, NEW_HEAD = "a" * 40, "b" * 40


def install(folder):
    """Returns the folder of its programs."""
    source, programs, uv = folder / "source", folder / "env/bin", (sys.executable, "-m", "uv", "--quiet")
    source.mkdir()
    archive = subprocess.check_output(["git", "archive", COMMIT], cwd=Path(__file__).parents[2])
    subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
    subprocess.run([*uv, "venv", "--python", sys.executable, programs.parent], check=True)
    pinned = ("--python", programs / "python", "--constraint", "constraints.txt")
    subprocess.run([*uv, "pip", "install", *pinned, "."], cwd=source, check=True)
    return programs


@contextmanager
def running(stack, programs):
    """Inside, the stack starts the released server."""
    with ExitStack() as swapped:
        for process in stack.processes:
            released = [str(programs / "steersman-server"), *process.command[1:]]
            swapped.enter_context(patch.object(process, "command", released))
        yield


def every_surface(issue):
    issue.start_run(phases=[{"name": "plan", "gate": {"surfaces": ["github", "web", "telegram"]}}, "ship"])
    issue.transition(finished=issue.transition()["step"], evidence={"summary": LONG_ANSWER})


def stepwise(issue):
    issue.start_run(phases=basic.PHASES, approve_each_step=True)
    issue.transition()


def timed_out(issue):
    issue.transition()
    asked = issue.ask("Too late?", ttl=0.1)
    eventually(lambda: issue.question(asked["id"])["state"] == "timed_out")


def long_answer(issue):
    issue.transition()
    issue.comment(f"/answer {issue.ask('Tell me everything.')['id']} {LONG_ANSWER}")


def silent(issue):
    issue.transition(runner="gone", lease=1)
    eventually(lambda: issue.queue)


def stopping(issue):
    issue.transition(runner="host-2", lease=600)
    issue.comment("/abort")
    issue.checkpoint()


def stopped(issue):
    issue.transition()
    issue.comment("/abort")
    issue.checkpoint()


def arriving(issue):
    basic.working(issue)


def reviewed(issue):
    issue.start_run(phases=basic.GATED)
    issue.transition(finished=issue.transition()["step"], evidence={"commit": HEAD})


def fill(stack):
    """Leaves the web running and the worker stopped, with GitHub failing. Returns the issues by name."""
    github = stack.github
    stack.add_repository(basic.REPOSITORY)
    scenes = [basic.steered, basic.working, basic.asking, basic.gated, basic.escalated, basic.aborted]
    scenes += [basic.overspent, basic.sleeping, basic.done, basic.unread, every_surface, stepwise]
    scenes += [timed_out, long_answer, silent, stopping, stopped, arriving, reviewed]
    issues = {scene.__name__: stack.add_issue(basic.REPOSITORY) for scene in scenes}
    for scene in scenes:
        scene(issues[scene.__name__])
    others = ("closed", "labelled", "leaving", "former_owner", "owner")
    issues |= {name: stack.add_issue(basic.REPOSITORY) for name in others}
    issues["public"] = stack.add_issue(private=False)
    for name in ("closed", "leaving", "public"):
        issues[name].transition()
    shared, pull = (stack.add_pull_request(basic.REPOSITORY, sha=HEAD) for _ in range(2))
    assert issues["reviewed"].call("PUT", "pull-request", {"number": pull.number}).status == 200
    for name in ("former_owner", "owner"):
        issues[name].start_run(phases=["plan"])
        assert issues[name].call("PUT", "pull-request", {"number": shared.number}).status == 200
        issues[name].transition(finished=issues[name].transition()["step"])
    withdrawn = issues["unread"].comment("/steer take this back")
    eventually(lambda: not stack.redis.hlen(keys.OUTBOX), timeout=60)

    # With GitHub failing, what follows stays in the outbox; with no worker, in the intake.
    github.fail(502, method="POST", path="/repos/", times=10_000)
    github.fail(502, path="/permission", times=10_000)
    issues["steered"].post("/status")
    issues["unread"].flag("Not yet posted.")
    issues["public"].post("/pause")
    issues["sleeping"].post("/abort")
    stack.drained()
    stack.workers[0].stop()
    issues["unread"].post("/steer + read me later")
    issues["unread"].post("/pause")
    github.delete(withdrawn.id)
    github.edit(issues["asking"].unread_replies()[-1].id, "Changed.", by="sam")
    github.close(issues["closed"].name)
    github.label(issues["labelled"].name, "steersman", by="maya")
    github.push(pull.name, sha=NEW_HEAD)
    return issues


def catch_a_transfer_midway(stack, programs, issues):
    """One issue's state is an unread input at its new address, and another's transfer is itself unread."""
    elsewhere = stack.add_repository("acme/web")
    stack.github.transfer_issue(issues["arriving"].name, elsewhere)
    repository = stack.github.repository(basic.REPOSITORY).id
    program = (
        "from app.service.drain import _decide; from app.service.steering import Steering\n"
        "from app.core.inputs import IssueKey; from app.settings import load_settings\n"
        f"steering, key = Steering(load_settings()), IssueKey({repository}, {issues['arriving'].number})\n"
        "entries = steering.store.connection.redis.lrange(f'steersman:inbox:{key}', 0, -1)\n"
        "assert steering.store.issues.commit([_decide(steering, steering.load(key), entries)]) == [True]"
    )
    subprocess.run(
        [programs / "python", "-c", program], env=stack.environment, cwd=stack.directory, check=True
    )
    stack.github.transfer_issue(issues["leaving"].name, elsewhere)


def main():
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        programs = install(Path(first))
        with Stack(Path(second)) as stack:
            with running(stack, programs):
                issues = fill(stack.start())
                states = {name: issue.state for name, issue in issues.items()}
                queue = stack.queue()["items"]
                catch_a_transfer_midway(stack, programs, issues)
                FULL.parent.mkdir(exist_ok=True)
                stack.command("backup", FULL).check_returncode()
            people = {login.decode(): int(id_) for login, id_ in stack.redis.hgetall(keys.PEOPLE).items()}
    facts = {
        "token": TOKEN,
        "people": people,
        "numbers": {name: issue.number for name, issue in issues.items()},
        "runs": {name: state["run"] for name, state in states.items()},
        "queue": [[item["issue"], item["kind"], item["id"]] for item in queue],
    }
    FULL.with_suffix(".json").write_text(json.dumps(facts) + "\n")


if __name__ == "__main__":
    main()
