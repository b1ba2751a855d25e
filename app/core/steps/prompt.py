"""What a step is told: the choice of passages that go through the fence."""

import json

from app.core.model.change import Change
from app.core.model.state import Note, Question, Redo, Step, folded_in
from app.core.steps.fence import Passage, fence


def brief(change: Change, step: Step, *, only_news: bool = False) -> str:
    """Hand the step the standing guidance, its notes and the run's answers."""
    state = change.state
    standing = state.standing_guidance
    positions = [entry.position for entry in standing]
    told, told_answers = (step.told_guidance, step.told_answers) if only_news else ([], [])
    replaced = told != positions[: len(told)]
    closed = [question for question in change.run.questions if question.answer or question.settled]
    news, state.notes = state.notes, []
    step.notes = folded_in(step.notes, *news)
    notes: list[Note | Redo] = [*news] if only_news else [*step.redos, *step.notes]

    passages = [
        Passage(entry.by, "guidance", entry.text) for entry in standing[0 if replaced else len(told) :]
    ]
    passages += [Passage(note.by, _about(note), note.text) for note in notes if note.text]
    for question in closed:
        if question.id not in told_answers:
            passages += _exchange(question)
    step.told_guidance, step.told_answers = positions, [question.id for question in closed]

    answers = [question.answer.said for question in closed if question.answer and question.answer.said]
    for said in (*state.guidance[state.superseded_guidance :], *answers):
        change.deliver(said)
    deliver_receipts(change)
    return fence(passages, "The operator has withdrawn the earlier guidance." if replaced else "")


def deliver_receipts(change: Change) -> None:
    """The run has moved, so whatever let it move has reached an orchestrator."""
    state = change.state
    for said in (*state.receipts, state.resume):
        if said:
            change.deliver(said)
    state.receipts = []


def _about(note: Note | Redo) -> str:
    return f"note with /{note.verb} {note.phase}" if isinstance(note, Redo) else f"note with /{note.verb}"


def _exchange(question: Question) -> list[Passage]:
    answer = question.answer
    if answer is None:
        return [Passage(None, f"question {question.id}, which timed out unanswered", question.text)]
    asked = Passage(None, f"question {question.id}", question.text)
    value = answer.value if isinstance(answer.value, str) else json.dumps(answer.value, ensure_ascii=False)
    if answer.said is None:
        return [asked, Passage(None, f"default used for {question.id}, which nobody answered", value)]
    if question.shape.options:
        # The person only picked; the words of an option are the agent's.
        picked = answer.value if isinstance(answer.value, list) else [answer.value]
        numbers = ", ".join(str(n) for n, option in enumerate(question.shape.options, 1) if option in picked)
        choice = Passage(answer.said.by, f"answer to {question.id}", f"option {numbers}")
        return [asked, choice, Passage(None, f"wording of what was chosen for {question.id}", value)]
    return [asked, Passage(answer.said.by, f"answer to {question.id}", value)]
