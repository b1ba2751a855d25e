"""Answering a question."""

from app.core import messages
from app.core.answers.notes import read_response
from app.core.answers.types import WrongAnswer, check_value, example_answer
from app.core.directives.hints import what_waits
from app.core.directives.pause import unnoticed_stop
from app.core.directives.registry import directive, told
from app.core.model.change import Change, Verdict, accepted, confused, overtaken, refused
from app.core.model.inputs import Directive
from app.core.model.state import Answer, Question, Said
from app.core.requests.ordering import could_have_seen, may_yet_be_seen, quotes_another
from app.core.requests.questions import OpenQuestion, pending_questions


@directive("/answer [id] <value>", example="/answer q-7k2m postgres", summary="Answer an open question.")
def answer(change: Change, given: Directive) -> Verdict | None:
    run = change.state.run
    if run is None:
        return refused(messages.NO_OPEN_QUESTION)
    named = given.reading.request
    unannounced = (may_yet_be_seen(change, question, given) for question in pending_questions(run))
    if not named and any(unannounced):
        return None
    meant = _meant(change, given, named)
    verdict = meant if isinstance(meant, Verdict) else _take_answer(change, given, meant)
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
    if open_when_written and quotes_another(open_when_written[0], given):
        return refused(messages.quotes_another(given.reading.quotes, "answer", open_when_written[0].id))
    if open_when_written:
        return open_when_written[0]
    if pending:
        return refused(messages.written_before(pending[0].command))
    last, instead = (
        max(seen, key=lambda question: question.closed or (), default=None),
        what_waits(change.state),
    )
    if last and (not instead or last.state == "timed_out" or _just_closed(change, last, given)):
        return last
    return refused(f"{messages.NO_OPEN_QUESTION} {instead}".strip())


def _just_closed(change: Change, question: Question, given: Directive) -> bool:
    """By another comment, and so lately that this one might have been delivered first."""
    if question.closed is None or question.closed.comment == given.position.comment:
        return False
    if question.answer and question.answer.said:
        return not question.answer.said.received
    return question.state == "abandoned" and question.step == change.state.steps


def _take_answer(change: Change, given: Directive, question: Question) -> Verdict:
    if question.state == "pending" and given.position.at > change.context.on_github(question.deadline):
        return refused(messages.answer_too_late(question.id))
    if question.state != "pending":
        said = question.answer.said if question.answer else None
        if said and said.position.comment == given.position.comment and said.position < given.position:
            return confused(messages.contradiction("answer", "answer"))
        return (overtaken if _just_closed(change, question, given) else refused)(
            messages.question_closed(question)
        )
    if why := OpenQuestion(change.state, change.run, question).refusal(given, change.context):
        return refused(why)
    reading = given.reading
    try:
        if reading.value is None:
            value, note = read_response(question.shape, reading.text)
        else:
            value, note = check_value(question.shape, reading.value), reading.note
    except WrongAnswer as error:
        return confused(messages.wrong_answer(str(error), question.id, example_answer(question.shape)))
    question.state, question.closed = "answered", given.position
    question.answer = Answer(
        value=value, at=change.context.now, said=Said(**told(given), text=note), surface=given.surface
    )
    change.record("question_answered", given.author.login, given.surface, id=question.id, hash=question.hash)
    change.quote(f"{messages.answer_in_words(value)}\n{note}".rstrip(), given.source)
    return accepted(afterwards=unnoticed_stop)
