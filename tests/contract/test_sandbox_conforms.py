"""The sandbox is held to GitHub's own descriptions, so that it cannot drift into sharing our mistakes."""

import json
import re
from dataclasses import replace

import pytest

from sandbox import Sandbox
from sandbox.rest.gateway import ROUTES
from sandbox.world import PERMISSIONS
from tests.sandbox.clients import as_app, as_installation, as_user, create_app, fetch, last_edits
from tests.support import openapi

pytestmark = pytest.mark.slow
REPO = "/repos/acme/api"


@pytest.fixture
def github():
    with Sandbox.start() as github:
        github.configure_app(permissions={**PERMISSIONS, "members": "read", "actions": "write"})
        github.add_repo("acme/api", collaborators={"maya": "write"})
        github.add_issue("acme/api")
        github.add_pull_request("acme/api")
        github.record()
        yield github


def shape(path):
    return re.sub(r"\{\w+\}", "{}", path)


def test_every_route_answers_as_github_describes(github):
    app, api, user = as_app(github), as_installation(github), as_user(github, "maya")
    installation = github.repository("acme/api").installation_id
    comment = github.comment("acme/api#1", "hi", by="maya", via_app="other").id
    diff = github.diff_comment("acme/api#2", "hi", by="maya").id
    delivery = f"/app/hook/deliveries/{github.attempts()[0].id}"
    for path in ("", "/hook/config", "/installations", f"/installations/{installation}", "/hook/deliveries"):
        app("GET", f"/app{path}")
    app("GET", f"{REPO}/installation")
    api("GET", "/apps/steersman")
    api("GET", "/orgs/acme/members")
    github.add_team("acme/backend", ["maya"])
    app("GET", "/orgs/acme/installation")
    api("GET", "/orgs/acme/teams/backend/members?per_page=100&page=1")
    app("GET", delivery)
    for path in ("", "/installations", f"/installations/{installation}/repositories"):
        user("GET", f"/user{path}")
    for kind, id in [("issues", comment), ("pulls", diff)] * 2:
        api("POST", f"{REPO}/{kind}/comments/{id}/reactions", {"content": "+1"})
    reply = api("POST", f"{REPO}/issues/1/comments", {"body": "hello"}).json["id"]
    api("PATCH", f"{REPO}/issues/comments/{reply}", {"body": "again"})
    api("POST", f"{REPO}/issues/1/labels", {"labels": ["needs-human", "bug"]})
    api("DELETE", f"{REPO}/issues/1/labels/needs-human")
    api("POST", f"{REPO}/actions/workflows/agent.yml/dispatches", {"ref": "main"})
    api("GET", f"{REPO}/actions/workflows/agent.yml")
    api("GET", f"{REPO}/git/ref/heads/main")
    api("GET", "/installation/repositories?per_page=100")
    for path in (
        "1",
        "2",
        "1/comments?since=2020-01-01T00:00:00Z",
        "comments?sort=updated",
        f"comments/{reply}",
    ):
        api("GET", f"{REPO}/issues/{path}")
    github.review("acme/api#2", "", by="maya", state="approved")
    for path in ("2", "2/reviews", "2/comments?since=2020-01-01T00:00:00Z", "comments?sort=updated"):
        api("GET", f"{REPO}/pulls/{path}")
    opening = {"head": "fix", "base": "main", "title": "Fix", "body": "Closes #1"}
    for _ in range(2):
        api("POST", f"{REPO}/pulls", opening)
    api("PATCH", f"{REPO}/pulls/3", {"title": "Mend", "body": "Closes #1, really"})
    api("POST", f"{REPO}/pulls/3/requested_reviewers", {"reviewers": ["maya"]})
    api("GET", f"{REPO}/pulls?head=acme:fix&state=all")
    review = github.review(
        "acme/api#3", "No", by="maya", state="changes_requested", diff_comments=["Here"]
    ).id
    api("GET", f"{REPO}/pulls/3/reviews/{review}")
    written = [each["node_id"] for each in api("GET", f"{REPO}/issues/comments").json]
    last_edits(github, api, *written, "IC_gone")
    api("GET", REPO, headers={"If-None-Match": api("GET", REPO).headers["ETag"]})
    api("GET", f"{REPO}/collaborators/maya/permission")

    api("POST", f"{REPO}/issues/1/comments", {"body": "x" * 65_537})
    github.delete_issue("acme/api#1")
    api("GET", f"{REPO}/issues/1")
    api("GET", f"{REPO}/issues/9")
    github.rename_repo("acme/api", "core")
    api("GET", api("GET", REPO).headers["Location"])
    github.suspend("acme")
    app("GET", "/app/installations")
    app("POST", f"/app/installations/{installation}/access_tokens")
    fetch("POST", f"{github.api_url}/app-manifests/{create_app(github, {})['code']}/conversions")

    exchanges = github.exchanges()
    assert [problem for each in exchanges for problem in openapi.problems(each)] == []
    assert {each.status for each in exchanges} == {200, 201, 204, 301, 304, 403, 404, 410, 422}
    served = {
        (it.method, shape(openapi.find_operation(it.method, it.path)[0]))
        for it in exchanges
        if it.status < 300 and it.path != "/graphql"
    }
    assert served == {(route.method, shape(route.path)) for route in ROUTES}


