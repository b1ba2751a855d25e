"""A queue item with what a person needs in order to decide it."""

from dataclasses import dataclass, field

from app.core.answers.types import example_answer
from app.core.model.change import Context
from app.core.model.pipeline import Evidence
from app.core.model.state import Approval, IssueState, Question
from app.core.present import messages
from app.core.requests import approvals
from app.core.requests.questions import question_named
from app.core.requests.queue import Item
from app.web.inbox.answer_forms import Field, fields_of


def run_path(context: Context) -> str:
    return f"/runs/{context.repository.name}/{context.number}"


@dataclass(slots=True)
class Card:
    item: Item
    issue: str
    path: str
    # Of its element and its form. Request ids are distinct only within an issue.
    key: str
    run_number: int
    # Why this person gets no form, as Markdown that uses only code spans.
    not_here: str | None = None
    question: Question | None = None
    fields: list[Field] = field(default_factory=list)
    example: str = ""
    approval: Approval | None = None
    votes_needed: int = 1
    evidence: Evidence | None = None
    pushed: str | None = None


def card(item: Item, state: IssueState, context: Context, login: str) -> Card:
    run, key = state.run, f"{item.id}-{context.repository.id}-{context.number}"
    made = Card(item, context.issue, run_path(context), key, run.number if run else 0)
    if item.kind == "question" and (question := question_named(state, item.id)):
        made.question = question
        if question.shape.type == "object":
            made.fields, made.example = fields_of(question.shape), example_answer(question.shape)
    elif run and (approval := run.approval) and approval.id == item.id:
        gate = approvals.gate_of(approval, run, context)
        made.approval, made.votes_needed = approval, gate.approvals
        if approval.kind == "gate":
            made.evidence, made.pushed = run.finished.get(approval.phase), run.heads.get(approval.phase)
        if "web" not in gate.surfaces:
            made.not_here = messages.wrong_surface(item.id, gate.surfaces)
    if login not in item.people:
        made.not_here = f"Waiting on {messages.people(item.people)}."
    return made
