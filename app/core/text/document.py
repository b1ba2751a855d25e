"""An agent's Markdown as a tree of the few kinds of node that we show.

Whatever else it holds (HTML, images, link titles and definitions, surplus table cells) is shown as its
source. So a reader sees every word, and the text can go on to later steps as it was written.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, groupby, islice
from typing import Any, Literal, NamedTuple

import pyromark
from msgspec import Struct

from app.core.text.escape import is_web_url, printable

DEEPEST = 16  # open nodes, of which a level of a list takes two
MOST_COLUMNS = 30
MOST_EVENTS = 25_000  # a plan of 60,000 characters makes about 9,000

Style = Literal["strong", "em", "del"]


class Span(NamedTuple):
    text: str
    # A link's text is its address, so that it cannot hide where it leads.
    kind: Literal["text", "code", "link"] = "text"
    style: Style | None = None


Line = list[Span]


class Paragraph(NamedTuple):
    lines: list[Line]


class Heading(NamedTuple):
    level: int
    line: Line


class Code(NamedTuple):
    text: str
    language: str = "text"


class Quote(NamedTuple):
    blocks: list["Block"]


class Items(NamedTuple):
    start: int | None  # None for bullets
    items: list[list["Block"]]


class Table(NamedTuple):
    alignments: tuple[str, ...]
    rows: list[list[Line]]  # the header comes first


class Rule(NamedTuple):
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


class _Node(Struct, gc=False):
    """One of the parser's elements, with the bytes of the source that it came from."""

    name: str
    detail: Any
    start: int
    end: int
    children: list["_Node"]


class _Unshowable(Exception):
    """The block cannot be shown whole, except as its source."""


def parse(text: str) -> list[Block]:
    source = printable(text)
    reader = _Reader(source.encode())
    blocks: list[Block] = []
    for node in _nodes(source):
        blocks += reader.source_until(node.start, only_words=True)
        start = reader.position
        try:
            found = reader.blocks([node], 0)
            reader.skip_to(node.end)
        except _Unshowable:
            reader.position = start
            found = reader.source_until(node.end)
        blocks += found
    return blocks + reader.source_until(len(reader.source), only_words=True)


def plain(line: Line) -> str:
    return "".join([span.text for span in line])


def merged(spans: Iterable[Span]) -> Line:
    """With no empty span, and with neighbours that look alike as one. Links stay apart."""
    line: Line = []
    more: list[str] = []
    for span in spans:
        text, kind, style = span
        if not text:
            continue
        if line and line[-1].kind == kind != "link" and line[-1].style == style:
            more.append(text)
            continue
        if more:
            line[-1], more = _lengthened(line[-1], more), []
        line.append(span)
    if more:
        line[-1] = _lengthened(line[-1], more)
    return line


def _lengthened(span: Span, more: list[str]) -> Span:
    return Span(span.text + "".join(more), span.kind, span.style)


def _nodes(source: str) -> list[_Node]:
    """The whole blocks that the parser gets through in `MOST_EVENTS`."""
    path = [_Node("", None, 0, 0, [])]
    events: Iterator[tuple[Any, pyromark.event.Range]] = _PARSER.events_with_range(source, merge_text=True)
    for event, where in islice(events, MOST_EVENTS):
        name, detail = _named(event)
        if name == "End":
            path.pop()
        elif name == "Start":
            path[-1].children.append(node := _Node(*_named(detail), where["start"], where["end"], []))
            path.append(node)
        else:
            path[-1].children.append(_Node(name, detail, where["start"], where["end"], []))
    return path[0].children[:-1] if path[1:] else path[0].children


def _named(event: str | dict[str, Any]) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else event.popitem()


