import os
import pty
import stat
from urllib.parse import parse_qs, urlsplit

import pytest

from app.cli.manifest import load_manifest
from app.cli.setup.answers import can_deliver
from app.cli.setup.conversion import CreatedApp
from app.cli.setup.saved_app import SavedApp
from app.settings import load_site
from app.settings.files import read_variables
from tests.cli.setup.visiting import Browser, assert_works, begin, finish, link, saved
from tests.sandbox.clients import authorize


def may_sign_in(github, login):
    github.configure_app(callback_urls=[])
    return authorize(github, login).status == 302


@pytest.mark.main_path
def test_setup_leads_from_a_link_to_the_install_page(shell, github):
    setup, browser = begin(shell, "--public-url", "http://127.0.0.1:1/")
    manifest = browser.manifest("Other people too")
    assert manifest["hook_attributes"] == {"url": "http://127.0.0.1:1/webhook", "active": True}
    assert manifest["callback_urls"] == ["http://127.0.0.1:1/auth/callback", f"{shell.url}/auth/callback"]
    assert manifest["default_permissions"] == load_manifest()["default_permissions"]
    assert (manifest["public"], browser.manifest("Only me")["public"]) == (True, False)

    assert browser.choose("Other people too").submit(login="Maya").fields == {"logins": "Maya"}
    assert browser.submit(logins="Maya, @sam").url.endswith("/installations/new")
    assert (browser.status, setup.wait(30)) == (200, 0)

    assert_works(shell, github, ["maya", "sam"])
    settings = saved(shell)
    assert (settings.public_url, settings.catch_up_seconds) == ("http://127.0.0.1:1", 60)
    assert settings.owners == {"maya": github.add_user("maya")}
    assert may_sign_in(github, "sam")
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in shell.data_dir.iterdir()} == {
        "app.env": 0o600,
        "setup.json": 0o600,
    }
    assert "export STEERSMAN_TOKEN=" in setup.output
    assert settings.api_token.get_secret_value() not in setup.output


def test_listing_others_on_a_persons_private_app_says_how_to_admit_them(shell, github):
    setup, browser = begin(shell)
    browser.choose("Only me").submit(login="maya")
    assert "teams" not in browser.text
    assert "cannot read the members of @acme/backend" in browser.submit(logins="@acme/backend").text
    assert "(number 2) that is not one login" in browser.submit(logins="maya, sam and noor").text
    assert saved(shell).authorized_users == set()
    browser.submit(logins=" maya , sam ")
    assert setup.wait(30) == 0

    for said in (browser.text, setup.output):
        assert "sam can steer by comment, but cannot sign in" in said
        assert f"STEERSMAN_OWNERS=maya:{github.add_user('maya')}" in said
        assert "/apps/steersman/installations/new" in said
    assert not may_sign_in(github, "sam")
    assert saved(shell).owners is None


