"""One update in, the answers out. Doing it twice, after a crash, acts once."""

from app.github.allowance import Reserved
from app.github.errors import GitHubError
from app.notify.links import Links
from app.notify.telegram import words
from app.notify.telegram.commands import split_command, typed
from app.notify.telegram.presses import pressed
from app.notify.telegram.prompts import Say
from app.notify.telegram.services import ChatServices
from app.notify.telegram.session import Answered, ChatSession
from app.notify.telegram.updates import Message, Update
from app.store.chats import ChatLink


async def respond(services: ChatServices, person: int, update: Update) -> list[Say]:
    chats, notices = services.chats, services.notices
    link, message = chats.link_of(person), update.message
    # Someone who writes to us has not blocked us.
    if link and notices.clear_setback(chats.destination(link)):
        notices.look_again()
    try:
        if update.edited_message:
            raise Answered(words.EDITED)
        if message:
            _settle_without_an_issue(Links(chats, notices), link, message)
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


def _settle_without_an_issue(links: Links, link: ChatLink | None, message: Message) -> None:
    if message.is_someone_elses:
        raise Answered(words.FORWARDED)
    command, rest = split_command(message.text)
    # Telegram itself sends `/start` to open a chat. The directive names an issue, which no code resembles.
    is_directive = link and command == "/start" and (message.reply_to_message or "/" in rest)
    if command in ("/start", "/link") and not is_directive:
        # Or a stranger's link, once tapped, would make the person act as the stranger.
        if link:
            raise Answered(words.already_linked(link.login) if rest.strip() else words.linked(link.login))
        if rest.strip():
            link = links.redeem(rest, message.sender.id)
            raise Answered(words.linked(link.login) if link else words.BAD_CODE)
    if link and command == "/unlink":
        links.unlink(link.login)
        raise Answered(words.UNLINKED)
    if link and not message.text:
        raise Answered(words.ONLY_TEXT)
