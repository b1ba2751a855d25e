"""An agent's Markdown, written anew as a quotation for a comment on GitHub."""

import re
import unicodedata
from itertools import groupby
from urllib.parse import unquote

from app.core.present.prose.excerpts import Excerpt, count_lines, excerpt, shortened
from app.core.present.prose.inert import with_code
from app.core.text import escape
from app.core.text.diff import as_text
from app.core.text.document import (
    Block,
    Code,
    Heading,
    Items,
    Line,
    Paragraph,
    Quote,
    Span,
    Table,
    merged,
    parse,
    parts,
    plain,
)

_WORD = re.compile(r"[!-~]+")
# GitHub finds these after rendering, so a backslash does not stop them: mentions, references, addresses,
# commits, emoji (some are images), alerts, and mathematics (which can hide text). A price is no formula.
_LIVE = re.compile(
    r"@[!-~]|#\d|gh-\d|://|www\.|[0-9a-f]{7}(?<=(?=\d{0,39}[a-f])(?=[a-f]{0,39}\d).{7})"
    r"|:(?!\d\d:)[\w+-]{1,40}:|\[!|\\|\$(?!\d)|\$(?<=[^\s(~].)",
    re.IGNORECASE | re.ASCII,
)
# A link to one of these leaves a note on it, whichever host GitHub runs on.
_REFERENCE = re.compile(r"/(?:issues|pulls?|discussions|commits?)/", re.IGNORECASE)
# It opens with a set of characters, for which the search is ten times as fast as for alternatives.
_MARK = re.compile(
    r"""[\\`*\[\]<~|&_!]
    (?<!&(?!\#?\w{1,32};))    # only an ampersand that opens an entity
    (?<![^\W_]_(?=[^\W_]))    # no underscore inside a word
    (?<!(?<!<)!(?!$))         # only an exclamation mark that could open a comment or an image
    """,
    re.VERBOSE,
)
_OPENS_A_BLOCK = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[>#+=:-]))")
_MARKS = {"strong": "**", "em": "_", "del": "~~"}
_ALIGNMENTS = {"none": "-", "left": "-", "center": ":-:", "right": "-:"}
_SHELLS = ("bash", "console", "sh", "shell", "zsh")


def to_github(text: str, room: int) -> Excerpt:
    """Part by part, so that only the one that does not fit is drawn again."""
    text, shown, read = escape.printable(text), "", 0
    for part in parts(text[: 4 * room]):
        if len(longer := _continued(shown, part.blocks)) > room:
            break
        shown, read = longer, read + len(part.source)
    else:
        return Excerpt(shown, count_lines(text[read:]))

    def draw(start: str) -> str:
        return _continued(shown, parse(start))

    least = marked if shown and len(marked := draw("…")) <= room else shown
    drawn, end = shortened(part.source, len(longer), draw, len, room, least)
    return Excerpt(drawn, count_lines(text[read + end :]))


def changes_to_github(old: str, new: str, room: int) -> Excerpt:
    return excerpt(as_text(old, new), lambda start: escape.block(start, "diff"), len, room)


def _continued(shown: str, blocks: list[Block]) -> str:
    lines = _quoted(blocks)
    return "\n".join([shown, ">", *lines] if shown and lines else lines) or shown


def _quoted(blocks: list[Block]) -> list[str]:
    return [f"> {line}" if line else ">" for line in _blocks(blocks)]


def _blocks(blocks: list[Block], *, in_item: bool = False) -> list[str]:
    lines: list[str] = []
    above, other_marks = None, False
    for block in blocks:
        # Lists that follow each other become one, and are renumbered, unless their marks differ.
        other_marks = isinstance(above, Items) and not other_marks
        # A blank line would space out the whole list, so there is none where a block may interrupt a paragraph.
        interrupts = isinstance(block, Code) or (
            isinstance(block, Items) and block.start in (None, 1) and block.items[0]
        )
        if lines and not (in_item and isinstance(above, Paragraph) and interrupts):
            lines.append("")
        lines += _items(block, other_marks) if isinstance(block, Items) else _block(block)
        above = block
    return lines


def _block(block: Block) -> list[str]:
    match block:
        case Paragraph():
            return [_OPENS_A_BLOCK.sub(lambda lead: f"{lead[0]}\\", _line(line)) for line in block.lines]
        case Heading():
            # Smaller than anything of ours. The closing mark keeps a last "#" from being taken for one.
            return [f"{'#' * min(block.level + 2, 5)} {_line(block.line)} #"]
        case Code():
            return escape.block(block.text, block.language, marks_wraps=block.language in _SHELLS).split("\n")
        case Quote():
            return _quoted(block.blocks)
        case Table():
            rows = [[_line(cell, in_table=True) for cell in row] for row in block.rows]
            rows.insert(1, [_ALIGNMENTS[each] for each in block.alignments])
            return [f"| {' | '.join(row)} |" for row in rows]
    return ["___"]


def _items(block: Items, other_marks: bool) -> list[str]:
    lines = []
    for number, item in enumerate(block.items, block.start or 0):
        mark = "-*"[other_marks] if block.start is None else f"{min(number, 10**9 - 1)}{'.)'[other_marks]}"
        first, *rest = _blocks(item, in_item=True) or [""]
        lines += [f"{mark} {first}", *(line and " " * len(mark) + f" {line}" for line in rest)]
    return lines


def _line(line: Line, *, in_table: bool = False) -> str:
    # Copied from the page, or mailed as plain text, a line must still not be a directive.
    lead = escape.NOT_A_DIRECTIVE if escape.opens_with_directive(plain(line)) else ""
    if any(map(_refers, line)):
        line = merged(Span(span.text, "code", span.style) if _refers(span) else span for span in line)
    line = with_code(line, _WORD, _LIVE)
    if not any(span.style for span in line):
        return lead + "".join([_span(span, in_table) for span in line])
    line = merged(_with_possible_styles(line))
    written = []
    for style, run in groupby(line, lambda span: span.style):
        mark = _MARKS[style] if style else ""
        written += [mark, *(_span(span, in_table) for span in run), mark]
    return lead + "".join(written)


def _refers(span: Span) -> bool:
    return span.kind == "link" and bool(_REFERENCE.search(unquote(span.text)))


def _span(span: Span, in_table: bool) -> str:
    if span.kind == "text":
        return _MARK.sub(lambda mark: f"\\{mark[0]}", span.text)
    if span.kind == "link":
        return escape.link(span.text)
    code = escape.code_span(span.text)
    return code.replace("|", r"\|") if in_table else code


def _with_possible_styles(line: Line) -> Line:
    """Markdown's marks do not work everywhere. Where they would show as marks, the style is dropped."""
    runs = [list(run) for _, run in groupby(line, lambda span: span.style)]
    spans: Line = []
    for index, run in enumerate(runs):
        before = runs[index - 1][-1] if index else Span(" ")
        after = runs[index + 1][0] if index + 1 < len(runs) else Span(" ")
        possible = not run[0].style or (_may_mark(run[0], before, 0) and _may_mark(run[-1], after, -1))
        spans += run if possible else [Span(span.text, span.kind) for span in run]
    return spans


def _may_mark(inside: Span, outside: Span, edge: int) -> bool:
    inner = inside.text[edge] if inside.kind == "text" else "`"
    outer = outside.text[-1 - edge] if outside.kind == "text" else "`"
    if inner.isspace() or "~" in (inner, outer) or (outside.style and outer != " "):
        return False
    apart = outer in " `" or unicodedata.category(outer).startswith("P")
    return apart or (inside.style != "em" and inner.isalnum())
