"""An agent's Markdown in one plain line, for a list or a notice."""

from collections.abc import Iterator

from app.core.text.document import Block, Code, Heading, Items, Paragraph, Quote, Table, parse, plain


def gist(text: str, limit: int = 120) -> str:
    """The opening words with no marks. An ellipsis shows that there is more."""
    start = text[: 4 * limit]
    blocks = parse(start)
    lines = (line for line in _lines(blocks) if line.strip())
    first = " ".join(next(lines, "").split())
    # A heading such as "Plan" says nothing by itself.
    if blocks and isinstance(blocks[0], Heading) and len(first.split()) < 3 and (second := next(lines, None)):
        first = f"{first.rstrip(':')}: {' '.join(second.split())}"
    more = len(first) > limit or start != text or next(lines, None)
    return first[: limit - 1].rstrip(".") + "…" if more else first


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