def test_on_a_terminal_it_asks_and_an_organisation_is_not_offered_as_a_person(shell):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"acme\nexample.com\nhttp://localhost:8080\n\n")
    setup, browser = begin(shell, "--wake-actions", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert "not a plain web address" in setup.output
    assert "GitHub cannot reach http://localhost:8080" in setup.output
    assert urlsplit(browser.action).path == "/organizations/acme/settings/apps/new"
    manifest = browser.manifest("Only members of acme")
    assert manifest["default_permissions"].items() >= {"actions": "write", "members": "read"}.items()
    assert {"membership", "team"} <= set(manifest["default_events"])
    assert manifest["hook_attributes"] == {"url": "https://steersman.invalid/webhook", "active": True}

    assert browser.choose().submit().fields == {"logins": ""}
    assert "at least one person" in browser.submit().text
    assert "not a GitHub login" in browser.submit(logins="<b>maya").text
    assert "<b>" not in browser.text
    assert saved(shell).catch_up_seconds == 10

    assert "such as @acme/backend" in browser.text
    assert "members of @other/ops:" in browser.submit(logins="@acme/backend, @other/ops").text
    assert browser.submit(logins="maya, Acme/Backend").url.endswith("/installations/new")
    assert saved(shell).authorized_users == {"maya", "@acme/backend"}


def test_doctor_finds_no_fault_in_deliveries_that_were_meant_to_fail(shell, github):
    github.add_user("maya")
    github.add_repo("maya/shop", installed=False)
    setup, browser = begin(shell)
    browser.choose().submit(login="maya").submit().submit(repo="maya/shop")
    assert setup.wait(30) == 0
    github.comment(github.add_issue("maya/shop"), "/help", by="maya")

    said = shell.run("steersman-server", "doctor").output

    assert "a comment can take 10 seconds to act" in said and "set STEERSMAN_PUBLIC_URL" in said
    assert "ok    last delivery" in said


def test_an_app_that_went_to_another_owner_is_saved_and_named(shell, github):
    setup, browser = begin(shell, "--org", "acme")
    assert "GitHub gave the App to maya, not to acme" in browser.choose().submit(login="maya").text
    assert "Transfer it at" in browser.submit().text
    assert setup.wait(30) == 0
    assert f"Transfer it at {github.url}/settings/apps/steersman/advanced" in setup.output
    assert_works(shell, github)

    setup, browser = begin(shell, "--replace", "--start-over", "--org", "ACME")
    finish(shell, github, setup, browser.choose("Also people outside").submit())
    assert "GitHub gave" not in setup.output
    assert saved(shell).owners == {"acme": github.add_user("acme")}


def test_an_enterprise_server_is_remembered(shell):
    api = shell.variables.pop("STEERSMAN_GITHUB_API_URL")
    _, browser = begin(shell, "--enterprise", api.removesuffix("/api/v3"))
    browser.choose().submit(login="maya")
    assert saved(shell).github_api_url == api


def test_a_link_works_in_one_browser_and_an_answer_needs_its_state(shell, github):
    setup, browser = begin(shell)
    other = Browser(browser.url)
    assert (other.status, "The terminal now shows a new one" in other.text) == (410, True)
    assert Browser(f"{shell.url}/setup/mistyp%C3%A9d").status == 404
    assert browser.open(browser.url).status == 200

    (state,) = parse_qs(urlsplit(browser.action).query)["state"]
    assert Browser(f"{shell.url}/created/private?code=1&state=other").status == 403
    assert github.call_count("POST", "conversions") == 0
    assert Browser(f"{shell.url}/created/private?code=stale&state={state}").status == 410
    assert "GitHub refused the code" in browser.open(browser.url).text
    assert not (shell.data_dir / "app.env").exists()

    other.open(link(setup, 1)).choose().submit(login="maya")
    assert Browser(browser.url).open(other.url, b"logins=noor").status == 410
    finish(shell, github, setup, other)


def test_a_passing_fault_at_the_conversion_asks_for_a_reload(shell, github):
    setup, browser = begin(shell)
    faults = [502, 401, 429, 422, "primary", "secondary", "secondary_bare"]
    for fault in faults:
        github.fail(fault, method="POST", path="conversions")
    browser.choose().submit(login="maya")
    for _ in faults:
        assert "Reload this page" in browser.text and "delete" not in browser.text.lower()
        browser.open(browser.url)
    finish(shell, github, setup, browser)


def test_a_key_that_cannot_be_saved_is_kept_for_a_reload(shell, github):
    setup, browser = begin(shell)
    (shell.data_dir / "app.env").mkdir()
    assert "Leave setup running" in browser.choose().submit(login="maya").text
    (shell.data_dir / "app.env").rmdir()
    finish(shell, github, setup, browser.open(browser.url))
    assert github.call_count("POST", "conversions") == 1


def test_replacing_keeps_the_former_file_and_every_line_that_was_added(shell, github):
    setup, browser = begin(shell)
    finish(shell, github, setup, browser.choose().submit(login="maya"))
    github.add_repo("maya/site")
    added = "# the bot\nexport STEERSMAN_TELEGRAM_TOKEN='1:abc' # from Sam\n"
    file = shell.data_dir / "app.env"
    file.write_text(file.read_text() + added)
    first, before = file.read_text(), saved(shell)

    assert "add --replace" in shell.run("steersman-server", "setup").output
    assert shell.run("steersman-server", "setup", "--if-missing").output == ""
    setup, browser = begin(shell, "--replace")
    finish(shell, github, setup, browser.choose().submit(login="maya"))

    assert saved(shell).app_id != before.app_id
    assert (saved(shell).telegram_token, saved(shell).api_token) == (before.telegram_token, before.api_token)
    assert added in file.read_text()
    assert [path.read_text() for path in shell.data_dir.glob("app.env.*")] == [first]


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("STEERSMAN_CATCH_UP_SECONDS=3", {"CATCH_UP_SECONDS": "3"}),
        ("STEERSMAN_CATCH_UP_SECONDS=10\nSTEERSMAN_PUBLIC_URL=https://a.test", {"CATCH_UP_SECONDS": None}),
        ("STEERSMAN_OWNERS=other:9,ACME:1", {"OWNERS": "other:9,acme:7"}),
        ("STEERSMAN_OWNERS=other:9\nSTEERSMAN_GITHUB_API_URL=https://b.test/api/v3", {"OWNERS": None}),
        ("STEERSMAN_PRIVATE_KEY_PATH=old.pem", {"PRIVATE_KEY_PATH": None, "PRIVATE_KEY": "a\nb"}),
        ("STEERSMAN_WEBHOOK_SECRET_OLD=former", {"WEBHOOK_SECRET_OLD": None}),
        (
            "\ufeffSTEERSMAN_APP_ID=1\r\n\r\nSTEERSMAN_APP_ID=2\r\nSTEERSMAN_HOST=h",
            {"APP_ID": "5", "HOST": "h"},
        ),
        (
            'STEERSMAN_PRIVATE_KEY="x\ny"\nSTEERSMAN_AUTHORIZED_USERS="maya,\nsam"',
            {"AUTHORIZED_USERS": "maya,\nsam"},
        ),
    ],
)
def test_a_new_app_changes_only_what_was_the_former_ones(tmp_path, before, expected):
    (tmp_path / "app.env").write_text(before, newline="")
    site = load_site({"STEERSMAN_DATA_DIR": str(tmp_path), "STEERSMAN_GITHUB_API_URL": "http://127.0.0.1:1"})
    owner = {"id": 7, "login": "Acme"}
    app = CreatedApp(id=5, slug="s", html_url="", owner=owner, client_id="c", client_secret="s", pem="a\nb")

    SavedApp(tmp_path).save_app(app, site, public=False)

    after = read_variables(tmp_path / "app.env")
    assert {name: after.get(f"STEERSMAN_{name}") for name in expected} == expected


