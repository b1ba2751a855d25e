"""Telegram: who is linked, the updates that await an answer, and what a reply to a message would do."""

from collections.abc import Mapping
from typing import NamedTuple

from app.core.model.codec import Frozen, decoder, to_json
from app.core.model.inputs import IssueKey, Reading
from app.store import keys
from app.store.connection import Connection

# Telegram keeps an unconfirmed update for a day, and reuses ids only after a quiet week.
_SEEN_FOR = 2 * 86_400


class ChatLink(NamedTuple):
    login: str
    user_id: int
    # The person's Telegram account, which is also the id of their private chat with any bot.
    chat: int


class ChatProfile(NamedTuple):
    """As of the last that a linked chat sent."""

    bot: str
    name: str


class Farewell(NamedTuple):
    """A chat's link has ended from elsewhere, and it is yet to be told."""

    chat: int
    # `displaced` or `unlinked`.
    how: str
    login: str


class Memo(Frozen, kw_only=True, frozen=True):
    """A directive that waits for its text or for a confirmation. Without a verb, it only names an issue."""

    issue: IssueKey
    verb: str | None = None
    text: str = ""
    run: int | None = None
    # All the directives of a message that waits for a confirmation.
    readings: tuple[Reading, ...] = ()


_MEMO = decoder(Memo)


def _link(login: str, ids: bytes) -> ChatLink:
    return ChatLink(login, *map(int, ids.split()))


class Chats:
    def __init__(self, connection: Connection, bot: str) -> None:
        self._connection, self._redis, self._bot = connection, connection.redis, bot

    def bot_name(self) -> str | None:
        name = self._redis.hget(keys.BOT_NAMES, self._bot)
        return name.decode() if name else None

    def note_bot_name(self, name: str) -> None:
        self._redis.hset(keys.BOT_NAMES, self._bot, name)

    def destination(self, link: ChatLink) -> str:
        """What notices to this person are filed under. Message ids mean nothing to another bot."""
        return f"telegram:{self._bot}:{link.login}:{link.chat}"

    def links(self) -> list[ChatLink]:
        return sorted(_link(login.decode(), ids) for login, ids in self._redis.hgetall(keys.CHATS).items())

    def link_of(self, chat: int) -> ChatLink | None:
        return next((link for link in self.links() if link.chat == chat), None)

    def link_for(self, login: str) -> ChatLink | None:
        ids = self._redis.hget(keys.CHATS, login)
        return _link(login, ids) if ids else None

    def profiles(self) -> dict[int, ChatProfile]:
        """A chat that was linked under format 1 has none until it next writes."""
        stored = self._redis.hgetall(keys.CHAT_PROFILES)
        return {int(chat): ChatProfile(*both.decode().split(" ", 1)) for chat, both in stored.items()}

    def note_profile(self, chat: int, name: str) -> None:
        # Asked first, because a write waits for the disk.
        if self._redis.hget(keys.CHAT_PROFILES, chat) != (both := f"{self._bot} {name}".encode()):
            self._redis.hset(keys.CHAT_PROFILES, chat, both)

    def offer_link(self, code_hash: str, login: str, user_id: int, seconds: int) -> None:
        """This ends the login's earlier code."""
        both = self._redis.pipeline().set(keys.LINK_CODE + code_hash, f"{login} {user_id}", ex=seconds)
        both.set(keys.NEWEST_CODE + login, code_hash, ex=seconds).execute()

    def is_offered(self, code_hash: str, login: str) -> bool:
        return self._redis.get(keys.NEWEST_CODE + login) == code_hash.encode()

    def redeem(self, code_hash: str, chat: int) -> ChatLink | None:
        """None also if the chat is linked to another account, and then the code is not used up."""
        redeemed = self._connection.run("link_chat", code_hash=code_hash, chat=str(chat))
        return self.link_of(chat) if redeemed else None

    def unlink(self, login: str, *, tell: bool) -> ChatLink | None:
        ids = self._connection.run("unlink_chat", login=login, tell=tell)
        return _link(login, ids) if ids else None

    def farewells(self) -> list[Farewell]:
        stored = self._redis.hgetall(keys.FAREWELLS)
        return [Farewell(int(chat), *both.decode().split()) for chat, both in stored.items()]

    def finish_farewell(self, chat: int) -> None:
        self._redis.hdel(keys.FAREWELLS, chat)

    def add_updates(self, updates: Mapping[int, str]) -> None:
        """Store, in one write, those that have not been stored before."""
        named = [{"id": f"{self._bot}:{id_}", "body": update} for id_, update in updates.items()]
        self._connection.run("add_updates", updates=named, seen_for=_SEEN_FOR)

    def updates(self) -> list[bytes]:
        return self._redis.lrange(keys.UPDATES, 0, -1)

    def finish_update(self, update: bytes) -> None:
        self._redis.lrem(keys.UPDATES, 1, update)

    def _memo_key(self, chat: int, name: str | int) -> str:
        return f"{keys.MEMO}{self._bot}:{chat}:{name}"

    def keep_memo(self, chat: int, name: str | int, memo: Memo, seconds: int) -> None:
        self._redis.set(self._memo_key(chat, name), to_json(memo), ex=seconds)

    def memo(self, chat: int, name: str | int) -> Memo | None:
        stored = self._redis.get(self._memo_key(chat, name))
        return _MEMO.decode(stored) if stored else None

    def drop_memo(self, chat: int, name: str | int) -> None:
        self._redis.delete(self._memo_key(chat, name))
