"""An agent's Markdown in one plain line, for a list or a notice."""

from collections.abc import Iterator

from app.core.text.document import Block, Code, Heading, Items, Paragraph, Quote, Table, parse, plain


def gist(text: str, limit: int = 120) -> str:
    """The opening words with no marks. An ellipsis shows that there is more."""
    start = text[: 4 * limit]
    lines = (line for line in _lines(parse(start)) if line.strip())
    first = " ".join(next(lines, "").split())
    more = len(first) > limit or start != text or next(lines, None)
    return first[: limit - 1] + "…" if more else first


def _lines(blocks: list[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Paragraph():
                yield " ".join(map(plain, block.lines))
            case Heading():
                yield plain(block.line)
            case Code():
                yield from block.text.split("\n")
            case Quote():
                yield from _lines(block.blocks)
            case Items():
                yield from (line for item in block.items for line in _lines(item))
            case Table():
                yield from (" · ".join(map(plain, row)) for row in block.rows)
