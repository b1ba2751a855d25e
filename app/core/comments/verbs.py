"""Telling our verbs, and the words that people use for them, from paths and other bots' commands."""

import re
from functools import cache
from string import ascii_lowercase
from typing import NamedTuple

from app.core.model.inputs import Miss
from app.core.text.tokens import INVISIBLE

SPACE = rf"[ \t\u00a0\u2000-\u200a\u202f\u205f\u3000{INVISIBLE}]"
MENTION = r"@(?P<mention>[A-Za-z0-9][\w-]{0,99}+)(?:\[bot\])?"
# What follows the word tells "/status" from "/status/page", "/help.md" and "/skip-ci".
WORD = (
    rf"(?P<word>(?>(?:[^\W\d_]|[{INVISIBLE}]){{2,16}}))"
    r"(?=[.;!?…。！？*_`)\"'”’]*+(?:[\s<]|\Z)|[:,+：，](?!/)|\]\(|[^\w\x00-\x7f])"
)

STOPS = frozenset({"pause", "abort"})
# These tell the agent nothing, so the words around them go with a neighbour.
WORDLESS = frozenset({"status", "help", "dismiss"})

SYNONYMS = {
    word: verb
    for verb, words in {
        "pause": "stop hold halt wait suspend freeze",
        "abort": "kill terminate",
        "resume": "continue proceed unpause unhold go",
        "approve": "approved accept confirm allow ok yes",
        "reject": "deny decline disapprove unapprove no",
        "redo": "retry rerun restart",
        "answer": "reply respond choose",
    }.items()
    for word in words.split()
}
# Words in their own right, and so paths or other bots' commands, that are one slip from a verb.
_OTHER_WORDS = (
    "about repo red reds redox reno redi demo helm hell held heap hemp yelp ship skim skin slip snip ski sip "
    "stats states statue parse cause eject presume steel steep sheer cancer resumes answers "
    "star stars stat smart stark"
)
_NO_INVISIBLES = dict.fromkeys(map(ord, INVISIBLE))
_FOREIGN = re.compile("[^a-z]")


class Meaning(NamedTuple):
    verb: str
    miss: Miss | None = None


def meaning(word: str, verbs: frozenset[str]) -> Meaning | None:
    """The verb that a word is, or stands for."""
    word = word.lower()
    return _meanings(verbs).get(word if word.isascii() else _FOREIGN.sub("?", word.translate(_NO_INVISIBLES)))


@cache
def _meanings(verbs: frozenset[str]) -> dict[str, Meaning]:
    """Every typo is listed ahead, so a comment full of paths costs one look-up for each."""
    found = {typo: Meaning(verb, "typo") for verb in sorted(verbs, reverse=True) for typo in _slips(verb)}
    for word in _OTHER_WORDS.split():
        found.pop(word, None)
    found |= {word: Meaning(verb, "synonym") for word, verb in SYNONYMS.items() if verb in verbs}
    return found | {verb: Meaning(verb) for verb in verbs}


def _slips(verb: str) -> set[str]:
    """With one letter added, dropped or changed, or two neighbours swapped. "?" is any foreign letter."""
    splits = [(verb[:index], verb[index:]) for index in range(len(verb) + 1)]
    letters = [*ascii_lowercase, "?", ""]
    changed = {head + letter + tail[cut:] for head, tail in splits for letter in letters for cut in (0, 1)}
    return changed | {head + tail[1:2] + tail[:1] + tail[2:] for head, tail in splits}
