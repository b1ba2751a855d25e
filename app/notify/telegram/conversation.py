"""One update in, the answers out. Doing it twice, after a crash, acts once."""

import time

from app.github.allowance import Reserved
from app.github.errors import GitHubError
from app.notify.errors import Blocked
from app.notify.links import Links
from app.notify.telegram import words
from app.notify.telegram.commands import split_command, typed
from app.notify.telegram.presses import pressed
from app.notify.telegram.prompts import Say
from app.notify.telegram.services import ChatServices
from app.notify.telegram.session import Answered, ChatSession
from app.notify.telegram.updates import Message, Update
from app.store.chats import ChatLink
from app.store.notices import Setback


async def respond(services: ChatServices, person: int, update: Update) -> list[Say]:
    link, message = services.chats.link_of(person), update.message
    if link:
        _heard_from(services, link, update)
    if update.my_chat_member:
        return []
    try:
        if update.edited_message:
            raise Answered(words.EDITED)
        if message:
            _settle_without_an_issue(services, link, message)
        if link is None:
            raise Answered(words.NOT_LINKED)
        session = ChatSession(services, link, update.update_id)
        if update.callback_query:
            return await pressed(session, update.callback_query)
        return await typed(session, message) if message else []
    except Answered as answer:
        return [Say(str(answer))]
    except Reserved:
        return [Say(words.CALLS_ARE_SHORT)]
    except GitHubError:
        return [Say(words.GITHUB_IS_DOWN)]


def _heard_from(services: ChatServices, link: ChatLink, update: Update) -> None:
    chats, notices = services.chats, services.notices
    if update.sender:
        chats.note_profile(link.chat, update.sender.name)
    if update.my_chat_member and update.my_chat_member.blocks:
        blocked = Blocked()
        setback = Setback(why=str(blocked), not_before=time.time() + (blocked.retry_after or 0))
        notices.note_setback(chats.destination(link), setback)
    # Anything else shows that they have not blocked us.
    elif notices.clear_setback(chats.destination(link)):
        notices.look_again()


def _settle_without_an_issue(services: ChatServices, link: ChatLink | None, message: Message) -> None:
    links = Links(services.chats, services.notices)
    if message.is_someone_elses:
        raise Answered(words.FORWARDED)
    command, rest = split_command(message.text)
    # Telegram itself sends `/start` to open a chat. The directive names an issue, which no code resembles.
    is_directive = link and command == "/start" and (message.reply_to_message or "/" in rest)
    if command in ("/start", "/link") and not is_directive:
        if rest.strip() and (new := links.redeem(rest, message.sender.id)):
            services.chats.note_profile(new.chat, message.sender.name)
            raise Answered(words.linked(new.login))
        if link:
            raise Answered(words.already_linked(link.login) if rest.strip() else words.linked(link.login))
        if rest.strip():
            raise Answered(words.BAD_CODE)
    if link and command == "/unlink":
        links.unlink(link.login, tell=False)
        raise Answered(words.UNLINKED)
    if link and not message.text:
        raise Answered(words.ONLY_TEXT)
