"""What changed between two versions of a text, line by line.

difflib takes quadratic time or worse on repetitive text. This is one pass of patience diff: lines that
occur once in each version anchor the rest. The result is always right, and only sometimes not the shortest.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from app.core.text.escape import printable, wrapped

_PHONE_WIDTH = 34


class DiffLine(NamedTuple):
    sign: Literal["+", "-", " "]
    text: str


def compare(old: str, new: str) -> list[DiffLine]:
    before, after = old.split("\n"), new.split("\n")
    lines: list[DiffLine] = []
    i = j = 0
    for next_i, next_j in _anchors(before, after):
        old_part, new_part = before[i:next_i], after[j:next_j]
        lines += (
            [DiffLine(" ", text) for text in old_part]
            if old_part == new_part
            else _between(old_part, new_part)
        )
        i, j = next_i, next_j
    return [*lines, *_between(before[i:], after[j:])]


def hunks(lines: list[DiffLine]) -> list[list[DiffLine]]:
    """The changes, each with a line of context on both sides. Blank lines are left out."""
    lines = [line for line in lines if line.text.strip()]
    near = {index + step for index, line in enumerate(lines) if line.sign != " " for step in (-1, 0, 1)}
    runs = groupby(enumerate(lines), lambda numbered: numbered[0] in near)
    return [[line for _, line in run] for shown, run in runs if shown]


def as_text(old: str, new: str) -> str:
    """The hunks, so narrow that no change is off the edge of a phone."""
    return "\n\n".join(
        "\n".join(f"{sign} {part}" for sign, text in hunk for part in wrapped(text, _PHONE_WIDTH))
        for hunk in hunks(compare(printable(old), printable(new)))
    )


def _between(before: list[str], after: list[str]) -> Iterator[DiffLine]:
    head = _alike(before, after)
    tail = _alike(before[head:][::-1], after[head:][::-1])
    yield from (DiffLine(" ", text) for text in before[:head])
    yield from (DiffLine("-", text) for text in before[head : len(before) - tail])
    yield from (DiffLine("+", text) for text in after[head : len(after) - tail])
    yield from (DiffLine(" ", text) for text in after[len(after) - tail :])


def _alike(one: list[str], other: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _anchors(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """The longest run of lines that are unique in both versions and in the same order."""
    in_before, in_after = Counter(before), Counter(after)
    places = {text: j for j, text in enumerate(after) if in_before[text] == in_after[text] == 1}
    # ends[n] is the lowest place at which a rising run of n + 1 lines can end.
    ends: list[int] = []
    previous: dict[int, tuple[int, int | None]] = {}
    for i, text in enumerate(before):
        if (j := places.get(text)) is not None:
            length = bisect_left(ends, j)
            previous[j] = (i, ends[length - 1] if length else None)
            ends[length : length + 1] = [j]
    anchors, last = [], ends[-1] if ends else None
    while last is not None:
        anchors.append((previous[last][0], last))
        last = previous[last][1]
    return anchors[::-1]
