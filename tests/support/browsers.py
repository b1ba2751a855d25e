"""Real browsers."""

import functools
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


def _program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"{names[0]} is not on PATH. script/support/get-test-tools installs it."
    return found


@contextmanager
def launcher():
    """Each engine is started once, and reaches nothing but what a test opens."""
    with sync_playwright() as playwright:

        @functools.cache
        def browser(engine):
            if engine == "chromium":
                return playwright.chromium.launch(
                    executable_path=_program("chromium", "chromium-browser", "google-chrome"),
                    # Left to itself, it reloads an error page after 1 and 6 s, and so aborts a test's own reload.
                    args=["--disable-quic", "--disable-background-networking", "--disable-auto-reload"],
                )
            # This channel drives an ordinary Firefox, over WebDriver BiDi.
            return playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=_program("firefox-esr", "firefox"),
                firefox_user_prefs=OFFLINE,
            )

        yield browser
