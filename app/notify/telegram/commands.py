"""From a typed message to a directive that names its issue and, where there is one, its request."""

import re
import time

from app.core import VERBS, messages, read_comment
from app.core.model.inputs import Reading
from app.core.present import own_obstacle, standing
from app.core.text.tokens import take_id
from app.github.permissions import Admission
from app.notify.owed import name_of
from app.notify.telegram import words
from app.notify.telegram.prompts import Say, prompt, title
from app.notify.telegram.session import Answered, ChatSession
from app.notify.telegram.updates import Message
from app.store.chats import Memo
from app.store.snapshots import Snapshot

_PROMPTS_SHOWN = 10
_RUNS_SHOWN = 30
_COMMAND = re.compile(r"[\s\u200b\ufeff]*(/\w+)(?:@\w+)?(.*)", re.DOTALL)
_ISSUE = re.compile(
    r"\s+[`\"'“‘]?(?:https?://[^/\s]+/)?([\w-]+/[\w.-]+)(?:#|/issues/|/pull/)([0-9]{1,10})"
    r"(?:[/#?]\S+)?[`\"'”’]?(?![\w-])",
)
# These clear a request.
_CLEARS = ("answer", "approve", "reject", "resume")


def split_command(text: str) -> tuple[str, str]:
    """The command in lower case without the bot's name, and the rest as typed."""
    found = _COMMAND.fullmatch(text)
    return (found[1].lower(), found[2]) if found else ("", text)


async def typed(session: ChatSession, message: Message) -> list[Say]:
    answered = message.reply_to_message.message_id if message.reply_to_message else None
    memo = session.chats.memo(session.link.chat, answered) if answered else None
    command, rest = split_command(message.text)
    if command == "/queue":
        return await _queue(session)
    named = _ISSUE.match(rest)
    reading = read_comment(command + rest[named.end() if named else 0 :], VERBS) if command else None
    if memo and memo.verb and reading is None:
        # "/stop" is a guess at a command, and "/usr/bin" is an answer.
        if command and not rest[:1].strip():
            raise Answered(words.unknown_command(command, memo.verb))
        reading = Reading(verb=memo.verb, text=f"{memo.text} {message.text}")
        return [session.act(await session.open(memo.issue), reading, (memo.text,))]
    if reading is None:
        raise Answered(words.NOT_UNDERSTOOD)
    if message.opens_with_a_quotation:
        raise Answered(words.QUOTED)
    if reading.verb == "help":
        return [Say(words.help_())]
    if reading.verb == "status" and not named and not memo:
        return await _runs(session)
    admission = await session.admit(await _meant(session, reading, named, memo), reading.verb)
    return _direct(session, admission, reading, message, None if named else memo)


async def _meant(
    session: ChatSession, reading: Reading, named: re.Match[str] | None, memo: Memo | None
) -> Snapshot | None:
    steering, id_ = session.steering, take_id(reading.text)[0]
    if named:
        return steering.find_steered(named[1], int(named[2]))
    if id_ and reading.verb == "answer":
        return steering.find_asker(id_)
    if memo:
        return steering.find(memo.issue)
    if id_ and reading.verb in (*_CLEARS, "dismiss"):
        found = [snapshot for snapshot in await session.visible("queue") if session.view(snapshot).item(id_)]
        if len(found) == 1:
            return found[0]
        if not found:
            raise Answered(words.NO_SUCH_REQUEST)
    raise Answered(words.name_the_issue(reading.verb))


def _direct(
    session: ChatSession, admission: Admission, reading: Reading, message: Message, memo: Memo | None
) -> list[Say]:
    if reading.miss:
        return [session.act(admission, reading)]
    if reading.verb in ("abort", "cancel"):
        return [session.ask_to_confirm(admission, reading)]
    if reading.verb not in _CLEARS:
        return [session.act(admission, reading, written_at=message.date)]
    if take_id(reading.text)[0]:
        return [session.act(admission, reading)]
    if memo and memo.verb == reading.verb:
        return [session.act(admission, _naming(memo.text, reading))]
    return _clear_what_was_shown(session, admission, reading, message)


def _naming(id_: str, reading: Reading) -> Reading:
    return Reading(verb=reading.verb, text=f"{id_} {reading.text}".strip())


def _clear_what_was_shown(
    session: ChatSession, admission: Admission, reading: Reading, message: Message
) -> list[Say]:
    """A chat numbers its messages, so "shown before this was written" needs no clock, however long it waited."""
    view = session.view(admission.snapshot)
    if reading.verb == "resume" and standing(view.state, view.context) == "closed":
        return [session.ask_to_confirm(admission, reading)]
    sent = session.notices_sent(view.context.key)
    items = [item for item in view.items if item.takes(reading.verb)]
    shown = [
        item
        for item in items
        if name_of(item) in sent and any(id_ < message.message_id for id_ in sent[name_of(item)].messages)
    ]
    if not items:
        raise Answered(f"{title(view, session.settings)}: nothing waits for <code>/{reading.verb}</code>.")
    if reading.verb == "resume" and shown:
        return [session.act(admission, reading, tuple(item.id for item in shown))]
    if len(shown) == 1:
        return [session.act(admission, _naming(shown[0].id, reading))]
    return [Say(words.LOOK_FIRST), *(prompt(view, item, session.settings) for item in items[:_PROMPTS_SHOWN])]


async def _queue(session: ChatSession) -> list[Say]:
    views = [session.view(snapshot) for snapshot in await session.visible("queue")]
    found = [(view, item) for view in views for item in view.items if session.link.login in item.people]
    found.sort(key=lambda pair: pair[1].rank)
    summary = messages.queue_summary(len(found), time.time())
    if len(found) > _PROMPTS_SHOWN:
        summary += f" These are the {_PROMPTS_SHOWN} most urgent."
    return [Say(summary), *(prompt(view, item, session.settings) for view, item in found[:_PROMPTS_SHOWN])]


async def _runs(session: ChatSession) -> list[Say]:
    snapshots, lines = await session.visible("unfinished"), []
    for snapshot in reversed(snapshots[-_RUNS_SHOWN:]):
        view = session.view(snapshot)
        run, word = view.state.run, standing(view.state, view.context)
        obstacle = own_obstacle(view.state, view.context) if word == "waiting" else None
        shown = f"waits ({obstacle.reason.replace('_', ' ')})" if obstacle else word
        lines.append(
            f"{title(view, session.settings)} {run.phase if run and run.phase else 'not begun'}: {shown}"
        )
    if len(snapshots) > _RUNS_SHOWN:
        lines.append(f"There are {len(snapshots) - _RUNS_SHOWN} older runs.")
    return [Say("\n".join(lines) or words.NO_RUNS)]
