"""Every form, after Back, after Reload and after the session has ended. Telegram and GitHub are stand-ins."""

import pytest
from playwright.sync_api import expect

from app.store import keys
from sandbox.telegram import serving
from tests.notify.chat import UNPACED, Chat
from tests.web.inbox.browsing import press
from tests.web.inbox.conftest import CREW
from tests.web.inbox.visitor import at_gate, path_of

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("screen", [("chromium", "phone"), ("firefox", "desktop")], ids="-".join),
]


@pytest.fixture(scope="module")
def telegram():
    with serving() as own:
        yield own


@pytest.fixture(scope="module")
def stack(own_stack, telegram):
    listed = ",".join(["maya", *CREW])
    with own_stack(
        STEERSMAN_AUTHORIZED_USERS=listed,
        **telegram.environment(),
        **UNPACED,
    ) as own:
        yield own.start()


@pytest.fixture
def open_plain(open_inbox):
    """With the inbox's script empty, so that the browser itself sends each form."""

    def sign_in(path):
        page = open_inbox(path)
        page.route("**/static/inbox.js", lambda route: route.fulfill(content_type="text/javascript", body=""))
        page.reload()
        return page

    return sign_in


def shows(page, words):
    expect(page.locator("main")).to_contain_text(words)


def leave_and_come_back(page):
    page.goto("/static/wheel.svg")
    page.evaluate("history.back()")


def survives_history(page, words):
    shows(page, words)
    methods = []
    page.on("request", lambda sent: methods.append(sent.method))
    page.reload()
    shows(page, words)
    leave_and_come_back(page)
    shows(page, words)
    assert set(methods) == {"GET"}


def end_sessions(stack):
    stack.redis.delete(*stack.redis.keys(keys.SESSION + "*"))


def sign_in_again(page, me, link):
    """In another tab, since the first may ask no host but ours."""
    other = page.context.new_page()
    other.goto(link)
    press(other, me)
    expect(other.locator("#sign-out")).to_be_visible()
    return other


def test_a_code_stays_the_same_until_it_is_used_and_the_page_then_shows_the_link(
    open_inbox, stack, telegram, me
):
    page, chat = open_inbox("/notices"), Chat(stack, telegram, me)
    press(page, "Get a code")
    command = page.locator("#offer code").inner_text()

    survives_history(page, command)
    chat.send(command)

    shows(page, f"Linked to the account Someone (@user{chat.id}), through the bot @{telegram.name}")
    expect(page.locator("#offer")).to_have_count(0)
    telegram.block(chat.id)
    shows(page, "you have blocked the bot")
    press(page, "Unlink")
    survives_history(page, "Get a code")


@pytest.mark.parametrize("button", ["Get a code", "Unlink"])
def test_a_telegram_form_leads_back_to_its_page_after_the_session_has_ended(
    open_inbox, stack, telegram, me, button
):
    if button == "Unlink":
        Chat(stack, telegram, me).link()
    page = open_inbox("/notices")
    end_sessions(stack)

    press(page, button)

    survives_history(page, "Nothing changed. Sign in, and try again.")
    page = sign_in_again(page, me, page.get_by_role("link", name="Sign in with GitHub").get_attribute("href"))
    assert page.url == stack.url + "/notices"
    press(page, button)
    shows(page, "/start " if button == "Get a code" else "Get a code")
    assert stack.stored.chats.link_for(me) is None


def test_signing_out_works_after_the_session_has_ended(open_inbox, stack):
    page = open_inbox("/notices")
    end_sessions(stack)

    press(page, "Sign out")

    survives_history(page, "Sign in with GitHub")


@pytest.mark.parametrize(
    ("path", "button"), [("/notices", "Sign out"), ("/notices", "Get a code"), (None, "Pause")]
)
def test_a_form_of_an_earlier_sign_in_says_so(open_plain, stack, issue, me, path, button):
    issue.start_run()
    page = open_plain(path or path_of(issue))
    sign_in_again(page, me, "/auth/sign-in").close()

    press(page, button)

    survives_history(page, "That form is not from this sign-in")


def test_without_the_script_a_refusal_and_a_success_both_survive(open_plain, issue):
    at_gate(issue)
    page = open_plain(path_of(issue))

    press(page, "Reject")
    survives_history(page, "Say what is wrong")
    press(page, "Approve")
    shows(page, "Approved.")

    survives_history(page, "What happened")
    assert issue.transition()["phase"] == "build"


def test_without_the_script_the_stop_pages_refusal_survives(open_plain):
    page = open_plain("/stop")
    page.get_by_label("Issue").fill("the api one")

    press(page, "Pause")

    survives_history(page, "That is not an issue")


def test_without_the_script_what_was_typed_survives_after_the_session_has_ended(open_plain, stack, issue):
    issue.start_run()
    page = open_plain(path_of(issue))
    page.get_by_label("Tell the agent").fill("a long thought; 100% née")
    end_sessions(stack)

    press(page, "Steer")

    survives_history(page, "Nothing changed. Sign in, and try again.")
    expect(page.get_by_label("What you typed was not stored")).to_have_value("a long thought; 100% née")
