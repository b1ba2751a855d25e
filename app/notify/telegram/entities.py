"""A message as the Markdown that a comment would have, so that one reader serves both."""

import re
from textwrap import indent

from app.core import VERBS
from app.notify.telegram.updates import Entity, Message
from steersman.text import code_span, exact_block

_QUOTATIONS = ("blockquote", "expandable_blockquote")
_NOT_READ = ("code", "pre", "strikethrough")
_VERB = re.compile(rf"/(?:{'|'.join(sorted(VERBS))})\b", re.IGNORECASE)


def as_markdown(message: Message) -> str:
    """Code gets its backticks only where it holds a directive, so that an answer stays as it was typed."""
    # Telegram counts in UTF-16 code units.
    units = message.text.encode("utf-16-le", "surrogatepass")
    entities = sorted(message.entities, key=lambda entity: (entity.offset, -entity.length))
    return _marked(units, 0, len(units) // 2, entities)


def _marked(units: bytes, start: int, end: int, entities: list[Entity]) -> str:
    def plain(first: int, last: int) -> str:
        return units[2 * first : 2 * last].decode("utf-16-le", "replace")

    text = ""
    for index, entity in enumerate(entities):
        stop = min(entity.offset + entity.length, end)
        if not start <= entity.offset < stop:
            continue
        words = plain(entity.offset, stop)
        if entity.type in _QUOTATIONS:
            inner = [each for each in entities[index + 1 :] if each.type not in _QUOTATIONS]
            quoted = indent(_marked(units, entity.offset, stop, inner), "> ", lambda _: True)
            marked = f"\n{quoted}\n\n"
        elif entity.type in _NOT_READ and _VERB.search(words):
            marked = (
                f"\n{exact_block(words)}\n" if entity.type == "pre" or "\n" in words else code_span(words)
            )
        elif entity.url and entity.url != words:
            marked = f"{words} ({entity.url})"
        else:
            continue
        text, start = text + plain(start, entity.offset) + marked, stop
    return text + plain(start, end)
