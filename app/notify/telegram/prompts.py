"""A queue item as a message, with buttons that are each tied to that one request."""

import json
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from pydantic import TypeAdapter

from app.core import messages
from app.core.model.inputs import IssueKey
from app.core.present import Card, Form
from app.notify.owed import View, name_of
from app.notify.telegram.markup import Button, Buttons, anchor, block, code, shortened
from app.settings import Settings
from app.store.chats import Memo

# Together these leave a prompt under Telegram's 4,096.
_WHAT, _REASON, _OPTIONS, _URL = 1400, 300, 1500, 500
_LABEL = 40

Pressed = Literal["choose", "yes", "no", "tick", "write", "approve", "reject", "resume", "dismiss"]
_BUTTONS: dict[str, list[tuple[str, Pressed]]] = {
    "approve": [("Approve", "approve")],
    "reject": [("Reject", "reject")],
    "resume": [("Resume", "resume"), ("Resume with a note", "write")],
    "dismiss": [("Dismiss", "dismiss")],
}


class Press(NamedTuple):
    """What a button stands for, in at most 64 bytes. `chosen` has a bit for each option."""

    action: Pressed
    repository_id: int
    number: int
    id: str
    chosen: int = 0

    @property
    def issue(self) -> IssueKey:
        return IssueKey(self.repository_id, self.number)

    def button(self, label: str) -> Button:
        return Button(label, ":".join(map(str, self)))

    @classmethod
    def read(cls, data: str) -> Self:
        """Raises ValueError: a client may send any data."""
        return cls(*_PRESS.validate_python(data.split(":")))


_PRESS = TypeAdapter(Press)


class Shown(NamedTuple):
    issue: IssueKey
    name: str
    heading: str


@dataclass(slots=True, frozen=True)
class Say:
    html: str
    buttons: Buttons = ()
    # What a reply to this message would do.
    memo: Memo | None = None
    shown: Shown | None = None
    wants_reply: bool = False
    quietly: bool = False
    # Nothing is sent: this earlier message gets the buttons.
    replaces: int | None = None


def title(view: View, settings: Settings) -> str:
    return anchor(view.context.issue, view.thread(settings))


def prompt(view: View, card: Card, settings: Settings, *, lead: str = "") -> Say:
    issue, body = view.context.key, card.body
    heading = f"<b>{card.title}</b> {title(view, settings)} {code(card.id)}"
    lines, memo = [lead + heading, block(card.what, _WHAT)], Memo(issue=issue)
    buttons: Buttons = ()
    if body.reason:
        lines.append(f"The agent's reason: {code(body.reason, _REASON)}")
    if body.evidence and (url := body.evidence.url):
        lines.append(f"Evidence: {anchor(shortened(url, _URL), url)}")
    if "telegram" not in card.surfaces:
        lines.append(messages.wrong_surface("It", card.surfaces))
    elif body.form:
        lines += _about(body.form, card.deadline or 0)
        memo, buttons = (
            Memo(issue=issue, verb="answer", text=card.id),
            answer_buttons(issue, card.id, body.form),
        )
    elif card.actions:
        offered = (each for action in card.actions for each in _BUTTONS[action.verb])
        buttons = [[Press(pressed, *issue, card.id).button(label) for label, pressed in offered]]
    inbox = f" {anchor('Open the inbox', page)}" if (page := view.page(settings)) else ""
    lines.append(f"Holds up {card.unblocks}.{inbox}")
    shown = Shown(issue, name_of(card), f"{heading}\n{block(card.what, 300)}")
    return Say("\n".join(lines), buttons, memo, shown, quietly=card.blocks == "nothing")


def _about(form: Form, deadline: float) -> list[str]:
    shape, lines = form.shape, []
    if any(shortened(option, _LABEL) != option for option in shape.options):
        room = _OPTIONS // len(shape.options) - 5
        lines += [f"{number}. {code(option, room)}" for number, option in enumerate(shape.options, 1)]
    if shape.type == "multi":
        lines.append("Tick all that apply, then send.")
    elif shape.type in ("text", "number", "object"):
        lines.append(how_to_reply(form))
    default = json.dumps(form.default, ensure_ascii=False)
    fallback = "" if form.default is None else f", then the agent's default is used: {code(default, 100)}"
    return [*lines, f"Open until {messages.clock(deadline)}{fallback}."]


def how_to_reply(form: Form) -> str:
    if form.shape.type == "object":
        return f"Reply to this message with JSON like {code(form.example, _OPTIONS)}"
    return f"Reply to this message with {'a number' if form.shape.type == 'number' else 'your answer'}."


def answer_buttons(issue: IssueKey, id_: str, form: Form, chosen: int = 0) -> Buttons:
    def button(label: str, action: Pressed, bits: int = 0) -> Button:
        return Press(action, *issue, id_, bits).button(label)

    options = [
        (1 << index, f"{index + 1}. {shortened(' '.join(option.split()), _LABEL)}")
        for index, option in enumerate(form.shape.options)
    ]
    match form.shape.type:
        case "boolean":
            return [[button("Yes", "yes"), button("No", "no")]]
        case "choice":
            return [[button(label, "choose", bit)] for bit, label in options]
        case "multi":
            # The ticks live in the buttons, so Send sends exactly what the person sees.
            ticks = [
                [button(f"{'☑' if chosen & bit else '☐'} {label}", "tick", chosen ^ bit)]
                for bit, label in options
            ]
            return [*ticks, [button("Send", "choose", chosen)]]
    return [[button("Answer", "write")]]
