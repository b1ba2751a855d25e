"""Link codes, and what the inbox says of a link. Telegram and GitHub are stand-ins."""

import re

import pytest

from app.store import keys
from app.store.backup import take_backup
from tests.notify.chat import UNPACED, Chat, account_id, settled
from tests.support.waiting import eventually
from tests.web.inbox.visitor import Visitor

REACHES = "What waits on you reaches you there."


def code_for(stack, login="maya"):
    return stack.links.new_code(login, account_id(stack, login)).code


def code_on(page):
    found = re.search(r"/start (\w+)", page.text)
    return found and found[1]


class NoticesPage:
    def __init__(self, stack):
        self.visitor = Visitor(stack)
        self.visitor.sign_in("maya")

    def load(self):
        return self.visitor.get("/notices")

    def press(self):
        return self.visitor.submit(self.load(), "telegram")

    def says(self, words):
        eventually(lambda: words in self.load().text, timeout=40, describe=lambda: self.load().text)

    def says_nothing_arrives(self, why):
        self.says(f"Nothing reaches you there now: {why}")
        assert REACHES not in (text := self.load().text)
        assert "Notices reach" not in text


@pytest.fixture
def page(bot_stack):
    return NoticesPage(bot_stack[0])


def test_only_the_newest_code_works(chat):
    maya, other = chat(), chat()
    first, second, sams = code_for(maya.stack), code_for(maya.stack), code_for(maya.stack, "sam")

    maya.send(f"/start {first}")
    maya.hears("not your newest")
    maya.send(f"/start {second}")
    maya.hears("You act as maya")
    maya.send("/unlink")
    maya.hears("Unlinked")

    for code in (first, second):
        other.send(f"/start {code}")
        other.hears("That code is wrong")
    other.send(f"/start {sams}")
    other.hears("You act as sam")
    maya.hears_nothing()


@pytest.mark.parametrize("where", ["chat", "inbox", "command line", "nowhere, as it was not linked"])
def test_unlinking_ends_a_code_that_was_not_used(chat, page, where):
    maya, other = chat(None if "not linked" in where else "maya"), chat()
    code = code_for(maya.stack)

    if where == "chat":
        maya.send("/unlink")
        maya.hears("Unlinked")
    elif where == "inbox":
        assert "Telegram is unlinked." in page.press().text
    else:
        assert maya.stack.command("telegram", "unlink", "maya").returncode == 0
    other.send(f"/start {code}")

    other.hears("That code is wrong")
    if where in ("inbox", "command line"):
        maya.hears("You no longer act as maya here")
    maya.hears_nothing()


def test_a_linked_chat_that_sends_its_own_code_uses_it_up(chat, maya):
    code, other = code_for(maya.stack), chat()

    maya.send(f"/start {code}")
    maya.hears("You act as maya")
    other.send(f"/start {code}")

    other.hears("That code is wrong")
    maya.hears_nothing()


@pytest.mark.parametrize("login", ["maya", "maya-renamed"])
def test_a_displaced_chat_is_told_once_and_no_longer_acts(chat, maya, run, login):
    successor, stack = chat(), maya.stack

    successor.send(f"/start {stack.links.new_code(login, account_id(stack, 'maya')).code}")

    maya.hears("another Telegram account has been linked")
    run.escalate("A secret")
    maya.send(f"/pause {run}")
    maya.hears("not linked")
    maya.hears_nothing()
    assert stack.links.unlink(login)


@pytest.mark.slow
def test_a_farewell_outlasts_an_outage(maya):
    telegram = maya.telegram
    settled(maya.stack)
    telegram.refusals.clear()
    telegram.takes_messages = False
    try:
        maya.stack.links.unlink("maya")
        eventually(lambda: telegram.refusals[502])
    finally:
        telegram.takes_messages = True

    maya.hears("You no longer act as maya")


