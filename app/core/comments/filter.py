"""The cheap look that the web process takes at a comment. It parses no Markdown, and errs towards keeping."""

import re

from app.core.comments.verbs import WORD, meaning

_COMMAND = re.compile(rf"(?P<slash>[/／](?<![^\W_][/／])(?<![/<:.~][/／]) ?){WORD}")
# A line that opens with a word and ends no tag, so that whatever it holds is mid-sentence.
_SENTENCE = re.compile(r"^[A-Za-z][^>\n]*+$", re.MULTILINE)
_QUOTED = re.compile(r"^[ \t0-9.)*+-]*+>.*", re.MULTILINE)
_PLAIN_FENCE = re.compile(r"^```[^`\n]*+\n(?>(?:(?!.*```).*\n)*)``` *$", re.MULTILINE)
# With one of these left over, only a parser can tell where the fences are.
_HIDES_A_FENCE = re.compile("```|~~~|<")


def may_hold_a_directive(
    body: str, verbs: frozenset[str], *, listed: bool, private: bool, edited: bool
) -> bool:
    """False only if a worker would find neither a directive nor a near miss that is answered on any issue."""
    # A stranger is only ever told how to be listed, and on a public repository must cost nothing.
    if not listed and (edited or not private):
        return False
    return _has_verb(body, verbs, listed) and _has_verb(_without_talk(body), verbs, listed)


def _has_verb(text: str, verbs: frozenset[str], or_nearly: bool) -> bool:
    for command in _COMMAND.finditer(text):
        meant = meaning(command["word"], verbs)
        if meant and meant.miss != "synonym" and (or_nearly or (command["slash"] == "/" and not meant.miss)):
            return True
    return False


def _without_talk(body: str) -> str:
    """Leave out what is surely a sentence, a quotation or a code block."""
    text = body.replace("\r\n", "\n").replace("\r", "\n")
    unfenced = _PLAIN_FENCE.sub("", text)
    return _QUOTED.sub("", _SENTENCE.sub("", text if _HIDES_A_FENCE.search(unfenced) else unfenced))
