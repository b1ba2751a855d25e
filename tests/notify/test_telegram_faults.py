"""Crashes, several workers, and a Telegram that refuses. Telegram and GitHub are stand-ins."""

import itertools
import time

import pytest

from app.store import keys
from tests.notify.chat import UNPACED, Chat, settled
from tests.support.waiting import eventually
from workers.notices import LOCK


@pytest.fixture
def start(new_stack, telegram):
    """Starts a stack of the test's own, and gives a running issue and maya's chat."""
    stacks = []

    def start(**options):
        stacks.append(stack := new_stack(**(telegram.environment() | UNPACED | options)).start())
        issue = stack.add_issue()
        issue.transition()
        return issue, Chat(stack, telegram, "maya").link()

    yield start
    assert all(telegram.token not in stack.log for stack in stacks)


@pytest.fixture
def shared(bot_stack, run, maya):
    """The same from the shared stack, which is mended afterwards."""
    stack, telegram = bot_stack
    eventually(lambda: not telegram.unconfirmed)
    settled(stack)
    telegram.refusals.clear()
    yield run, maya, telegram
    telegram.takes_confirmations = telegram.takes_messages = True
    telegram.has_webhook, telegram.acknowledges_after = False, 0
    stack.start()


def crash(stack):
    stack.workers[0].kill()
    stack.redis.delete(keys.LOCK + LOCK)  # spares the test the wait for the lease


def directives(issue):
    return [event["detail"]["verb"] for event in issue.events if event["kind"] == "directive"]


def test_a_crash_between_storing_and_confirming_applies_an_update_once(shared):
    issue, maya, telegram = shared
    telegram.takes_confirmations = telegram.takes_messages = False
    maya.send(f"/redo {issue} plan")
    eventually(lambda: issue.state["redo_phase"])
    step = issue.transition()
    assert step["redo"]

    crash(issue.stack)
    assert len(telegram.unconfirmed) == issue.stack.redis.llen(keys.UPDATES) == 1
    telegram.takes_confirmations = telegram.takes_messages = True
    issue.stack.start()

    maya.hears("/redo accepted")
    eventually(lambda: not telegram.unconfirmed)
    maya.hears_nothing()
    assert directives(issue) == ["redo"]
    assert issue.transition(finished=step["step"])["phase"] == "build"


def test_a_reply_that_overtakes_the_id_of_its_message_still_answers_it(shared):
    issue, maya, telegram = shared
    telegram.acknowledges_after = 1
    id_ = issue.ask("Which port?", type="number")["id"]

    maya.send("80", to=maya.hears("Which port?"))

    maya.hears("/answer accepted")
    assert issue.question(id_)["value"] == 80


def test_an_update_that_cannot_be_stored_is_not_confirmed(start, telegram):
    issue, maya = start()
    eventually(lambda: not telegram.unconfirmed)
    issue.stack.store.kill()
    maya.send(f"/pause {issue}")
    eventually(lambda: "The store does not answer" in issue.stack.log)
    assert telegram.unconfirmed

    issue.stack.start()

    maya.hears("Paused by maya")


def test_a_resume_that_waited_in_telegram_leaves_a_newer_stop(shared):
    issue, maya, _ = shared
    issue.comment("/pause", by="sam")
    prompt = maya.hears("Paused by sam")
    settled(issue.stack)
    crash(issue.stack)

    maya.send(f"/resume {issue}")
    maya.press(prompt, "Resume")
    issue.post("/abort", by="noor")
    # Telegram is heard only once the newer stop is stored.
    maya.telegram.has_webhook = True
    issue.stack.start()
    maya.hears("Aborted by noor")
    maya.telegram.has_webhook = False

    maya.hears("/resume accepted")
    maya.hears("nothing changed")
    assert issue.state["flow"] == "abort"


def test_messages_that_waited_apply_in_the_order_written(shared):
    issue, maya, _ = shared
    now = int(time.time())

    maya.send(f"/steer {issue} first", date=now - 60)
    maya.send(f"/steer {issue} second", date=now - 50)

    maya.hears("/steer accepted")
    maya.hears(issue.name)
    assert issue.state["guidance"] == "second"


@pytest.mark.slow
def test_three_workers_have_one_poller_and_send_one_notice_each_through_a_crash(start, telegram):
    issue, maya = start(workers=3)
    stack = issue.stack
    eventually(lambda: stack.stored.server.live_workers() == 3)
    sam = Chat(stack, telegram, "sam").link()
    for number in range(5):
        issue.escalate(f"Trouble {number}")
    for chat, number in itertools.product((maya, sam), range(5)):
        chat.hears(f"Trouble {number}")
    settled(stack)
    assert telegram.refusals[409] == 0

    holder = int(stack.redis.get(keys.LOCK + LOCK).rpartition(b":")[2])
    next(worker for worker in stack.workers if worker.popen.pid == holder).kill()
    issue.escalate("Afterwards")

    for chat in (maya, sam):
        chat.hears("Afterwards")
        chat.hears_nothing()


def test_a_conflict_is_reported_and_polling_recovers_even_with_lower_ids(shared):
    issue, maya, telegram = shared
    stack = issue.stack
    telegram.has_webhook = True
    telegram.hang_up()
    eventually(lambda: "another program polls this bot" in stack.reach.describe())
    issue.escalate("Notices still go out")
    maya.hears("Notices still go out")

    telegram.has_webhook = False
    eventually(lambda: "cannot hear" not in stack.reach.describe())
    telegram.update_ids = itertools.count(1)
    maya.send(f"/pause {issue}")

    maya.hears("Paused by maya")


@pytest.mark.filterwarnings("ignore:Please use")
def test_a_throttled_or_blocked_chat_delays_nobody_and_loses_nothing(shared):
    issue, maya, telegram = shared
    sam, noor = (Chat(issue.stack, telegram, login).link() for login in ("sam", "noor"))
    telegram.throttle(maya.id, 2)
    telegram.blocked.add(noor.id)

    issue.escalate("Stuck")

    assert sam.hears("Stuck").at < maya.hears("Stuck").at
    assert (telegram.refusals[429], telegram.refusals[403]) == (1, 1)
    assert "failing for noor: they have blocked the bot" in issue.stack.reach.describe()
    assert (
        "Telegram, noor: not sent, because they have blocked the bot." in issue.stack.reach.send_test_notice()
    )

    telegram.blocked.clear()
    noor.send("/start")
    noor.hears("Stuck")
    assert issue.stack.reach.describe() == "Notices reach maya, noor, sam on Telegram."


@pytest.mark.slow
def test_a_failed_send_is_retried_at_telegrams_pace_and_a_reminder_comes_once(start, telegram):
    issue, maya = start(STEERSMAN_TELEGRAM_MESSAGES_PER_MINUTE="60", STEERSMAN_REMIND_AFTER_MINUTES="0.001")
    telegram.takes_messages = False
    issue.escalate("Stuck")
    eventually(lambda: telegram.refusals[502])

    telegram.takes_messages = True

    notice, reminder = maya.hears("Stuck"), maya.hears("Reminder. Escalation")
    assert reminder.at - notice.at >= 1
    maya.hears_nothing()


def test_a_wrong_token_is_named_and_never_shown(new_stack, telegram):
    wrong = "4242:another-secret"
    stack = new_stack(**(telegram.environment() | {"STEERSMAN_TELEGRAM_TOKEN": wrong})).start()

    eventually(lambda: "does not accept STEERSMAN_TELEGRAM_TOKEN" in stack.reach.describe())

    assert "does not accept STEERSMAN_TELEGRAM_TOKEN" in stack.log
    assert "another-secret" not in stack.log
