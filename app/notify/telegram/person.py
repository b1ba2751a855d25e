"""A linked person, as a destination of notices."""

import time
from dataclasses import replace
from html import escape

from app.core.model.inputs import Repository
from app.core.present import Card
from app.core.present.events import what_became_of
from app.github.errors import GitHubError, Throttled
from app.notify.destinations import Destination, Postponed, until_stored
from app.notify.owed import View
from app.notify.telegram.prompts import Say, Shown, prompt
from app.notify.telegram.services import ChatServices
from app.service.steering import Steering
from app.store.chats import ChatLink

# Someone who cannot read a repository may yet be let in.
_ASK_AGAIN_AFTER = 900
_GITHUB_DELAY = 5
_REPLIES_WORK_FOR = 30 * 86_400
_MOST_COPIES = 5
_EVENTS_READ = 100


def ending_of(steering: Steering, view: View, id_: str, kind: str | None = None) -> str:
    events = steering.events(view.context.key, max(0, view.state.events - _EVENTS_READ), _EVENTS_READ)
    return escape(what_became_of(id_, kind, view.state, events))


class Person(Destination):
    def __init__(self, services: ChatServices, link: ChatLink) -> None:
        super().__init__(services.notices, services.chats.destination(link), link.login)
        self._steering, self._bot, self._github = services.steering, services.bot, services.github
        self._chats, self._link, self._permissions = services.chats, link, services.permissions(link)

    def covers(self, repository: Repository) -> bool:
        return self._permissions.is_listed(repository)

    async def tell(self, view: View, item: Card, *, reminder: bool) -> None:
        if not await self._sees(view):
            raise Postponed(_ASK_AGAIN_AFTER)
        lead = "Reminder. " if reminder else ""
        await self.say(prompt(view, item, self._steering.settings, lead=lead), reminder=reminder)

    async def retire(self, view: View, name: str) -> None:
        issue, (kind, _, id_) = view.context.key, name.partition(":")
        if messages := self.recorded(issue, name).messages:
            said = (
                ending_of(self._steering, view, id_, kind)
                if await self._sees(view)
                else "This is not for you."
            )
            await self._bot.rewrite(
                self._link.chat, messages[-1], f"{self.recorded(issue, name).heading}\n{said}"
            )
            self._notices.clear_setback(self.name)
        # Read again: /queue may have shown another copy meanwhile.
        notice = self.recorded(issue, name)
        if left := tuple(message for message in notice.messages if message not in messages[-1:]):
            self._notices.note(issue, self.name, name, replace(notice, messages=left))
        else:
            await super().retire(view, name)

    async def say(self, say: Say, *, reminder: bool = False) -> None:
        """Send a message, and remember what it shows and what a reply to it means."""
        chat, chats = self._link.chat, self._chats
        message = await self._bot.send(
            chat, say.html, say.buttons, quietly=say.quietly, wants_reply=say.wants_reply
        )
        if memo := say.memo:
            await until_stored(lambda: chats.keep_memo(chat, message, memo, _REPLIES_WORK_FOR))
        if shown := say.shown:
            await until_stored(lambda: self._record(shown, message, reminder))

    def _record(self, shown: Shown, message: int, reminder: bool) -> None:
        notice = self.recorded(shown.issue, shown.name)
        first, *later = sorted({*notice.messages, message})
        notice = replace(
            notice,
            sent_at=notice.sent_at or time.time(),
            reminded=notice.reminded or reminder,
            not_before=0,
            messages=(first, *later[-_MOST_COPIES:]),
            heading=shown.heading,
        )
        self._notices.note(shown.issue, self.name, shown.name, notice)
        # It may have been cleared while the message was on its way.
        self._notices.look_again(shown.issue)

    async def _sees(self, view: View) -> bool:
        try:
            return await self._permissions.sees(self._github, view.context.repository)
        except GitHubError as error:
            raise Postponed(error.seconds or 60 if isinstance(error, Throttled) else _GITHUB_DELAY) from None
