"""A comment, drawn about as GitHub draws it. Of raw HTML, comments vanish, folds work, and the rest is text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FOLD = re.compile(r"&lt;(/?(?:details|summary)|details open)&gt;")
_CHANGED = {"+": "ins", "-": "del"}


def _raw_html(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    return _FOLD.sub(r"<\1>", escape(_HIDDEN.sub("", tokens[index].content)))


def _coloured(code: str, language: str, _: str) -> str:
    """An empty result leaves the code as it is."""
    lines = [(_CHANGED.get(line[:1], "span"), escape(line)) for line in code.splitlines()]
    return "".join(f"<{tag}>{line}</{tag}>\n" for tag, line in lines) if language == "diff" else ""


# With no images, nothing leaves the machine.
_PARSER = MarkdownIt("gfm-like", {"linkify": False, "breaks": True, "highlight": _coloured}).disable("image")
_PARSER.add_render_rule("html_block", _raw_html)
_PARSER.add_render_rule("html_inline", _raw_html)


@lru_cache(maxsize=256)  # the page asks for its thread several times a second
def to_html(markdown: str) -> str:
    return str(_PARSER.render(markdown))
