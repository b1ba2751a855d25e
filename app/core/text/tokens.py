"""Picking a phase, an id or a choice out of what a person typed."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

# Keyboards and copy-and-paste leave these behind, and nobody can see them.
INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u2060\u2066\u2067\u2068\u2069\ufeff"
_PLAIN_QUOTES = str.maketrans("“”„‘’\u00a0", '"""\'\' ')
_UNSEEN = dict.fromkeys(map(ord, INVISIBLE + "\ufe0f"))
# What an East Asian input method types for ASCII's digits, letters and signs. Its comma is never part of a number.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) != "，"}
_QUOTES = "`'\"‘’‚“”„«»‹›「」*"
_OPENING = _QUOTES + "([¿¡" + INVISIBLE
_CLOSING = _QUOTES + ")].,:;!?…。、，：；！？" + INVISIBLE

_WORD = re.compile(rf"[\s{INVISIBLE}]*+([^\s,，、]*)[,，、]*(\S*)")
# A question's or an approval's id that lost a character must not pass for a value or a note.
_ID = re.compile(r"[qaefswprg]-(?=[a-z]*[0-9])[a-z0-9]{4,6}|[qa]-[0-9](?![0-9]{2})[a-z0-9]{2}")
# With no digit left it is still an id after its own verb, but "a-record" is a fine answer.
_OWN_PREFIX = {"answer": "q", "resume": "q", "approve": "a", "reject": "a"}
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—―−﹣－", "-"))
_PLACEHOLDER = re.compile(
    r"`?<\w[\w ,.|-]{0,40}>`?[.!]?\Z|`?[<\[](?:id|note|text|value|decision|phase|option|number|json)[>\]](?!\()"
)
_EDGES = "\u200b\u2060\ufeff"


def trimmed(text: str) -> str:
    return text.strip().strip(_EDGES).strip()


def is_placeholder(text: str) -> bool:
    """Whether a command was pasted without filling in its `<note>`."""
    return bool(_PLACEHOLDER.match(text.lstrip()))


def narrow(text: str) -> str:
    return text.translate(_NARROW)


def plain_dashes(text: str) -> str:
    """Phones and word processors swap a hyphen for a dash of their own."""
    return text.translate(_DASHES)


def bare(text: str) -> str:
    """The text without the quotes, backticks and closing punctuation around it."""
    return text.strip().lstrip(_OPENING).rstrip(_CLOSING).strip()


def folded(text: str) -> str:
    """The text with case, spacing and the keyboard's choice of quotes and accents evened out."""
    plain = unicodedata.normalize("NFC", text).translate(_UNSEEN).translate(_PLAIN_QUOTES)
    return " ".join(plain.casefold().split())


def first_word(text: str) -> tuple[str, str]:
    """The first word, bare, and the rest as typed."""
    found = _WORD.match(text)
    assert found  # every part of the pattern is optional
    # In "plan,please" the comma ends the word; in "`plan,`" the backtick still belongs to it.
    end = found.start(2) if bare(found[2]) else found.end()
    return bare(found[1]), text[end:].strip()


def take_id(text: str, verb: str = "") -> tuple[str | None, str]:
    """A leading request id and the rest, or None and the whole text."""
    word, rest = first_word(text)
    word = plain_dashes(word.lower())
    own = verb in _OWN_PREFIX and re.fullmatch(f"{_OWN_PREFIX[verb]}-[a-z]{{4,6}}", word)
    return (word, rest) if own or _ID.fullmatch(word) else (None, text)


def closest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that was probably meant, if any is near."""
    by_folded = {candidate.casefold(): candidate for candidate in candidates}
    near = get_close_matches(word[:200].casefold(), by_folded, n=1)
    return by_folded[near[0]] if near else None
