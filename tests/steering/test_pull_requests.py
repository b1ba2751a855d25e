"""From a pushed branch to a merge. GitHub is the sandbox, with a real git repository for its branches."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest

from sandbox.world import PERMISSIONS
from steersman import Client, Conflict, Refused
from tests.support.waiting import eventually

PHASES = [{"name": "plan", "gate": True}, "implement", "publish"]


class Checkout:
    def __init__(self, folder):
        self.origin, self.folder = folder / "origin.git", folder
        self.git("init", "--bare", "--initial-branch=trunk", self.origin)
        self.git("init", "--initial-branch=trunk")
        self.push("trunk")

    def git(self, *words):
        command = ["git", "-c", "user.name=Agent", "-c", "user.email=agent@example.com", *words]
        return subprocess.run(
            command, cwd=self.folder, check=True, capture_output=True, text=True
        ).stdout.strip()

    def push(self, branch, *, commit=True):
        if commit:
            self.git("commit", "--allow-empty", "-m", "Work")
        self.git("push", self.origin, f"HEAD:refs/heads/{branch}")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def checkout(tmp_path, issue):
    made = Checkout(tmp_path)
    issue.github.set_origin(issue.repository, str(made.origin))
    return made


def at_work(issue):
    client = Client(issue.stack.url, issue.stack.token, retry_for=40)
    run = client.run(issue.name, ["publish"])
    run.next_step()
    return run


@pytest.mark.parametrize(
    ("edit", "title", "words"),
    [
        (lambda pull: {}, "Third", ["three"]),
        (lambda pull: {"title": "Mine"}, "Mine", ["three"]),
        (
            lambda pull: {"body": f"above\n\n{pull.body}\nbelow".replace("\n", "\r\n")},
            "Third",
            ["above", "three", "below"],
        ),
        (lambda pull: {"body": pull.body.replace("first", "first, mended")}, "Third", ["first", "mended"]),
        (lambda pull: {"body": "above"}, "First", ["above"]),
    ],
    ids=["nothing", "the title", "around our text", "inside it", "all of it"],
)
def test_an_update_keeps_what_people_edited(stack, issue, checkout, edit, title, words):
    run = at_work(issue)
    checkout.push("steersman/1")
    run.open_pull_request("steersman/1", title="First", body="first")
    (pull,) = stack.github.pull_requests(issue.repository)
    stack.github.edit_issue(pull.name, by="maya", deliver="never", **edit(pull))

    run.open_pull_request("steersman/1", title="Second", body="two")
    run.open_pull_request("steersman/1", title="Third", body="three")

    (pull,) = stack.github.pull_requests(issue.repository)
    assert (pull.title, re.findall("above|below|first|mended|two|three", pull.body)) == (title, words)


def test_a_pull_request_is_opened_reviewed_mended_and_merged(stack, issue, checkout):
    github, other = stack.github, stack.add_issue(issue.repository)
    issue.comment("/start", "sam")
    run = Client(stack.url, stack.token).run(
        issue.name, PHASES, fresh="requested", on_changes_requested="implement", ends_on_merge=True,
        on_wait=lambda parked: issue.comment(parked.clears),
    )  # fmt: skip
    run.next_step().report(
        cost=1.2, evidence={"summary": f"Add an index.\n\n```\nfixes #{other.number}\n```"}
    )
    run.next_step(), run.next_step()
    first = checkout.push("steersman/1")

    opened = run.open_pull_request("steersman/1", title=f"Fix #{other.number}", body=f"Closes {other}, @noor")

    (pull,) = eventually(lambda: [each for each in github.pull_requests(issue.repository) if each.reviewers])
    assert (opened.created, opened.commit, pull.reviewers) == (True, first, ["sam"])
    assert all(
        words in pull.body for words in ("`plan`, as approved by `maya`", "Add an index.", "$1.20", "`@noor`")
    )
    assert run.next_step() is None

    github.review(pull.name, "", by="sam", state="changes_requested", diff_comments=["Make it unique"])
    eventually(lambda: issue.state["redo_phase"])
    step = run.next_step()
    assert (step.phase, "Make it unique" in step.guidance) == ("implement", True)
    step.report(cost=1)
    second = checkout.push("steersman/1")
    run.next_step()
    updates = [run.open_pull_request("steersman/1") for _ in range(2)]

    assert [(each.number, each.created) for each in updates] == [(opened.number, False)] * 2
    assert (
        len(github.wait_for_replies(pull.name, containing=f"addressed the review by `sam` in {second}")) == 1
    )
    (pull,) = eventually(lambda: [each for each in github.pull_requests(issue.repository) if each.reviewers])
    assert ("$2.20" in pull.body, pull.title) == (True, f"Fix issue #{other.number}")

    urlopen(opened.url, urlencode({"by": "maya", "do": "merge"}).encode()).close()

    eventually(lambda: issue.state["run"]["standing"] == "done")
    assert checkout.git("--git-dir", checkout.origin, "rev-parse", "trunk^2") == second
    assert run.next_step() is None
    assert "issue_closed" in [event["kind"] for event in issue.events]
    with pytest.raises(Conflict, match="merged"):
        run.open_pull_request("steersman/1")
    assert issue.comment("/redo implement").reaction == "-1"
    assert "/start" in issue.remaining_replies()[0]


@pytest.mark.parametrize("merge_is_delivered", ["before", "after", "never"])
def test_the_closing_by_a_merge_stops_nothing(stack, issue, merge_is_delivered):
    github, other = stack.github, stack.add_issue(issue.repository)
    run = at_work(issue)
    body = f"Fixes **#{other.number}**, `resolves {other}`\n\n    close GH-{other.number}"
    pull = f"{issue.repository}#{run.open_pull_request('fix', body=body).number}"

    merge, closing = github.merge(pull, deliver="held")
    for event in {"before": (merge, closing), "after": (closing, merge), "never": (closing,)}[
        merge_is_delivered
    ]:
        github.deliver(event.guid)
        assert issue.checkpoint(wait=10)["action"] == "continue"

    assert issue.state["run"]["merged"]


def test_each_refusal_names_its_cause(stack, issue, checkout):
    run = at_work(issue)

    def refusal(branch="fix"):
        with pytest.raises(Refused) as raised:
            run.open_pull_request(branch)
        return f"{raised.value.code}: {raised.value.detail}"

    assert "Push the branch fix first" in refusal()
    assert refusal("eve:fix").startswith("invalid")
    checkout.push("fix", commit=False)
    assert refusal().startswith("no-changes")
    checkout.push("fix")
    token = issue.transition()["token"]
    assert issue.call("POST", "pull-request", {"branch": "fix"}, token=token).status == 403
    stack.github.close(f"{issue.repository}#{run.open_pull_request('fix').number}")
    assert "closed without being merged" in refusal()
    issue.comment("/abort")
    assert refusal().startswith("run-stopped")
    assert len(stack.github.pull_requests(issue.repository)) == 1


def test_calls_at_once_open_one(stack, issue):
    run = at_work(issue)

    with ThreadPoolExecutor(3) as pool:
        numbers = {each.number for each in pool.map(run.open_pull_request, ["fix"] * 3)}

    assert len(numbers) == len(stack.github.pull_requests(issue.repository)) == 1


def test_it_is_opened_once_though_githubs_answer_is_lost_and_a_worker_is_killed(new_stack):
    stack = new_stack().start()
    issue, github = stack.add_issue(), stack.github
    run = at_work(issue)
    github.fail("lose", method="POST", path="/pulls$")

    with ThreadPoolExecutor(1) as pool:
        github.set_latency(0.3)
        opening = pool.submit(run.open_pull_request, "fix")
        eventually(lambda: github.pull_requests(issue.repository))
        stack.workers[0].kill()
        github.set_latency(0)
        stack.start()

    assert issue.state["run"]["pull_request"] == opening.result().number
    assert len(github.pull_requests(issue.repository)) == 1


def test_an_installation_without_the_permission_keeps_working_and_is_told_what_to_grant(new_stack):
    stack = new_stack()
    stack.github.configure_app(
        permissions={name: level for name, level in PERMISSIONS.items() if name != "contents"}
    )
    issue = stack.start().add_issue()
    run = at_work(issue)

    with pytest.raises(Conflict, match="Contents: Read-only") as raised:
        run.open_pull_request("fix")

    assert raised.value.code == "missing-permission"
    assert issue.comment("/steer go on").reaction == "+1"
    doctor = stack.command("doctor")
    assert (doctor.returncode, "contents: read" in doctor.stdout) == (0, True)

    stack.github.configure_app(permissions=PERMISSIONS)
    assert run.open_pull_request("fix").created
