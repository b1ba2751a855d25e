"""Picking a phase, an id or a choice out of what a person typed."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

# Keyboards and copy-and-paste leave these behind, and nobody can see them.
INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_PLAIN_QUOTES = str.maketrans("“”„‘’\u00a0", '"""\'\' ')
_UNSEEN = dict.fromkeys(map(ord, INVISIBLE + "\ufe0f"))
_QUOTES = "`'\"‘’‚“”„«»‹›「」*"
_OPENING = _QUOTES + "([¿¡" + INVISIBLE
_CLOSING = _QUOTES + ")].,:;!?…。、，：；！？" + INVISIBLE

_WORD = re.compile(rf"[\s{INVISIBLE}]*+([^\s,，、]*)[,，、]*(\S*)")
# A question's or an approval's id that lost a character must not pass for a value or a note.
_ID = re.compile(
    r"[qa]-(?:[a-z0-9]{4,6}|[0-9](?![0-9]{2})[a-z0-9]{2})|[efswprg]-(?=[a-z]*[0-9])[a-z0-9]{4,6}"
)
_ANY_HYPHEN = str.maketrans("‐‑–", "---")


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


def take_id(text: str) -> tuple[str | None, str]:
    """A leading request id and the rest, or None and the whole text."""
    word, rest = first_word(text)
    word = word.lower().translate(_ANY_HYPHEN)
    return (word, rest) if _ID.fullmatch(word) else (None, text)


def closest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that was probably meant, if any is near."""
    by_folded = {candidate.casefold(): candidate for candidate in candidates}
    near = get_close_matches(word[:200].casefold(), by_folded, n=1)
    return by_folded[near[0]] if near else None


def one_slip_apart(typed: str, meant: str) -> bool:
    """Whether one letter was added, dropped or changed, or two neighbours were swapped."""
    if typed == meant or abs(len(typed) - len(meant)) > 1:
        return False
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    swapped = typed[1:2] + typed[:1] + typed[2:]
    return meant in (typed[1:], swapped) or meant[1:] in (typed, typed[1:])
