"""Lines that hold no directive, but whose author is evidently talking to us. Nothing found here ever acts."""

import re
import unicodedata
from collections.abc import Iterator

from app.core.comments.page import UNMASK
from app.core.comments.verbs import MENTION, SPACE, STOPS, WORD, meaning
from app.core.model.inputs import Miss, Reading
from app.core.text.tokens import bare, take_id

# As long as an option can be. A hint repeats no more than this.
LONGEST_TEXT = 500
_MOST_MENTIONS = 50

_LEAD = rf"{SPACE}*+(?:{MENTION}[,:]?{SPACE}++)?"
_OPENS_WITH_MENTION = re.compile(_LEAD)
_QUOTES = "\"'“”„‘’«»「」『』()\\[\\]"
_BENT = re.compile(
    rf"{_LEAD}(?:(?P<quote>\$?[{_QUOTES}]{{1,2}} ?/)"
    # Git Bash takes a leading slash for a path, and "//" is the usual way around that.
    r"|[a-z]:(?=[^\n]{0,100}?(?:git|msys|cygwin))(?:[/\\][\w .()-]{1,40}){1,8}?[/\\](?=[a-z]++(?![/\\]))|//"
    # What the slash key gives under an input method, and its look-alikes.
    r"|[\\、・⁄∕]|(?P<slash>/))"
    r"(?P<word>[a-z]{2,16}+)(?P<joined>@[\w-]++|\\n|[\"“](?=\w)|(?=[^\W\x00-\u036f]))?(?(joined)|(?![\w/\\-]|\.\w))",
    re.IGNORECASE,
)
_CLOSING_QUOTE = re.compile(rf"[{_QUOTES}]{{1,2}}[.!]?\s*$")
_ANY_QUOTE = re.compile(rf"[{_QUOTES}](?!\w)")
_ONLY_CODE = re.compile(rf"{_LEAD}`([^`]++)`[.!]?\s*")
_OPENING = re.compile(rf"{_LEAD}/{WORD}")
_COMMAND = re.compile(rf"[/／](?:(?<=[\s\"'“‘(!?,;&—].)|(?<=\\n.)|(?<=[^\x00-\u2e7f].)){WORD}")
_NEW_SENTENCE = re.compile(r"(?:[.!?] |[。！？] ?|\bplease,? |\bpls )\s*$", re.IGNORECASE)
_NEW_CLAUSE = re.compile(r"(?:[,;&—] ?|\b(?:and|then|also) )\s*$", re.IGNORECASE)
_HTTP_METHOD = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE) $")
_TRAILER = re.compile(r"(?>(?::[\w+-]{1,30}:|\W|\b(?:please|pls|now|thanks)\b)*)", re.IGNORECASE)
_TAKES_A_WORD = frozenset({"redo", "skip", "answer", "approve"})
_ALL = re.compile(r"\s+all\b", re.IGNORECASE)
_ONE_WORD = re.compile(r"\s+\w[\w.-]*+")
_MENTIONS = re.compile(rf"(?<![\w/]){MENTION}(?!/)")
# With no mention, words such as "ok", "wait" and "help" are for colleagues.
_SAID_BARE = frozenset(
    ["approve", "approved", "reject", "pause", "stop", "abort", "cancel", "resume", "redo", "skip"]
)
_ASKING = re.compile(
    r"(?>(?:[\s,:]|\b(?:I|please|pls|(?:can|could|would) you)\b)*)/?(?P<word>\w++)(?P<rest>.*)", re.IGNORECASE
)


def bent(shown: str, verbs: frozenset[str]) -> Reading | None:
    """A line that opened with a directive until a shell, an input method or quotes bent it."""
    head = shown[:200]
    plain = unicodedata.normalize("NFKC", head)
    found = _BENT.match(plain + shown[200:LONGEST_TEXT])
    meant = found and meaning(found["word"], verbs)
    if not found or not meant or meant.miss == "typo":
        return None
    if found["slash"] and found["joined"] is None and found[0] == head[: found.end()]:
        return None
    rest = found.string[found.end() :]
    if found["quote"] or found["joined"] in ('"', "“"):
        rest, closed = _CLOSING_QUOTE.subn("", rest)
        # In '"/pause" is broken' the quotes end early, and the line is talk.
        if not closed and _ANY_QUOTE.search(rest):
            return None
    return _miss("bent", meant.verb, rest, found["mention"])


