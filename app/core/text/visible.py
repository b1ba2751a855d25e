"""What a reader of an issue sees, written anew as simple Markdown.

The text is rendered, and only the page's words are kept. So whatever GitHub hides is gone without being looked for:
comments, attributes, alt text, link titles and definitions, and surplus table cells.
"""

import re
from html import unescape
from itertools import islice
from typing import Any
from urllib.parse import quote

from pyromark import Markdown, Options

from app.core.text.escape import is_web_url, without_unprintable

_OPTIONS = Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH | Options.ENABLE_FOOTNOTES
_PARSER, _WITHOUT_FORMULAS = Markdown(options=_OPTIONS | Options.ENABLE_MATH), Markdown(options=_OPTIONS)
# No text has this character. It stands for a dollar sign that neither opens nor ends a formula.
_DOLLAR = "\ufdd0"
# TeX has comments, and commands that draw nothing. Tags, pictures and links hide text in a formula too.
_MAY_HIDE = re.compile(r"[\\%]|\A[^<]*+<[^>]*+>|\][(\[]|!\[")
_TOKEN = re.compile(
    r"<!(?=--).*?(?:--!?>|\Z)"
    r"""|<(?P<closing>/?)(?P<name>[a-zA-Z][^\s/>]*+)(?P<attributes>(?>(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*))>?"""
    r"|<[!?/][^>]*+>?|(?P<words>[^<]++|<)",
    re.DOTALL,
)
_MOST_TOKENS = 50_000
_DEEPEST = 10
_LONGEST_ADDRESS = 300
_CUT = "\n\n[The rest has too much formatting to be read.]"

_LANGUAGE = re.compile(
    r"""(?:class="language-|\blang\s*=\s*["']?)([\w+#-]{1,12})(?![^"'\s])""", re.IGNORECASE
)
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S*+)))?""")
# GitHub shows these tags as text, and drops the contents of the next.
_SHOWN_AS_TEXT = frozenset(
    {"title", "textarea", "style", "xmp", "iframe", "noembed", "noframes", "script", "plaintext"}
)
_NEVER_SHOWN = frozenset({"svg", "math", "noscript", "template", "video", "audio", "object", "rp"})
# Each makes its text smaller, and the third makes it a speck.
_SHRINKING, _SMALLEST = frozenset({"sub", "sup", "small"}), 2
# Inside one of these, a browser ignores the tag that would end a fold around it.
_WALLS = frozenset({"table", "object", "marquee", "applet", "template", "select"})
# It draws these as pictures, which need not show all of their source.
_DRAWN = frozenset({"mermaid", "geojson", "topojson", "stl", "math"})
_MARKS = {"code": "`", "strong": "**", "b": "**", "em": "*", "i": "*", "del": "~~", "s": "~~", "strike": "~~"}
_PARAGRAPHS = frozenset({"p", "div", "details", "summary", "table", "dl", "h1", "h2", "h3", "h4", "h5", "h6"})


def visible(markdown: str) -> str:
    """All that a reader can see, if they open every fold and point at every link."""
    cut = _read(markdown, page := _Page())
    return page.text() + cut


def at_a_glance(markdown: str) -> tuple[str, str]:
    """What is in plain view, and apart from it what is tucked away: folded sections and links' addresses."""
    cut = _read(markdown, folds := _Folds())
    return folds.in_view.text() + cut, folds.tucked_away()


def _read(markdown: str, page: "_Page | _Folds") -> str:
    """Returns what to say if that was not all."""
    html = _PARSER.html(_as_github_reads(markdown.encode(errors="replace")))
    tokens = _TOKEN.finditer(html.replace(_DOLLAR, "$").replace(quote(_DOLLAR), "$"))
    for token in islice(tokens, _MOST_TOKENS):
        if token["words"]:
            page.words(without_unprintable(unescape(token["words"])))
        elif token["name"] and (name := token["name"].lower()) in _SHOWN_AS_TEXT:
            page.words(f"<{token['closing']}{name}>")
        elif token["name"]:
            page.tag(name, token["attributes"], opens=not token["closing"])
    return _CUT if next(tokens, None) else ""


