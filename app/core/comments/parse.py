"""Finding the directives in a comment, going by what a reader sees on GitHub."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from app.core.comments import misses
from app.core.comments.email import reply_end, unwrapped
from app.core.comments.page import UNMASK, Line, Page, Span, lay_out
from app.core.comments.scope import SCOPED, is_set_apart
from app.core.comments.verbs import MENTION, SPACE, STOPS, WORD, WORDLESS, meaning
from app.core.model.inputs import Miss, Reading
from app.core.text.tokens import trimmed

MOST_DIRECTIVES = 20

_COMMAND = rf"(?P<slash>[/／] ?){WORD}"
_SHOWN = re.compile(rf"{SPACE}*+(?:{MENTION}[,:]?{SPACE}++)?{_COMMAND}")
_TYPED = re.compile(
    rf"{SPACE}*+(?P<outer>[*_]{{0,3}})(?:{MENTION}[,:]?{SPACE}++)?(?P<inner>[*_]{{0,3}})\\?{_COMMAND}"
)
_HAS_A_SIGN = re.compile("[/／\\\\、・⁄∕\ufdd0]")
_QUOTE_MARK = re.compile(r"[ \t0-9.)*+-]{0,40}+>")
_QUOTE_MARKS = re.compile(r"^ *> ?|</?blockquote[^<>]*>", re.MULTILINE | re.IGNORECASE)
_PUNCTUATION = re.compile(r"[.;!?…。！？]*+[:,：，]?")
_QUESTION = re.compile(r"[^\S\n]*+[!.]*+[?？]")
_ONE_WORD_QUESTION = re.compile(r"[^\S\n]*+\S+[?？][^\S\n]*+(?:\n|\Z)")
# A list of routes, or of commands, goes on past those that are not ours.
_LISTED_PATH = re.compile(r"`?/.{0,200}+\n[ \t]*+\S")
_EMOJI_NAME = re.compile(r"(?<!\w):[\w+-]+:$")

# After these, a one-word question is an ordinary note; "/redo plan?" only wonders aloud.
_TAKE_QUESTIONS = frozenset({"steer", "answer", "reject", "pause", "status", "help"})
# These let a run go on, so they do not act where they may only be on show.
_NEVER_AS_EXAMPLES = frozenset({"approve", "cancel", "resume", "skip", "start"})
# For these, a colon or a line break sets the note apart, so the grammar must see it.
_KEEP_PUNCTUATION = frozenset({"approve", "cancel", "reject"})
# Guidance that lists these means the routes, and has missed nothing worth refusing it for.
_ALSO_ROUTES = frozenset({"status", "help"})
NEED_TEXT = frozenset({"steer", "answer", "reject"})
# The ids that each of these settles, as our comments spell them.
_QUOTED_ID = {
    verb: re.compile(rf"(?<![\w/-]){letter}-[2-9][2-9a-z]{{3,5}}(?![\w-])")
    for verb, letter in (("approve", "a"), ("reject", "a"), ("answer", "q"))
}
_MOST_QUOTED_IDS = 20


class _Found(NamedTuple):
    """A line that opens with a verb as typed. Its text is known once the next one is."""

    reading: Reading
    typed: re.Match[str]


def read_comment(body: str, verbs: frozenset[str]) -> tuple[Reading, ...]:
    """The comment's directives and near misses, in order."""
    page = lay_out(unwrapped(body.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")))
    end = reply_end(page)
    lines = page.lines if end == len(page.text) else [line for line in page.lines if line.offset < end]
    readings = list(_with_texts(page, end, list(_within_limit(_find(page.text, lines, verbs)))))
    if page.unread is not None and _holds_a_verb(page.text[page.unread : end], verbs, bool(readings)):
        readings.append(Reading(verb="", miss="too_long"))
    own = [line.shown for line in lines if not line.quoted]
    if any(each.verb in _QUOTED_ID for each in readings):
        readings = [_with_quoted_ids(each, body, own) for each in readings]
    readings += misses.mentions([shown for shown in own if "@" in shown], verbs)
    if not readings and len(own) == 1 and (alone := misses.bare_words(own[0], verbs)):
        readings.append(alone)
    return tuple(readings)


def _with_quoted_ids(reading: Reading, body: str, own: list[str]) -> Reading:
    pattern = _QUOTED_ID.get(reading.verb)
    if not pattern or not (found := set(pattern.findall(body))):
        return reading
    quoted = found.difference(pattern.findall("\n".join(own)))
    return replace(reading, quotes=tuple(sorted(quoted)[:_MOST_QUOTED_IDS]))


def _holds_a_verb(text: str, verbs: frozenset[str], has_directive: bool) -> bool:
    """Text that was not laid out may also hide something from the author of a directive above it."""
    hides = has_directive and "<!--" in text
    return hides or any(meaning(found["word"], verbs) for found in re.finditer(_COMMAND, text))


def _find(text: str, lines: list[Line], verbs: frozenset[str]) -> Iterator[_Found | Reading]:
    in_a_directive, last_example = False, -2
    for index, line in enumerate(lines):
        if not _HAS_A_SIGN.search(line.shown):
            continue
        previous = lines[index - 1] if index else None
        start = _source_line(text, line, previous)
        found = _opening(text, line, start, verbs)
        trailing = None
        if not line.quoted:
            found = found or misses.bent(line.shown, verbs) or misses.in_backticks(line.shown, verbs)
            if not found or isinstance(found, _Found):
                trailing = misses.at_line_end(line.shown, verbs, in_a_directive=in_a_directive or bool(found))
        is_example = last_example == index - 1 or (previous and _introduces(previous))
        if is_example and (found or _LISTED_PATH.match(text, line.offset)):
            last_example = index
        if isinstance(found, _Found):
            if is_example and in_a_directive and found.reading.verb in _ALSO_ROUTES:
                continue
            if is_example and found.reading.verb in _NEVER_AS_EXAMPLES and not found.reading.miss:
                found = _Found(replace(found.reading, miss="example"), found.typed)
            yield found
            in_a_directive, found = True, None
        elif found and found.miss == "inline_code" and (is_example or _is_listed(text, start)):
            found = None
        for miss in (found, trailing):
            if miss and not (in_a_directive and miss.verb in _ALSO_ROUTES):
                yield miss


def _source_line(text: str, line: Line, previous: Line | None) -> int | None:
    """Where the line begins in the source, unless it begins in the middle of another, as after a `<br>`."""
    newline = text.rfind("\n", previous.offset if previous else 0, line.offset)
    return newline + 1 if newline >= 0 or not previous else None


def _is_listed(text: str, start: int | None) -> bool:
    return start is None or not text[start : start + 40].lstrip().startswith(("`", "@"))


def _introduces(line: Line) -> bool:
    ending = trimmed(line.shown)[-60:]
    return not line.quoted and ending.endswith((":", "：")) and not _EMOJI_NAME.search(ending)


def _opening(text: str, line: Line, start: int | None, verbs: frozenset[str]) -> _Found | Reading | None:
    shown = _SHOWN.match(line.shown)
    meant = shown and meaning(shown["word"], verbs)
    if not shown or not meant:
        return None
    miss: Miss | None = meant.miss
    if shown["slash"] != "/":
        if miss and " " in shown["slash"]:
            return None
        miss = miss or "typo"
    mention = shown["mention"] and shown["mention"].lower()
    typed = None if start is None else _TYPED.match(text, start)
    if line.quoted:
        if miss or start is None or _QUOTE_MARK.match(text, start):
            return None
        miss = "quoted"
    elif line.wrapped or not typed or typed["word"] != shown["word"]:
        if miss:
            return None
        miss = "formatted"
    elif line.unsure and not miss and meant.verb not in STOPS:
        miss = "unsure"
    elif not miss:
        return _Found(Reading(verb=meant.verb, mention=mention), typed)
    rest = line.shown[shown.end() : shown.end() + misses.LONGEST_TEXT + 2].translate(UNMASK)
    return Reading(verb=meant.verb, text=_text(meant.verb, rest), mention=mention, miss=miss)


def _within_limit(found: Iterator[_Found | Reading]) -> Iterator[_Found | Reading]:
    """Past the limit the comment fails, but a stop in it still acts."""
    stops = set(STOPS)
    for count, each in enumerate(found):
        if count == MOST_DIRECTIVES:
            yield Reading(verb="", miss="too_many")
        if count < MOST_DIRECTIVES:
            yield each
        elif isinstance(each, _Found) and each.reading.verb in stops:
            stops.remove(each.reading.verb)
            yield each


def _with_texts(page: Page, end: int, found: list[_Found | Reading]) -> Iterator[Reading]:
    """Share out the comment: each directive gets the text up to the next, and what stands above it."""
    starts = [each.typed.start() for each in found if isinstance(each, _Found)]
    ends = iter([*starts[1:], end])
    above: list[Span] = [(0, starts[0])] if starts else []
    for each in found:
        if isinstance(each, Reading):
            yield each
            continue
        reading, typed = each
        verb, stop = reading.verb, next(ends)
        if verb in WORDLESS:
            own_end = newline if (newline := page.text.find("\n", typed.end(), stop)) >= 0 else stop
        else:
            own_end = stop if stop == end else _before_last_quotation(page, verb, typed.end(), stop)
            prose, quotation = _prose_and_quotation(page, above)
            reading, above = replace(reading, prose=prose, quotation=quotation), []
        above.append((own_end, stop))
        rest = page.text[typed.end() : own_end]
        if emphasis := typed["outer"] + typed["inner"]:
            rest = rest.replace(emphasis[::-1], "", 1)
        wonders = _QUESTION.match(rest) or (verb not in _TAKE_QUESTIONS and _ONE_WORD_QUESTION.match(rest))
        if wonders:
            reading, rest = replace(reading, miss="question"), re.sub("[?？]", "", rest, count=1)
        yield replace(reading, text=_text(verb, rest))


def _text(verb: str, rest: str) -> str:
    if verb in _KEEP_PUNCTUATION:
        return rest.rstrip().lstrip(" \t")
    text = trimmed(_PUNCTUATION.sub("", rest, count=1))
    return f": {text}" if verb in SCOPED and is_set_apart(rest, text) else text


def _before_last_quotation(page: Page, verb: str, start: int, stop: int) -> int:
    """A quotation right above the next directive is that one's, unless this one's text leads up to it."""
    own_end = stop
    for first, last in reversed(page.quotations):
        if start < first < own_end:
            if page.text[last:own_end].strip():
                break
            own_end = first
    own = page.text[start:own_end].strip()
    return stop if own.endswith((":", "：")) or (not own and verb in NEED_TEXT) else own_end


def _prose_and_quotation(page: Page, spans: list[Span]) -> tuple[str, str]:
    prose, quoted = [], []
    for start, stop in spans:
        for first, last in page.quotations:
            if start <= first < stop:
                prose.append(page.text[start:first])
                quoted.append(_QUOTE_MARKS.sub("", page.text[first : min(last, stop)]))
                start = last
        prose.append(page.text[start:stop])
    return _joined(prose), _joined(quoted)


def _joined(pieces: list[str]) -> str:
    return "\n\n".join(filter(None, map(trimmed, pieces)))
