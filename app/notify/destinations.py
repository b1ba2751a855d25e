"""Where a notice goes: what every destination can do, and how a shared channel does it."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from app.core import messages
from app.core.model.inputs import IssueKey, Repository
from app.core.present import Card
from app.notify import channels
from app.notify.owed import View, name_of
from app.settings import Settings
from app.settings.channels import Channel
from app.store.errors import StoreError
from app.store.notices import Notice, Notices

_STORE_DELAY = 0.1
_WORDS_SHOWN = 500


class Postponed(Exception):
    """One notice has to wait, through no fault of its destination."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


async def until_stored(write: Callable[[], object]) -> None:
    """For the record of something already sent: giving up would send it again."""
    while True:
        try:
            write()
        except StoreError:
            await asyncio.sleep(_STORE_DELAY)
        else:
            return


class Destination(ABC):
    def __init__(self, notices: Notices, name: str, login: str | None = None) -> None:
        self.name, self.login = name, login
        self._notices = notices

    @abstractmethod
    def covers(self, repository: Repository) -> bool: ...

    @abstractmethod
    async def tell(self, view: View, item: Card, *, reminder: bool) -> None:
        """Send the notice, and record it."""

    async def retire(self, view: View, name: str) -> None:
        self._notices.forget(view.context.key, self.name, name)

    def recorded(self, issue: IssueKey, name: str) -> Notice:
        return self._notices.about(issue).get(self.name, {}).get(name, Notice())

    def postpone(self, issue: IssueKey, name: str, seconds: float) -> None:
        later = replace(self.recorded(issue, name), not_before=time.time() + seconds)
        self._notices.note(issue, self.name, name, later)


class SharedChannel(Destination):
    def __init__(self, settings: Settings, notices: Notices, name: str, channel: Channel) -> None:
        super().__init__(notices, channels.destination(name))
        self._settings, self._channel = settings, channel
        # A thread of its own, so that a service that hangs takes none from the others.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=self.name)

    def covers(self, repository: Repository) -> bool:
        return self._channel.covers(repository.names)

    async def tell(self, view: View, item: Card, *, reminder: bool) -> None:
        title = f"{'Reminder. ' if reminder else ''}{item.title}: {view.context.issue}"
        lines = (
            # After our own words, so that it cannot open a heading, a list or a bot's command.
            f"“{channels.inert(item.what, _WORDS_SHOWN)}”",
            f"Holds up {item.unblocks}. For {messages.some(item.people) or 'nobody who may steer'}.",
            view.page(self._settings) or view.thread(self._settings),
        )
        loop = asyncio.get_running_loop()
        await loop.run_in_executor(self._thread, channels.post, self._channel, title, "\n".join(lines))
        notice = Notice(sent_at=time.time(), reminded=reminder)
        await until_stored(lambda: self._notices.note(view.context.key, self.name, name_of(item), notice))
