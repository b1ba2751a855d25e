"""Answering a question."""

from app.core import messages
from app.core.answers.types import WrongAnswer, example_answer, read_answer
from app.core.directives.registry import directive, spoken
from app.core.model.change import Change, Verdict, accepted, confused, refused
from app.core.model.inputs import Directive
from app.core.model.state import Answer, Question, Said
from app.core.requests.ordering import could_have_seen, may_yet_be_seen
from app.core.requests.questions import OpenQuestion, pending_questions
from app.core.text.tokens import take_id


@directive("/answer [id] <value>", example="/answer q-7k2m postgres", summary="Answer an open question.")
def answer(change: Change, given: Directive) -> Verdict | None:
    run = change.state.run
    if run is None:
        return refused(messages.NO_OPEN_QUESTION)
    named, text = take_id(given.reading.text)
    unannounced = (may_yet_be_seen(change, question, given) for question in pending_questions(run))
    if not named and any(unannounced):
        return None
    meant = _meant(change, given, named)
    verdict = meant if isinstance(meant, Verdict) else _take_answer(change, given, meant, text)
    if verdict.accepted:
        run.answers_accepted += 1
    else:
        run.answers_rejected += 1
    return verdict


def _meant(change: Change, given: Directive, named: str | None) -> Question | Verdict:
    seen = [question for question in change.run.questions if could_have_seen(change, question, given, named)]
    pending = pending_questions(change.run)
    if named and not seen:
        unseen = [question.command for question in pending if question.id == named]
        return refused(
            messages.written_before(unseen[0]) if unseen else messages.no_such_request(named, "question")
        )
    if named:
        return seen[0]
    open_when_written = [
        question for question in seen if not question.closed or question.closed > given.position
    ]
    if len(open_when_written) > 1:
        return confused(messages.which_question([question.command for question in open_when_written]))
    if open_when_written:
        return open_when_written[0]
    if pending:
        return refused(messages.written_before(pending[0].command))
    if seen:
        return max(seen, key=lambda question: question.closed or ())
    return refused(messages.NO_OPEN_QUESTION)


def _take_answer(change: Change, given: Directive, question: Question, text: str) -> Verdict:
    if question.state == "pending" and given.position.at > change.context.on_github(question.deadline):
        return refused(messages.answer_too_late(question.id))
    if question.state != "pending":
        return refused(messages.question_closed(question))
    if why := OpenQuestion(change.state, change.run, question).refusal(given, change.context):
        return refused(why)
    try:
        value = read_answer(question.shape, text)
    except WrongAnswer as error:
        return confused(messages.wrong_answer(str(error), question.id, example_answer(question.shape)))
    question.state, question.closed = "answered", given.position
    question.answer = Answer(
        value=value, at=change.context.now, said=Said(**spoken(given)), surface=given.surface
    )
    change.record("question_answered", given.author.login, given.surface, id=question.id, hash=question.hash)
    return accepted()
