"""From the press of a button to a directive that names its request."""

import re

from app.core import CLOSING, form_named
from app.core.model.inputs import Reading
from app.notify.owed import View
from app.notify.telegram import words
from app.notify.telegram.markup import code
from app.notify.telegram.person import ending_of
from app.notify.telegram.prompts import Press, Say, answer_buttons, how_to_reply, title
from app.notify.telegram.session import Answered, ChatSession
from app.notify.telegram.updates import Query
from app.store.chats import Memo

_CONFIRMATION = re.compile(r"(confirm|leave):([0-9]{1,20})")


async def pressed(session: ChatSession, query: Query) -> list[Say]:
    message = query.message.message_id if query.message else None
    if found := _CONFIRMATION.fullmatch(query.data):
        return await _confirm(session, int(found[2]), message, yes=found[1] == "confirm")
    try:
        press = Press.read(query.data)
    except ValueError:
        raise Answered(words.UNKNOWN_BUTTON) from None
    admission = await session.open(press.issue)
    view = session.view(admission.snapshot)
    match press.action:
        case "approve" | "resume" | "dismiss":
            reading = Reading(verb=press.action, request=press.id)
        case "yes" | "no":
            reading = Reading(verb="answer", request=press.id, value=press.action == "yes")
        case "choose":
            form = form_named(view.state, press.id)
            options = form.shape.options if form else ()
            chosen = [option for index, option in enumerate(options) if press.chosen >> index & 1]
            # By its words, which is how it goes on record.
            value = chosen[0] if form and form.shape.type == "choice" and len(chosen) == 1 else chosen
            reading = Reading(verb="answer", request=press.id, value=value or None)
        case _:
            return [_prepare(session, view, press, message)]
    return [session.act(admission, [reading], (press.id,))]


def _prepare(session: ChatSession, view: View, press: Press, message: int | None) -> Say:
    """The presses that change nothing yet: a tick, or asking for text."""
    about, issue = f"{title(view, session.settings)} {code(press.id)}", view.context.key
    card = view.item(press.id)
    form = card.body.form if card else None
    if card is None or (press.action == "tick" and form is None):
        raise Answered(f"{about}: nothing changed. {ending_of(session.steering, view, press.id)}")
    if form and press.action == "tick":
        if message is None:
            raise Answered(words.UNKNOWN_BUTTON)
        return Say("", answer_buttons(issue, press.id, form, press.chosen), replaces=message)
    if form:
        verb, request = "answer", how_to_reply(form)
    elif press.action == "reject":
        verb, request = "reject", "Reply to this message with what is wrong, and it is rejected."
    else:
        verb, request = "resume", "Reply to this message with your note, and the run resumes."
    return Say(f"{about}\n{request}", memo=Memo(issue=issue, verb=verb, text=press.id), wants_reply=True)


async def _confirm(session: ChatSession, asked_in: int, message: int | None, *, yes: bool) -> list[Say]:
    chats, name = session.chats, f"confirm:{asked_in}"
    memo = chats.memo(session.link.chat, name)
    if memo is None or memo.verb is None or not memo.readings:
        said = Say(words.CONFIRMATION_OVER)
    elif yes:
        admission = await session.open(memo.issue, memo.verb)
        said = session.act(admission, memo.readings, (CLOSING,), run=memo.run, key=name)
    else:
        said = Say(words.KEPT)
    chats.drop_memo(session.link.chat, name)
    return [said] if message is None else [said, Say("", replaces=message)]