def in_backticks(shown: str, verbs: frozenset[str]) -> Reading | None:
    """A line that is nothing but a directive, copied along with its backticks."""
    if not (code := _ONLY_CODE.fullmatch(shown)) or not (found := _OPENING.match(code[2].translate(UNMASK))):
        return None
    meant = meaning(found["word"], verbs)
    if not meant or meant.miss == "synonym":
        return None
    return _miss("inline_code", meant.verb, found.string[found.end() :], code["mention"] or found["mention"])


def at_line_end(shown: str, verbs: frozenset[str], *, in_a_directive: bool) -> Reading | None:
    """A directive that ends a line or opens a later sentence of it.

    In another directive's text, "add a route for /cancel" is ordinary. There it takes a new clause, or a stop.
    """
    lead = _OPENS_WITH_MENTION.match(shown)
    assert lead  # every part of the pattern is optional
    for found in _COMMAND.finditer(shown, lead.end() + 1):
        meant = meaning(found["word"], verbs)
        if not meant or meant.miss == "typo":
            continue
        before = shown[max(0, found.start() - 10) : found.start()]
        rest = shown[found.end() : found.end() + LONGEST_TEXT + 2]
        if _HTTP_METHOD.search(before):
            continue
        if before.endswith("\\n"):
            return _miss("bent", meant.verb, rest, lead["mention"])
        if _NEW_SENTENCE.search(before) or (in_a_directive and not meant.miss and _NEW_CLAUSE.search(before)):
            return _miss("new_sentence", meant.verb, rest, lead["mention"])
        if len(rest) < 100 and not meant.miss and (not in_a_directive or meant.verb in STOPS):
            arguments = _only_arguments(meant.verb, rest)
            if arguments is not None:
                return _miss("line_end", meant.verb, arguments, lead["mention"])
    return None


def _only_arguments(verb: str, rest: str) -> str | None:
    """The id and the phase or value that the rest holds, or None if the sentence goes on."""
    id_, after = take_id(rest, verb)
    word = None
    if verb in _TAKES_A_WORD and not _TRAILER.fullmatch(after):
        word = _ONE_WORD.match(f" {after}")
    elif verb in ("pause", "resume"):
        word = _ALL.match(f" {after}")
    if not _TRAILER.fullmatch(after[word.end() - 1 :] if word else after):
        return None
    return " ".join(filter(None, (id_, word and bare(word[0]))))


def mentions(lines: list[str], verbs: frozenset[str]) -> Iterator[Reading]:
    """One for each name, since only the rules know which is the App's."""
    seen: set[str] = set()
    for shown in lines:
        for found in _MENTIONS.finditer(shown):
            if (name := found["mention"].lower()) not in seen and len(seen) < _MOST_MENTIONS:
                seen.add(name)
                rest = shown[found.end() : found.end() + LONGEST_TEXT + 2]
                yield _without_slash("mention", rest if bare(rest) else shown[: found.start()], verbs, name)


def bare_words(shown: str, verbs: frozenset[str]) -> Reading | None:
    """A comment's only line, which may be a verb without its slash or an open question's option."""
    return _without_slash("bare", shown, verbs, None) if len(shown) <= LONGEST_TEXT else None


def _without_slash(miss: Miss, words: str, verbs: frozenset[str], mention: str | None) -> Reading:
    """The verb is a guess, or empty. `note` keeps all the words, since they may be an option instead."""
    asked = _ASKING.match(words[:LONGEST_TEXT])
    meant = asked and meaning(asked["word"], verbs)
    verb, text = "", ""
    if asked and meant and meant.miss != "typo" and (mention or asked["word"].lower() in _SAID_BARE):
        arguments = _only_arguments(meant.verb, asked["rest"])
        if arguments is not None or mention:
            verb, text = meant.verb, asked["rest"] if arguments is None else arguments
    whole = words[:LONGEST_TEXT].translate(UNMASK).strip(" ,:")
    return Reading(verb=verb, text=text.translate(UNMASK).strip(), note=whole, mention=mention, miss=miss)


def _miss(miss: Miss, verb: str, rest: str, mention: str | None) -> Reading:
    text = rest[: LONGEST_TEXT + 2].translate(UNMASK).strip()
    return Reading(verb=verb, text=text if bare(text) else "", mention=mention and mention.lower(), miss=miss)
