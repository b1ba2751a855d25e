"""Less than the whole text, for a surface that has no room for it."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from app.core.text.diff import compare
from app.core.text.document import Block, Code, Heading, Items, Paragraph, Quote, Table, parse, plain


class Excerpt(NamedTuple):
    text: str
    # Lines that are missing, whole or in part. Whoever shows an excerpt must say so.
    lines_left_out: int = 0


def excerpt(text: str, draw: Callable[[str], str], size: Callable[[str], int], room: int) -> Excerpt:
    """The drawing of as much of the text's start as fits."""
    # Drawing seldom makes a text much shorter, so a far longer one is not worth trying.
    too_long = min(len(text), 4 * room)
    too_large = size(whole := draw(text[:too_long]))
    if too_large <= room:
        return Excerpt(whole, _count_lines(text[too_long:]))
    fitting, used, drawn = 0, 0, ""
    while used < 0.95 * room and too_long - fitting > max(1, room // 32):
        # Aimed a little short, and never so near either end that the search crawls.
        share = min(max((0.98 * room - used) / (too_large - used), 0.1), 0.95)
        aim = fitting + max(1, int(share * (too_long - fitting)))
        line_end = text.rfind("\n", (fitting + aim) // 2 + 1, aim)
        end, mark = (line_end, "\n\n…") if line_end > 0 else (aim, "…")
        if (taken := size(attempt := draw(text[:end] + mark))) <= room:
            fitting, used, drawn = end, taken, attempt
        else:
            too_long, too_large = end, taken
    return Excerpt(drawn, _count_lines(text[fitting:]))


def _count_lines(text: str) -> int:
    return sum(bool(line.strip()) for line in text.split("\n"))


def first_line(text: str, limit: int = 120) -> str:
    """The opening words with no marks, for a list or a notice. An ellipsis shows that there is more."""
    lines = (line for line in _lines(parse(text[: 20 * limit])) if line.strip())
    first = " ".join(next(lines, "").split())
    more = len(first) > limit or len(text) > 20 * limit or next(lines, None)
    return first[: limit - 1] + "…" if more else first


def changes_in_words(old: str, new: str) -> str:
    counts = Counter[str](line.sign for line in compare(old, new) if line.text.strip())
    parts = [(counts[sign], verb) for sign, verb in (("+", "added"), ("-", "removed")) if counts[sign]]
    return ", ".join(f"{n:,} line{'s' * (n != 1)} {verb}" for n, verb in parts) or "nothing"


def _lines(blocks: list[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Paragraph():
                yield " ".join(map(plain, block.lines))
            case Heading():
                yield plain(block.line)
            case Code():
                yield from block.text.split("\n")
            case Quote():
                yield from _lines(block.blocks)
            case Items():
                yield from (line for item in block.items for line in _lines(item))
            case Table():
                yield from (" · ".join(map(plain, row)) for row in block.rows)
