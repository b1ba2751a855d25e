"""Calls to the Bot API, at the pace that Telegram allows. The token is in every URL, so no error passes as it came."""

import asyncio
import contextlib
import logging
import ssl
import time
import warnings
from collections import defaultdict
from datetime import timedelta
from typing import Any, Self

import telegram
from telegram import error as errors
from telegram.request import HTTPXRequest

from app.notify.errors import Blocked, Contested, NotSent, Undeliverable
from app.notify.telegram.markup import Buttons, fitted
from app.settings import Settings

POLL_SECONDS = 25
_TIMEOUT = 10
# Telegram allows a bot about 30 messages a second in all.
_GAP_BETWEEN_ANY = 1 / 25

# They log URLs, and answers that may quote one.
for _library in ("httpx", "httpcore", "telegram"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)
# We ask for plain JSON: the typed calls fail a whole batch over one update that they cannot parse.
warnings.filterwarnings("ignore", r"Please use 'Bot\.")
warnings.filterwarnings("ignore", r".*`retry_after` will be of type")


class _Pace:
    """Calls go in the order in which they were made."""

    def __init__(self) -> None:
        self.lock, self.not_before = asyncio.Lock(), 0.0

    async def wait(self) -> None:
        while (delay := self.not_before - time.monotonic()) > 0:
            await asyncio.sleep(delay)

    def delay(self, seconds: float) -> None:
        self.not_before = max(self.not_before, time.monotonic() + seconds)


class Bot:
    """Use as `async with Bot(settings) as bot`, on one event loop. Every failure is a `NotSent`."""

    def __init__(self, settings: Settings) -> None:
        assert settings.telegram_token
        self._http = HTTPXRequest(
            read_timeout=_TIMEOUT,
            connect_timeout=_TIMEOUT,
            pool_timeout=_TIMEOUT,
            # Left alone, httpx trusts a list of its own and not the system's.
            httpx_kwargs={"verify": ssl.create_default_context()},
        )
        self._api = telegram.Bot(
            settings.telegram_token.get_secret_value(),
            base_url=f"{settings.telegram_api_url}/bot",
            request=self._http,
            get_updates_request=self._http,
        )
        per_minute = settings.telegram_messages_per_minute
        self._gap = 60 / per_minute if per_minute else 0
        self._overall = _Pace()
        self._chats: defaultdict[int, _Pace] = defaultdict(_Pace)
        self._on_the_wire: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.shutdown()

    @property
    def idle(self) -> bool:
        """No pause is running that a successor would not know of."""
        return all(pace.not_before <= time.monotonic() for pace in self._chats.values())

    async def name(self) -> str:
        return str((await self._call("getMe"))["username"])

    async def offer_commands(self, commands: dict[str, str]) -> None:
        menu = [{"command": verb, "description": summary} for verb, summary in commands.items()]
        await self._call("setMyCommands", commands=menu)

    async def updates(self, offset: int | None, *, wait: bool) -> list[dict[str, Any]]:
        """An offset confirms every update below it, for good."""
        kinds = ["message", "edited_message", "callback_query", "my_chat_member"]
        return list(
            await self._call(
                "getUpdates", offset=offset, timeout=POLL_SECONDS if wait else 0, allowed_updates=kinds
            )
        )

    async def send(
        self, chat: int, html: str, buttons: Buttons = (), *, quietly: bool = False, wants_reply: bool = False
    ) -> int:
        markup = {"force_reply": True} if wants_reply else _keyboard(buttons) if buttons else None
        sent = await self._paced(
            "sendMessage", chat, **_text(html), reply_markup=markup, disable_notification=quietly
        )
        return int(sent["message_id"])

    async def until_acknowledged(self, chat: int) -> None:
        """Wait out the call that Telegram already has, and none that waits its turn. Its caller goes on first."""
        async with self._on_the_wire[chat]:
            pass

    async def rewrite(self, chat: int, message: int, html: str) -> None:
        """Replace a message's text and take away its buttons."""
        await self._edit("editMessageText", chat, message, (), **_text(html))

    async def set_buttons(self, chat: int, message: int, buttons: Buttons) -> None:
        await self._edit("editMessageReplyMarkup", chat, message, buttons)

    async def stop_spinner(self, press: str) -> None:
        # Telegram refuses this for an old press, which has no spinner left.
        with contextlib.suppress(NotSent):
            await self._call("answerCallbackQuery", callback_query_id=press)

    async def _edit(self, method: str, chat: int, message: int, buttons: Buttons, **more: object) -> None:
        # Undeliverable means that the message is gone, or already reads so.
        with contextlib.suppress(Undeliverable):
            await self._paced(method, chat, message_id=message, reply_markup=_keyboard(buttons), **more)

    async def _paced(self, method: str, chat: int, **arguments: object) -> Any:
        pace = self._chats[chat]
        async with pace.lock:
            await pace.wait()
            async with self._overall.lock:
                await self._overall.wait()
                self._overall.delay(_GAP_BETWEEN_ANY if self._gap else 0)
            try:
                async with self._on_the_wire[chat]:
                    return await self._call(method, chat_id=chat, **arguments)
            except NotSent as error:
                pace.delay(0 if isinstance(error, Blocked) else error.retry_after or 0)
                raise
            finally:
                pace.delay(self._gap)

    async def _call(self, method: str, **arguments: object) -> Any:
        timeout = _TIMEOUT + (POLL_SECONDS if method == "getUpdates" else 0)
        try:
            return await self._api.do_api_request(method, arguments, read_timeout=timeout)
        except (errors.TelegramError, LookupError, TypeError, AttributeError) as error:
            # The last three come from JSON that is not the Bot API's.
            failure = _explained(error)
        raise failure


def _text(html: str) -> dict[str, object]:
    return {"text": fitted(html), "parse_mode": "HTML", "link_preview_options": {"is_disabled": True}}


def _keyboard(buttons: Buttons) -> dict[str, object]:
    rows = [[{"text": button.label, "callback_data": button.data} for button in row] for row in buttons]
    return {"inline_keyboard": rows}


def _explained(error: Exception) -> NotSent:
    match error:
        case errors.RetryAfter(retry_after=delay):
            seconds = delay.total_seconds() if isinstance(delay, timedelta) else delay
            return NotSent("Telegram asks us to slow down", retry_after=seconds)
        case errors.Forbidden():
            return Blocked()
        case errors.Conflict():
            return Contested("another program polls this bot, or it has a webhook; use a bot of its own")
        case errors.InvalidToken() | errors.EndPointNotFound():
            return NotSent("Telegram does not accept STEERSMAN_TELEGRAM_TOKEN")
        case errors.BadRequest():
            return Undeliverable("Telegram refused the message")
    return NotSent("Telegram does not answer")