def _attribute(attributes: str, name: str) -> str | None:
    named = (each for each in _ATTRIBUTE.finditer(attributes) if each[1].lower() == name)
    return next((unescape(each[2] or each[3] or each[4] or "") for each in named), None)


def _as_github_reads(source: bytes) -> str:
    """It shows only the first definition of a footnote that is used, and finds tags and links before formulas."""
    if b"$" not in source and b"[^" not in source:
        return source.decode()
    events: list[tuple[Any, Any]] = list(_WITHOUT_FORMULAS.events_with_range(source.decode()))
    used = {
        event["FootnoteReference"].casefold()
        for event, _ in events
        if isinstance(event, dict) and "FootnoteReference" in event
    }
    parts, done = [], 0
    for event, place in events:
        start, end = place["start"], place["end"]
        if start < done:
            continue
        match event:
            case {"Start": {"FootnoteDefinition": name}} if name.casefold() in used:
                used.remove(name.casefold())
                continue
            case {"Start": {"FootnoteDefinition": _}}:
                instead = b"\n"
            case {"InlineHtml": _} | {"Start": {"Image": _} | {"Link": _}}:
                instead = source[start:end].replace(b"$", _DOLLAR.encode())
            case _:
                continue
        parts += [source[done:start], instead]
        done = end
    return b"".join([*parts, source[done:]]).decode()


class _Folds:
    """Shares a text out between the page in view and one for each folded section. In doubt, it is folded."""

    def __init__(self) -> None:
        self._addresses: dict[str, int] = {}
        self.in_view = _Page(self._addresses)
        self._sections: list[_Page] = []
        # The elements that are open, from the `details` that is folded inwards.
        self._open: list[str] = []
        self._just_opened = self._in_summary = False

    def tucked_away(self) -> str:
        sections = (f"[folded section {n}]\n\n{each.text()}" for n, each in enumerate(self._sections, 1))
        links = "\n".join(f"[link {n}] {address}" for address, n in self._addresses.items())
        return "\n\n".join(filter(None, (links, *sections)))

    @property
    def _page(self) -> "_Page":
        in_view = self.in_view.is_unseen or not self._open or (self._in_summary and len(self._open) == 1)
        return self.in_view if in_view else self._sections[-1]

    def words(self, words: str) -> None:
        self._just_opened &= words.isspace()
        self._page.words(words)

    def tag(self, name: str, attributes: str, *, opens: bool) -> None:
        page, is_first, self._just_opened = self._page, self._just_opened, False
        if name == "summary" and (is_first or self._in_summary):
            self._in_summary, page = opens and is_first, self.in_view
        elif opens and not self._open:
            # Of those that share a name, only one is open.
            is_open = _attribute(attributes, "open") is not None and _attribute(attributes, "name") is None
            if name == "details" and not is_open:
                self._open, self._just_opened = [name], True
                self._sections.append(_Page())
        elif opens and (name == "details" or name in _WALLS):
            self._open.append(name)
        elif not opens and self._open[-1:] == [name] and (name in _WALLS or not page.is_unseen):
            self._open.pop()
            if not self._open:
                self._in_summary, page = False, self.in_view
                page.words(f"[folded section {len(self._sections)}]")
        page.tag(name, attributes, opens=opens)


