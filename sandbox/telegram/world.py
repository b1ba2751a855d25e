"""One bot and its private chats. Tests call the people's side; `call` is the bot's."""

import itertools
import json
import threading
import time
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from sandbox.telegram.messages import Message, Refusal, write_buttons, write_text


class Telegram:
    token = "4242:stand-in_token-that-must-stay-secret"
    name = "steersman_sandbox_bot"

    def __init__(self) -> None:
        self.url = ""
        self.blocked: set[int] = set()
        self.has_webhook = False
        # While false, an offset confirms nothing: as if the bot died just before it sent one.
        self.takes_confirmations = True
        # While false, a message takes no effect and its sender gets a 502.
        self.takes_messages = True
        # Seconds from a message's arrival in its chat until its sender is told.
        self.acknowledges_after = 0.0
        self.unconfirmed: list[dict[str, Any]] = []
        self.answered_presses: set[str] = set()
        self.calls: Counter[str] = Counter()
        self.refusals: Counter[int] = Counter()
        self.update_ids = itertools.count(1000)
        # While false, every call gets a 502.
        self.is_up = True
        self._wanted_kinds: list[str] = []
        self._messages: list[Message] = []
        self._message_ids: defaultdict[int, itertools.count[int]] = defaultdict(lambda: itertools.count(1))
        self._holds: dict[int, int] = {}
        self._held_until: dict[int, float] = {}
        self._poll: object = None
        self._changed = threading.Condition()

    def environment(self) -> dict[str, str]:
        return {"STEERSMAN_TELEGRAM_TOKEN": self.token, "STEERSMAN_TELEGRAM_API_URL": self.url}

    def messages(self, chat: int) -> list[Message]:
        """What the bot has sent there, as it reads now."""
        with self._changed:
            return [replace(message) for message in self._messages if message.chat == chat]

    def say(self, person: int, text: str, *, kind: str = "message", **fields: object) -> None:
        """`fields` add to the message or override it, as `reply_to_message`, `forward_origin` or `chat`."""
        with self._changed:
            message = {
                "message_id": next(self._message_ids[person]),
                "date": int(time.time()),
                "from": _user(person),
                "chat": {"id": person, "type": "private"},
                "text": text,
            }
            self.add_update(kind, message | fields)

    def press(self, person: int, data: str, message: int | None = None) -> str:
        with self._changed:
            id_ = f"press{next(self.update_ids)}"
            pressed = {"message": {"message_id": message, "chat": {"id": person, "type": "private"}}}
            query = {"id": id_, "from": _user(person), "chat_instance": "1", "data": data}
            self.add_update("callback_query", query | (pressed if message else {}))
            return id_

    def block(self, person: int, blocked: bool = True) -> None:
        """Block or unblock the bot, which is told of it if it has asked to be."""
        with self._changed:
            (self.blocked.add if blocked else self.blocked.discard)(person)
            change = {
                "from": _user(person),
                "chat": {"id": person, "type": "private"},
                "date": int(time.time()),
                "old_chat_member": {"status": "member" if blocked else "kicked"},
                "new_chat_member": {"status": "kicked" if blocked else "member"},
            }
            if not self._wanted_kinds or "my_chat_member" in self._wanted_kinds:
                self.add_update("my_chat_member", change)

    def add_update(self, kind: str, content: object) -> None:
        with self._changed:
            self.unconfirmed.append({"update_id": next(self.update_ids), kind: content})
            self._changed.notify_all()

    def throttle(self, chat: int, seconds: int) -> None:
        """Refuse the next message to that chat, and all others for so long after it."""
        self._holds[chat] = seconds

    def hang_up(self) -> None:
        """End the poll that is being held, as another program's poll would."""
        with self._changed:
            self._poll = None
            self._changed.notify_all()

    def call(self, token: str, method: str, given: dict[str, str]) -> object:
        with self._changed:
            self.calls[method] += 1
            try:
                if not self.is_up:
                    raise Refusal(502, "Bad Gateway")
                if token != self.token:
                    raise Refusal(401, "Unauthorized")
                return self._call(method, given)
            except Refusal as refusal:
                self.refusals[refusal.status] += 1
                raise

    def _call(self, method: str, given: dict[str, str]) -> object:
        match method:
            case "getMe":
                return {"id": 4242, "is_bot": True, "first_name": "Steersman", "username": self.name}
            case "getUpdates":
                if "allowed_updates" in given:
                    self._wanted_kinds = json.loads(given["allowed_updates"])
                return self._updates(int(given.get("offset", 0)), min(50, int(given.get("timeout", 0))))
            case "sendMessage" | "editMessageText" | "editMessageReplyMarkup":
                chat = self._writable(int(given["chat_id"]))
                message = self._send(chat, given) if method == "sendMessage" else self._edit(chat, given)
                return {
                    "message_id": message.id,
                    "date": int(message.at),
                    "chat": {"id": chat, "type": "private"},
                }
            case "answerCallbackQuery":
                self.answered_presses.add(given["callback_query_id"])
                return True
            case "setMyCommands":
                return True
        raise Refusal(404, "Not Found")

    def _updates(self, offset: int, timeout: int) -> object:
        if self.has_webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        if offset and not self.takes_confirmations:
            raise Refusal(502, "Bad Gateway")
        self.unconfirmed = [update for update in self.unconfirmed if update["update_id"] >= offset]
        self._poll = mine = object()
        self._changed.notify_all()
        self._changed.wait_for(lambda: self.unconfirmed or self._poll is not mine, timeout)
        if self._poll is not mine:
            raise Refusal(409, "Conflict: terminated by other getUpdates request")
        return self.unconfirmed[:100]

    def _writable(self, chat: int) -> int:
        if not self.takes_messages:
            raise Refusal(502, "Bad Gateway")
        if chat in self.blocked:
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        if chat in self._holds:
            self._held_until[chat] = time.time() + self._holds.pop(chat)
        if (rest := self._held_until.get(chat, 0) - time.time()) > 0:
            raise Refusal(429, f"Too Many Requests: retry after {int(rest) + 1}", int(rest) + 1)
        return chat

    def _send(self, chat: int, given: dict[str, str]) -> Message:
        quiet = given.get("disable_notification") == "true"
        message = Message(next(self._message_ids[chat]), chat, time.time(), quiet=quiet)
        write_text(message, given)
        write_buttons(message, given)
        self._messages.append(message)
        return message

    def _edit(self, chat: int, given: dict[str, str]) -> Message:
        for index, before in enumerate(self._messages):
            if (before.chat, before.id) == (chat, int(given["message_id"])):
                message = replace(before)
                if "text" in given:
                    write_text(message, given)
                write_buttons(message, given)
                if message == before:
                    raise Refusal(400, "Bad Request: message is not modified")
                self._messages[index] = message
                return message
        raise Refusal(400, "Bad Request: message to edit not found")


def _user(person: int) -> dict[str, object]:
    return {"id": person, "is_bot": False, "first_name": "Someone", "username": f"user{person}"}
