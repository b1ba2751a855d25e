"""What changed between two versions of a text, line by line.

difflib takes quadratic time or worse on repetitive text. This is one pass of patience diff: lines that
occur once in each version anchor the rest. The result is always right, and only sometimes not the shortest.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from app.core.text.escape import printable, wrapped

_PHONE_WIDTH = 34


Sign = Literal["+", "-", " "]
# Lines that follow each other and share a sign.
Stretch = tuple[Sign, list[str]]


def compare(old: str, new: str) -> Iterator[Stretch]:
    """Some stretches are empty."""
    before, after = old.split("\n"), new.split("\n")
    shown = i = j = 0
    for next_i, next_j in [*_anchors(before, after), (len(before), len(after))]:
        if (old_part := before[i:next_i]) != (new_part := after[j:next_j]):
            head = _alike(old_part, new_part)
            tail = _alike(old_part[head:][::-1], new_part[head:][::-1])
            yield " ", before[shown : i + head]
            yield "-", before[i + head : (shown := next_i - tail)]
            yield "+", after[j + head : next_j - tail]
        i, j = next_i, next_j
    yield " ", before[shown:]


def hunks(old: str, new: str) -> Iterator[list[Stretch]]:
    """The printable changes, each with a line of context on both sides. Blank lines are left out."""
    hunk: list[Stretch] = []
    same: list[str] = []
    for sign, lines in compare(printable(old), printable(new)):
        if sign == " ":
            same += filter(str.strip, lines)
        elif changed := list(filter(str.strip, lines)):
            if hunk and len(same) > 2:
                yield [*hunk, (" ", same[:1])]
                hunk = []
            hunk += (" ", same if hunk else same[-1:]), (sign, changed)
            same = []
    if hunk:
        yield [*hunk, (" ", same[:1])]


def as_text(old: str, new: str, longest: float = math.inf) -> str:
    """The hunks, so narrow that no change is off the edge of a phone. It ends with the one that passes `longest`."""
    drawn: list[str] = []
    for hunk in hunks(old, new):
        parts = [
            f"{sign} {part}" for sign, lines in hunk for line in lines for part in wrapped(line, _PHONE_WIDTH)
        ]
        drawn.append("\n".join(parts))
        if (longest := longest - len(drawn[-1])) < 0:
            break
    return "\n\n".join(drawn)


def _alike(one: list[str], other: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _anchors(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """The longest run of lines that are unique in both versions and in the same order."""
    in_before, in_after = Counter(before), Counter(after)
    places = {text: j for j, text in enumerate(after) if in_before[text] == in_after[text] == 1}
    pairs = [(i, places[text]) for i, text in enumerate(before) if text in places]
    if [j for _, j in pairs] == list(places.values()):
        return pairs  # No line has moved.
    # ends[n] is the lowest place at which a rising run of n + 1 lines can end.
    ends: list[int] = []
    previous: dict[int, tuple[int, int | None]] = {}
    for i, j in pairs:
        length = bisect_left(ends, j)
        previous[j] = (i, ends[length - 1] if length else None)
        ends[length : length + 1] = [j]
    anchors, last = [], ends[-1] if ends else None
    while last is not None:
        anchors.append((previous[last][0], last))
        last = previous[last][1]
    return anchors[::-1]