class _Page:
    def __init__(self, addresses: dict[str, int] | None = None) -> None:
        """With `addresses`, links are numbered in there instead of being spelled out."""
        self._addresses, self._shrunk = addresses, 0
        self._parts: list[str] = []
        # What each open quotation and list item puts before a line, and the next number of each open list.
        self._margins: list[str] = []
        self._lists: list[int | None] = []
        self._breaks, self._after_bullet = 0, False
        # The element whose contents are left out, and how many of its name are open.
        self._unseen, self._unseen_depth = "", 0
        self._code: list[str] | None = None
        self._language, self._in_formula = "", False
        self._link: tuple[str, int] | None = None

    def text(self) -> str:
        self._end_code()
        return "\n".join(line.rstrip() for line in "".join(self._parts).split("\n"))

    @property
    def is_unseen(self) -> bool:
        return self._unseen_depth > 0

    def words(self, words: str) -> None:
        if self._unseen_depth or self._shrunk > _SMALLEST:
            return
        if self._code is not None:
            self._code.append(words)
        elif self._in_formula:
            self._write("[formula]" if _MAY_HIDE.search(words) else f"${words}$")
        else:
            for index, line in enumerate(words.split("\n")):
                self._break(min(index, 1))
                if line.strip() or (line and not self._breaks):
                    self._write(line)

    def tag(self, name: str, attributes: str, *, opens: bool) -> None:
        if self._unseen_depth:
            self._unseen_depth += (1 if opens else -1) * (name == self._unseen)
        elif opens and name in _NEVER_SHOWN:
            self._unseen, self._unseen_depth = name, 1
        elif name in _SHRINKING:
            self._shrunk = max(0, self._shrunk + (1 if opens else -1))
        elif name == "pre":
            self._end_code()
            self._code = [] if opens else None
            self._note_language(attributes)
        elif self._code is not None:
            self._note_language(attributes)
        elif not self._block(name, attributes, opens):
            self._inline(name, attributes, opens)

    def _note_language(self, attributes: str) -> None:
        if self._code is not None and not self._language and (found := _LANGUAGE.search(attributes)):
            self._language = found[1]

    def _block(self, name: str, attributes: str, opens: bool) -> bool:
        if name in _PARAGRAPHS:
            self._break(2)
            if opens and name[1:].isdecimal():
                self._write("#" * int(name[1]) + " ")
        elif name in ("ul", "ol"):
            if not opens:
                del self._lists[-1:]
            self._break(1 if self._lists else 2)
            if opens:
                start = re.search(r'start="(\d{1,9})"', attributes)
                self._lists.append(None if name == "ul" else int(start[1]) if start else 1)
        elif name == "li" and opens:
            self._item()
        elif name == "blockquote" and opens:
            self._break(2)
            self._margins.append("> ")
        elif name in ("li", "blockquote"):
            self._after_bullet = False
            self._break(1 if name == "li" else 2)
            del self._margins[-1:]
        elif name in ("br", "tr", "hr", "dt", "dd"):
            self._break(2 if name == "hr" else 1)
        else:
            return False
        return True

    def _item(self) -> None:
        number = self._lists[-1] if self._lists else None
        if number is not None:
            self._lists[-1] = number + 1
        self._break(1)
        self._write(bullet := "- " if number is None else f"{number}. ")
        self._margins.append(" " * len(bullet))
        self._after_bullet = True

    def _inline(self, name: str, attributes: str, opens: bool) -> None:
        if name in _MARKS:
            self._write(_MARKS[name])
        elif name == "img":
            self._write("[image]")
        elif name in ("td", "th"):
            self._write(" |" if not opens else "| " if self._breaks or not self._parts else " ")
        elif name == "span":
            self._in_formula = opens and 'class="math' in attributes
        elif name == "a" and opens:
            address = _attribute(attributes, "href")
            self._link = (address, len(self._parts)) if address else None
        elif name == "a" and self._link:
            (address, start), self._link = self._link, None
            label = "".join(self._parts[start:]).strip()
            # With no words, nobody sees that there is a link.
            if not re.search(r"\w", label) or label == address or len(address) > _LONGEST_ADDRESS:
                return
            if is_web_url(address) and self._addresses is not None:
                self._write(f" [link {self._addresses.setdefault(address, len(self._addresses) + 1)}]")
            elif is_web_url(address):
                self._write(f" ({address})")

    def _end_code(self) -> None:
        if self._code is None:
            return
        code, language = "".join(self._code).strip("\n"), self._language
        self._code, self._language = None, ""
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
        self._break(2)
        shown = "[diagram]" if language.lower() in _DRAWN else f"{fence}{language}\n{code}\n{fence}"
        self._write(shown.replace("\n", f"\n{self._margin}"))
        self._break(2)

    @property
    def _margin(self) -> str:
        return "".join(self._margins[:_DEEPEST])

    def _break(self, count: int) -> None:
        if not self._after_bullet:
            self._breaks = max(self._breaks, count)

    def _write(self, text: str) -> None:
        if self._breaks:
            self._parts.append("\n" * self._breaks * bool(self._parts) + self._margin)
        self._parts.append(text)
        self._breaks, self._after_bullet = 0, False
