"""Writes the store that every later version must open: `python -m tests.store.stored_fixture`.

Run it when the store's format number changes, and keep the earlier formats' files as they are.
"""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from app.service.grants import create_token
from app.store import keys
from app.store.backup import take_backup
from app.store.backup_file import write_backup
from app.store.scripts import FORMAT
from tests.support.stack import Stack
from tests.support.waiting import eventually

FOLDER = Path(__file__).with_name("fixtures")
REPOSITORY = "acme/api"
PHASES = ["plan", {"name": "build", "aliases": ["implement"]}, "ship"]
GATED = [{"name": "plan", "gate": {"approvals": 2}}, "ship"]


def steered(issue):
    issue.start_run(phases=PHASES, pipeline="backend")
    issue.comment("/steer use café-sized commits")
    issue.comment("/steer + keep the old API", by="sam")
    issue.transition(finished=issue.transition()["step"], cost=0.25)
    issue.comment("/redo plan split the migration")
    issue.comment("/pause")


def working(issue):
    issue.start_run(phases=PHASES)
    token = issue.transition(runner="host-1", lease=600)["token"]
    pull_request = issue.stack.add_pull_request(REPOSITORY)
    assert issue.call("PUT", "pull-request", {"number": pull_request.number}).status == 200
    issue.flag("The lock file changed.")
    issue.comment("/skip build")
    return token


def asking(issue):
    issue.start_run(phases=PHASES)
    issue.transition()
    database = issue.ask("Which database?", options=["postgres", "sqlite"], type="choice")
    issue.comment(f"/answer {database['id']} 1")
    return issue.ask("Which limits?", type="object", schema={"type": "object", "required": ["rate"]})["id"]


def gated(issue):
    issue.start_run(phases=GATED)
    issue.transition(finished=issue.transition()["step"], evidence={"summary": "A plan.", "digest": "abc123"})
    issue.comment(issue.queue[0]["command"])


def escalated(issue):
    issue.start_run(phases=PHASES)
    issue.transition()
    issue.escalate("The tests need a secret.")


def aborted(issue):
    issue.start_run(phases=PHASES)
    issue.transition()
    issue.comment("/abort wrong branch")


def overspent(issue):
    issue.start_run(phases=PHASES, budget=1)
    issue.transition(finished=issue.transition()["step"], cost=1.5)


def sleeping(issue):
    issue.start_run(phases=PHASES)
    issue.transition()
    issue.declare_wait("CI is running.", datetime.now(UTC) + timedelta(hours=1))


def done(issue):
    issue.start_run(phases=["plan"])
    issue.transition(finished=issue.transition()["step"])


def unread(issue):
    issue.start_run(phases=PHASES)
    issue.transition()


def fill(stack):
    stack.add_repository(REPOSITORY)
    scenes = (steered, working, asking, gated, escalated, aborted, overspent, sleeping, done, unread)
    issues = {scene.__name__: stack.add_issue(REPOSITORY) for scene in scenes}
    results = {scene.__name__: scene(issues[scene.__name__]) for scene in scenes}
    eventually(lambda: stack.stored.outbox.size() == 0)
    # With GitHub failing, what follows stays in the outbox; with no worker, in the inbox.
    stack.github.fail(502, method="POST", path="/repos/", times=10_000)
    issues["steered"].post("/status")
    issues["unread"].flag("Not yet posted.")
    stack.drained()
    stack.workers[0].stop()
    issues["unread"].post("/steer + read me later")
    issues["unread"].post("/pause")
    repository = stack.github.repository(REPOSITORY).id
    return {
        "numbers": {name: issue.number for name, issue in issues.items()},
        "step_token": results["working"],
        "question": results["asking"],
        "token": create_token(stack.stored.tokens, "everything", None),
        "limited_token": create_token(stack.stored.tokens, "limited", {repository: REPOSITORY}),
        "people": {login.decode(): int(id_) for login, id_ in stack.redis.hgetall(keys.PEOPLE).items()},
        "events": {name: [event["kind"] for event in issue.events] for name, issue in issues.items()},
    }


def main():
    FOLDER.mkdir(exist_ok=True)
    with TemporaryDirectory() as directory, Stack(Path(directory)) as stack:
        facts = fill(stack.start())
        write_backup(take_backup(stack.store.url), FOLDER / f"format-{FORMAT}.backup")
    (FOLDER / f"format-{FORMAT}.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    main()