def test_the_page_keeps_its_code_through_reloads_and_names_both_ends_of_the_link(chat, page):
    maya = chat()
    eventually(maya.stack.stored.chats.bot_name)
    assert "Not linked to Telegram: maya, noor, sam." in page.load().text

    first = code_on(page.press())
    assert code_on(page.load()) == first
    shown = page.press()
    assert f"Send the bot @{maya.telegram.name} /start " in shown.text
    assert code_on(shown) not in (first, None)
    assert code_on(NoticesPage(maya.stack).load()) is None
    assert not [key for key in take_backup(maya.stack.store.url).records if "link-code" in key]

    sender = {"id": maya.id, "first_name": "<b>Maya", "last_name": "K", "username": "maya_k"}
    maya.send(f"/start {code_on(shown)}", **{"from": sender})
    maya.hears("You act as maya")

    linked = page.load()
    assert f"account <b>Maya K (@maya_k), through the bot @{maya.telegram.name}." in linked.text
    assert "Notices reach maya on Telegram." in linked.text
    assert (REACHES in linked.text, code_on(linked)) == (True, None)


def test_a_code_that_has_ended_leaves_the_page(chat, page):
    assert code_on(page.press())

    code_for(chat().stack)

    assert code_on(page.load()) is None


def test_no_code_is_given_once_github_has_ended_the_sign_in(chat, page):
    stack = chat().stack
    stack.github.fail(401, path="^/user$")

    assert page.press().status == 401
    assert not stack.redis.exists(keys.NEWEST_CODE + "maya")


def test_a_link_that_format_1_stored_works_and_gains_its_name(chat, page, run):
    maya, stack = chat(), run.stack
    stack.redis.hset(keys.CHATS, "maya", f"{account_id(stack, 'maya')} {maya.id}")
    page.says(f"the account number {maya.id}, through")
    page.says(REACHES)

    run.escalate("Stuck")
    maya.hears("Stuck")
    maya.send(f"/pause {run}")

    maya.hears("Paused by maya")
    page.says(f"Someone (@user{maya.id})")


def test_a_block_shows_before_any_notice_fails_and_unblocking_brings_what_waits(maya, page, run):
    maya.telegram.block(maya.id)
    page.says_nothing_arrives("you have blocked the bot")
    run.escalate("Stuck")

    maya.telegram.block(maya.id, False)

    maya.hears("Stuck")
    page.says(REACHES)
    maya.hears_nothing()


def test_linking_again_after_a_block_starts_afresh(maya, page, run):
    maya.telegram.blocked.add(maya.id)
    run.escalate("Stuck")
    page.says_nothing_arrives("you have blocked the bot")
    page.press()
    settled(maya.stack)

    maya.telegram.blocked.remove(maya.id)
    maya.link()

    maya.hears("Stuck")
    page.says(REACHES)


def test_an_outage_shows_while_it_lasts(maya, page, run):
    telegram = maya.telegram
    telegram.is_up = False
    try:
        telegram.hang_up()
        page.says_nothing_arrives("Telegram does not answer")
        stuck = run.escalate("Stuck")
        chats, notices = maya.stack.stored.chats, maya.stack.stored.notices
        eventually(lambda: chats.destination(chats.link_of(maya.id)) in notices.setbacks())
        # So that no notice is left whose success could clear the person's own setback.
        run.comment(f"/resume {stuck['id']} go on")
    finally:
        telegram.is_up = True

    page.says(REACHES)


@pytest.mark.slow
def test_the_page_follows_the_token_and_the_workers(new_stack, telegram):
    stack = new_stack(**telegram.environment(), **UNPACED).start()
    maya, page = Chat(stack, telegram, "maya").link(), NoticesPage(stack)

    def restart(token):
        for process in stack.processes:
            process.stop()
        stack.configure(STEERSMAN_TELEGRAM_TOKEN=token)
        stack.start()

    stack.workers[0].stop()
    page.says_nothing_arrives("no server worker is running")
    stack.workers[0].start()
    page.says(REACHES)
    restart("4242:wrong")
    page.says_nothing_arrives("Telegram does not accept STEERSMAN_TELEGRAM_TOKEN")
    restart("")
    page.says_nothing_arrives("the server has no STEERSMAN_TELEGRAM_TOKEN")
    telegram.token = "777:another-bot"
    restart(telegram.token)
    page.says_nothing_arrives("the server's bot has changed")
    maya.send("/start")
    page.says(REACHES)
