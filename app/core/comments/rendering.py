"""Where the parts of a comment end up once GitHub has rendered it.

The parser reports no source positions for inline text. So we plant a numbered tag at each spot
of interest, render, and look where the tags come out.
"""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from html import unescape
from typing import NamedTuple

from cmarkgfm import _cmark
from cmarkgfm.cmark import Options

from app.core.text.tokens import INVISIBLE

_free = ctypes.CDLL(None).free
_free.argtypes, _free.restype = [ctypes.c_void_p], None

_LONGEST_LEAD = 200  # further into a line than this, nothing can be said to open it
_HTML_QUOTE = re.compile(r"(?<=<blockquote)(?=[\s>])", re.IGNORECASE)
_TOKEN = re.compile(
    r"((?>(?:</?blockquote>\n)+))|<!(?=--).*?(?:-->|\Z)"
    r"""|<(/?)([a-zA-Z][\w-]*+)((?>(?:[^<>"']|"[^"]*+"|'[^']*+')*))>|([^<]+|<)""",
    re.DOTALL,
)
_CODE_BLOCKS = frozenset({"pre", "script", "style", "textarea"})
_PICTURES = frozenset({"img", "hr", "video"})
_VOID = _PICTURES | {"br", "input", "source", "wbr"}
_BREAKS = frozenset({"br", "p", "div", "li", "summary", "td", "th", "pre", "blockquote"})
_KNOWN = frozenset({"p", "pre", "code", "blockquote", "strong", "em", "h1", "h2", "del", "s", "strike"})
_NOTHING = re.compile(rf"[\s{INVISIBLE}]*")


class Place(NamedTuple):
    offset: int
    inside: frozenset[str]  # the open elements; a quotation written in HTML counts as "pre"
    before: str  # what a reader sees before it on its line
    first_line: bool  # nothing but quotations is above it


def places(text: str, offsets: Sequence[int]) -> Iterator[Place]:
    """The place of each offset that a reader can see."""
    key = _key(text)
    tags = re.compile(rf"{key}(\d+)x")
    html = _render(_HTML_QUOTE.sub(f" {key} ", _planted(text, offsets, key)))
    depth: Counter[str] = Counter()
    line, seen_above, html_quotes = "", False, 0
    for token in _TOKEN.finditer(html):
        quotes, closing, name, attributes, words = token.groups()
        if quotes:
            closed = quotes.count("</")
            opened = quotes.count("<") - closed
            depth["blockquote"] = max(0, depth["blockquote"] + opened - closed)
            html_quotes = min(html_quotes, depth["blockquote"])
            line = ""
        elif name:
            name = name.lower()
            name = "pre" if name in _CODE_BLOCKS else name
            if name in _BREAKS:
                seen_above, line = seen_above or (_shows(line) and not depth["blockquote"]), ""
            if name in _PICTURES:
                line += "\ufffc"
            elif name not in _VOID:
                name = name if name in _KNOWN else "other"
                depth[name] = max(0, depth[name] + (-1 if closing else 1))
            if name == "blockquote":
                html_quotes = depth[name] if key in attributes else min(html_quotes, depth[name])
        elif words:
            for number, part in enumerate(words.split("\n")):
                if number:
                    seen_above, line = seen_above or (_shows(line) and not depth["blockquote"]), ""
                for index, piece in enumerate(tags.split(part)):
                    if index % 2 == 0:
                        line = line if len(line) > _LONGEST_LEAD else (line + piece).lstrip()
                    elif len(line) <= _LONGEST_LEAD:
                        inside = frozenset(+depth) | ({"pre"} if html_quotes else set())
                        yield Place(int(piece), inside, unescape(line), not seen_above)


def without_hidden_comments(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The text without the HTML comments that a reader cannot see, and where they were."""
    if "<!--" not in text:
        return text, []
    key = _key(text)
    # "<!-->" is a whole comment, so its tag needs dashes of its own to close on.
    tagged = re.sub("<!--(-?>)?", lambda found: f"<!--{key}{found.start()}x{'-->' if found[1] else ''}", text)
    spans: list[tuple[int, int]] = []
    kept, end = [], 0
    for start in map(int, re.findall(rf"<!--{key}(\d+)x", _render(tagged))):
        if start >= end:
            kept.append(text[end:start])
            close = text.find("-->", start + 2)
            end = len(text) if close < 0 else close + 3
            spans.append((start, end))
    return "".join(kept) + text[end:], spans


def ends_in_code(text: str) -> bool:
    """Whether a line added to the text would be part of a code block."""
    if not any(opening in text for opening in ("```", "~~~", "<pre")):
        return False
    key = _key(text)
    above = _render(f"{text}\n{key}").partition(key)[0]
    return above.rfind("<pre") > above.rfind("</pre>")


def _shows(line: str) -> bool:
    return not _NOTHING.fullmatch(line)


def _key(text: str) -> str:
    """Letters that the text cannot have been written to contain."""
    return "k" + sha256(text.encode(errors="replace")).hexdigest()[:16] + "k"


def _planted(text: str, offsets: Sequence[int], key: str) -> str:
    starts = [0, *offsets]
    tagged = (f"{text[start:end]}{key}{end}x" for start, end in zip(starts, offsets, strict=False))
    return "".join(tagged) + text[starts[-1] :]


def _render(text: str) -> str:
    # cmarkgfm's own wrappers never free what the parser allocates, which a server cannot afford.
    source = text.encode(errors="replace")
    html = _cmark.lib.cmark_markdown_to_html(source, len(source), Options.CMARK_OPT_UNSAFE)
    try:
        return str(_cmark.ffi.string(html), "utf-8")
    finally:
        _free(int(_cmark.ffi.cast("uintptr_t", html)))