class _Reader:
    """Walks the source along with the nodes, to be sure that only Markdown's own marks go unshown."""

    _BLOCKS = frozenset(
        {"Paragraph", "Heading", "CodeBlock", "HtmlBlock", "BlockQuote", "List", "Table", "Rule"}
    )

    def __init__(self, source: bytes) -> None:
        self.source, self.position = source, 0

    def skip_to(self, position: int) -> None:
        if position > self.position:
            if not _ONLY_MARKS.fullmatch(self.source, self.position, position):
                raise _Unshowable
            self.position = position

    def source_until(self, end: int, *, only_words: bool = False) -> list[Block]:
        text = self.source[self.position : end].decode()
        self.position = max(self.position, end)
        return [Code(text.strip("\n"))] if text.strip() or not only_words else []

    def take(self, node: _Node) -> str:
        self.skip_to(node.start)
        self.position = max(self.position, node.end)
        return self.source[node.start : node.end].decode()

    def blocks(self, nodes: list[_Node], depth: int) -> list[Block]:
        if depth > DEEPEST:
            raise _Unshowable
        found: list[Block] = []
        for is_block, run in groupby(nodes, lambda node: node.name in self._BLOCKS):
            if is_block:
                found += (block for node in run for block in self._block(node, depth + 1))
            else:
                found += self._paragraph(list(run), depth)
        return found

    def _block(self, node: _Node, depth: int) -> list[Block]:
        match node.name:
            case "Paragraph":
                return self._paragraph(node.children, depth)
            case "Heading":
                return [Heading(int(node.detail["level"][1]), self._line(node.children, depth))]
            case "BlockQuote":
                return [Quote(self.blocks(node.children, depth))]
            case "List":
                return [Items(node.detail, [self._item(item, depth + 1) for item in node.children])]
            case "Table":
                return [self._table(node, depth)]
            case "Rule":
                return [Rule()]
        return self._code(node, depth)

    def _item(self, item: _Node, depth: int) -> list[Block]:
        self.skip_to(item.start)
        if number := _ITEM_NUMBER.match(self.source, self.position, item.end):
            self.position = number.end()
        return self.blocks(item.children, depth)

    def _table(self, table: _Node, depth: int) -> Table:
        # The parser fills up short rows, so a small text can make a huge table.
        if (
            len(table.detail) > MOST_COLUMNS
            or len(table.detail) * len(table.children) > table.end - table.start
        ):
            raise _Unshowable
        rows = [[self._line(cell.children, depth + 2) for cell in row.children] for row in table.children]
        return Table(tuple(each.lower() for each in table.detail), rows)

    def _code(self, node: _Node, depth: int) -> list[Block]:
        if depth > DEEPEST:
            raise _Unshowable
        self.take(node)
        text = "".join(child.detail for child in node.children).strip("\n")
        info = _one_line(node.detail["Fenced"]).strip() if isinstance(node.detail, dict) else ""
        if not info or _LANGUAGES.fullmatch(info.lower()):
            return [Code(text, info.lower() or "text")]
        return [Paragraph([[Span(info, "code")]]), Code(text)]

    def _paragraph(self, nodes: list[_Node], depth: int) -> list[Block]:
        runs: list[Line] = [[]]
        for span in self._spans(nodes, depth, None):
            if span is _BREAK:
                runs.append([])
            else:
                runs[-1].append(span)
        lines = [line for run in runs if (line := _tidied(run))]
        return [Paragraph(lines)] if lines else []

    def _line(self, nodes: list[_Node], depth: int) -> Line:
        return _tidied(Span(" ") if span is _BREAK else span for span in self._spans(nodes, depth, None))

    def _spans(self, nodes: list[_Node], depth: int, style: Style | None) -> Iterator[Span]:
        if depth > DEEPEST:
            raise _Unshowable
        for node in nodes:
            if node.name == "Text":
                self.take(node)
                text = _one_line(node.detail)
                yield from _with_addresses(text, style) if "://" in text else (Span(text, "text", style),)
            elif node.name in _MARK_WIDTHS and (marks := self._marks_in_a_word(node)):
                mark = Span(marks, "text", style)
                yield from (mark, *self._spans(node.children, depth + 1, style), mark)
            elif node.name in _STYLES:
                # One style at a time, and struck words never look as if they stood.
                yield from self._spans(
                    node.children, depth + 1, style if style == "del" else _STYLES[node.name]
                )
            elif node.name == "Link" and node.detail["link_type"] == "Inline" and not node.detail["title"]:
                yield from self._link(node, depth + 1, style)
            else:
                yield from self._leaf(node, style)

    def _marks_in_a_word(self, node: _Node) -> str:
        """Markdown would swallow those of `src/*/old/*`, `2*3*4`, `key=***` and `__init__.py`."""
        width = _MARK_WIDTHS[node.name]
        before = self.source[max(0, node.start - 3) : node.start]
        if _IN_A_WORD.search(before) or _WORD_GOES_ON.match(self.source, node.end):
            return self.source[node.start : node.start + width].decode()
        return ""

    def _link(self, node: _Node, depth: int, style: Style | None) -> Iterator[Span]:
        label, url = list(self._spans(node.children, depth, style)), _one_line(node.detail["dest_url"])
        self.position = max(self.position, node.end)
        if plain(label) in ("", url):
            yield _address(url, style)
        else:
            yield from (*label, Span(" (", "text", style), _address(url, style), Span(")", "text", style))

    def _leaf(self, node: _Node, style: Style | None) -> Iterator[Span]:
        source = self.take(node)
        match node.name:
            case "Code":
                yield Span(_one_line(node.detail), "code", style)
            case "SoftBreak" | "HardBreak":
                yield _BREAK
            case "TaskListMarker":
                # A real box could be ticked by any writer, which would change what was shown.
                yield Span("☑ " if node.detail else "☐ ")
            case "Link" if node.detail["link_type"] in ("Autolink", "Email"):
                yield _address(source[1:-1], style)
            case _:
                yield Span(_one_line(source), "code", style)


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


def _tidied(spans: Iterable[Span]) -> Line:
    line = merged([Span(span.text, "text", span.style) if span.text.isspace() else span for span in spans])
    while line and line[-1].text.isspace():
        line.pop()
    if line and line[-1].text[-1].isspace():
        line[-1] = line[-1]._replace(text=line[-1].text.rstrip())
    if line and line[0].text[0].isspace():
        line = list(dropwhile(lambda span: span.text.isspace(), line))
        line[0] = line[0]._replace(text=line[0].text.lstrip())
    return line
