"""A person's chat with the bot, so that a test reads as a conversation."""

import itertools

from app.store import keys
from tests.support.waiting import eventually

UNPACED = {"STEERSMAN_TELEGRAM_MESSAGES_PER_MINUTE": "0"}
_accounts = itertools.count(7_000_000_000)


def account_id(stack, login):
    return stack.github.add_user(login)


def settled(stack):
    """Wait until every update is answered, and nothing more is owed for now."""

    def idle():
        due = stack.redis.pipeline().time().zrange(keys.NOTICES_DUE, 0, 0, withscores=True)
        (now, _), first, unsaid = due.exists(keys.UPDATES, keys.FAREWELLS).execute()
        return not unsaid and (not first or first[0][1] > now + 20)

    stack.drained()
    eventually(idle)


class Chat:
    def __init__(self, stack, telegram, login=None):
        self.stack, self.telegram, self.login = stack, telegram, login
        self.id, self._read = next(_accounts), set()

    def link(self):
        code = self.stack.links.new_code(self.login, account_id(self.stack, self.login)).code
        self.send(f"/start {code}")
        self.hears(f"You act as {self.login}")
        return self

    @property
    def messages(self):
        return self.telegram.messages(self.id)

    @property
    def unread(self):
        return [message for message in self.messages if message.id not in self._read]

    def hears(self, words):
        """The first unread message with those words, once it has come."""
        try:
            message = eventually(lambda: [each for each in self.unread if words in each.text], timeout=20)[0]
        except AssertionError:
            raise AssertionError(f"{words!r} is not in {self.unread}\n{self.stack.log[-3000:]}") from None
        self._read.add(message.id)
        return message

    def hears_nothing(self):
        settled(self.stack)
        assert self.unread == []

    def now(self, message):
        return next(each for each in self.messages if each.id == message.id)

    def retired(self, message):
        """The message's last line, once its buttons are gone."""
        eventually(lambda: not self.now(message).buttons and self.now(message).text != message.text)
        return self.now(message).text.splitlines()[-1]

    def send(self, text, to=None, **fields):
        reply = {"reply_to_message": {"message_id": to.id}} if to else {}
        self.telegram.say(self.id, text, **reply, **fields)

    def press(self, message, label):
        return self.telegram.press(self.id, message.buttons[label], message.id)
