"""The main conversation on npm's `emulate`, a GitHub that we did not write.

It has no delivery log, reactions, ETags, GraphQL or list of a repository's comments.
Runs must move there all the same.
"""

import json
import subprocess
import urllib.request
from pathlib import Path

import pytest

from app.cli.local_stack import free_port
from sandbox.world import EVENTS, PERMISSIONS, shared_private_key
from tests.support import npm
from tests.support.conversation import Issue
from tests.support.faults import decision, events, stop_server
from tests.support.stack import PEOPLE
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
PROGRAM = """
import { createEmulator } from "emulate";
const [port, seed] = process.argv.slice(1);
await createEmulator({ service: "github", hostname: "127.0.0.1", port: Number(port), seed: JSON.parse(seed) });
console.log("up");
process.stdin.on("end", () => process.exit()).resume();
"""


class Emulate:
    """Enough of the sandbox's handle for a `Stack`."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def environment(self):
        return {
            "STEERSMAN_APP_ID": "4242",
            "STEERSMAN_PRIVATE_KEY": shared_private_key(),
            "STEERSMAN_WEBHOOK_SECRET": "a secret",
            "STEERSMAN_GITHUB_API_URL": self.url,
        }

    def deliver_to(self, *_):
        """The seed has said where."""

    def seed(self, hook_url):
        app = {
            "app_id": 4242,
            "slug": "steersman",
            "name": "Steersman",
            "private_key": shared_private_key(),
            "permissions": PERMISSIONS,
            "events": EVENTS,
            "webhook_url": hook_url,
            "webhook_secret": "a secret",
            "installations": [{"installation_id": 100, "account": "maya", "repository_selection": "all"}],
        }
        github = {
            "baseUrl": self.url,
            "users": [{"login": login} for login in PEOPLE],
            "repos": [{"owner": "maya", "name": "api", "private": True}],
            "apps": [app],
        }
        return {"tokens": {"mayas-token": {"login": "maya", "scopes": ["repo"]}}, "github": github}

    def as_maya(self, path, **body):
        request = urllib.request.Request(
            f"{self.url}/repos/maya/api/{path}",
            json.dumps(body).encode() if body else None,
            {"authorization": "Bearer mayas-token", "content-type": "application/json"},
        )
        with urllib.request.urlopen(request) as response:
            return json.load(response)


@pytest.fixture
def stack(new_stack):
    npm.install(HERE)
    stack = new_stack(github=(github := Emulate()), STEERSMAN_CATCH_UP_SECONDS="0.5")
    seed = json.dumps(github.seed(f"{stack.url}/webhook"))
    command = ["node", "--input-type=module", "-e", PROGRAM, str(github.port), seed]
    with subprocess.Popen(
        command, cwd=HERE, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as node:
        assert node.stdout.readline() == "up\n", "It needs Node 24, which `script/test --all` fetches."
        yield stack.start()


def test_a_run_is_steered_from_its_first_step_to_its_end(stack):
    github = stack.github
    number = github.as_maya("issues", title="Orders come back twice")["number"]
    issue, thread = Issue(stack, f"maya/api#{number}"), f"issues/{number}/comments"

    def say(body):
        taken = len(events(issue, "directive"))
        stack.next_second()
        github.as_maya(thread, body=body)
        assert eventually(lambda: events(issue, "directive")[taken:])[0]["detail"]["outcome"] == "accepted"

    def posted(words):
        return eventually(lambda: [each for each in github.as_maya(thread) if words in each["body"]])

    def labels():
        return [label["name"] for label in github.as_maya(f"issues/{number}")["labels"]]

    issue.start_run(phases=[{"name": "plan", "gate": True}, "implement", "review"])
    assert issue.transition()["phase"] == "plan"
    question = issue.ask("Which database?", type="choice", options=["sqlite", "postgres"])["id"]
    posted("Which database?")
    say("/answer postgres")
    assert issue.question(question)["value"] == "postgres"

    assert decision(issue, finished=1, evidence={"summary": "Deduplicate by order id"}) == ("wait", "gate")
    posted("Deduplicate by order id")
    say("/redo plan keep the v1 API working")
    again = issue.transition(wait=10)
    assert (again["phase"], again["redo"]) == ("plan", True) and "keep the v1 API working" in again[
        "guidance"
    ]
    assert decision(issue, finished=2, evidence={"summary": "The same, behind v2"}) == ("wait", "gate")
    posted("The same, behind v2")
    say("/approve")
    assert decision(issue) == ("run", "implement")

    say("/abort")
    assert decision(issue, finished=3) == ("abort", "operator-abort")
    eventually(lambda: labels() == ["needs-human"])
    stop_server(stack)
    stack.start()
    say("/resume")
    assert decision(issue) == ("run", "review")
    assert decision(issue, finished=4) == ("done", None)
    eventually(lambda: labels() == [])
    assert len(posted("<!-- steersman:status.")) == 1


def test_a_stop_that_can_be_neither_fetched_nor_shown_to_be_unedited_holds_only_its_issue(stack):
    github = stack.github
    stopped, other = (
        Issue(stack, f"maya/api#{github.as_maya('issues', title=title)['number']}") for title in "ab"
    )
    assert [decision(issue) for issue in (stopped, other)] == [("run", "discover")] * 2
    stop_server(stack)
    github.as_maya(f"issues/{stopped.number}/comments", body="/abort")

    stack.start()

    assert decision(other, finished=1) == ("run", "shape")
    assert stopped.transition(finished=1)["reason"] == "syncing"
    assert f"{stopped} answers `syncing`" in stack.command("doctor").stdout
