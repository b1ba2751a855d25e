"""Who can be reached, and how: the one wording for start-up, `doctor` and the inbox."""

import asyncio
from collections.abc import Awaitable

from app.core import messages
from app.notify import channels
from app.notify.errors import NotSent
from app.settings import Settings
from app.store.chats import ChatLink, ChatProfile, Chats
from app.store.notices import Notices, Setback
from app.store.rosters import Rosters

# Filed beside the destinations' own trouble: the bot cannot hear, or it can neither hear nor send.
POLLING, OUTAGE = "telegram", "telegram-outage"
OTHER_BOT = "the server's bot has changed, and they have not written to the new one"
NOBODY = "Nobody can be reached outside GitHub."
_HOW = "Set STEERSMAN_TELEGRAM_TOKEN, or add a channel to the settings file."
_TEST = "This is a test notice from Steersman. Notices will reach you here."


class Reach:
    def __init__(self, settings: Settings, chats: Chats, notices: Notices, rosters: Rosters) -> None:
        self._rosters = rosters
        self._settings, self._chats, self._notices = settings, chats, notices

    def _everyone(self) -> frozenset[str]:
        return self._rosters.spell_out(self._settings.everyone_listed)

    def _linked_people(self) -> list[ChatLink]:
        links = self._chats.links() if self._settings.telegram_token else []
        everyone = self._everyone()
        return [link for link in links if link.login in everyone]

    def describe(self) -> str:
        """Any signed-in person sees this, so it names no URL, no repository and no channel."""
        settings = self._settings
        if not settings.sends_notices:
            return f"{NOBODY} {_HOW}"
        setbacks = self._notices.setbacks()
        reached, notes = self._on_telegram(setbacks) if settings.telegram_token else ([], [])
        ways = [f"{', '.join(reached)} on Telegram"] if reached else []
        working = []
        for name, channel in settings.rulebook.channels.items():
            setback = setbacks.get(channels.destination(name))
            if why := channels.flaw(channel.url.get_secret_value()) or (setback and setback.why):
                notes.append(f"A shared channel ({channel.scheme}) is failing: {why}.")
            else:
                working.append(channel.scheme)
        if working:
            count = "a shared channel" if len(working) == 1 else f"{len(working)} shared channels"
            ways.append(f"{count} ({', '.join(sorted(set(working)))})")
        return " ".join([f"Notices reach {', and '.join(ways)}." if ways else NOBODY, *notes])

    def _on_telegram(self, setbacks: dict[str, Setback]) -> tuple[list[str], list[str]]:
        reached, notes, links, profiles = [], [], self._linked_people(), self._chats.profiles()
        if outage := setbacks.get(OUTAGE):
            notes.append(f"The bot cannot send or hear anything: {outage.why}.")
        for link in () if outage else links:
            if why := self._obstacle(link, setbacks, profiles):
                notes.append(f"Telegram is failing for {link.login}: {why}.")
            else:
                reached.append(link.login)
        if unlinked := self._everyone().difference(link.login for link in links):
            notes.append(f"Not linked to Telegram: {messages.some(unlinked)}.")
        if setback := setbacks.get(POLLING):
            notes.append(f"The bot cannot hear anyone: {setback.why}.")
        return reached, notes

    def obstacle(self, link: ChatLink) -> str | None:
        """Why no notice gets to that chat, as a clause."""
        if self._settings.telegram_token is None:
            return "the server has no STEERSMAN_TELEGRAM_TOKEN"
        return self._obstacle(link, self._notices.setbacks(), self._chats.profiles())

    def _obstacle(
        self, link: ChatLink, setbacks: dict[str, Setback], profiles: dict[int, ChatProfile]
    ) -> str | None:
        if outage := setbacks.get(OUTAGE):
            return outage.why
        # A bot cannot open a chat.
        if link.chat in profiles and profiles[link.chat].bot != self._settings.telegram_bot_id:
            return OTHER_BOT
        setback = setbacks.get(self._chats.destination(link))
        return setback.why if setback else None

    def send_test_notice(self) -> dict[str, bool]:
        """Send to every destination now. A line about each, and whether it was sent."""
        return dict(asyncio.run(self._test_all()))

    async def _test(self, label: str, destination: str, sending: Awaitable[object]) -> tuple[str, bool]:
        try:
            await sending
        except NotSent as error:
            return f"{label}: not sent, because {error}.", False
        if self._notices.clear_setback(destination):
            self._notices.look_again()
        return f"{label}: sent.", True

    async def _test_all(self) -> list[tuple[str, bool]]:
        tests = [
            self._test(
                f"Channel {name}",
                channels.destination(name),
                asyncio.to_thread(channels.post, channel, "Steersman", _TEST),
            )
            for name, channel in self._settings.rulebook.channels.items()
        ]
        if not (links := self._linked_people()):
            return await asyncio.gather(*tests)
        from app.notify.telegram.bot import Bot

        async with Bot(self._settings) as bot:
            people = [
                self._test(
                    f"Telegram, {link.login}", self._chats.destination(link), bot.send(link.chat, _TEST)
                )
                for link in links
            ]
            return await asyncio.gather(*people, *tests)
