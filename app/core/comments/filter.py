"""The cheap look that the web process takes at a comment. It parses no Markdown, and errs towards keeping."""

import re

from app.core.comments.parse import _COMMAND, _SENTENCE, _is_exact, _verb

_QUOTED = re.compile(r"^[ \t0-9.)*+-]*+>.*", re.MULTILINE)
_PLAIN_FENCE = re.compile(r"^```[^`\n]*+\n(?:(?!.*```).*\n)*+``` *$", re.MULTILINE)
# With one of these left over, only a parser can tell where the fences are.
_HIDES_A_FENCE = re.compile("```|~~~|<")


def is_worth_storing(body: str, verbs: frozenset[str], *, listed: bool, private: bool, edited: bool) -> bool:
    """False only if a worker would find nothing in it to act on or to answer."""
    # A stranger is only ever told how to be listed, and on a public repository must cost nothing.
    if not listed and (edited or not private):
        return False
    return _has_verb(body, verbs, listed) and _has_verb(_without_talk(body), verbs, listed)


def _has_verb(text: str, verbs: frozenset[str], or_nearly: bool) -> bool:
    found = ((command, _verb(command, verbs)) for command in _COMMAND.finditer(text))
    return any(verb and (or_nearly or _is_exact(command, verb)) for command, verb in found)


def _without_talk(body: str) -> str:
    """Leave out what is surely a sentence, a quotation or a code block."""
    text = body.replace("\r\n", "\n").replace("\r", "\n")
    unfenced = _PLAIN_FENCE.sub("", text)
    return _QUOTED.sub("", _SENTENCE.sub("", text if _HIDES_A_FENCE.search(unfenced) else unfenced))
