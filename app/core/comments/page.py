"""A comment as GitHub shows it: its visible lines, and where each begins in the source."""

import re
from bisect import insort
from collections import defaultdict
from dataclasses import dataclass
from html import unescape
from itertools import islice
from typing import Any, NamedTuple

from pyromark import Markdown, Options

from app.core.comments import doubts

# Enough for any comment that a person reads. A wide table with short rows pads itself far past it.
_MOST_EVENTS = 70_000
_PARSER = Markdown(
    options=Options.ENABLE_TABLES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_FOOTNOTES
)

# Stands in a line for what takes room but is not read: a picture, a code block, struck text.
BLOT = "\ufffc"
# Inside backticks, these stand for the signs that would otherwise be read.
_MASKS = str.maketrans("/／\\@", "\ufdd0\ufdd1\ufdd2\ufdd3")
UNMASK = {mask: sign for sign, mask in _MASKS.items()}

_SURROGATE = re.compile("[\ud800-\udfff]")
_HTML_TOKEN = re.compile(
    rb"(?P<comment><!(?=--).*?(?:(?P<closed>-->)|\Z))"
    rb"""|<(?P<closing>/?)(?P<name>[a-zA-Z][\w-]*+)(?>(?:[^>"']++|"[^"]*+"|'[^']*+')*)>"""
    rb"|<(?!!\[)[!?](?>(?:[^>\n]|\n(?![ \t]*+>))*)>|(?P<unclosed><(?:/?[a-zA-Z]|[!?]).*)"
    rb"|(?P<newline>\n)|(?P<words>[^<\n]++|<)",
    re.DOTALL,
)
_HTML_UNREAD = frozenset(b"pre code del s strike blockquote".split())
# GitHub shows the last three as the text that was typed.
_HTML_WRAPS = frozenset(b"details a script style textarea".split())
# A browser hides, moves or drops what these hold, by rules that we do not follow.
_HTML_ODD = frozenset(b"select template svg math object video audio noscript rp".split())
_HTML_PICTURES = frozenset({b"img", b"hr", b"video"})
_HTML_BREAKS = frozenset(b"br p div li summary details td th pre blockquote".split())
_INLINE = frozenset({"Emphasis", "Strong", "Link", "Image", "Strikethrough", "TableCell"})
_CONTAINERS = frozenset({"BlockQuote", "Item", "TableCell", "FootnoteDefinition"})
_OPENS_PLAINLY = re.compile(
    rb" *+<(?:!--|/?(?:details|summary|div|p|pre|table|blockquote)[\s>])", re.IGNORECASE
)
_UNDER_A_HEADER = re.compile(r"[|: \t]*+-[-|: \t]*+")
_BLANK_LINE = re.compile(rb"\n[ \t]*+\n")
_FLUSH_LEFT = re.compile(rb"\n {0,3}+\S.*+\Z")

Span = tuple[int, int]


@dataclass(slots=True)
class Line:
    offset: int
    shown: str
    quoted: bool
    # In a link, a footnote, a collapsed section or broken HTML: a reader may or may not see it as a line.
    wrapped: bool
    # After markup that GitHub may read differently, and so hide this line.
    unsure: bool = False


class Page(NamedTuple):
    """Offsets count in `text`, which is the source without its HTML comments."""

    text: str
    lines: list[Line]
    quotations: list[Span]
    code: list[Span]
    # Where reading stopped, for a comment with too many parts.
    unread: int | None


def lay_out(text: str) -> Page:
    text = _SURROGATE.sub("\ufffd", text)
    layout = _Layout(text.encode())
    events = _PARSER.events_with_range(text, merge_text=True)
    layout.take(islice(events, _MOST_EVENTS))
    return layout.page(whole=next(events, None) is None)


