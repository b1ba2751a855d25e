"""Markdown as Telegram's HTML, which has no headings, lists or tables."""

import re
from html import escape, unescape

from app.core.present.prose.excerpts import Excerpt, excerpt
from app.core.present.prose.inert import with_code
from app.core.text.diff import as_text
from app.core.text.document import (
    Block,
    Code,
    Heading,
    Items,
    Line,
    Paragraph,
    Quote,
    Span,
    Table,
    merged,
    parse,
    plain,
)

# Telegram ignores a message's tags after the hundredth, which would bring commands to life. The rest are the caller's.
MOST_TAGS = 70
_WORD = re.compile(r"\S+")
# What Telegram makes tappable: commands, mentions, hashtags, cashtags and addresses, bare ones too.
_LIVE = re.compile(r"(?<![A-Za-z0-9])/\w|[@#]\w|\$[A-Z]|://|\w\.[^\W\d_]{2}|\d\.\d{1,3}\.\d{1,3}\.\d")
_TAGS = {"strong": "b", "em": "i", "del": "s"}
_LONGEST_LABEL = 30
_INDENT = "\u00a0" * 4

_Row = Line | Code


def to_telegram(text: str, room: int, most_tags: int = MOST_TAGS) -> Excerpt:
    """As a quotation whose `telegram_length` is at most `room`."""

    def quoted(start: str) -> str:
        return f"<blockquote>{telegram_html(start, most_tags)}</blockquote>"

    return excerpt(text, quoted, telegram_length, room)


def changes_to_telegram(old: str, new: str, room: int) -> str:
    """One tag. Nothing if the changes do not all fit, as a part of them would mislead."""
    drawn = _code(Code(as_text(old, new, room)))
    return drawn if 0 < telegram_length(drawn) <= room else ""


def telegram_html(markdown: str, most_tags: int = MOST_TAGS) -> str:
    """With too many tags, ornament goes first, and then everything is shown as code."""
    rows = _rows(parse(markdown), "\n")
    for ornament in (True, False):
        html = "\n".join(_code(row) if isinstance(row, Code) else _line(row, ornament) for row in rows)
        if html.count("</") <= most_tags:
            return html
    return _code(Code("\n".join(row.text if isinstance(row, Code) else _struck(row) for row in rows)))


def telegram_words(text: str) -> str:
    """A short line of plain text, such as a title, with at most one tag."""
    return f"<code>{escape(text)}</code>" if _LIVE.search(text) else escape(text)


def telegram_length(html: str) -> int:
    """The length of a message as Telegram counts it: in UTF-16, after the tags are read."""
    return len(unescape(re.sub("<[^>]*>", "", html)).encode("utf-16-le")) // 2


def _rows(blocks: list[Block], gap: str) -> list[_Row]:
    rows: list[_Row] = []
    for above, block in zip([None, *blocks], blocks, strict=False):
        if gap and rows and not isinstance(above, Heading):
            rows.append([])
        rows += _block(block)
    return rows


def _block(block: Block) -> list[_Row]:
    match block:
        case Paragraph():
            return [*block.lines]
        case Heading():
            return [_bold(block.line)]
        case Code():
            return [block]
        case Quote():
            return _led(_rows(block.blocks, ""), "│ ", "│ ")
        case Items():
            rows = []
            for number, item in enumerate(block.items, block.start or 0):
                rows += _led(_rows(item, ""), "• " if block.start is None else f"{number}. ", _INDENT)
            return rows
        case Table():
            return _table(block)
    return [[Span("———")]]


def _table(table: Table) -> list[_Row]:
    """A phone has no room for columns, so each row becomes a few labelled lines."""
    header, *body = table.rows
    labels = [f"{plain(cell)}: " if cell else "" for cell in header]
    if not body or max(map(len, labels)) > _LONGEST_LABEL:
        body, labels = table.rows, [""] * len(header)
    rows: list[_Row] = []
    for row in body:
        rows += _led([[Span(label), *cell] for label, cell in zip(labels, row, strict=True)], "▪ ", _INDENT)
    return rows


def _bold(line: Line) -> Line:
    return [span if span.style == "del" else Span(span.text, span.kind, "strong") for span in line]


def _led(rows: list[_Row], first: str, later: str) -> list[_Row]:
    if not rows or isinstance(rows[0], Code):
        rows = [[], *rows]
    return [
        row if isinstance(row, Code) else [Span(later if n else first), *row] for n, row in enumerate(rows)
    ]


def _code(code: Code) -> str:
    return f"<pre>{escape(code.text)}</pre>"


def _line(line: Line, ornament: bool) -> str:
    if not ornament:
        line = [Span(span.text, "text", "del" if span.style == "del" else None) for span in line]
    return "".join(map(_span, with_code(merged(line), _WORD, _LIVE)))


def _span(span: Span) -> str:
    text = escape(span.text)
    if span.kind != "text":
        # Telegram's code takes no style. An address is code too, so that a slip of the thumb opens nothing.
        return f"<code>{escape(_struck([span]))}</code>"
    return f"<{_TAGS[span.style]}>{text}</{_TAGS[span.style]}>" if span.style else text


def _struck(line: Line) -> str:
    return "".join(f"~~{span.text}~~" if span.style == "del" else span.text for span in line)
