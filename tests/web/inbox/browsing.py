import pytest
from playwright.sync_api import expect

expect.set_options(timeout=30_000)

PHONE = {"width": 375, "height": 700}
DESKTOP = {"width": 1280, "height": 800}

on_every_screen = pytest.mark.parametrize(
    "screen",
    [(engine, size) for engine in ("chromium", "firefox") for size in ("phone", "desktop")],
    ids="-".join,
)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def redrawn(page):
    """After a form's answer. Until then it cannot be sent again, and a button that moves ignores a click."""
    expect(page.locator("[aria-busy]")).to_have_count(0)


def told(page, words):
    expect(page.locator("#toast")).to_contain_text(words)
    redrawn(page)


def card_of(page, request):
    return page.locator(f"article[id^='{request['id']}.']")


def poll_now(page):
    """As when the person comes back to the tab."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