@pytest.mark.parametrize(
    ("host", "from_github", "from_enterprise_server"),
    [
        ("steersman.example.com", True, True),
        ("localhost.example.com", True, True),
        ("LOCALHOST.:8080", False, False),
        ("app.localhost", False, False),
        ("127.0.0.1:8080", False, False),
        ("[::1]", False, False),
        ("0.0.0.0", False, False),
        ("192.168.1.5", False, True),
        ("laptop.local", False, True),
        ("buildbox", False, True),
    ],
)
def test_which_public_urls_github_can_reach(host, from_github, from_enterprise_server):
    assert can_deliver("https://api.github.com", f"http://{host}") == from_github
    assert can_deliver("https://github.example.com/api/v3", f"http://{host}") == from_enterprise_server


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"STEERSMAN_APP_ID": "7"}, "would override a new App's"),
        ({"STEERSMAN_DATA_DIR": "0.log"}, "cannot be written"),
        ({"STEERSMAN_PUBLIC_URL": "http://localhost:8080"}, "STEERSMAN_PUBLIC_URL: GitHub cannot reach"),
    ],
)
def test_no_app_is_created_that_could_not_be_used(shell, variables, cause):
    setup = shell.run("steersman-server", "setup", "--replace", **variables)
    assert setup.returncode == os.EX_CONFIG
    assert cause in setup.output
