"""Going through `setup` over plain HTTP, as a browser would."""

import html
import json
import re
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, build_opener

from app.settings import load_settings
from tests.cli.shell import eventually

LINK = r"(http\S+/setup/\S+)\s"


class Browser:
    def __init__(self, url):
        self._opener = build_opener(HTTPCookieProcessor())
        self.open(url)

    def open(self, url, data=None):
        try:
            response = self._opener.open(url, data, timeout=60)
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

    def manifest(self, label="Only"):
        """What the radio button whose label starts so would send."""
        found = re.search(rf'name="manifest" value="([^"]*)" required>\s*{label}', self.text)
        return json.loads(html.unescape(found[1]))

    def choose(self, label="Only"):
        return self.submit(manifest=json.dumps(self.manifest(label)))


def link(setup, number=0):
    return eventually(lambda: re.findall(LINK, setup.output)[number:], lambda: setup.output)[0]


def begin(shell, *options, **more):
    setup = shell.start("steersman-server", "setup", *options, **more)
    return setup, Browser(link(setup))


def saved(shell):
    return load_settings({"HOME": str(shell.home)})


def assert_works(shell, github, listed=("maya",)):
    """The saved App is the one that GitHub has, and somebody may steer."""
    settings, expected = saved(shell), load_settings(github.environment() | {"HOME": str(shell.home / "no")})
    for name in ("app_id", "webhook_secrets", "client_id", "client_secret", "github_api_url"):
        assert getattr(settings, name) == getattr(expected, name)
    assert settings.private_key.private_numbers() == expected.private_key.private_numbers()
    assert settings.authorized_users == set(listed)


def finish(shell, github, setup, browser):
    """From "Who may steer?"."""
    assert browser.submit(logins="maya").url.endswith("/installations/new")
    assert setup.wait(60) == 0
    assert_works(shell, github)
