"""One update in, the answers out. Doing it twice, after a crash, acts once."""

from app.github.client import GitHub
from app.github.errors import GitHubError
from app.notify import links
from app.notify.telegram import words
from app.notify.telegram.commands import split_command, typed
from app.notify.telegram.presses import pressed
from app.notify.telegram.prompts import Say
from app.notify.telegram.session import Answered, ChatSession
from app.notify.telegram.updates import Message, Update
from app.service.steering import Steering
from app.store.chats import Link


async def respond(steering: Steering, github: GitHub, person: int, update: Update) -> list[Say]:
    store = steering.store
    link, message = store.chats.link_of(person), update.message
    # Someone who writes to us has not blocked us.
    if link and store.notices.clear_setback(store.chats.destination(link)):
        store.notices.look_again()
    try:
        if update.edited_message:
            raise Answered(words.EDITED)
        if message:
            _settle_without_an_issue(steering, link, message)
        if link is None:
            raise Answered(words.NOT_LINKED)
        session = ChatSession(steering, github, link, update.update_id)
        if update.callback_query:
            return await pressed(session, update.callback_query)
        return await typed(session, message) if message else []
    except Answered as answer:
        return [Say(str(answer))]
    except GitHubError:
        return [Say(words.GITHUB_IS_DOWN)]


def _settle_without_an_issue(steering: Steering, link: Link | None, message: Message) -> None:
    if message.is_someone_elses:
        raise Answered(words.FORWARDED)
    command, rest = split_command(message.text)
    if command in ("/start", "/link"):
        # Or a stranger's link, once tapped, would make the person act as the stranger.
        if link:
            raise Answered(words.already_linked(link.login) if rest.strip() else words.linked(link.login))
        if rest.strip():
            link = links.redeem(steering, rest, message.sender.id)
            raise Answered(words.linked(link.login) if link else words.BAD_CODE)
    if link and command == "/unlink":
        links.unlink(steering, link.login)
        raise Answered(words.UNLINKED)
    if link and not message.text:
        raise Answered(words.ONLY_TEXT)
