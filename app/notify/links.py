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
        """Whoever sends this to the bot acts as that GitHub account.

        It ends after ten minutes, or sooner with its use, a newer code or an unlinking.
        """
        code = "".join(secrets.choice(_SYMBOLS) for _ in range(_LENGTH))
        self._chats.offer_link(_hash(code), login.lower(), user_id, CODE_SECONDS)
        return self._with_url(code)

    def if_it_works(self, code: str, login: str) -> LinkCode | None:
        return self._with_url(code) if self._chats.is_offered(_hash(code), login.lower()) else None

    def _with_url(self, code: str) -> LinkCode:
        bot = self._chats.bot_name()
        return LinkCode(code, f"https://t.me/{bot}?start={code}" if bot else None)

    def redeem(self, code: str, chat: int) -> ChatLink | None:
        return self._changed(self._chats.redeem(_hash(code), chat))

    def unlink(self, login: str, *, tell: bool = True) -> bool:
        """Whether there was a link. The login's code ends either way."""
        return self._changed(self._chats.unlink(login.lower(), tell=tell)) is not None

    def _changed(self, link: ChatLink | None) -> ChatLink | None:
        if link:
            # What failed under one link says nothing of the next.
            self._notices.clear_setback(self._chats.destination(link))
            self._notices.look_again()
        return link
