"""Less than the whole text, for a surface that has no room for it."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from app.core.text.diff import compare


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


def changes_in_words(old: str, new: str) -> str:
    counts = Counter[str](line.sign for line in compare(old, new) if line.text.strip())
    parts = [(counts[sign], verb) for sign, verb in (("+", "added"), ("-", "removed")) if counts[sign]]
    return ", ".join(f"{n:,} line{'s' * (n != 1)} {verb}" for n, verb in parts) or "nothing"
