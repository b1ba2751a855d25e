"""Tying a Telegram account to a GitHub account."""

import hashlib
import re
import secrets
from typing import NamedTuple

from app.store.chats import ChatLink, Chats
from app.store.notices import Notices

CODE_SECONDS = 600
_SYMBOLS = "23456789abcdefghjkmnpqrstuvwxyz"
_LENGTH = 14


class LinkCode(NamedTuple):
    """The person opens `url`, or sends the bot `/start CODE`. There is no URL until a worker has met the bot."""

    code: str
    url: str | None


def _hash(typed: str) -> str:
    return hashlib.sha256(re.sub("[^a-z0-9]", "", typed.lower()).encode()).hexdigest()


class Links:
    def __init__(self, chats: Chats, notices: Notices) -> None:
        self._chats, self._notices = chats, notices

    def new_code(self, login: str, user_id: int) -> LinkCode:
        """Whoever sends this to the bot within ten minutes acts as that GitHub account. It works once."""
        code = "".join(secrets.choice(_SYMBOLS) for _ in range(_LENGTH))
        self._chats.offer_link(_hash(code), login.lower(), user_id, CODE_SECONDS)
        bot = self._chats.bot_name()
        return LinkCode(code, f"https://t.me/{bot}?start={code}" if bot else None)

    def redeem(self, code: str, chat: int) -> ChatLink | None:
        if link := self._chats.redeem(_hash(code), chat):
            self._notices.look_again()
        return link

    def is_linked(self, login: str) -> bool:
        return self._chats.is_linked(login.lower())

    def unlink(self, login: str) -> bool:
        """Whether there was a link."""
        if was_linked := self._chats.unlink(login.lower()):
            self._notices.look_again()
        return was_linked
