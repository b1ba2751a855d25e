"""What a mail program adds under a reply. In doubt it stays, since it may be the person's own words."""

import re
from collections.abc import Iterator
from itertools import islice

from app.core.comments.rendering import ends_in_code

_GITHUB_MARKUP = re.compile(r'<(?:span|div) class="email-(?:hidden|quoted|signature)-(?:toggle|reply)"')
_FRAGMENT = re.compile(r'\s*<div class="email-fragment">(.*)</div>\s*', re.DOTALL)
# Outlook quotes with no ">": a rule, then headers in any language with a notification's subject.
_HEADERS = re.compile(
    r"^(?:(?:_{10,80}|-{2,20} ?\w[\w ]{3,40}-{2,20}) ?\n{1,3})?"
    r"\*{0,2}(?:From|Von|De|Da|Van|Från|Fra|Od|От|发件人|差出人) ?[:：].{1,200}+\n(?:.{1,200}+\n){1,6}?"
    r"\*{0,2}\w{2,12} ?[:：][^\[\n]{0,30}+\[[\w.-]+/[\w.-]+\]"
    r"|^-{5} ?Original Message ?-{5}$",
    re.MULTILINE,
)
_FOOTER = re.compile(r"^(?:(?:—|--) ?\n)?Reply to this email directly", re.MULTILINE)
_WROTE = re.compile(r"^On (?=.{0,60}\d:\d\d).{1,200}\n?.{0,80}wrote:$", re.MULTILINE)
_SIGNATURE = re.compile(r"^--[ \u00a0]$", re.MULTILINE)
_SENT_FROM = re.compile(
    r"(?:Sent from (?:my (?:iPhone|iPad|Android|Galaxy|Samsung|Pixel|BlackBerry|phone|mobile)"
    r"|Outlook|Mail for|Yahoo Mail|Gmail|Proton ?Mail)|Get Outlook for|Sent with Proton ?Mail"
    r"|Von meinem \w+ gesendet|Envoyé de mon|Enviado desde mi).{0,80}"
)
_DATED = re.compile(r"\b20\d\d(?!\d)|\d:\d\d")
_SENDER = re.compile(r"\S@\S|\[bot\]|\d:\d\d.*wrote:")
_OPENS_ATTRIBUTION = re.compile(r"(?:On|Am|Le|El|Il|Op|Em|Den) .*\d|20\d\d")
_MOST_TRIES = 3  # each try renders the comment once


def without_mail(text: str) -> str:
    """The reply alone: no quoted mail and no signature."""
    if "\n" not in text and "<" not in text:
        return text
    text = _cut(text, _GITHUB_MARKUP)
    if fragment := _FRAGMENT.fullmatch(text):
        text = fragment[1]
    text = _cut(text, _HEADERS)
    reply = _cut(text, _FOOTER)
    if reply != text:
        # GitHub's footer without a ">" means that the whole mail above it is quoted without one.
        reply = _cut(reply, _WROTE)
    reply = _cut(_without_quoted_mail(reply), _SIGNATURE)
    above, _, last = reply.rstrip().rpartition("\n")
    return above if _SENT_FROM.fullmatch(last.strip()) and not ends_in_code(above) else reply


def _cut(text: str, pattern: re.Pattern[str]) -> str:
    for found in islice(pattern.finditer(text), _MOST_TRIES):
        if not ends_in_code(text[: found.start()]):
            return text[: found.start()]
    return text


def _without_quoted_mail(text: str) -> str:
    if ">" not in text:
        return text
    # A signature may come under the quotation as well as above it.
    lines = _cut(text, _SIGNATURE).split("\n")
    quote = len(lines)
    while quote and (not lines[quote - 1].strip() or lines[quote - 1].lstrip().startswith(">")):
        quote -= 1
    quoted = [line.strip("> \u00a0\ufeff") for line in lines[quote:] if line.strip()]
    if not quoted:
        return text
    # Apple Mail puts "On ... wrote:" inside the quotation; the others put it above.
    start: int | None = quote
    if not any(_is_attribution(" ".join(quoted[:count])) for count in (1, 2)):
        start = next(_attribution_starts(lines, quote), None)
    reply = "\n".join(lines[:start])
    return text if start is None or ends_in_code(reply) else reply


def _attribution_starts(lines: list[str], end: int) -> Iterator[int]:
    """Gmail wraps the line, so it may begin up to three lines above the quotation."""
    starts = [start for start in range(end - 1, max(end - 4, 0), -1) if all(map(str.strip, lines[start:end]))]
    for start in sorted(starts, key=lambda start: not _OPENS_ATTRIBUTION.match(lines[start])):
        if _is_attribution(" ".join(lines[start:end]).strip()):
            yield start


def _is_attribution(line: str) -> bool:
    leads_on = len(line) < 300 and line.endswith((":", "："))
    return leads_on and bool(_DATED.search(line) and _SENDER.search(line))
