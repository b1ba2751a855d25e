"""Keeping words from doing anything. GitHub and Telegram both leave code alone, and nothing else."""

import re
from itertools import filterfalse

from app.core.text.document import Line, Span, merged

_OPENING, _CLOSING = "([{\"'", ")]}\"'.,:;!?"
_PARTNERS = {")": "(", "]": "[", "}": "{"}
_RUN = re.compile(rb"\0+|\x01+")


def _without_punctuation(word: str) -> str:
    """A bracket that closes one inside the word, as in ${HOME}, is part of it."""
    rest = word.lstrip(_OPENING)
    core = rest.rstrip(_CLOSING)
    closing = rest[len(core) : len(core) + 1]
    is_open = closing in _PARTNERS and core.count(_PARTNERS[closing]) > core.count(closing)
    return core + closing if is_open else core


def with_code(line: Line, word: re.Pattern[str], live: re.Pattern[str]) -> Line:
    """The line with each live word as code. Words are found across spans, since a style may not survive."""
    text = "".join([span.text if span.kind == "text" else " " * len(span.text) for span in line])
    # Most words are letters alone, and no such word is live.
    if not live.search(" ".join(filterfalse(str.isalpha, text.split()))):
        return line
    coded = bytearray(len(text))
    for found in word.finditer(text):
        if not found[0].isalpha() and live.search(found[0]):
            core = _without_punctuation(found[0])
            core = core if core == found[0] or live.search(core) else found[0]
            start = found.start() + found[0].index(core)
            coded[start : start + len(core)] = b"\1" * len(core)
    spans, start = [], 0
    for span in line:
        end = start + len(span.text)
        if coded.find(1, start, end) < 0:
            spans.append(span)
        else:
            for run in _RUN.finditer(coded, start, end):
                spans.append(
                    Span(text[run.start() : run.end()], "code" if run[0][0] else span.kind, span.style)
                )
        start = end
    return merged(spans)