class _Layout:
    """Follows the parser's events. Offsets are UTF-8 bytes until `page` converts them."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.lines: list[Line] = []
        self.hidden: list[Span] = []
        self.quotations: list[Span] = []
        self.code: list[Span] = []
        self.line: Line | None = None
        self.quoted = self.unread = self.wrapped = 0
        self.in_comment = False
        self.table_end = 0
        # HTML may leave an element open, so its depth is counted apart from Markdown's.
        # For each name, where each open one began, and in which of Markdown's paragraphs or containers.
        self.elements: defaultdict[bytes, list[tuple[int, int]]] = defaultdict(list)
        self.containers, self.paragraph = [-1], -1
        self.inline_code: list[Span] = []
        self.sure_until, self.container_end = len(source), -1
        self.set_apart = self.set_apart_at = self.first_set_apart = 0

    def take(self, events: Any) -> None:
        for event, span in events:
            if type(event) is str:
                self.line = None
                if event == "Rule":
                    self.show(span["start"], BLOT)
                    self.line = None
            elif "Text" in event:
                self.show(span["start"], event["Text"])
            elif "Start" in event:
                self.edge(event["Start"], span, 1)
            elif "End" in event:
                self.edge(event["End"], span, -1)
            elif "Code" in event:
                self.inline_code.append((span["start"], span["end"]))
                self.show(span["start"], f"`{event['Code'].translate(_MASKS)}`")
            elif "InlineHtml" in event:
                if self.may_not_be_inline(span["start"], span["end"]):
                    self.doubt(span["start"])
                self.html(span["start"], span["end"])

    def doubt(self, offset: int) -> None:
        self.sure_until = min(self.sure_until, offset)

    def show(self, offset: int, words: str) -> None:
        if self.unread or self.in_comment:
            return
        if self.line:
            self.line.shown += words
        elif not words.isspace():
            wrapped = self.wrapped > 0 or self.may_be_code(offset)
            self.line = Line(offset, words, self.quoted > 0, wrapped, unsure=bool(self.elements[b"table"]))
            self.lines.append(self.line)
            # GitHub also makes a table of a header that has no bar, which our parser takes for a paragraph.
            if _UNDER_A_HEADER.fullmatch(words):
                self.open_table(offset)

    def open_table(self, offset: int) -> None:
        if offset >= self.table_end:
            blank = _BLANK_LINE.search(self.source, offset)
            self.table_end = blank.start() if blank else len(self.source)

    def may_be_code(self, offset: int) -> bool:
        """GitHub ends a table at an indented line, and shows that as code. Our parser may go on."""
        return offset < self.table_end and not _FLUSH_LEFT.search(
            self.source, max(0, offset - 120), offset + 1
        )

    def edge(self, tag: Any, span: dict[str, int], step: int) -> None:
        name = tag if type(tag) is str else next(iter(tag))
        if name not in _INLINE:
            self.line = None
        if name == "Paragraph" or name == "Heading":
            self.paragraph = span["start"] if step > 0 else -1
        elif name in _CONTAINERS and step > 0:
            self.containers.append(span["start"])
        elif name in _CONTAINERS:
            self.containers.pop()
            self.container_end = span["end"]
        if name == "BlockQuote":
            if not self.quoted:
                self.quotations.append((span["start"], span["end"]))
            self.quoted += step
        elif name == "Link" or name == "FootnoteDefinition":
            self.wrapped += step
        elif name == "CodeBlock" or name == "Image" or name == "Strikethrough":
            self.show(span["start"], BLOT)
            self.unread += step
            if name == "CodeBlock" and step > 0:
                self.code.append((span["start"], span["end"]))
        elif name == "HtmlBlock" and step > 0:
            # Right under a quotation, an item or a table, the parsers differ on whether most tags continue it.
            if self.follows_container(span["start"]) and not _OPENS_PLAINLY.match(self.source, span["start"]):
                self.doubt(span["start"])
            self.html(span["start"], span["end"])
        elif name == "Table":
            self.open_table(span["start"])
        elif name == "TableRow" or name == "TableHead":
            # A line with no bar is a row only because it follows a table.
            if step > 0 and self.source.find(b"|", span["start"], span["end"]) >= 0:
                self.show(span["start"], "| ")
        elif name == "TableCell" and step < 0 and self.line and self.line.shown[0] == "|":
            self.line.shown += " | " if span["start"] < span["end"] else ""

    def follows_container(self, offset: int) -> bool:
        end = self.container_end
        is_close = end >= 0 and end <= offset <= end + 4
        return offset < self.table_end or (
            is_close and not _BLANK_LINE.search(self.source, max(0, end - 4), offset)
        )

    def may_not_be_inline(self, start: int, end: int) -> bool:
        """To GitHub, a tag that opens a line may end a quotation, an item or a table, and `--->` ends no comment."""
        opens_line = self.source[max(0, start - 16) : start].rstrip(b" \t>").endswith(b"\n")
        is_inside = len(self.containers) > 1 or start < self.table_end
        return (opens_line and is_inside) or self.source.endswith(b"--->", start, end)

    def html(self, start: int, end: int) -> None:
        if self.in_comment:
            if (close := self.source.find(b"-->", start, end)) < 0:
                return
            start, self.in_comment = close + 3, False
            # The comment swallowed the tags between its blocks, such as the one that ended a quotation.
            self.wrapped += 1
            self.hidden[-1] = (self.hidden[-1][0], start)
        for token in _HTML_TOKEN.finditer(self.source, start, end):
            kind = token.lastgroup
            is_markup = kind not in ("words", "newline") or self.source.startswith(b"</", token.start())
            if is_markup and not doubts.is_well_formed(token[0]):
                self.doubt(token.start())
            if kind == "words":
                self.show(token.start(), unescape(token[0].decode()))
            elif kind == "newline":
                self.line = None
            elif kind == "name":
                self.element(token["name"].lower(), token.span(), -1 if token["closing"] else 1)
            elif kind == "comment":
                # The browser reads on past the end of the Markdown block.
                self.in_comment = not token["closed"]
                self.hidden.append((token.start(), len(self.source) if self.in_comment else token.end()))
            elif kind == "unclosed":
                self.wrapped += 1
                self.line = None
                for words in token[0].decode().split("\n"):
                    self.show(token.start(), words)
                    self.line = None

    def element(self, name: bytes, span: Span, step: int) -> None:
        if name in _HTML_BREAKS:
            self.line = None
        if name in _HTML_PICTURES:
            self.show(span[0], BLOT)
        if name in _HTML_ODD:
            self.doubt(span[0])
        if name not in _HTML_UNREAD and name not in _HTML_WRAPS and name != b"table":
            return
        place = max(self.containers[-1], self.paragraph)
        if step > 0:
            self.elements[name].append((span[0], place))
        elif not self.elements[name]:
            return
        elif (opened := self.elements[name].pop())[1] != place:
            self.doubt(opened[0])
        if name == b"table":
            return
        self.wrapped += step
        if name in _HTML_WRAPS:
            return
        if not self.set_apart:
            self.show(span[0], BLOT)
            self.line, self.set_apart_at, self.first_set_apart = None, span[0], len(self.lines)
        self.set_apart += step
        if not self.set_apart:
            # Only now is it known to be meant. The lines after a stray `<pre>` stay, as wrapped.
            del self.lines[self.first_set_apart :]
            self.line = self.lines[-1] if self.lines and name not in _HTML_BREAKS else None
            spans = self.quotations if name == b"blockquote" else self.code
            while spans and spans[-1][0] > self.set_apart_at:
                spans.pop()
            if not self.quoted:
                spans.append((self.set_apart_at, span[1]))

    def mark_doubts(self) -> None:
        self.doubt(doubts.first_odd_markdown(self.source, sorted(self.code + self.inline_code)))
        if self.sure_until == len(self.source):
            return
        for line in self.lines:
            line.unsure |= line.offset >= self.sure_until
        shown = [line.shown for line in self.lines if not line.quoted]
        for offset, stop in doubts.unread_stops(self.source, self.sure_until, shown):
            insort(self.lines, Line(offset, stop, False, wrapped=True), key=lambda line: line.offset)

    def page(self, *, whole: bool) -> Page:
        source, lines = self.source, self.lines
        stopped = None if whole else lines.pop().offset if lines else 0
        self.mark_doubts()
        starts, ends = (
            [0, *(end for _, end in self.hidden)],
            [*(start for start, _ in self.hidden), len(source)],
        )
        text = b"".join(source[start:end] for start, end in zip(starts, ends, strict=True)).decode()
        if len(text) == len(source):
            return Page(text, lines, self.quotations, self.code, stopped)
        edges = (edge for span in (*self.quotations, *self.code) for edge in span)
        moved = self.in_text({stopped or 0, *edges, *(line.offset for line in lines)})
        for line in lines:
            line.offset = moved[line.offset]
        quotations, code = (
            [(moved[a], moved[b]) for a, b in spans] for spans in (self.quotations, self.code)
        )
        return Page(text, lines, quotations, code, stopped and moved[stopped])

    def in_text(self, offsets: set[int]) -> dict[int, int]:
        """From bytes of the source to characters of the text that is left without the comments."""
        edges = dict.fromkeys((end for _, end in self.hidden), False)
        edges |= dict.fromkeys((start for start, _ in self.hidden), True)
        moved, last, count, hidden = {}, 0, 0, False
        for offset in sorted(offsets.union(edges)):
            if not hidden:
                count += len(self.source[last:offset].decode(errors="ignore"))
            moved[offset], last, hidden = count, offset, edges.get(offset, hidden)
        return moved
