import html
import json
import os
import pty
import re
import signal
import stat
from urllib.error import HTTPError
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit
from urllib.request import HTTPCookieProcessor, build_opener

import pytest

from app.cli.manifest import load_manifest
from app.settings import load_settings


class Browser:
    def __init__(self, url):
        self._opener = build_opener(HTTPCookieProcessor())
        self.open(url)

    def open(self, url, data=None):
        try:
            response = self._opener.open(url, data, timeout=30)
        except HTTPError as error:
            response = error
        with response:
            self.url, self.status, self.text = response.url, response.status, response.read().decode()
        return self

    @property
    def fields(self):
        found = re.findall(r'<input [^>]*name="(\w+)" value="([^"]*)"', self.text)
        return {name: html.unescape(value) for name, value in found}

    @property
    def action(self):
        found = re.search(r'<form [^>]*action="([^"]*)"', self.text)
        return urljoin(self.url, html.unescape(found[1]) if found else "")

    def submit(self, **typed):
        return self.open(self.action, urlencode(self.fields | typed).encode())


def begin(shell, *options, **more):
    setup = shell.start("steersman-server", "setup", *options, **more)
    return setup, Browser(setup.expect(r"(http\S+/setup/\S+)\s")[1])


def saved(shell):
    return load_settings({"HOME": str(shell.home)})


def test_setup_leads_from_a_link_to_the_install_page(shell, github):
    setup, browser = begin(shell, "--public-url", "http://127.0.0.1:1/")
    manifest = json.loads(browser.fields["manifest"])
    assert manifest["hook_attributes"] == {"url": "http://127.0.0.1:1/webhook", "active": True}
    assert manifest["callback_urls"] == ["http://127.0.0.1:1/auth/callback", f"{shell.url}/auth/callback"]
    assert manifest["default_permissions"] == load_manifest()["default_permissions"]
    assert manifest["public"] is False

    assert browser.submit().submit(login="Maya").fields == {"logins": "Maya"}
    assert browser.submit(logins="Maya, @sam").url.endswith("/installations/new")
    assert (browser.status, setup.wait(30)) == (200, 0)

    settings, expected = saved(shell), load_settings(github.environment() | {"HOME": str(shell.home / "no")})
    for name in ("app_id", "webhook_secrets", "client_id", "client_secret", "github_api_url"):
        assert getattr(settings, name) == getattr(expected, name)
    assert settings.private_key.private_numbers() == expected.private_key.private_numbers()
    assert (settings.authorized_users, settings.public_url) == ({"maya", "sam"}, "http://127.0.0.1:1")
    assert settings.catch_up_seconds == 60
    assert stat.S_IMODE((shell.data_dir / "app.env").stat().st_mode) == 0o600
    assert "export STEERSMAN_TOKEN=" in setup.output
    assert settings.api_token.get_secret_value() not in setup.output


def test_on_a_terminal_it_asks_and_an_organisation_is_not_offered_as_a_person(shell):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"acme\nexample.com\n\n")
    setup, browser = begin(shell, "--wake-actions", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert "not a plain web address" in setup.output
    assert urlsplit(browser.action).path == "/organizations/acme/settings/apps/new"
    manifest = json.loads(browser.fields["manifest"])
    assert manifest["default_permissions"]["actions"] == "write"
    assert manifest["hook_attributes"] == {"url": "https://steersman.invalid/webhook", "active": True}

    assert browser.submit().submit().fields == {"logins": ""}
    assert "at least one person" in browser.submit().text
    assert "not a GitHub login" in browser.submit(logins="<b>maya").text
    assert "<b>" not in browser.text
    assert saved(shell).catch_up_seconds == 10


def test_an_enterprise_server_is_remembered(shell):
    api = shell.variables.pop("STEERSMAN_GITHUB_API_URL")
    _, browser = begin(shell, "--enterprise", api.removesuffix("/api/v3"))
    browser.submit().submit(login="maya")
    assert saved(shell).github_api_url == api


def test_the_link_works_in_one_browser_and_an_answer_needs_its_state(shell, github):
    _, browser = begin(shell)
    assert Browser(browser.url).status == 410
    assert Browser(f"{shell.url}/setup/mistyp%C3%A9d").status == 404
    assert browser.open(browser.url).status == 200

    (state,) = parse_qs(urlsplit(browser.action).query)["state"]
    assert Browser(f"{shell.url}/created?code=1&state=other").status == 403
    assert github.call_count("POST", "conversions") == 0
    assert "GitHub refused the code" in Browser(f"{shell.url}/created?code=stale&state={state}").text
    assert not (shell.data_dir / "app.env").exists()


def test_the_app_survives_an_outage_and_an_interruption_and_is_never_lost(shell, github):
    setup, browser = begin(shell)
    github.fail(502, method="POST", path="conversions")
    assert "Reload this page" in browser.submit().submit(login="maya").text
    assert browser.open(browser.url).fields == {"logins": "maya"}
    setup.send_signal(signal.SIGINT)
    setup.wait(30)
    assert "Who may steer: nobody" in setup.output
    first, first_id = (shell.data_dir / "app.env").read_text(), saved(shell).app_id

    assert "add --replace" in shell.run("steersman-server", "setup").output
    assert shell.run("steersman-server", "setup", "--if-missing").returncode == 0
    _, browser = begin(shell, "--replace")
    browser.submit().submit(login="maya")
    assert saved(shell).app_id != first_id
    assert [path.read_text() for path in shell.data_dir.glob("app.env.*")] == [first]


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"STEERSMAN_APP_ID": "7"}, "would override a new App's"),
        ({"STEERSMAN_DATA_DIR": "0.log"}, "cannot be written"),
    ],
)
def test_no_app_is_created_that_could_not_be_used(shell, variables, cause):
    setup = shell.run("steersman-server", "setup", "--replace", **variables)
    assert setup.returncode == os.EX_CONFIG
    assert cause in setup.output
