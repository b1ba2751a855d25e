"""A request's card, with what a page needs in order to draw it for one person."""

from dataclasses import dataclass

from app.core import messages
from app.core.model.change import Context
from app.core.model.state import IssueState
from app.core.present import Card
from app.web.inbox.answer_forms import Field, fields_of


def run_path(context: Context) -> str:
    return f"/runs/{context.repository.name}/{context.number}"


def key_of(card: Card, context: Context) -> str:
    """Request ids are distinct only within an issue, and a question keeps its id when it times out."""
    return f"{card.id}.{card.kind}.{context.repository.id}.{context.number}"


@dataclass(slots=True, frozen=True)
class Panel:
    card: Card
    issue: str
    title: str
    path: str
    # Of its element, its form and its draft.
    key: str
    run_number: int
    # Why this person gets no form, as Markdown that uses only code spans.
    not_here: str | None
    fields: list[Field]


def panel(card: Card, state: IssueState, context: Context, login: str) -> Panel:
    not_here = None
    if card.needs_a_person and login not in card.people:
        not_here = f"Waiting on {messages.people(card.people)}."
    elif "web" not in card.surfaces:
        not_here = messages.wrong_surface("This", card.surfaces)
    return Panel(
        card,
        context.issue,
        state.title or "",
        run_path(context),
        key=key_of(card, context),
        run_number=state.run.number if state.run else 0,
        not_here=not_here,
        fields=fields_of(card.body.form.shape) if card.body.form else [],
    )
