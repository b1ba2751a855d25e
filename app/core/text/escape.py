"""People's and agents' text, made fit for the comments that we post.

GitHub finds mentions and issue references after rendering, so a backslash does not stop them.
Only code does: everything here is shown as code.
"""

import re
from urllib.parse import quote

_WIDTH = 88  # about what a comment shows of a code block without scrolling

_WRAP = "⤸"

_JOINERS, _SELECTORS = "\u200c\u200d", "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_SUSPECT = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\u3164\ud800-\udfff\ufeff\uffa0\ufff0-\ufffb\ufffe\uffff\U0001d173-\U0001d17a\U000e0000-\U000e00ff"
    f"{_JOINERS}{_SELECTORS}]"
)
_PLAIN = bytes([9, 10, *range(32, 127)])
# Emoji and several scripts are spelled with joiners and variation selectors, so those stay where they can mean that.
_UNPRINTABLE = re.compile(
    f"{_SUSPECT.pattern}"
    f"(?<![^\x00-\x7f{_JOINERS}][{_JOINERS}])(?<![^\x00-\x7f{_JOINERS}{_SELECTORS}][{_SELECTORS}])(?<![#*0-9]\ufe0f)"
    f"[{_JOINERS}{_SELECTORS}]*"
)
_LINE_END = re.compile("\r\n?|[\u2028\u2029]")
# Errs towards marking: a slash and a word after only marks, tags and a mention, or after an HTML comment.
_COMMAND_LIKE = re.compile(
    r"^(?=(?>(?:[^\w\n/@<]|_|<[^<>\n]*+>|@[\w-]++(?:\[bot\])?)*)"
    r"/(?>(?:[^\W\d_]|[\u00ad\u200c\u200d])+)(?!/))|^(?=.*-->.*/)",
    re.MULTILINE | re.IGNORECASE,
)
# In prose, only our own verbs are marked: plans are full of lines that open with a path such as /health.
_DIRECTIVE = re.compile(
    r"[/／](?:abort|answer|approve|cancel|dismiss|help|pause|queue|redo|reject|resume|skip|start|status|(?:un)?steer)"
    r"(?![^\W_]|/)",
    re.IGNORECASE,
)
_LEAD = re.compile(r"(?>(?:<[^<>]*+>|[^\w/／@]|[_\d]|@[\w-]++(?:\[bot\])?)*)")
NOT_A_DIRECTIVE = "(text) "
_WEB_URL = re.compile(r"https?://[a-z0-9][a-z0-9._-]*(?::[0-9]+)?(?:[/?#]\S*)?", re.IGNORECASE)


def printable(text: str) -> str:
    """The text with `\\n` line ends, and its control, bidi and hidden characters spelled out."""
    if text.isascii() and text.isprintable():
        return text
    # Dropping the plain characters is ten times as fast as searching them.
    if not _SUSPECT.search(
        text.encode(errors="surrogatepass").translate(None, _PLAIN).decode(errors="surrogatepass")
    ):
        return text
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], _LINE_END.sub("\n", text))


def without_unprintable(text: str) -> str:
    """For a model, which could read what `printable` spells out, though no reader of the original saw it."""
    return _UNPRINTABLE.sub("", _LINE_END.sub("\n", text))


def ellipsized(text: str, limit: int) -> str:
    """At most `limit` characters, of which the last is an ellipsis if there were more."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def cut(text: str, limit: int) -> str:
    """The printable text in at most `limit` characters. If that is not all of it, it ends by saying so."""
    shown = printable(text[: 2 * limit])
    if len(shown) <= limit and len(text) <= 2 * limit:
        return shown
    mark = f"\n\n[Cut here: the text was longer than {limit:,} characters.]"
    return shown[: max(limit - len(mark), 0)] + mark


def inline(text: str, limit: int = 120) -> str:
    """A code span on one line, safe in a table cell or a list item."""
    line = " ".join(printable(text).split())
    if len(line) > limit:
        line = line[: max(limit - 1, 0)] + "…"
    # A pipe ends a table cell even in code, and its escape would show everywhere else.
    return code_span(line.replace("|", "∣") or " ")


def code_span(line: str) -> str:
    if "`" not in line and "<!--" not in line and line[0] != " ":
        return f"`{line}`"
    line = re.sub("`{20}(?=`)", r"\g<0> ", _without_markers(line))  # the parser gives up on very long runs
    ticks = _ticks(line, at_least=1)
    padding = " " if "`" in line or (line[0] == line[-1] == " " and line.strip()) else ""
    return f"{ticks}{padding}{line}{padding}{ticks}"


def block(text: str, language: str = "text", *, marks_wraps: bool = False) -> str:
    """The whole text as a code block, with long lines wrapped. It goes on lines of its own.

    In a command a line break means something, so `marks_wraps` tells ours from the text's own.
    """
    lines = _without_markers(printable(text)).strip("\n").split("\n")
    if marks_wraps:
        lines = [line.replace(_WRAP, ascii(_WRAP)[1:-1]) for line in lines]
        shown = "\n".join(f"{_WRAP}\n".join(re.findall(f".{{1,{_WIDTH}}}", line)) for line in lines)
    else:
        shown = "\n".join(part for line in lines for part in wrapped(line, _WIDTH))
    # Copied out of the block, or mailed as plain text, a line must still not be a directive.
    shown = _COMMAND_LIKE.sub(NOT_A_DIRECTIVE, shown)
    ticks = _ticks(shown, at_least=3)
    return f"{ticks}{language}\n{shown}\n{ticks}"


def opens_with_directive(line: str) -> bool:
    """Errs towards yes: marks, tags, a mention or an HTML comment may come first."""
    if not _DIRECTIVE.search(line):
        return False
    return bool(_DIRECTIVE.match(_LEAD.sub("", line, count=1)) or _DIRECTIVE.search(line.partition("-->")[2]))


def is_web_url(url: str) -> bool:
    return printable(url) == url and bool(_WEB_URL.fullmatch(url))


def link(url: str) -> str:
    """A link that shows where it leads. Anything but a plain web address is shown and not linked."""
    url = url.strip()
    if not is_web_url(url):
        return inline(url, limit=len(printable(url)))
    target = quote(url, safe="%/:?#=&@+,;!$*~")
    # In a link's target, Markdown would turn "&copy;" into another character.
    return f"[`{target}`]({target.replace('&', '&amp;')})"


def wrapped(line: str, width: int) -> list[str]:
    if len(line) <= width:
        return [line]
    # Not textwrap, which takes quadratic time over one long word.
    return list(map(str.rstrip, re.findall(rf".{{1,{width}}}(?:\s+|$)|.{{{width}}}", line)))


def _without_markers(text: str) -> str:
    """Our own markers are looked for in a comment's source, where code is no protection."""
    return re.sub(r"<!--(?=\s*+steersman)", "<!‐‐", text, flags=re.IGNORECASE)


def _ticks(text: str, at_least: int) -> str:
    runs = {len(run) for run in re.findall("`+", text)}
    if at_least > 1:
        return "`" * max(at_least, max(runs, default=0) + 1)
    # A span ends only at a run of the same length.
    return "`" * next(length for length in range(1, len(runs) + 2) if length not in runs)
