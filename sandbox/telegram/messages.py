"""A bot's message, checked as Telegram checks it."""

import json
from dataclasses import dataclass, field
from html.parser import HTMLParser

_TAGS = {"b", "strong", "i", "em", "u", "s", "a", "code", "pre", "blockquote"}
# Reported, not documented: later tags are ignored, so their text is live.
_MOST_TAGS = 100


class Refusal(Exception):
    def __init__(self, status: int, description: str, retry_after: int | None = None) -> None:
        self.status, self.description, self.retry_after = status, description, retry_after


@dataclass
class Message:
    id: int
    chat: int
    at: float
    text: str = ""
    # What is outside code: where Telegram makes commands, mentions and URLs live.
    live_text: str = ""
    links: list[str] = field(default_factory=list)
    buttons: dict[str, str] = field(default_factory=dict)
    quiet: bool = False
    wants_reply: bool = False


class _Reader(HTMLParser):
    def __init__(self, message: Message) -> None:
        super().__init__()
        self.message = message
        self.opened: list[str] = []
        self.tags = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in _TAGS:
            raise Refusal(400, f'Bad Request: can\'t parse entities: Unsupported start tag "{tag}"')
        self.opened.append(tag)
        self.tags += 1
        self.message.links += [value for name, value in attrs if name == "href" and value]

    def handle_endtag(self, tag: str) -> None:
        if not self.opened or self.opened.pop() != tag:
            raise Refusal(400, "Bad Request: can't parse entities: Unmatched end tag")

    def handle_comment(self, data: str) -> None:
        raise Refusal(400, "Bad Request: can't parse entities: Unsupported start tag")

    def handle_data(self, data: str) -> None:
        self.message.text += data
        if self.tags > _MOST_TAGS or not {"code", "pre"}.intersection(self.opened):
            self.message.live_text += data


def write_text(message: Message, given: dict[str, str]) -> None:
    message.text, message.live_text, message.links = "", "", []
    reader = _Reader(message)
    if given.get("parse_mode") == "HTML":
        reader.feed(given.get("text", ""))
        reader.close()
    else:
        reader.handle_data(given.get("text", ""))
    if reader.opened:
        raise Refusal(400, "Bad Request: can't parse entities: Can't find end tag")
    if not message.text.strip():
        raise Refusal(400, "Bad Request: message text is empty")
    if len(message.text.encode("utf-16-le")) > 2 * 4096:
        raise Refusal(400, "Bad Request: message is too long")


def write_buttons(message: Message, given: dict[str, str]) -> None:
    markup = json.loads(given.get("reply_markup", "{}"))
    buttons = [button for row in markup.get("inline_keyboard", []) for button in row]
    if not all(1 <= len(button["callback_data"].encode()) <= 64 for button in buttons):
        raise Refusal(400, "Bad Request: BUTTON_DATA_INVALID")
    message.buttons = {button["text"]: button["callback_data"] for button in buttons}
    message.wants_reply |= bool(markup.get("force_reply"))
