import json

import pytest

from tests.sandbox.clients import (
    as_app,
    as_installation,
    as_user,
    authorize,
    create_app,
    fetch,
    redirected_with,
    submit,
    trade,
)

# The example in RFC 7636, appendix B.
VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
CHALLENGE = {"code_challenge": "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM", "code_challenge_method": "S256"}


def test_a_manifest_becomes_the_sandboxs_app(github, issue, receiver):
    old = as_app(github)
    manifest = {
        "name": 'Night "Watch"',
        "redirect_url": f"{receiver.url}/created",
        "hook_attributes": {"url": f"{receiver.url}/new-hook"},
        "default_events": ["issue_comment"],
    }
    back = create_app(github, manifest, "/organizations/acme/settings/apps/new?state=s1")
    conversion = f"{github.api_url}/app-manifests/{back['code']}/conversions"
    app = fetch("POST", conversion).json
    assert (back["state"], app["slug"], app["owner"]["login"]) == ("s1", "night-watch", "acme")
    assert fetch("POST", conversion).status == 404
    assert old("GET", "/app").status == 401
    assert as_app(github, pem=app["pem"])("GET", "/app/installations").json == []

    assert "acme/api" in fetch("GET", f"{app['html_url']}/installations/new").text
    submit(f"{app['html_url']}/installations/new", repo="acme/api")
    github.comment(issue, "hello", by="maya")
    events = [(path, headers["X-GitHub-Event"]) for path, headers, _ in receiver.received]
    assert events == [("/new-hook", "installation"), ("/new-hook", "issue_comment")]


def test_a_manifest_without_a_url_is_refused(github):
    assert submit(f"{github.url}/settings/apps/new", manifest="{}").status == 422


def test_a_sign_in_code_needs_the_secret_and_the_verifier_and_works_once(github):
    def code():
        return redirected_with(authorize(github, "maya", **CHALLENGE))["code"]

    assert "error" in trade(github, code(), code_verifier="wrong")
    assert "error" in trade(github, code(), code_verifier=VERIFIER, client_secret="wrong")
    good = code()
    assert trade(github, good, code_verifier=VERIFIER)["access_token"].startswith("ghu_")
    assert "error" in trade(github, good, code_verifier=VERIFIER)


def test_sign_in_returns_only_to_a_registered_callback(github):
    github.configure_app(callback_urls=[f"{github.url}/elsewhere"])
    assert authorize(github, "maya").status == 400


def test_a_private_app_admits_only_its_owner_or_the_owners_members(github):
    def admitted():
        return [login for login in ("maya", "sam", "noor") if authorize(github, login).status == 302]

    github.set_members("acme", ["maya", "sam"])
    assert admitted() == ["maya", "sam"]
    github.configure_app(owner="maya")
    assert admitted() == ["maya"]
    github.configure_app(public=True)
    assert admitted() == ["maya", "sam", "noor"]


@pytest.mark.parametrize("public", [False, True])
def test_only_a_public_app_shows_to_strangers_and_installs_on_their_accounts(github, public):
    github.add_repo("other/site", installed=False)
    code = create_app(github, {"public": public}, "/organizations/acme/settings/apps/new")["code"]
    page = fetch("POST", f"{github.api_url}/app-manifests/{code}/conversions").json["html_url"]

    assert fetch("GET", f"{github.api_url}/apps/steersman").status == (200 if public else 404)
    assert ("other/site" in fetch("GET", page).text) == public
    assert submit(f"{page}/installations/new", repo="other/site").status == (302 if public else 403)
    assert submit(f"{page}/installations/new", repo="acme/api").status == 302


def test_members_are_listed_only_with_the_permission(github):
    github.set_members("acme", ["sam"])
    assert as_installation(github)("GET", "/orgs/acme/members").json == []
    github.configure_app(permissions={"members": "read"})
    assert [each["login"] for each in as_installation(github)("GET", "/orgs/acme/members").json] == ["sam"]


def test_a_hook_on_localhost_is_refused(github):
    manifest = json.dumps({"url": github.url, "hook_attributes": {"url": "http://localhost:1/webhook"}})
    assert submit(f"{github.url}/settings/apps/new", manifest=manifest).status == 422


def test_a_user_sees_only_what_they_were_given(github):
    repos = f"/user/installations/{github.add_repo('acme/secret').installation_id}/repositories"
    maya, noor = as_user(github, "maya"), as_user(github, "noor")
    assert maya("GET", "/user").json["login"] == "maya"
    assert [each["full_name"] for each in maya("GET", repos).json["repositories"]] == ["acme/api"]
    assert (maya("GET", "/repos/acme/api").status, maya("GET", "/repos/acme/secret").status) == (200, 404)
    assert (noor("GET", "/user/installations").json["total_count"], noor("GET", repos).status) == (0, 404)


def test_the_issue_page_takes_comments_and_shows_them_as_text(github, issue, receiver, api):
    submit(github.issue_url(issue), by="<i>maya", body="<script>alert(1)</script>")
    [comment] = github.comments(issue)
    api("POST", f"/repos/acme/api/issues/comments/{comment.id}/reactions", {"content": "rocket"})
    for url in (github.issue_url(issue), f"{github.issue_url(issue)}?thread"):
        page = fetch("GET", url).text
        assert "&lt;script&gt;alert(1)" in page and "🚀" in page
        assert "<script>alert" not in page and "<i>" not in page
    assert len(receiver.received) == 1


def test_the_issue_page_renders_markdown_and_runs_none_of_it(github, issue):
    body = "**Plan** <!-- marker --> <script>x</script> ![i](http://a.example/i) [j](javascript:x)"
    github.comment(
        issue, f"{body}\n\n<details><summary>More</summary>\n\n|a|\n|-|\n|1|\n\n</details>", by="maya"
    )
    thread = fetch("GET", f"{github.url}/{issue.replace('#', '/issues/')}?thread").text
    assert all(part in thread for part in ("<strong>Plan</strong>", "<summary>More</summary>", "<td>1</td>"))
    assert not any(part in thread for part in ("marker", "<script", "<img", 'href="javascript'))
