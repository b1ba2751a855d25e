"""Telegram's apps cut a long paste into several messages, and do not mark them as one."""

from app.core import VERBS
from app.notify.telegram.commands import split_command
from app.notify.telegram.markup import MOST_UNITS, units
from app.notify.telegram.updates import Message

# An app cuts at the limit, or at a break in the second half.
_SHORTEST_PART = 2000
_MOST_SECONDS_APART = 3
MOST_PARTS = 16
WAIT_FOR_A_PART = 1.5


def may_go_on(part: Message) -> bool:
    return units(part.text) >= _SHORTEST_PART and not part.is_someone_elses


def continues(part: Message, following: Message) -> bool:
    """Two that would have fitted in one message were sent as two on purpose."""
    too_long_for_one = units(part.text) + 1 + units(following.text) > MOST_UNITS
    at_once = following.date - part.date <= _MOST_SECONDS_APART
    same_reply = following.reply_to_message in (None, part.reply_to_message)
    return (
        bool(following.text)
        and too_long_for_one
        and at_once
        and same_reply
        and not following.is_someone_elses
    )


def joined(parts: list[Message]) -> Message:
    whole, previous = parts[0], parts[0]
    for part in parts[1:]:
        mid_word = units(previous.text) == MOST_UNITS and split_command(part.text)[0][1:] not in VERBS
        head = whole.text if mid_word else f"{whole.text}\n"
        moved = [each.model_copy(update={"offset": each.offset + units(head)}) for each in part.entities]
        whole = whole.model_copy(update={"text": head + part.text, "entities": [*whole.entities, *moved]})
        previous = part
    return whole
