"""An agent's Markdown as a tree of the few kinds of node that we show.

Whatever else it holds (HTML, images, link titles and definitions, surplus table cells) is shown as its
source. So a reader sees every word, and the text can go on to later steps as it was written.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from typing import Any, Literal, NamedTuple

import pyromark
from msgspec import Struct
from msgspec.structs import replace
from pyromark.event import Range

from app.core.text.escape import is_web_url, printable

DEEPEST = 16  # open nodes, of which a level of a list takes two
MOST_COLUMNS = 30
MOST_EVENTS = 25_000  # a plan of 60,000 characters makes about 9,000
_PART = 1000  # bytes

Style = Literal["strong", "em", "del"]


# Structs, since a long plan makes thousands, and a named tuple takes five times as long.
class Span(Struct, frozen=True, gc=False):
    text: str
    # A link's text is its address, so that it cannot hide where it leads.
    kind: Literal["text", "code", "link"] = "text"
    style: Style | None = None


Line = list[Span]


class Paragraph(Struct):
    lines: list[Line]


class Heading(Struct):
    level: int
    line: Line


class Code(Struct):
    text: str
    language: str = "text"


class Quote(Struct):
    blocks: list["Block"]


class Items(Struct):
    start: int | None  # None for bullets
    items: list[list["Block"]]


class Table(Struct):
    alignments: tuple[str, ...]
    rows: list[list[Line]]  # the header comes first


class Rule(Struct):
    pass


Block = Paragraph | Heading | Code | Quote | Items | Table | Rule

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
_STYLES: dict[str, Style] = {"Strong": "strong", "Emphasis": "em", "Strikethrough": "del"}
_MARK_WIDTHS = {"Strong": 2, "Emphasis": 1}
_IN_A_WORD = re.compile(rb"[A-Za-z0-9/=:.][*_]{0,2}\Z")
_WORD_GOES_ON = re.compile(rb"(?<=__)(?:\.\w|\()")
# Other names are shown above the code: GitHub draws some (mermaid, math, geojson), and hides the rest.
_LANGUAGES = re.compile(
    r"bash|c|c\+\+|cpp|console|csharp|css|diff|dockerfile|go|graphql|hcl|html|http|ini|java|javascript|js|json|jsx"
    r"|kotlin|lua|make|markdown|md|php|py|python|rb|ruby|rust|scala|sh|shell|sql|swift|text|toml|ts|tsx|typescript"
    r"|xml|yaml|yml|zsh"
)
_ONLY_MARKS = re.compile(rb"[\s>*_~#|:=+`\\\[<-]*+")
_ITEM_NUMBER = re.compile(rb"[\s>]*+\d++[.)]")
_URL = re.compile(r"https?://[!#-;=?-~]*[\w/#=]", re.ASCII)
_BREAK = Span("\n")
_BLOCKS = frozenset({"Paragraph", "Heading", "CodeBlock", "HtmlBlock", "BlockQuote", "List", "Table", "Rule"})


class Part(NamedTuple):
    """Blocks that look the same without those around them."""

    blocks: list[Block]
    source: str


class _Element(Struct, gc=False):
    """One that the parser has opened, with the bytes of the source that it spans."""

    name: str
    detail: Any
    start: int
    end: int


class _Unshowable(Exception):
    """The block cannot be shown whole, except as its source."""


def parse(text: str) -> list[Block]:
    return [block for part in parts(text) for block in part.blocks]


def parts(text: str) -> Iterator[Part]:
    """Each is read only when it is asked for. Their sources add up to the printable text."""
    reader, blocks, start = _Reader(printable(text)), [], 0
    for found in reader.outermost():
        blocks += found
        # How a list is written depends on whether it follows another.
        if reader.position > start + _PART and found and not isinstance(found[-1], Items):
            yield Part(blocks, reader.source[start : reader.position].decode())
            blocks, start = [], reader.position
    blocks += reader.source_until(len(reader.source), only_words=True)
    yield Part(blocks, reader.source[start:].decode())


def plain(line: Line) -> str:
    return "".join([span.text for span in line])


def merged(spans: Iterable[Span]) -> Line:
    """With no empty span, and with neighbours that look alike as one. Links stay apart."""
    line: Line = []
    more: list[str] = []
    last = None
    for span in spans:
        if not span.text:
            continue
        if last and last.kind == span.kind != "link" and last.style == span.style:
            more.append(span.text)
            continue
        if more:
            line[-1], more = _lengthened(line[-1], more), []
        line.append(last := span)
    if more:
        line[-1] = _lengthened(line[-1], more)
    return line


def _lengthened(span: Span, more: list[str]) -> Span:
    return Span(span.text + "".join(more), span.kind, span.style)


def _element(tag: str | dict[str, Any], where: Range) -> _Element:
    name, detail = (tag, None) if isinstance(tag, str) else tag.popitem()
    return _Element(name, detail, where["start"], where["end"])


class _Reader:
    """Walks the source along with the parser's events, to be sure that only Markdown's own marks go unshown.

    A method that is given an element takes the events up to its end.
    """

    def __init__(self, source: str) -> None:
        self.source, self.position = source.encode(), 0
        self._events: Iterator[tuple[Any, Range]] = islice(
            _PARSER.events_with_range(source, merge_text=True), MOST_EVENTS
        )
        # Elements that have begun and not ended.
        self._open = 0

    def outermost(self) -> Iterator[list[Block]]:
        """The whole blocks that the parser gets through in `MOST_EVENTS`."""
        while element := self._inline([], 0, None):
            start = self.position
            above = self.source_until(element.start, only_words=True)
            inside = self.position
            try:
                found = self._block(element, 1)
                self.skip_to(element.end)
            except _Unshowable:
                self._pass_over(0)
                self.position = inside
                found = self.source_until(element.end)
            if self._open:
                self.position = start
                return
            yield above + found

    def _pass_over(self, until_open: int) -> list[Any]:
        """Takes events until only so many elements are open. Returns what the others held."""
        held = []
        while self._open > until_open and (taken := next(self._events, None)):
            name, detail = taken[0].popitem() if isinstance(taken[0], dict) else (taken[0], None)
            if name in ("Start", "End"):
                self._open += 1 if name == "Start" else -1
            else:
                held.append(detail)
        return held

    def _children(self) -> Iterator[_Element]:
        """Of a list, a table or a row."""
        for event, where in self._events:
            if "End" in event:
                self._open -= 1
                return
            self._open += 1
            yield _element(event["Start"], where)

    def skip_to(self, position: int) -> None:
        if position > self.position:
            if not _ONLY_MARKS.fullmatch(self.source, self.position, position):
                raise _Unshowable
            self.position = position

    def source_until(self, end: int, *, only_words: bool = False) -> list[Block]:
        text = self.source[self.position : end].decode()
        self.position = max(self.position, end)
        return [Code(text.strip("\n"))] if text.strip() or not only_words else []

    def _take(self, start: int, end: int) -> None:
        if start > self.position:
            self.skip_to(start)
        if end > self.position:
            self.position = end

    def _contents(self, depth: int) -> list[Block]:
        """An item of a tight list has words outside any paragraph."""
        found: list[Block] = []
        while True:
            spans: Line = []
            element = self._inline(spans, depth, None)
            if spans and (lines := _lines(spans)):
                found.append(Paragraph(lines))
            if element is None:
                return found
            found += self._block(element, depth + 1)

    def _block(self, element: _Element, depth: int) -> list[Block]:
        match element.name:
            case "Paragraph":
                return self._contents(depth)
            case "Heading":
                return [Heading(int(element.detail["level"][1]), self._line(depth))]
            case "BlockQuote":
                return [Quote(self._contents(depth))]
            case "List":
                return [Items(element.detail, [self._item(item, depth + 1) for item in self._children()])]
            case "Table":
                return [self._table(element, depth)]
            case "Rule":
                return [Rule()]
        return self._code(element, depth)

    def _item(self, item: _Element, depth: int) -> list[Block]:
        self.skip_to(item.start)
        if number := _ITEM_NUMBER.match(self.source, self.position, item.end):
            self.position = number.end()
        return self._contents(depth)

    def _table(self, table: _Element, depth: int) -> Table:
        if len(table.detail) > MOST_COLUMNS:
            raise _Unshowable
        rows = [[self._line(depth + 2) for _ in self._children()] for _ in self._children()]
        # The parser fills up short rows, so a small text can make a huge table.
        if len(table.detail) * len(rows) > table.end - table.start:
            raise _Unshowable
        return Table(tuple(each.lower() for each in table.detail), rows)

    def _code(self, code: _Element, depth: int) -> list[Block]:
        if depth > DEEPEST:
            raise _Unshowable
        self._take(code.start, code.end)
        text = "".join(self._pass_over(self._open - 1)).strip("\n")
        info = _one_line(code.detail["Fenced"]).strip() if isinstance(code.detail, dict) else ""
        if not info or _LANGUAGES.fullmatch(info.lower()):
            return [Code(text, info.lower() or "text")]
        return [Paragraph([[Span(info, "code")]]), Code(text)]

    def _line(self, depth: int) -> Line:
        spans: Line = []
        self._inline(spans, depth, None)
        return _tidied([Span(" ") if span is _BREAK else span for span in spans])

    def _inline(self, spans: Line, depth: int, style: Style | None) -> _Element | None:
        """Adds to the spans until the open element ends, or until a block begins, which it returns."""
        if depth > DEEPEST:
            raise _Unshowable
        detail: Any
        for event, where in self._events:
            name, detail = (event, None) if isinstance(event, str) else event.popitem()
            if name == "End":
                self._open -= 1
                break
            if name == "Start":
                self._open += 1
                if (element := _element(detail, where)).name in _BLOCKS:
                    return element
                self._marked(element, spans, depth + 1, style)
                continue
            if name == "Rule":
                return _element(name, where)
            self._take(start := where["start"], end := where["end"])
            if name == "Text":
                text = _one_line(detail)
                spans += _with_addresses(text, style) if "://" in text else (Span(text, "text", style),)
            elif name in ("SoftBreak", "HardBreak"):
                spans.append(_BREAK)
            elif name == "TaskListMarker":
                # A real box could be ticked by any writer, which would change what was shown.
                spans.append(Span("☑ " if detail else "☐ "))
            else:
                text = detail if name == "Code" else self.source[start:end].decode()
                spans.append(Span(_one_line(text), "code", style))
        return None

    def _marked(self, element: _Element, spans: Line, depth: int, style: Style | None) -> None:
        name, kind = element.name, element.detail["link_type"] if element.name == "Link" else None
        if name in _MARK_WIDTHS and (marks := self._marks_in_a_word(element)):
            spans.append(mark := Span(marks, "text", style))
            self._inline(spans, depth, style)
            spans.append(mark)
        elif name in _STYLES:
            # One style at a time, and struck words never look as if they stood.
            self._inline(spans, depth, style if style == "del" else _STYLES[name])
        elif kind == "Inline" and not element.detail["title"]:
            spans += self._link(element, depth, style)
        else:
            self._take(element.start, element.end)
            self._pass_over(self._open - 1)
            source = self.source[element.start : element.end].decode()
            is_address = kind in ("Autolink", "Email")
            spans.append(
                _address(source[1:-1], style) if is_address else Span(_one_line(source), "code", style)
            )

    def _marks_in_a_word(self, element: _Element) -> str:
        """Markdown would swallow those of `src/*/old/*`, `2*3*4`, `key=***` and `__init__.py`."""
        width = _MARK_WIDTHS[element.name]
        before = self.source[max(0, element.start - 3) : element.start]
        if _IN_A_WORD.search(before) or _WORD_GOES_ON.match(self.source, element.end):
            return self.source[element.start : element.start + width].decode()
        return ""

    def _link(self, link: _Element, depth: int, style: Style | None) -> Line:
        label: Line = []
        self._inline(label, depth, style)
        self.position, url = max(self.position, link.end), _one_line(link.detail["dest_url"])
        if plain(label) in ("", url):
            return [_address(url, style)]
        return [*label, Span(" (", "text", style), _address(url, style), Span(")", "text", style)]


def _with_addresses(text: str, style: Style | None) -> Iterator[Span]:
    end = 0
    for found in _URL.finditer(text):
        yield from (Span(text[end : found.start()], "text", style), _address(found[0], style))
        end = found.end()
    yield Span(text[end:], "text", style)


def _address(url: str, style: Style | None) -> Span:
    return Span(url, "link" if is_web_url(url) else "code", style)


def _one_line(text: str) -> str:
    """An entity can spell a line break or a hidden character."""
    return printable(text).replace("\n", " ")


def _lines(spans: Line) -> list[Line]:
    runs: list[Line] = [[]]
    for span in spans:
        if span is _BREAK:
            runs.append([])
        else:
            runs[-1].append(span)
    return [line for run in runs if (line := _tidied(run))]


def _tidied(spans: Line) -> Line:
    if len(spans) == 1 and spans[0].text.strip() == spans[0].text != "":
        return spans
    line = merged([Span(span.text, "text", span.style) if span.text.isspace() else span for span in spans])
    while line and line[-1].text.isspace():
        line.pop()
    if line and line[-1].text[-1].isspace():
        line[-1] = replace(line[-1], text=line[-1].text.rstrip())
    if line and line[0].text[0].isspace():
        line = list(dropwhile(lambda span: span.text.isspace(), line))
        line[0] = replace(line[0], text=line[0].text.lstrip())
    return line
