import time
from email.utils import parsedate_to_datetime
from pathlib import Path

import pytest
import yaml

from sandbox import Sandbox, SandboxError
from sandbox.world import new_private_key
from tests.sandbox.clients import as_app, as_installation, bearer

COMMENTS = "/repos/acme/api/issues/1/comments"
HELLO = {"body": "hello"}


def test_the_app_is_the_one_in_app_yml(github):
    manifest = yaml.safe_load((Path(__file__).parents[2] / "app.yml").read_text())
    app = as_app(github)("GET", "/app").json
    assert (app["permissions"], app["events"]) == (
        manifest["default_permissions"],
        manifest["default_events"],
    )


@pytest.mark.parametrize("flaw", [{"iat": 120}, {"exp": -1}, {"exp": 720}, {"iss": "7"}], ids=str)
def test_a_jwt_with_a_bad_claim_is_refused(github, flaw):
    assert as_app(github, **flaw)("GET", "/app").status == 401


def test_credentials_serve_only_their_own_purpose(github, api):
    assert as_app(github, pem=new_private_key())("GET", "/app").status == 401
    assert api("GET", "/app").status == 401
    assert as_app(github)("GET", "/repos/acme/api").status == 401
    assert bearer(github, "ghs_made_up")("GET", "/repos/acme/api").status == 401
    assert api("GET", "/user").status == 403


def test_a_token_lasts_an_hour_on_the_clock_that_the_date_header_shows(github, api):
    assert api("GET", "/repos/acme/api").status == 200
    before = int(time.time())
    github.set_clock_offset(3601)
    answer = api("GET", "/repos/acme/api")
    assert answer.status == 401
    assert parsedate_to_datetime(answer.headers["Date"]).timestamp() >= before + 3601


def test_a_token_reaches_only_its_repositories_and_permissions(github, issue, api):
    github.add_issue(github.add_repo("other/secret").full_name)
    github.add_issue(github.add_repo("other/open", private=False).full_name)
    assert api("POST", "/repos/other/secret/issues/1/comments", HELLO).status == 404
    assert api("POST", "/repos/other/open/issues/1/comments", HELLO).status == 403

    github.add_pull_request("acme/api")
    github.configure_app(permissions={"issues": "write"})
    issues_only = as_installation(github)
    assert issues_only("POST", COMMENTS, HELLO).status == 201
    assert issues_only("POST", "/repos/acme/api/issues/2/comments", HELLO).status == 403


def test_suspended_and_removed_installations_get_no_tokens(github, api):
    mint = f"/app/installations/{github.repository('acme/api').installation_id}/access_tokens"
    github.suspend("acme")
    assert (as_app(github)("POST", mint).status, api("GET", "/repos/acme/api").status) == (403, 403)
    github.unsuspend("acme")
    assert len(as_app(github)("POST", mint).json["token"]) > 500
    github.remove_installation("acme")
    assert (as_app(github)("POST", mint).status, api("GET", "/repos/acme/api").status) == (404, 401)


def test_reactions_are_kept_once_each_in_order_of_arrival(github, issue, api):
    comment = github.comment(issue, "/pause", by="maya")
    path = f"/repos/acme/api/issues/comments/{comment.id}/reactions"
    statuses = [api("POST", path, {"content": each}).status for each in ("rocket", "+1", "+1", "tick")]
    assert statuses == [201, 201, 200, 422]
    assert github.wait_for_reaction(comment.id, "+1") == ["rocket", "+1"]
    assert api("POST", path.replace("issues", "pulls"), {"content": "+1"}).status == 404
    with pytest.raises(TimeoutError, match="3 reactions; there are 2"):
        github.wait_for_reactions(3, timeout=0.01)


def test_a_comment_holds_at_most_65536_characters(issue, api):
    assert [api("POST", COMMENTS, {"body": "é" * size}).status for size in (65_536, 65_537)] == [201, 422]


