"""Where our parser may read a comment differently from GitHub's and a browser's, which mend broken markup."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from app.core.comments.verbs import STOPS

_ATTRIBUTE = rb"""\s++[a-zA-Z_:][\w.:-]*+(?:\s*+=\s*+(?:[^\s"'=<>`]++|'[^'<>]*+'|"[^"<>]*+"))?"""
_WELL_FORMED = re.compile(
    rb"<[a-zA-Z][a-zA-Z0-9-]*+(?>(?:%b)*)\s*+/?>|</[a-zA-Z][a-zA-Z0-9-]*+\s*+>"
    rb"|<!(?=--)(?!.*--!>).*-->|<\?[^>]*\?>" % _ATTRIBUTE,
    re.DOTALL,
)
_ODD_MARKDOWN = re.compile(
    # A footnote, unless it is a plain reference, or a definition of one line that opens with a word.
    rb"\[\^(?![\w-]++\](?:(?!:)|: \w[^\n<]*+(?:\n\n(?![ \t\n])|\n\[\^|\n?\Z)))"
    # A link's definition that goes on in the next line, and an empty item above a line of spaces.
    rb"|^ {0,3}+(?:\[[^\]\n]{1,999}+\]:[ \t]*+\n|(?:[-*+]|\d{1,9}+[.)])[ \t]*+\n[ \t]++\n)",
    re.MULTILINE,
)
_STOP = rf"(?:@[\w-]++ )?/({'|'.join(sorted(STOPS))})\b"
_SHOWN_STOP = re.compile(rf"[\s\u200b]*+{_STOP}", re.IGNORECASE)
_TYPED_STOP = re.compile(
    rf"(?:^|(?<=[^\s>])>|\]:)(?>(?:[ \t*_]|{chr(0x200B)})*)({_STOP})".encode(), re.MULTILINE | re.IGNORECASE
)


def is_well_formed(markup: bytes) -> bool:
    return bool(_WELL_FORMED.fullmatch(markup))


def first_odd_markdown(source: bytes, code: list[tuple[int, int]]) -> int:
    """Its offset, or else the source's length. In code, `[^` is usually part of a pattern."""
    for found in _ODD_MARKDOWN.finditer(source):
        index = bisect_right(code, (found.start(), len(source)))
        if not index or found.start() >= code[index - 1][1]:
            return found.start()
    return len(source)


def unread_stops(source: bytes, start: int, shown: list[str]) -> Iterator[tuple[int, str]]:
    """Each kind of stop that may open a line from `start` on, and opens none of those that we show."""
    read = {found[1].lower() for line in shown if (found := _SHOWN_STOP.match(line))}
    for typed in _TYPED_STOP.finditer(source, start):
        if (verb := typed[2].decode().lower()) not in read:
            read.add(verb)
            yield typed.start(1), typed[1].decode()
