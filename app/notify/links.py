"""Tying a Telegram account to a GitHub account."""

import hashlib
import re
import secrets
from typing import NamedTuple

from app.service.steering import Steering
from app.store.chats import Link

CODE_SECONDS = 600
_SYMBOLS = "23456789abcdefghjkmnpqrstuvwxyz"
_LENGTH = 14


class LinkCode(NamedTuple):
    """The person opens `url`, or sends the bot `/start CODE`. There is no URL until a worker has met the bot."""

    code: str
    url: str | None


def _hash(typed: str) -> str:
    return hashlib.sha256(re.sub("[^a-z0-9]", "", typed.lower()).encode()).hexdigest()


def link_code(steering: Steering, login: str, user_id: int) -> LinkCode:
    """Whoever sends this to the bot within ten minutes acts as that GitHub account. It works once."""
    code, chats = "".join(secrets.choice(_SYMBOLS) for _ in range(_LENGTH)), steering.store.chats
    chats.offer_link(_hash(code), login.lower(), user_id, CODE_SECONDS)
    bot = chats.bot_name()
    return LinkCode(code, f"https://t.me/{bot}?start={code}" if bot else None)


def redeem(steering: Steering, code: str, chat: int) -> Link | None:
    link = steering.store.chats.redeem(_hash(code), chat)
    if link:
        steering.store.notices.look_again()
    return link


def is_linked(steering: Steering, login: str) -> bool:
    return steering.store.chats.is_linked(login.lower())


def unlink(steering: Steering, login: str) -> bool:
    """Whether there was a link."""
    was_linked = steering.store.chats.unlink(login.lower())
    if was_linked:
        steering.store.notices.look_again()
    return was_linked
