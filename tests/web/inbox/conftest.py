import itertools

import pytest

from app.store import keys
from tests.support.browsers import launcher
from tests.web.inbox.browsing import DESKTOP, PHONE
from tests.web.inbox.visitor import Visitor

CREW = [f"crew{number}" for number in range(300)]
RULES = """
[repositories."acme/not-for-crew"]
authorized_users = ["sam"]
"""
_crew = itertools.count()


@pytest.fixture(scope="package")
def stack(own_stack):
    """The inbox spans repositories, so each test gets a person of its own, who can read only that test's."""
    listed = ",".join(["maya", "sam", "noor", *CREW])
    with own_stack(rules=RULES, STEERSMAN_AUTHORIZED_USERS=listed) as shared:
        yield shared.start()


@pytest.fixture
def me(stack):
    login = CREW[next(_crew)]
    stack.github.add_user(login)
    return login


@pytest.fixture
def issue(stack, me):
    made = stack.add_issue()
    stack.github.set_role(made.repository, me, "write")
    return made


@pytest.fixture
def visitor(stack, me):
    signed_in = Visitor(stack)
    assert signed_in.sign_in(me).status == 200
    yield signed_in
    signed_in.http.close()


@pytest.fixture
def github_down(stack):
    """Call it, and GitHub is down and everyone's check has lapsed."""

    def go_down():
        stack.github.fail(502, path="/user/installations|/permission", times=1000)
        for name in stack.redis.keys(keys.SESSION_ACCESS + "*"):
            stack.redis.delete(name)

    yield go_down
    stack.github.heal()


@pytest.fixture(scope="module")
def launch():
    with launcher() as browser:
        yield browser


@pytest.fixture
def screen():
    """An engine and a size. `on_every_screen` replaces it."""
    return "chromium", "phone"


@pytest.fixture
def open_inbox(launch, screen, stack, me):
    """Signs in. The test fails if a script fails, the policy blocks anything, or another host is asked."""
    contexts, problems = [], []
    browser, size = launch(screen[0]), {"phone": PHONE, "desktop": DESKTOP}[screen[1]]

    def sign_in(path="/", **options):
        contexts.append(browser.new_context(viewport=size, base_url=stack.url, **options))
        page = contexts[-1].new_page()
        page.goto(path)
        page.get_by_role("link", name="Sign in with GitHub").click()
        page.get_by_role("button", name=me, exact=True).click()
        page.wait_for_url(stack.url + path)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda said: "Content Security Policy" in said.text and problems.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(stack.url) or problems.append(sent.url))
        return page

    yield sign_in
    for context in contexts:
        context.close()
    assert problems == []
