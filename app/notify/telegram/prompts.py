"""A queue item as a message, with buttons that are each tied to that one request."""

import json
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from pydantic import TypeAdapter

from app.core.answers.types import example_answer
from app.core.model.inputs import IssueKey
from app.core.model.state import Question
from app.core.present import messages
from app.core.requests import approvals
from app.core.requests.questions import question_named
from app.core.requests.queue import Item
from app.notify.owed import QUIET_KINDS, View, name_of
from app.notify.telegram.markup import Button, Buttons, anchor, block, code, shortened
from app.settings import Settings
from app.store.chats import Memo

# Together these leave a prompt under Telegram's 4,096.
_WHAT, _REASON, _OPTIONS, _URL = 1400, 300, 1500, 500
_LABEL = 40

Action = Literal["choose", "yes", "no", "tick", "write", "approve", "reject", "resume", "dismiss"]


class Press(NamedTuple):
    """What a button stands for, in at most 64 bytes. `chosen` has a bit for each option."""

    action: Action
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


def prompt(view: View, item: Item, settings: Settings, *, lead: str = "") -> Say:
    issue, run = view.context.key, view.state.run
    heading = f"<b>{messages.KINDS[item.kind]}</b> {title(view, settings)} {code(item.id)}"
    lines, memo = [lead + heading, block(item.what, _WHAT)], Memo(issue=issue)
    buttons: Buttons = ()

    def row(**labels: Action) -> Buttons:
        return [
            [Press(action, *issue, item.id).button(text.replace("_", " ")) for text, action in labels.items()]
        ]

    if item.kind == "question" and (question := question_named(view.state, item.id)):
        lines += _about(question)
        memo, buttons = Memo(issue=issue, verb="answer", text=item.id), answer_buttons(issue, question)
    elif run and run.approval and run.approval.id == item.id:
        evidence = run.finished.get(run.approval.phase) if item.kind == "gate" else None
        if evidence and evidence.url:
            lines.append(f"Evidence: {anchor(shortened(evidence.url, _URL), evidence.url)}")
        surfaces = approvals.gate_of(run.approval, run, view.context).surfaces
        if "telegram" in surfaces:
            buttons = row(Approve="approve", Reject="reject")
        else:
            lines.append(messages.wrong_surface(item.id, surfaces).replace(f"`{item.id}`", "It"))
    elif item.kind in QUIET_KINDS:
        buttons = row(Dismiss="dismiss")
    elif item.command:
        buttons = row(Resume="resume", Resume_with_a_note="write")
    inbox = f" {anchor('Open the inbox', page)}" if (page := view.page(settings)) else ""
    lines.append(f"Holds up {item.unblocks}.{inbox}")
    shown = Shown(issue, name_of(item), f"{heading}\n{block(item.what, 300)}")
    return Say("\n".join(lines), buttons, memo, shown, quietly=item.kind in QUIET_KINDS)


def _about(question: Question) -> list[str]:
    shape = question.shape
    lines = [f"The agent's reason: {code(question.reason, _REASON)}"] if question.reason else []
    if shape.options:
        room = _OPTIONS // len(shape.options) - 5
        if any(shortened(option, _LABEL) != option for option in shape.options):
            lines += [f"{number}. {code(option, room)}" for number, option in enumerate(shape.options, 1)]
    if shape.type == "multi":
        lines.append("Tick all that apply, then send.")
    elif shape.type in ("text", "number", "object"):
        lines.append(how_to_answer(question))
    default = json.dumps(question.default, ensure_ascii=False)
    fallback = "" if question.default is None else f", then the agent's default is used: {code(default, 100)}"
    return [*lines, f"Open until {messages.clock(question.deadline)}{fallback}."]


def how_to_answer(question: Question) -> str:
    if question.shape.type == "object":
        return f"Reply to this message with JSON like {code(example_answer(question.shape), _OPTIONS)}"
    return f"Reply to this message with {'a number' if question.shape.type == 'number' else 'your answer'}."


def answer_buttons(issue: IssueKey, question: Question, chosen: int = 0) -> Buttons:
    def button(label: str, action: Action, bits: int = 0) -> Button:
        return Press(action, *issue, question.id, bits).button(label)

    options = [
        (1 << index, f"{index + 1}. {shortened(' '.join(option.split()), _LABEL)}")
        for index, option in enumerate(question.shape.options)
    ]
    match question.shape.type:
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
