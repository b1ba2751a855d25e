"""Finding the directive in a comment, going by what a reader sees on GitHub."""

import re
from functools import lru_cache

from app.core.comments.email import without_mail
from app.core.comments.rendering import Place, places, without_hidden_comments
from app.core.model.inputs import Miss, Reading
from app.core.text.tokens import INVISIBLE, one_slip_apart

_SPACE = rf"(?:[^\S\n]|[{INVISIBLE}])"
_MENTION = rf"@(?P<mention>[a-z0-9][\w-]{{0,99}}+)(?:\[bot\])?[,:]?(?>{_SPACE}+)"
# What follows the word tells "/status" from "/status/page", "/help.md" and "/skip-ci".
_COMMAND = re.compile(
    rf"[/／](?<![^\W_][/／])(?<![/<:.~][/／])(?P<gap> )?(?P<word>(?>(?:[^\W\d_]|[{INVISIBLE}]){{3,16}}))"
    r"(?=[.;!?…。！？*_`)\"'”’]*+(?:[\s<]|\Z)|[:,+：，](?!/)|\]\(|[^\w\x00-\x7f])"
)
_PLAIN_START = re.compile(rf"(?>(?: *\n)*) {{0,3}}(?:{_MENTION})?(?=/)", re.IGNORECASE)
_SEEN_LEAD = re.compile(rf"(?>{_SPACE}*)(?:{_MENTION})?[/／]", re.IGNORECASE)
_TYPED_LEAD = re.compile(
    rf"(?>{_SPACE}*)(?P<outer>[*_]{{0,3}})(?:{_MENTION})?(?P<inner>[*_]{{0,3}})\\?", re.IGNORECASE
)
# A line that opens with a word and ends no tag. Whatever it mentions is mid-sentence, with no need to render it.
_SENTENCE = re.compile(r"^[A-Za-z][^>\n]*+$", re.MULTILINE)
_QUOTE_MARK = re.compile(r"[ \t0-9.)*+-]*+>")
_ONLY_CODE = re.compile(r"(`++)[^`]++\1[.!]?")
_PUNCTUATION = re.compile(r"[.;!?…。！？]*+[:,：，]?")
_QUESTION = re.compile(r"[^\S\n]*[!.]*+[?？]")
_ONE_WORD_QUESTION = re.compile(r"[^\S\n]*+\S+[?？][^\S\n]*+(?:\n|\Z)")
_NO_INVISIBLES = dict.fromkeys(map(ord, INVISIBLE))

# After these, a one-word question is an ordinary note; "/redo plan?" only wonders aloud.
_TAKE_QUESTIONS = frozenset({"steer", "answer", "reject", "pause", "status", "help"})
# An underlined first line becomes a heading, which its author rarely meant.
_PLAIN_ELEMENTS = frozenset({"p", "strong", "em", "h1", "h2"})
_NEVER_READ = frozenset({"pre", "del", "s", "strike"})
# Words in their own right, and so paths or other bots' commands, that are one slip from a verb.
_OTHER_WORDS = re.compile(
    "about|repo|red|reds|redox|reno|redi|demo|helm|hell|held|heap|hemp|yelp|ship|skim|skin|slip"
    "|snip|ski|sip|stats|states|statue|parse|cause|eject|presume|steel|steep|sheer|cancer|resumes|answers"
)


def read_comment(body: str, verbs: frozenset[str]) -> Reading | None:
    """The comment's directive or near miss, or None if it holds nothing of ours."""
    if not _has_verb(body, verbs):
        return None
    text = without_mail(body.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    visible, hidden = without_hidden_comments(text)

    # Nothing further down can turn a plain first line into code or a quotation.
    start = _PLAIN_START.match(text)
    if start and (command := _COMMAND.match(visible, start.end())) and (verb := _verb(command, verbs)):
        return _reading(command, verb, visible[command.end() :], start["mention"])

    if not _has_verb(_SENTENCE.sub("", text), verbs):
        return None

    commands = {found.start() + 1: found for found in _COMMAND.finditer(text) if _verb(found, verbs)}
    swallowed = None
    for place in places(text, list(commands)):
        # Only a directive under the quotation counts for more than one that it swallowed.
        if swallowed and (not place.first_line or "blockquote" in place.inside):
            continue
        reading = _read_at(place, commands[place.offset], hidden, verbs)
        if reading and reading.miss != "quoted":
            return reading
        swallowed = swallowed or reading
    return swallowed


def _has_verb(text: str, verbs: frozenset[str]) -> bool:
    return any(_verb(command, verbs) for command in _COMMAND.finditer(text))


def _read_at(
    place: Place, command: re.Match[str], hidden: list[tuple[int, int]], verbs: frozenset[str]
) -> Reading | None:
    seen, verb = _SEEN_LEAD.fullmatch(place.before), _verb(command, verbs)
    if not seen or not verb or place.inside & _NEVER_READ:
        return None
    text = command.string
    line_start = text.rfind("\n", 0, command.start()) + 1
    if _QUOTE_MARK.match(text, line_start):
        return None
    opens = place.first_line and "blockquote" not in place.inside
    if not opens and ("code" in place.inside or not _is_exact(command, verb)):
        return None
    lead = _visible(text, line_start, command.start(), hidden)
    rest = _visible(text, command.end(), len(text), hidden)
    typed = _TYPED_LEAD.fullmatch(lead)

    miss: Miss | None = None
    if "code" in place.inside:
        span = lead[lead.find("`") :] + command[0] + rest
        if not _ONLY_CODE.fullmatch(span.strip()):
            return None
        miss, rest = "inline_code", rest[: rest.find("`")]
    elif "blockquote" in place.inside:
        miss = "quoted"
    elif not place.first_line:
        miss = "later_line"
    elif not typed or not place.inside <= _PLAIN_ELEMENTS:
        miss = "formatted"
    if typed and (emphasis := typed["outer"] + typed["inner"]):
        rest = rest.replace(emphasis[::-1], "", 1)
    return _reading(command, verb, rest, seen["mention"], miss)


def _visible(text: str, start: int, end: int, hidden: list[tuple[int, int]]) -> str:
    kept = []
    for hidden_start, hidden_end in hidden:
        if hidden_end > start and hidden_start < end:
            kept.append(text[start:hidden_start])
            start = hidden_end
    return "".join(kept) + text[start:end]


def _reading(
    command: re.Match[str], verb: str, rest: str, mention: str | None, miss: Miss | None = None
) -> Reading:
    if not _is_exact(command, verb):
        miss = "typo"
    elif not miss and (
        _QUESTION.match(rest) or (verb not in _TAKE_QUESTIONS and _ONE_WORD_QUESTION.match(rest))
    ):
        miss = "question"
    text = _PUNCTUATION.sub("", rest, count=1).strip().strip("\u200b\u2060\ufeff").strip()
    return Reading(verb=verb, text=text, mention=mention and mention.lower(), miss=miss)


def _is_exact(command: re.Match[str], verb: str) -> bool:
    return command[0].translate(_NO_INVISIBLES).lower() == f"/{verb}"


def _verb(command: re.Match[str], verbs: frozenset[str]) -> str | None:
    return _meant(command["word"], verbs, not command["gap"])


@lru_cache(maxsize=4096)
def _meant(word: str, verbs: frozenset[str], or_nearly: bool) -> str | None:
    word = word.translate(_NO_INVISIBLES).lower()
    if word in verbs:
        return word
    if not or_nearly or _OTHER_WORDS.fullmatch(word):
        return None
    return min((verb for verb in verbs if one_slip_apart(word, verb)), default=None)
