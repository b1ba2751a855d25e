"""A queue item as a message, with buttons that are each tied to that one request."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from pydantic import TypeAdapter

from app.core import messages
from app.core.model.inputs import IssueKey
from app.core.present import Card, Form, prose
from app.core.text.gist import gist
from app.notify.owed import View, name_of
from app.notify.telegram.markup import MOST_UNITS, Button, Buttons, anchor, code, shortened
from app.settings import Settings
from app.store.chats import Memo

_REASON, _OPTIONS, _URL, _NOTE = 600, 1500, 300, 200
_NOTES_SHOWN = 3
# Telegram ignores the tags after these.
_MOST_TAGS = 100
# For labels, line breaks, and saying that something was cut.
_SPARE_UNITS, _SPARE_TAGS = 200, 5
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
    if view.state.title:
        heading += f"\n{prose.telegram_words(shortened(view.state.title, 120))}"
    above, below, memo = [lead + heading], [], Memo(issue=issue)
    buttons: Buttons = ()
    if body.evidence or not body.prose:
        above.append(prose.telegram_html(body.explanation or body.headline))
    if body.earlier and body.prose:
        above.append(f"What changed: {prose.changes_in_words(body.earlier.text, body.prose)}.")
    below += [f"{code(each.by)} wrote: {code(each.text, _NOTE)}" for each in body.notes[-_NOTES_SHOWN:]]
    if body.evidence and (url := body.evidence.url):
        below.append(f"Evidence: {anchor(shortened(url, _URL), url)}")
    if "telegram" not in card.surfaces:
        below.append(messages.wrong_surface("It", card.surfaces))
    elif body.form:
        below += _about(body.form, card.deadline or 0)
        memo, buttons = (
            Memo(issue=issue, verb="answer", text=card.id),
            answer_buttons(issue, card.id, body.form),
        )
    elif card.stops_the_repository:
        buttons = [[Press("resume", *issue, card.id).button("Resume all")]]
    elif card.actions:
        offered = (each for action in card.actions for each in _BUTTONS[action.verb])
        buttons = [[Press(pressed, *issue, card.id).button(label) for label, pressed in offered]]
    page = view.page(settings)
    below.append(f"Holds up {card.unblocks}." + (f" {anchor('Open the inbox', page)}" if page else ""))

    words, left_out = _agents_words(body.prose, body.reason, "\n".join([*above, *below]))
    if left_out:
        where = anchor("in the inbox", page) if page else anchor("on GitHub", view.thread(settings))
        # Last, so that it stands right above the buttons.
        below.append(
            f"⚠️ <b>This is not all of it.</b> {messages.lines_left_out(left_out)}. "
            f"Before you decide, read it all {where}."
        )
    if body.evidence and words:
        words.insert(0, "The agent's summary:")
    if body.earlier and body.prose:
        room = MOST_UNITS - 1 - prose.telegram_length("\n".join([*above, *words, *below]))
        above += filter(None, [prose.changes_to_telegram(body.earlier.text, body.prose, room)])
    shown = Shown(issue, name_of(card), f"{heading}\n{prose.telegram_words(gist(card.what, 300))}")
    return Say("\n".join([*above, *words, *below]), buttons, memo, shown, quietly=card.blocks == "nothing")


def _agents_words(text: str | None, reason: str | None, ours: str) -> tuple[list[str], int]:
    """Quotations that fit one message beside our own words, and how many of the agent's lines they lack."""
    why = prose.to_telegram(reason, _REASON, 5) if reason else prose.Excerpt("")
    room = MOST_UNITS - _SPARE_UNITS - prose.telegram_length(ours + why.text)
    tags = _MOST_TAGS - _SPARE_TAGS - (ours + why.text).count("</")
    what = prose.to_telegram(text, room, tags) if text else prose.Excerpt("")
    parts = [what.text, why.text and f"Its reason:\n{why.text}"]
    return [part for part in parts if part], what.lines_left_out + why.lines_left_out


def _about(form: Form, deadline: float) -> list[str]:
    shape, lines = form.shape, []
    if any(shortened(option, _LABEL) != option for option in shape.options):
        room = _OPTIONS // len(shape.options) - 5
        lines += [f"{number}. {code(option, room)}" for number, option in enumerate(shape.options, 1)]
    if shape.type == "multi":
        lines.append("Tick all that apply, then send.")
    elif shape.type in ("text", "number", "object"):
        lines.append(how_to_reply(form))
    default = messages.answer_in_words(form.default)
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
