"""An agent's Markdown as HTML for the inbox. Every tag and attribute is ours."""

from html import escape

from app.core.text.diff import hunks
from app.core.text.document import Block, Code, Heading, Items, Line, Paragraph, Quote, Span, Table, parse

_DIFF_TAGS = {"+": "ins", "-": "del", " ": "span"}


def to_html(text: str) -> str:
    return f'<div class="prose">{_blocks(parse(text))}</div>'


def changes_to_html(old: str, new: str) -> str:
    drawn = "<hr>".join(
        "".join(_element(_DIFF_TAGS[sign], escape(line)) for sign, lines in hunk for line in lines)
        for hunk in hunks(old, new)
    )
    return drawn and f'<div class="diff">{drawn}</div>'


def _element(tag: str, content: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{content}</{tag}>"


def _blocks(blocks: list[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return _element("p", "<br>\n".join(map(_line, block.lines)))
        case Heading():
            return _element(f"h{min(block.level + 2, 6)}", _line(block.line))
        case Code():
            return _element("pre", _element("code", escape(block.text)))
        case Quote():
            return _element("blockquote", _blocks(block.blocks))
        case Items():
            items = "\n".join(_element("li", _blocks(item)) for item in block.items)
            return (
                _element("ul", items)
                if block.start is None
                else _element("ol", items, f' start="{block.start}"')
            )
        case Table():
            return _table(block)
    return "<hr>"


def _table(table: Table) -> str:
    classes = [f' class="{each}"' if each in ("center", "right") else "" for each in table.alignments]

    def row(tag: str, cells: list[Line]) -> str:
        drawn = (_element(tag, _line(cell), class_) for cell, class_ in zip(cells, classes, strict=True))
        return _element("tr", "".join(drawn))

    head, body = row("th", table.rows[0]), "\n".join(row("td", cells) for cells in table.rows[1:])
    return _element(
        "div", _element("table", _element("thead", head) + _element("tbody", body)), ' class="table"'
    )


def _line(line: Line) -> str:
    return "".join([_element(span.style, _span(span)) if span.style else _span(span) for span in line])


def _span(span: Span) -> str:
    text = escape(span.text)
    if span.kind == "link":
        return _element("a", text, f' href="{text}" rel="nofollow noreferrer"')
    return _element("code", text) if span.kind == "code" else text
