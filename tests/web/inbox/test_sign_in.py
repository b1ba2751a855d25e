import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import pytest

from app.settings import load_settings
from app.store import keys
from app.web.flask_app import create_app
from tests.web.inbox.visitor import Page, Visitor, path_of

DOOR = "Sign in with GitHub"


def app_with(stack, **variables):
    environment = {
        name: value for name, value in (stack.environment | variables).items() if value is not None
    }
    app = create_app(load_settings(environment))
    stack.start()  # a new web process sets off a catch-up
    return app.test_client()


def test_without_client_credentials_the_root_says_how_to_turn_the_inbox_on(stack):
    client = app_with(stack, STEERSMAN_CLIENT_SECRET=None)

    assert "STEERSMAN_CLIENT_SECRET" in client.get("/").text
    assert [client.get(path).status_code for path in ("/", "/runs", "/auth/sign-in")] == [200, 404, 404]


def test_a_public_server_sends_people_to_its_github_with_state_pkce_and_a_secure_cookie(stack):
    client = app_with(stack, STEERSMAN_PUBLIC_URL="https://steer.example")

    response = client.get("/auth/sign-in", headers={"Host": "elsewhere.example"})

    assert response.location.startswith(f"{stack.github.url}/login/oauth/authorize?")
    query = parse_qs(urlsplit(response.location).query)
    assert query["redirect_uri"] == ["https://steer.example/auth/callback"]
    assert query["code_challenge_method"] == ["S256"]
    assert len(query["state"][0]) >= 32
    cookie = response.headers["Set-Cookie"]
    assert cookie.startswith("__Host-")
    assert all(flag in cookie for flag in ("Secure", "HttpOnly", "SameSite=Lax"))


def test_a_link_to_a_run_leads_there_after_signing_in(stack, issue, me):
    issue.start_run()
    visitor = Visitor(stack)
    door = visitor.get(path_of(issue))
    assert (door.status, issue.name in door.text) == (401, False)
    assert f"next={path_of(issue).replace('/', '%2F')}" in door.html

    assert issue.name in visitor.sign_in(me, to=path_of(issue)).text


@pytest.mark.parametrize(
    "target", ["//elsewhere.example", "https://elsewhere.example", "/\\elsewhere", "/\t/x", ""]
)
def test_signing_in_never_leads_off_the_server(stack, target):
    visitor = Visitor(stack)

    back = visitor.http.get(visitor.callback_for("maya", to=target), allow_redirects=False)

    assert back.headers["Location"] in ("/", "/%5Celsewhere", "/%09/x")


def test_a_callback_works_only_in_the_browser_that_began_it_and_only_once(stack):
    owner, other = Visitor(stack), Visitor(stack)
    callback = owner.callback_for("maya")
    assert other.http.get(callback).status_code == 400
    other.callback_for("sam")
    assert other.http.get(callback).status_code == 400
    assert DOOR in other.get("/").text

    cookies = owner.http.cookies.copy()
    assert owner.http.get(callback).status_code == 200
    other.http.cookies = cookies
    assert "bad_verification_code" in Page(other.http.get(callback)).text


def test_declining_on_github_says_so(stack):
    assert "access_denied" in Visitor(stack).sign_in("").text


def test_an_unlisted_person_gets_no_session(stack):
    visitor = Visitor(stack)

    page = visitor.sign_in("stranger")

    assert (page.status, "STEERSMAN_AUTHORIZED_USERS" in page.text) == (403, True)
    assert DOOR in visitor.get("/").text
    assert stack.stored.directory.known_id("stranger") is None


def test_taking_a_released_login_gains_nothing(stack, visitor, me):
    stack.github.rename_user(me, f"{me}-renamed")

    page = Visitor(stack).sign_in(me)

    assert (page.status, "belonged to another account" in page.text) == (403, True)


def test_a_session_ends_when_its_login_is_tied_to_another_account(stack, visitor, me):
    stack.redis.hset(keys.PEOPLE, me, 1)

    assert visitor.get("/").status == 403


def test_the_github_token_is_readable_neither_in_the_browser_nor_in_the_store(stack, visitor):
    cookie = visitor.http.cookies["steersman-session"]
    token = stack.stored.sessions.find(cookie).github_token
    assert token.startswith("ghu_")

    names = stack.redis.keys(keys.SESSION + "*")
    stored = b"".join([*names, *stack.redis.mget(names)]).decode()
    assert token not in stored + cookie + visitor.get("/").html + stack.log
    assert cookie not in stored
    assert all(0 < stack.redis.ttl(name) <= 8 * 3600 for name in names)


def test_signing_out_ends_the_session_for_a_copied_cookie_too(stack, visitor):
    copy = Visitor(stack)
    copy.http.cookies = visitor.http.cookies.copy()
    assert copy.get("/runs").status == 200

    assert DOOR in visitor.post(*visitor.get("/").forms["sign-out"]).text

    assert copy.get("/runs").status == 401


def test_a_session_ends_once_github_stops_honouring_its_token(stack, visitor, issue):
    issue.start_run()
    stack.redis.delete("none", *stack.redis.keys(keys.SESSION_ACCESS + "*"))
    stack.github.fail(401, path="/user/installations")

    assert visitor.get(path_of(issue)).status == 401
    assert visitor.get("/notices").status == 401


def test_a_form_acts_only_with_its_own_sessions_token_and_from_our_own_pages(stack, visitor, issue):
    issue.start_run()
    page, sam = visitor.get(path_of(issue)), Visitor(stack)
    sams_token = dict(sam.sign_in("sam").forms["sign-out"][1])["csrf"]

    for token in (None, "", "é", sams_token):
        assert visitor.submit(page, "pause", do="pause", csrf=token).status == 403
    assert visitor.submit(page, "pause", {"Sec-Fetch-Site": "same-site"}, do="pause").status == 403
    for path in ("/auth/sign-out", "/notices", "/notices/unlink"):
        assert visitor.post(path, {}).status == 403
    assert issue.state["flow"] == "running"

    assert visitor.submit(page, "pause", do="pause").status == 200
    assert issue.state["flow"] == "paused"


def test_an_api_token_opens_no_page(stack):
    assert stack.call("GET", "/runs").status == 401


@pytest.mark.parametrize(
    "path", ["/", "/runs", "/notices", "/runs/no/such/1", "/runs/nonsense", "/auth/callback"]
)
def test_every_page_and_error_is_html_under_a_strict_policy(visitor, path):
    headers = visitor.get(path).response.headers

    assert headers["Content-Type"].startswith("text/html")
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert (headers["Cache-Control"], headers["X-Content-Type-Options"]) == ("no-store", "nosniff")


def test_an_unused_inbox_loads_none_of_its_large_libraries():
    code = "import sys, app.web.front; print(*{'requests', 'aiohttp'} & set(sys.modules))"

    assert subprocess.run([sys.executable, "-I", "-c", code], capture_output=True, check=True).stdout == b"\n"


def test_signing_out_while_the_store_is_down_forgets_the_session_and_says_so(new_stack):
    stack = new_stack(workers=0).start(synced=False)
    visitor = Visitor(stack)
    page = visitor.sign_in("maya")
    stack.store.kill()

    after = visitor.post(*page.forms["sign-out"])

    assert "You are signed out here" in after.text
    assert "steersman-session" not in visitor.http.cookies
