"""Who can be reached, and how: the one wording for start-up, `doctor` and the inbox."""

import asyncio
from collections.abc import Awaitable

from app.notify import channels
from app.notify.errors import NotSent
from app.service.steering import Steering
from app.store.chats import Link
from app.store.notices import Setback

# Trouble with fetching updates is filed beside the destinations' own.
POLLING = "telegram"
NOBODY = "Nobody can be reached outside GitHub."
_HOW = "Set STEERSMAN_TELEGRAM_TOKEN, or add a channel to the settings file."
_TEST = "This is a test notice from Steersman. Notices will reach you here."


def linked_people(steering: Steering) -> list[Link]:
    settings = steering.settings
    links = steering.store.chats.links() if settings.telegram_token else []
    return [link for link in links if link.login in settings.everyone_listed]


def describe_reach(steering: Steering) -> str:
    """Any signed-in person sees this, so it names no URL, no repository and no channel."""
    settings = steering.settings
    if not settings.sends_notices:
        return f"{NOBODY} {_HOW}"
    setbacks = steering.store.notices.setbacks()
    reached, notes = _on_telegram(steering, setbacks) if settings.telegram_token else ([], [])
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


def _on_telegram(steering: Steering, setbacks: dict[str, Setback]) -> tuple[list[str], list[str]]:
    reached, notes, links = [], [], linked_people(steering)
    for link in links:
        if setback := setbacks.get(steering.store.chats.destination(link)):
            notes.append(f"Telegram is failing for {link.login}: {setback.why}.")
        else:
            reached.append(link.login)
    if unlinked := sorted(steering.settings.everyone_listed.difference(link.login for link in links)):
        notes.append(f"Not linked to Telegram: {', '.join(unlinked)}.")
    if setback := setbacks.get(POLLING):
        notes.append(f"The bot cannot hear anyone: {setback.why}.")
    return reached, notes


def send_test_notice(steering: Steering) -> list[str]:
    """Send to every destination now. A line for each, which ends in `sent.` or says why not."""
    return asyncio.run(_test_all(steering))


async def _test_all(steering: Steering) -> list[str]:
    async def outcome(label: str, destination: str, sending: Awaitable[object]) -> str:
        try:
            await sending
        except NotSent as error:
            return f"{label}: not sent, because {error}."
        if steering.store.notices.clear_setback(destination):
            steering.store.notices.look_again()
        return f"{label}: sent."

    tests = [
        outcome(
            f"Channel {name}",
            channels.destination(name),
            asyncio.to_thread(channels.post, channel, "Steersman", _TEST),
        )
        for name, channel in steering.settings.rulebook.channels.items()
    ]
    if not (links := linked_people(steering)):
        return list(await asyncio.gather(*tests))
    from app.notify.telegram.bot import Bot

    async with Bot(steering.settings) as bot:
        people = [
            outcome(
                f"Telegram, {link.login}", steering.store.chats.destination(link), bot.send(link.chat, _TEST)
            )
            for link in links
        ]
        return list(await asyncio.gather(*people, *tests))
