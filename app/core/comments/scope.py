"""Whether a stop or a `/resume` is for its own issue, or for every run of the repository."""

import re

from app.core.model.inputs import Reading, Scope
from app.core.text.tokens import INVISIBLE, bare, narrow, trimmed

SCOPED = frozenset({"pause", "abort", "resume"})

_ALL = re.compile(
    rf"[\s`'\"‘“«「*_(\[{INVISIBLE}–—-]*+(?P<word>all|everything)(?![^\W_]|[-'’/.]\w)[`'\"’”»」*_)\]]*+",
    re.IGNORECASE,
)
_COLON = re.compile(rf"[ \t\u00a0{INVISIBLE}]*+:")
_NOTE_SET_APART = re.compile(r"[^\S\n]*+[:：\n]")
_DOUBT = re.compile(r"\?|…|\.\.")
# Wider than what acts. It knows nothing of Markdown, and so keeps a quoted or a struck one too.
_MAY_BE_ALL = re.compile(
    rf"/(?>(?:[{INVISIBLE}]*+[a-z]){{5,6}})[\W_]*+[aａ][*_]*+[lｌ][*_]*+[lｌ]", re.IGNORECASE
)


def split_scope(text: str) -> tuple[Scope, str]:
    """The scope and the note. `all` stands alone on its line, or before a colon."""
    if text.startswith(":"):
        return None, trimmed(text[1:])
    plain = narrow(text)
    if not (found := _ALL.match(plain)):
        return None, text
    rest, colon = text[found.end() :], _COLON.match(plain, found.end())
    line, _, below = rest.partition("\n")
    if found["word"].lower() != "all":
        return None if bare(line) else "unclear", text
    if colon:
        return "repository", trimmed(text[colon.end() :])
    if bare(line) or _DOUBT.search(narrow(line)):
        return "unclear", text
    return "repository", trimmed(below)


def is_for_all(reading: Reading) -> bool:
    """For a reading whose text has not been shared out yet."""
    is_directive = reading.verb in ("pause", "resume") and not reading.miss
    return is_directive and split_scope(reading.text)[0] == "repository"


def after_all(note: str) -> str:
    """What is left of an unclear note, if its first word did mean the repository."""
    found = _ALL.match(narrow(note))
    return trimmed(note[found.end() if found else 0 :].lstrip(" ,;.!?…，、–—-"))


def is_set_apart(rest: str, text: str) -> bool:
    """In `/resume: all good now`, the colon shows that the note only happens to open with that word."""
    return bool(_NOTE_SET_APART.match(rest)) and split_scope(text)[0] == "unclear"


def may_be_for_all(body: str, verbs: tuple[str, ...] = ("pause", "resume")) -> bool:
    """A cheap look at a whole comment. False only if it gives none of those verbs for the repository."""
    typed = ("".join(filter(str.isalpha, found[0].lower())) for found in _MAY_BE_ALL.finditer(body))
    return any(letters.startswith(verbs) for letters in typed)