def test_comments_are_paged_and_since_goes_by_the_last_edit(github, issue, api):
    old = [github.comment(issue, str(n), by="maya", created_at=1e9) for n in range(3)]
    first = api("GET", f"{COMMENTS}?per_page=2")
    second = api("GET", first.headers["Link"].split(">")[0][1:])
    assert [each["body"] for each in first.json + second.json] == ["0", "1", "2"]
    assert "Link" not in second.headers
    github.edit(old[1].id, "edited")
    assert [each["body"] for each in api("GET", f"{COMMENTS}?since=2020-01-01T00:00:00Z").json] == ["edited"]


@pytest.mark.parametrize(
    ("action", "target", "status"),
    [
        ("lock", "acme/api#1", 403),
        ("archive_repo", "acme/api", 403),
        ("delete_issue", "acme/api#1", 410),
        ("delete_repo", "acme/api", 404),
        ("uninstall", "acme/api", 404),
    ],
)
def test_a_closed_off_target_takes_no_comment(github, issue, api, action, target, status):
    getattr(github, action)(target)
    assert api("POST", COMMENTS, HELLO).status == status
    assert github.comments() == []


def test_old_names_redirect_to_where_things_are_now(github, issue, api):
    web = github.add_repo("acme/web")
    github.add_issue("acme/web")
    github.transfer_issue(issue, "acme/web")
    github.rename_repo("acme/api", "core")
    assert api("GET", COMMENTS).status == 301
    renamed = api("POST", COMMENTS, HELLO)
    transferred = api("POST", renamed.headers["Location"], HELLO)
    assert (renamed.status, transferred.status) == (307, 307)
    assert transferred.headers["Location"] == f"{github.api_url}/repositories/{web.id}/issues/2/comments"
    assert api("POST", transferred.headers["Location"], HELLO).status == 201
    assert [(each.issue, each.body) for each in github.replies(issue)] == [("acme/web#2", "hello")]


def test_a_released_login_is_a_new_account_without_the_old_rights(github, api):
    def permission(login):
        return api("GET", f"/repos/acme/api/collaborators/{login}/permission").json["permission"]

    assert github.rename_user("maya", "maya2") != github.add_user("maya")
    assert (permission("maya2"), permission("maya")) == ("write", "none")
    github.make_public("acme/api")
    assert permission("maya") == "read"


def test_a_dispatch_needs_the_actions_permission(github, api):
    path, body = (
        "/repos/acme/api/actions/workflows/agent.yml/dispatches",
        {"ref": "main", "inputs": {"n": "1"}},
    )
    assert api("POST", path, body).status == 403
    github.configure_app(permissions={"actions": "write"})
    assert as_installation(github)("POST", path, body).status == 204
    assert [(each.workflow, each.inputs) for each in github.dispatches()] == [("agent.yml", {"n": "1"})]


def test_a_wrong_control_call_says_what_is_wrong(github, issue):
    with pytest.raises(SandboxError, match="add_issue"):
        github.comment("acme/api#9", "hi", by="maya")
    with pytest.raises(SandboxError, match="'now', 'held', 'dropped' or 'never'"):
        github.comment(issue, "hi", by="maya", deliver="later")
    with pytest.raises(SandboxError, match="delivers only to"):
        github.deliver_to(github.url.replace("http", "ftp"))


def test_it_runs_as_a_process_that_other_handles_can_drive():
    with Sandbox.start(process=True) as github:
        with Sandbox.connect(github.url) as other:
            repo = other.add_repo("acme/api")
        assert github.repository("acme/api") == repo
    with pytest.raises(ConnectionError):
        github.now()


@pytest.mark.parametrize("body", [{"body": " "}, {"body": 7}, {"body": "\ud800"}, ["hello"]], ids=ascii)
def test_a_malformed_comment_is_refused_and_not_kept(github, issue, api, body):
    assert api("POST", COMMENTS, body).status == 422
    assert github.comments() == []
