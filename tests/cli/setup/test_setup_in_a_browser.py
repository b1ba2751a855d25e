"""A closed tab at each step, Back, and the link opened twice."""

import signal

import pytest

from tests.cli.setup.visiting import assert_works, link, saved
from tests.support.browsers import launcher

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def chromium():
    with launcher() as launch:
        yield launch("chromium")


@pytest.fixture
def new_browser(chromium):
    contexts = []

    def make():
        contexts.append(chromium.new_context())
        return contexts[-1]

    yield make
    for context in contexts:
        context.close()


@pytest.fixture
def setup(shell, github):
    github.add_user("maya")
    github.add_repo("maya/site", installed=False)
    return shell.start("steersman-server", "setup")


def open_tab(browser, url):
    page = browser.new_page()
    page.goto(url)
    return page


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def choose(page):
    page.get_by_label("Other people too").check()
    press(page, "Continue to GitHub")


def create(page):
    press(page, "Create GitHub App")


def allow(page):
    page.get_by_label("GitHub logins").fill("maya, sam")
    press(page, "Save, and choose repositories")


def heading(page):
    return page.get_by_role("heading").inner_text()


def assert_finished(shell, github, setup, page):
    press(page, "Install")
    assert github.repository("maya/site").installation_id
    assert setup.wait(60) == 0
    assert_works(shell, github, ["maya", "sam"])
    assert list(saved(shell).owners) == ["maya"]


@pytest.mark.parametrize(
    ("before", "after"),
    [([], [choose, create, allow]), ([choose], [choose, create, allow]), ([choose, create], [allow])],
    ids=["the first page", "GitHub's form", "who may steer"],
)
@pytest.mark.parametrize("whole_browser", [False, True], ids=["a tab", "a private window"])
def test_closing_it_and_opening_the_link_again(
    shell, github, setup, new_browser, before, after, whole_browser
):
    page = open_tab(browser := new_browser(), link(setup))
    for step in before:
        step(page)
    page.close()

    page = open_tab(new_browser() if whole_browser else browser, link(setup))
    if whole_browser:
        assert "The terminal now shows a new one" in page.get_by_role("alert").inner_text()
        page.goto(link(setup, 1))
    for step in after:
        step(page)
    assert_finished(shell, github, setup, page)


def test_closing_the_tab_while_github_answers(shell, github, slow_conversion, new_browser):
    github.add_user("maya")
    github.add_repo("maya/site", installed=False)
    setup = shell.start("steersman-server", "setup", **slow_conversion.variables)
    page = open_tab(browser := new_browser(), link(setup))
    choose(page)
    page.evaluate("setTimeout(() => document.forms[0].submit())")
    assert slow_conversion.spent.wait(60)
    page.close()
    slow_conversion.release.set()

    allow(page := open_tab(browser, link(setup)))
    assert_finished(shell, github, setup, page)


def test_closing_the_tab_on_a_failed_conversion_or_on_the_install_page(shell, github, setup, new_browser):
    page = open_tab(browser := new_browser(), link(setup))
    github.fail("secondary", method="POST", path="conversions", times=2, seconds=5)
    choose(page)
    create(page)
    page.close()

    page = open_tab(browser, link(setup))
    assert "It asks for a wait of 5 s" in page.get_by_role("alert").inner_text()
    with page.expect_navigation():
        page.get_by_role("link", name="Reload this page").click()
    allow(page)
    page.close()

    page = open_tab(browser, setup.expect(r"Install it on your repositories: (\S+)\s")[1])
    assert_finished(shell, github, setup, page)


def test_back_and_a_second_tab_lead_on_with_the_first_app(shell, github, setup, new_browser):
    first, second = (open_tab(browser, link(setup)) for browser in [new_browser()] * 2)
    first.get_by_role("button").click()
    assert heading(first) == "Create your GitHub App"  # the question has no default
    choose(first)
    first.go_back()
    choose(first)
    choose(second)
    create(first)
    first.evaluate("window.before = true; history.go(-2)")
    first.wait_for_function("!window.before && document.querySelector('h1')")
    assert heading(first) == "Who may steer?"

    create(second)
    assert "That was a second App" in second.get_by_role("alert").inner_text()
    with second.expect_navigation():
        second.get_by_role("link", name="Go on with the first App").click()
    allow(second)
    assert_finished(shell, github, setup, second)
    assert github.call_count("POST", "conversions") == 1


def test_github_sends_the_browser_back_while_the_terminal_is_closed(shell, github, setup, new_browser):
    page = open_tab(new_browser(), link(setup))
    choose(page)
    setup.send_signal(signal.SIGHUP)
    setup.wait(60)
    with page.expect_event("requestfailed"):
        page.get_by_role("button", name="Create GitHub App").click()
    page.wait_for_url("chrome-error://**")

    setup = shell.start("steersman-server", "setup")
    link(setup)
    page.reload()
    allow(page)
    assert_finished(shell, github, setup, page)
