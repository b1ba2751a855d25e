"""Everything that the one worker with the lock does: notices and, if Telegram is on, its updates."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from app.github.client import GitHub
from app.notify.destinations import Destination, SharedChannel
from app.notify.dispatch import Dispatcher
from app.service.steering import Steering
from app.store.store import Store

if TYPE_CHECKING:
    from app.notify.telegram.bot import Bot
    from app.notify.telegram.services import ChatServices


class Notifier:
    def __init__(self, steering: Steering, store: Store, github: GitHub, bot: "Bot | None") -> None:
        settings, self._notices = steering.settings, store.notices
        self._channels = [
            SharedChannel(settings, store.notices, name, channel)
            for name, channel in settings.rulebook.channels.items()
        ]
        self._dispatcher = Dispatcher(steering, store.notices, self._destinations)
        self._telegram: ChatServices | None = None
        self._polling: asyncio.Task[None] | None = None
        self._handling: set[asyncio.Task[None]] = set()
        if bot:
            from app.notify.telegram import services
            from app.notify.telegram.poller import Poller

            self._telegram = services.ChatServices(
                steering=steering,
                github=github,
                bot=bot,
                chats=store.chats,
                notices=store.notices,
                listings=store.listings,
                directory=store.directory,
            )
            self._poller = Poller(self._telegram)
            self._polling, self._handling = asyncio.create_task(self._poller.poll()), self._poller.handling

    def _destinations(self) -> list[Destination]:
        if (telegram := self._telegram) is None:
            return [*self._channels]
        from app.notify.telegram.person import Person

        return [*(Person(telegram, link) for link in telegram.chats.links()), *self._channels]

    def start_afresh(self) -> None:
        """Settings may have changed: a new channel hears of what waits, and a mended one is tried at once."""
        for channel in self._channels:
            self._notices.clear_setback(channel.name)
        self._notices.look_again()
        if self._telegram:
            self._poller.start(self._poller.offer_menu())

    async def step(self, timeout: float) -> float | None:
        """Returns the seconds until more is due."""
        if self._polling and self._polling.done():
            self._polling.result()
        if self._telegram:
            self._poller.say_farewells()
        return await self._dispatcher.look(timeout)

    @property
    def busy(self) -> set[asyncio.Task[None]]:
        return self._dispatcher.sending | self._handling

    @property
    def quiet(self) -> bool:
        return not self.busy and (self._telegram is None or self._telegram.bot.idle)

    async def wind_down(self, seconds: float) -> None:
        """Start nothing new. What is in the air gets time to be recorded, or it would be sent again."""
        self._dispatcher.halted = True
        polling = {self._polling} if self._polling else set()
        for task in polling:
            task.cancel()
        if self.busy:
            await asyncio.wait(self.busy, timeout=seconds)
        for task in (left := self.busy):
            task.cancel()
        await asyncio.gather(*polling, *left, return_exceptions=True)


@contextlib.asynccontextmanager
async def telegram_bot(steering: Steering) -> AsyncIterator["Bot | None"]:
    if steering.settings.telegram_token is None:
        yield None
        return
    from app.notify.telegram.bot import Bot

    async with Bot(steering.settings) as bot:
        yield bot
