"""Every kind of call that the server makes, held to GitHub's own description."""

import re

import pytest

from tests.support import openapi
from tests.support.waiting import eventually

EXPECTED = {
    "GET /app",
    "GET /app/hook/deliveries",
    "GET /app/hook/deliveries/N",
    "GET /app/installations",
    "POST /app/installations/N/access_tokens",
    "GET /repos/acme/api/installation",
    "GET /repos/acme/api",
    "GET /repos/acme/api/collaborators/maya/permission",
    "POST /repos/acme/api/issues/comments/N/reactions",
    "POST /repos/acme/api/pulls/comments/N/reactions",
    "GET /app/installations/N",
    "GET /repositories/N",
    "POST /graphql",
    "GET /repos/acme/api/issues/comments",
    "GET /repos/acme/api/pulls/comments",
    "GET /repos/acme/api/pulls/N",
    "GET /repos/acme/api/pulls/N/reviews",
    "GET /repos/acme/api/pulls/N/comments",
    "GET /repos/acme/api/pulls",
    "POST /repos/acme/api/pulls",
    "PATCH /repos/acme/api/pulls/N",
    "POST /repos/acme/api/pulls/N/requested_reviewers",
    "GET /repos/acme/api/issues/N",
    "GET /repos/acme/api/issues/N/comments",
    "POST /repos/acme/api/issues/N/comments",
    "PATCH /repos/acme/api/issues/comments/N",
    "POST /repos/acme/api/issues/N/labels",
    "DELETE /repos/acme/api/issues/N/labels/needs-human",
    "POST /repos/acme/api/actions/workflows/agent.yml/dispatches",
}


@pytest.mark.slow
def test_our_requests_and_their_answers_fit_githubs_description(new_stack):
    stack = new_stack(rules='[defaults]\nwake = { workflow = "agent.yml" }', STEERSMAN_CATCH_UP_SECONDS="0.5")
    github = stack.github
    github.configure_app(
        permissions={"issues": "write", "pull_requests": "write", "metadata": "read", "actions": "write"}
    )
    github.record()
    issue = stack.start().add_issue(stack.add_repository("acme/api", private=False))
    issue.post("/steer from before the run", deliver="never")
    issue.transition()
    eventually(issue.status_comments)
    issue.comment("/abort", deliver="dropped")
    github.wait_for_label(issue.name, "needs-human")
    issue.transition()
    issue.comment("/resume")
    pull = stack.add_pull_request("acme/api")
    github.diff_comment(pull.name, "/pause", by="maya")
    pull.transition()
    issue.comment("/steer a change for the status comment")
    published = stack.add_issue("acme/api")
    github.label(published.name, "steersman", by="maya")
    stack.drained()
    published.start_run(phases=["build"], on_changes_requested="build")
    published.transition()
    for body in ("Mends it.", "Mends it, and tests it."):
        eventually(
            lambda body=body: (
                published.call("POST", "pull-request", {"branch": "fix", "body": body}).status == 200
            )
        )
    stack.next_second()
    github.review(github.pull_requests("acme/api")[-1].name, "No", by="maya", state="changes_requested")
    github.wait_for_calls(1, "GET", r".*/pulls/\d+/comments")
    edited = stack.add_issue("acme/api")
    start = edited.post("/start", deliver="never")
    stack.next_second()
    github.edit_issue(edited.name, title="Another", body="Another", by="eve")
    assert start.reaction == "+1"
    edited.start_run(phases=["build"], fresh="requested")
    assert edited.transition(wait=10)["reason"] == "cancelled"
    stack.drained()
    github.suspend("acme")
    github.wait_for_calls(1, "GET", r".*/app/installations/\d+$")
    github.unsuspend("acme")

    def made():
        return {
            f"{call.method} {re.sub(r'/[0-9]+', '/N', call.path.removeprefix('/api/v3'))}"
            for call in github.calls()
        }

    eventually(lambda: made() >= EXPECTED, describe=lambda: EXPECTED - made())
    assert [problem for each in github.exchanges() for problem in openapi.problems(each)] == []