def test_every_payload_is_as_github_describes(github):
    issue, pull = "acme/api#1", "acme/api#2"
    github.add_repo("acme/web", installed=False)
    written = [
        github.comment(issue, "hi", by="maya"),
        github.comment(pull, "hi", by="helper[bot]", via_app="helper"),
        github.diff_comment(pull, "hi", by="maya"),
    ]
    for each in written:
        github.edit(each.id, "again", by="noor")
        github.delete(each.id)
    github.edit(github.review(pull, "fine", by="maya", state="approved").id, "good")
    github.dismiss_review(
        github.review(pull, "No", by="maya", state="changes_requested", diff_comments=["Here"]).id
    )
    github.push(pull)
    github.edit_issue(issue, title="Other", body="Other")
    github.merge(github.add_pull_request("acme/api"))
    for thread in (issue, pull):
        github.label(thread, "bug")
        github.close(thread)
        github.reopen(thread)
        github.unlabel(thread, "bug")
        github.lock(thread)
        github.lock(thread, False)
    github.allow_teams()
    github.add_team("acme/backend", [])
    github.join_team("acme/backend", "maya")
    github.leave_team("acme/backend", "maya")
    github.delete_team("acme/backend")
    github.install("acme/web")
    github.transfer_issue(issue, "acme/web")
    github.delete_issue(issue)
    github.uninstall("acme/web")
    github.select_repos("acme", ["acme/api"])
    for on in (True, False):
        github.make_public("acme/api", on)
        github.archive_repo("acme/api", on)
    github.rename_repo("acme/api", "core")
    github.transfer_repo("acme/core", "other")
    github.delete_repo("other/core")
    github.suspend("acme")
    github.unsuspend("acme")
    github.remove_installation("acme")
    github.install("acme/web")

    attempts = github.attempts()
    payloads = [(each.event, json.loads(github.signed(each.guid).body)) for each in attempts]
    assert [problem for each in payloads for problem in openapi.webhook_problems(*each)] == []
    assert len({(each.event, each.action) for each in attempts}) == 41


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"method": "PUT"}, "no such operation"),
        ({"path": f"{REPO}/issues/comments/abc/reactions"}, "path comment_id"),
        ({"query": {"limit": "1"}}, "limit is not described"),
        ({"request": {"content": "tick"}}, "'tick' is not one of"),
        ({"request": {"content": "+1", "colour": "red"}}, "colour is not described"),
        ({"request": None}, "request $"),
        ({"status": 204}, "status 204"),
        ({"response": {"id": 1}}, "'node_id' is a required property"),
        ({"response": {"created_at": "yesterday"}}, "date-time"),
        ({"response": {"id": None}}, "None is not of type 'integer'"),
    ],
)
def test_the_validator_notices_a_wrong_exchange(github, change, complaint):
    comment = github.comment("acme/api#1", "hi", by="maya")
    as_installation(github)("POST", f"{REPO}/issues/comments/{comment.id}/reactions", {"content": "+1"})
    exchange = github.exchanges()[-1]
    assert openapi.problems(exchange) == []
    assert complaint in "\n".join(openapi.problems(replace(exchange, **change)))


def test_the_validator_notices_a_wrong_query_or_a_wrong_answer_to_one(github):
    api = as_installation(github)
    github.comment("acme/api#1", "hi", by="maya")
    last_edits(github, api, api("GET", f"{REPO}/issues/comments").json[0]["node_id"])
    exchange = github.exchanges()[-1]
    misspelt = {**exchange.request, "query": exchange.request["query"].replace("lastEditedAt", "editedAt")}

    assert openapi.problems(exchange) == []
    assert "editedAt" in "\n".join(openapi.problems(replace(exchange, request=misspelt)))
    for node in ({"lastEditedAt": None}, {"lastEditedAt": None, "editor": {"__typename": "Robot"}}):
        assert openapi.problems(replace(exchange, response={"data": {"nodes": [node]}}))


def test_the_validator_notices_a_wrong_payload(github):
    payload = json.loads(github.signed(github.comment("acme/api#1", "hi", by="maya").guid).body)
    payload["comment"]["id"] = "1"
    assert "$.comment.id" in "\n".join(openapi.webhook_problems("issue_comment", payload))
