"""A reply for someone who pressed a button, and so has no use for commands or ids."""

import re

from app.core.model.change import MENTION
from app.core.text.tokens import take_id

_CODE_SPAN = r"(?<!`)(?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
_SENTENCE = re.compile(rf"(?:{_CODE_SPAN}|[^.]|\.(?!\s))+\.?\s*")
_NOUNS = {"q": "question", "a": "approval", "e": "escalation", "f": "flag", "p": "stop"}


def for_a_form(reply: str) -> str:
    """So a message gives its command in a sentence of its own, and says first what is the matter."""
    kept = "".join(each[0] for each in _SENTENCE.finditer(reply) if MENTION not in each[0])
    return re.sub(_CODE_SPAN, _without_id, kept.strip())


def _without_id(span: re.Match[str]) -> str:
    if take_id(span["code"]) != (span["code"], ""):
        return span[0]
    if span.string[: span.start()].rstrip()[-1:] not in ("", "."):
        return "it"
    return f"The {_NOUNS.get(span['code'][0], 'request')}"
