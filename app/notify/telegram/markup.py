"""Telegram's HTML. People's words go in as code, where it links no command, mention or URL."""

import re
from collections.abc import Sequence
from html import escape, unescape
from typing import NamedTuple

from app.core.present import prose
from app.core.text.escape import printable

MOST_UNITS = 4096
_TAG = re.compile(r"<(/?)(\w+)[^>]*>")
_PIECE = re.compile(r"<[^>]*>|&#?\w+;|.", re.DOTALL)


class Button(NamedTuple):
    label: str
    data: str


Buttons = Sequence[Sequence[Button]]


def units(text: str) -> int:
    """Telegram counts in UTF-16 code units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def shortened(text: str, limit: int) -> str:
    """Printable, and at most `limit` of the UTF-16 units that Telegram counts."""
    text = printable(text).strip()
    if units(text) <= limit:
        return text
    return text.encode("utf-16-le")[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"


def code(text: str, limit: int = 300) -> str:
    return f"<code>{escape(shortened(' '.join(text.split()), limit))}</code>"


def anchor(label: str, url: str) -> str:
    return f'<a href="{escape(url)}">{escape(label)}</a>'


def fitted(html: str) -> str:
    """Cut to the length of one message, with its tags closed."""
    room = MOST_UNITS
    opened: list[str] = []
    if prose.telegram_length(html) <= room:
        return html
    for piece in _PIECE.finditer(html):
        if tag := _TAG.fullmatch(piece[0]):
            opened = opened[:-1] if tag[1] else [*opened, tag[2]]
        elif (room := room - units(unescape(piece[0]))) < 1:
            break
    return html[: piece.start()] + "…" + "".join(f"</{name}>" for name in reversed(opened))
