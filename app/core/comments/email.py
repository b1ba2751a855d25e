"""What a mail program adds under a reply. In doubt it stays, since it may be the person's own words."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from app.core.comments.page import Page

_GITHUB_MARKUP = re.compile(r'<(?:span|div) class="email-(?:hidden|quoted|signature)-(?:toggle|reply)"')
_FRAGMENT = re.compile(r'\s*+<div class="email-fragment">')
# Outlook quotes with no ">": a rule, then headers in any language. A notification's sender or subject tells
# them from a mail that someone gives as an example. GitHub masks addresses only in replies that were mailed.
_LABEL = r"\*{0,2}\w[\w ]{0,14}+[:：]"
_NOTIFIER = r"(?:notifications@github\.com|\*\*\*@\*\*\*)"
_FROM = r"\*{0,2}(?:From|Von|De|Da|Van|Från|Fra|Od|От|发件人|差出人) ?[:：]"
_HEADERS = re.compile(
    r"^(?:(?:_{10,80}|-{2,20} ?\w[\w ]{3,40}-{2,20}) ?\n{1,3})?"
    rf"(?:(?={_LABEL}.{{0,100}}{_NOTIFIER})(?:{_LABEL}.{{1,300}}+\n){{3}}"
    rf"|(?:{_FROM}|{_LABEL}(?=.{{0,100}}\S@\S)).{{1,200}}+\n(?:.{{1,200}}+\n){{1,6}}?{_LABEL}.{{0,60}}?\[[\w.-]++/[\w.-]++\])"
    r"|^-{5} ?Original Message ?-{5}$",
    re.MULTILINE,
)
_FOOTER = re.compile(r"^(?:(?:—|--) ?\n)?Reply to this email directly", re.MULTILINE)
_WROTE = re.compile(
    r"^(?=.{0,60}\d:\d\d)(?:On .{1,200}\n?.{0,80}wrote:|(?=.{0,200}\S@\S).{1,300}[:：])$", re.MULTILINE
)
_SIGNATURE = re.compile(r"^--[ \u00a0]$", re.MULTILINE)
# Only the stock phrases, which nobody types: "Sent from my phone, the link fails" is a person's own sentence.
_DEVICE = r"(?:iPhone|iPad|Android|Galaxy|Samsung|Pixel|BlackBerry|phone|mobile|smartphone|tablet|device)"
_SENT_FROM = re.compile(
    rf"(?:(?:Sent from my|Envoyé de mon|Enviado desde mi)(?: {_DEVICE}){{1,3}}|Von meinem {_DEVICE} gesendet"
    r"|(?:Sent from|Sent with|Get) (?:Outlook|Mail|Yahoo Mail|Gmail|Proton ?Mail)"
    r"(?: (?:for|on) (?:iOS|Android|iPhone|Mac|Windows(?: 1\d)?)| Mobile| secure email)?)"
    r"\.?(?: ?<https?://[^\s>]+>)?"
)
_DATED = re.compile(r"\b20\d\d(?!\d)|\d:\d\d")
_SENDER = re.compile(r"\S@\S|\[bot\]|\d:\d\d.*wrote:")
_OPENS_ATTRIBUTION = re.compile(r"(?:On|Am|Le|El|Il|Op|Em|Den) .*\d|20\d\d")


def unwrapped(text: str) -> str:
    """The reply alone, if GitHub has wrapped it in its own markup."""
    if not (opening := _FRAGMENT.match(text)):
        return text
    hidden = _GITHUB_MARKUP.search(text)
    return text[opening.end() : hidden.start() if hidden else None].rstrip().removesuffix("</div>")


def reply_end(page: Page) -> int:
    """Where the quoted mail and the signature begin."""
    text = page.text
    if "\n" not in text and "<" not in text:
        return len(text)
    end = _cut(page, _cut(page, len(text), _GITHUB_MARKUP), _HEADERS)
    if (footer := _cut(page, end, _FOOTER)) < end:
        # GitHub's footer without a ">" means that the whole mail above it is quoted without one.
        end = _cut(page, footer, _WROTE)
    end = _before_quoted_mail(page, end)
    if end < len(text):
        # Outside a mail, "-- " is as likely to be a rule or a line of SQL.
        end = _cut(page, end, _SIGNATURE)
    last = text[:end].rstrip().rfind("\n") + 1
    return last if last and _SENT_FROM.fullmatch(text[last:end].strip()) and not _in_code(page, last) else end


def _in_code(page: Page, offset: int) -> bool:
    index = bisect_right(page.code, (offset, len(page.text)))
    return index > 0 and offset < page.code[index - 1][1]


def _cut(page: Page, end: int, pattern: re.Pattern[str]) -> int:
    for found in pattern.finditer(page.text, 0, end):
        if not _in_code(page, found.start()):
            return found.start()
    return end


def _before_quoted_mail(page: Page, end: int) -> int:
    if not page.quotations:
        return end
    # A signature may come under the quotation as well as above it.
    signature = next(_SIGNATURE.finditer(page.text, min(page.quotations[-1][0], end), end), None)
    lines = page.text[: signature.start() if signature else end].split("\n")
    quote = len(lines)
    while quote and (not lines[quote - 1].strip() or lines[quote - 1].lstrip().startswith(">")):
        quote -= 1
    quoted = [line.strip("> \u00a0\ufeff") for line in lines[quote:] if line.strip()]
    if not quoted:
        return end
    # Apple Mail puts "On ... wrote:" inside the quotation; the others put it above.
    start: int | None = quote
    if not any(_is_attribution(" ".join(quoted[:count])) for count in (1, 2)):
        start = next(_attribution_starts(lines, quote), None)
    offset = len("\n".join(lines[:start]))
    return end if start is None or _in_code(page, offset + 1) else offset


def _attribution_starts(lines: list[str], end: int) -> Iterator[int]:
    """Gmail wraps the line, so it may begin up to three lines above the quotation."""
    starts = [start for start in range(end - 1, max(end - 4, 0), -1) if all(map(str.strip, lines[start:end]))]
    for start in sorted(starts, key=lambda start: not _OPENS_ATTRIBUTION.match(lines[start])):
        if _is_attribution(" ".join(lines[start:end]).strip()):
            yield start


def _is_attribution(line: str) -> bool:
    leads_on = len(line) < 300 and line.endswith((":", "："))
    return leads_on and bool(_DATED.search(line) and _SENDER.search(line))
