"""What a step is told: the choice of passages that go through the fence."""

import json

from app.core.model.change import Change
from app.core.model.state import Note, Question, Redo, Run, Said, Step, folded_in
from app.core.steps.fence import Passage, fence

_NO_DECISION = "(The operator let the run go on, and gave no decision. That is neither a yes nor a no.)"
_NO_WORDS = "(The review requests changes, and does not say which.)"
_PIPELINE = "from the pipeline, with no operator's authority"


def brief(change: Change, step: Step, *, only_new: bool = False) -> str:
    """Hand the step the standing guidance, its notes and the run's answers."""
    state = change.state
    standing = state.standing_guidance
    positions = [entry.position for entry in standing]
    told, told_answers = (step.told_guidance, step.told_answers) if only_new else ([], [])
    replaced = told != positions[: len(told)]
    closed = [question for question in change.run.questions if question.answer or question.settled]
    fresh, state.notes = state.notes, []
    step.notes = folded_in(step.notes, *fresh)
    notes: list[Note | Redo] = [*fresh] if only_new else [*step.redos, *step.notes]
    earlier = [] if only_new else change.run.earlier_notes.get(step.phase, [])

    passages = []
    if (feedback := step.feedback) and not only_new:
        about = f"output of {feedback.phase}, which sent the run here"
        passages.append(Passage(None, about, feedback.text, source=_PIPELINE))
    for entry in standing[0 if replaced else len(told) :]:
        passages += _said(entry, "guidance")
    for note in earlier:
        passages += _note(change.run, note, "earlier ")
    for each in notes:
        passages += _note(change.run, each)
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


def _said(said: Said, about: str) -> list[Passage]:
    """A person's words, after whatever they are about."""
    passages = []
    if diff := said.diff:
        place = ", ".join(filter(None, (diff.path, diff.lines)))
        passages.append(
            Passage(
                said.by, f"place in the diff for the {about}", f"{place}\n{diff.code}".strip(), quoted=True
            )
        )
    if said.quotation:
        passages.append(Passage(said.by, f"quotation above the {about}", said.quotation, quoted=True))
    if said.prose:
        passages.append(Passage(said.by, f"words above the {about}", said.prose))
    return [*passages, Passage(said.by, about, said.text)] if said.text else passages


def _note(run: Run, note: Note | Redo, when: str = "") -> list[Passage]:
    """A decision comes right after the action, escalations and questions that it settles."""
    if note.verb == "review":
        return _review(note, when)
    if action := next((each for each in run.actions if each.decided == note.position), None):
        asked = Passage(None, f"action {action.id}", action.summary)
        return [asked, *_said(note, f"{when}note with /{note.verb} {action.id}")]
    settled = [
        *(
            Passage(None, f"escalation {stop.id}", stop.reason)
            for stop in run.stops
            if stop.decided == note.position
        ),
        *(
            Passage(None, f"question {question.id}", question.text)
            for question in run.questions
            if question.decided == note.position
        ),
    ]
    ids = ", ".join(each.id for each in (*run.stops, *run.questions) if each.decided == note.position)
    if not settled:
        phase = f" {note.phase}" if isinstance(note, Redo) else ""
        return _said(note, f"{when}note with /{note.verb}{phase}")
    about = f"{when}decision on {ids}"
    undecided = [] if note.text or note.prose else [Passage(note.by, about, _NO_DECISION)]
    return [*settled, *_said(note, about), *undecided]


def _review(review: Said, when: str) -> list[Passage]:
    passages = _said(review, f"{when}review that requests changes")
    for each in review.remarks:
        said = Said(position=review.position, by=each.by, text=each.text, diff=each.diff)
        passages += _said(said, f"{when}comment in a review that requests changes")
    return passages or [Passage(review.by, f"{when}review", _NO_WORDS)]


def _exchange(question: Question) -> list[Passage]:
    answer = question.answer
    if answer is None:
        return [Passage(None, f"question {question.id}, which timed out unanswered", question.text)]
    asked = Passage(None, f"question {question.id}", question.text)
    value = answer.value if isinstance(answer.value, str) else json.dumps(answer.value, ensure_ascii=False)
    if answer.said is None:
        return [asked, Passage(None, f"default used for {question.id}, which nobody answered", value)]
    said, about = answer.said, f"answer to {question.id}"
    note = _said(said, f"note with the {about}")
    if not (options := question.shape.options):
        return [asked, Passage(said.by, about, value), *note]
    # The person only picked; the words of an option are the agent's.
    given = answer.value if isinstance(answer.value, list) else [answer.value]
    picked, passages = [each for each in given if each in options], [asked]
    if picked:
        numbers = ", ".join(str(options.index(each) + 1) for each in picked)
        wording = json.dumps(picked, ensure_ascii=False) if isinstance(answer.value, list) else value
        passages.append(Passage(said.by, about, f"option {numbers}"))
        passages.append(Passage(None, f"wording of what was chosen for {question.id}", wording))
    own = (Passage(said.by, f"{about} in their own words", each) for each in given if each not in options)
    return [*passages, *own, *note]
