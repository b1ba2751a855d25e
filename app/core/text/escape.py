"""People's and agents' text, made fit for the comments that we post.

GitHub finds mentions and issue references after rendering, so a backslash does not stop them.
Only code does: everything here is shown as code.
"""

import re
import textwrap
from urllib.parse import quote

_WIDTH = 88  # about what a comment shows of a code block without scrolling

# Joiners and single variation selectors stay: emoji and several scripts are spelled with them.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f"
    "\ud800-\udfff\ufeff\ufff9-\ufffb\ufffe\uffff\U000e0000-\U000e007f]"
    "|(?<=[\ufe00-\ufe0f\U000e0100-\U000e01ef])[\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_LINE_END = re.compile("\r\n?|[\u2028\u2029]")
# Errs towards marking: a slash and a word after only marks, tags and a mention, or after an HTML comment.
_COMMAND_LIKE = re.compile(
    r"^(?=(?>(?:[^\w\n/@<]|_|<[^<>\n]*+>|@[\w-]++(?:\[bot\])?)*)"
    r"/(?>(?:[^\W\d_]|[\u00ad\u200c\u200d])+)(?!/))|^(?=.*-->.*/)",
    re.MULTILINE | re.IGNORECASE,
)
_WEB_URL = re.compile(r"https?://[a-z0-9][a-z0-9._-]*(?::[0-9]+)?(?:[/?#]\S*)?", re.IGNORECASE)


def printable(text: str) -> str:
    """The text with `\\n` line ends, and its control, bidi and hidden characters spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], _LINE_END.sub("\n", text))


def inline(text: str, limit: int = 120) -> str:
    """A code span on one line, safe in a table cell or a list item."""
    line = " ".join(printable(text).split())
    if len(line) > limit:
        line = line[: max(limit - 1, 0)] + "…"
    # A pipe ends a table cell even in code, and its escape would show everywhere else.
    line = _without_markers(line).replace("|", "∣") or " "
    line = re.sub("`{20}(?=`)", r"\g<0> ", line)  # the parser gives up on very long runs
    ticks = _ticks(line, at_least=1)
    padding = " " if "`" in line else ""
    return f"{ticks}{padding}{line}{padding}{ticks}"


def block(text: str) -> str:
    """The whole text as a code block, with long lines wrapped. It goes on lines of its own."""
    lines = _without_markers(printable(text)).strip("\n").split("\n")
    shown = "\n".join(part for line in lines for part in _wrapped(line))
    # Copied out of the block, or mailed as plain text, a line must still not be a directive.
    shown = _COMMAND_LIKE.sub("(text) ", shown)
    ticks = _ticks(shown, at_least=3)
    return f"{ticks}text\n{shown}\n{ticks}"


def link(url: str) -> str:
    """A link that shows where it leads. Anything but a plain web address is shown and not linked."""
    url = url.strip()
    if printable(url) != url or not _WEB_URL.fullmatch(url):
        return inline(url, limit=len(printable(url)))
    target = quote(url, safe="%/:?#=&@+,;!$*~")
    # In a link's target, Markdown would turn "&copy;" into another character.
    return f"[`{target}`]({target.replace('&', '&amp;')})"


def _without_markers(text: str) -> str:
    """Our own markers are looked for in a comment's source, where code is no protection."""
    return re.sub(r"<!--(?=\s*+steersman)", "<!‐‐", text, flags=re.IGNORECASE)


def _ticks(text: str, at_least: int) -> str:
    runs = {len(run) for run in re.findall("`+", text)}
    if at_least > 1:
        return "`" * max(at_least, max(runs, default=0) + 1)
    # A span ends only at a run of the same length.
    return "`" * next(length for length in range(1, len(runs) + 2) if length not in runs)


def _wrapped(line: str) -> list[str]:
    if len(line) <= _WIDTH:
        return [line]
    return textwrap.wrap(line, _WIDTH, break_on_hyphens=False, expand_tabs=False, replace_whitespace=False)
