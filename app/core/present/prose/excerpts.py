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
    for reach in (room + room // 4, 4 * room):
        if (taken := size(drawn := draw(start := text[:reach]))) > room:
            drawn, end = shortened(start, taken, draw, size, room)
            return Excerpt(drawn, count_lines(text[end:]))
        if start == text:
            break
    return Excerpt(drawn, count_lines(text[reach:]))


def shortened(
    text: str,
    too_large: int,
    draw: Callable[[str], str],
    size: Callable[[str], int],
    room: int,
    least: str = "",
) -> tuple[str, int]:
    """For a text whose drawing is `too_large`: that of a start which fits, or else `least`, and where it ends."""
    too_long, fitting, used, drawn = len(text), 0, size(least), least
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
    return drawn, fitting


def count_lines(text: str) -> int:
    return _count_filled(text.split("\n"))


def _count_filled(lines: list[str]) -> int:
    return len(list(filter(str.strip, lines)))


def changes_in_words(old: str, new: str) -> str:
    counts = Counter[str]()
    for sign, lines in compare(old, new):
        counts[sign] += _count_filled(lines)
    parts = [(counts[sign], verb) for sign, verb in (("+", "added"), ("-", "removed")) if counts[sign]]
    return ", ".join(f"{n:,} line{'s' * (n != 1)} {verb}" for n, verb in parts) or "nothing"
