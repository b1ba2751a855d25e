"""Questions: information that a person gives the agent, never authorisation."""

from copy import deepcopy

from pydantic import JsonValue

from app.core.answers.types import Shape, WrongAnswer, check_shape, check_value, example_answer, read_answer
from app.core.directives.registry import directive, spoken
from app.core.model.change import Change, Conflict, Context, Invalid, Verdict, accepted, confused, refused
from app.core.model.ids import digest, question_id
from app.core.model.inputs import Directive, Position
from app.core.model.pipeline import Ask
from app.core.model.state import Answer, IssueState, Question, Run, Said
from app.core.present import messages
from app.core.requests.ordering import could_have_seen, may_yet_be_seen
from app.core.runs.lifecycle import active_run
from app.core.runs.status import pending_questions
from app.core.text.escape import block
from app.core.text.tokens import take_id

MOST_OPEN = 4
MOST_IN_A_RUN = 50
MOST_CHARACTERS = 45_000
LONGEST_TTL = 7 * 86_400
_MOST_KEYS = 20


def respondents(question: Question, context: Context) -> frozenset[str]:
    allowed = context.policy.authorized_users
    return allowed.intersection(question.respondents) if question.respondents else allowed


def ask(change: Change, asked: Ask, serial: int) -> Question:
    shape, default = _checked(asked)
    named = tuple(sorted(set(asked.respondents))) if asked.respondents else None
    run = change.state.run
    if run and (first := _asked_before(run, asked, shape)):
        if asked.key and asked.key not in first.keys:
            first.keys = [*first.keys, asked.key][-_MOST_KEYS:]
        read(change, first.id)
        return first
    run, context = active_run(change), change.context
    if unlisted := sorted(set(named or ()) - context.policy.authorized_users):
        raise Invalid(
            f"respondents: {', '.join(unlisted)} may not steer this repository. List them, or leave them out."
        )
    _count_against_limits(run, context)
    ttl = min(asked.ttl, LONGEST_TTL)
    content = (asked.question, asked.reason, shape.model_dump(), named, default, context.now + ttl)
    question = Question(
        id=question_id(serial),
        hash=digest(context.key, run.number, *content),
        opened_at=context.now,
        text=asked.question,
        reason=asked.reason,
        shape=shape,
        respondents=named,
        ttl=asked.ttl,
        deadline=context.now + ttl,
        default=default,
        keys=[asked.key] if asked.key else [],
    )
    run.questions.append(question)
    change.record("question_asked", id=question.id, hash=question.hash)
    change.announce(question)
    return question


def _checked(asked: Ask) -> tuple[Shape, JsonValue]:
    shown = asked.model_dump_json(include={"question", "reason", "options", "json_schema", "default"})
    if len(block(shown)) > MOST_CHARACTERS:
        raise Invalid(f"The question must fit one comment: at most {MOST_CHARACTERS:,} characters in all.")
    try:
        shape = Shape(type=asked.type, options=asked.options or (), schema=asked.json_schema)
        check_shape(shape)
        return shape, None if asked.default is None else check_value(shape, asked.default)
    except WrongAnswer as error:
        raise Invalid(f"default: {error}") from error
    except ValueError as error:
        raise Invalid(str(error)) from error


def _asked_before(run: Run, asked: Ask, shape: Shape) -> Question | None:
    # An abort abandoned the question without an answer, so after a resume it may be asked anew.
    standing = [question for question in run.questions if question.state != "abandoned"]
    by_key = (each for each in standing if asked.key in each.keys)
    by_content = (each for each in standing if (each.text, each.shape) == (asked.question, shape))
    return next(by_key, None) or next(by_content, None)


def _count_against_limits(run: Run, context: Context) -> None:
    pending = len(pending_questions(run))
    if pending >= MOST_OPEN:
        raise Conflict("limit", f"{MOST_OPEN} questions are already open. Wait for an answer first.")
    if len(run.questions) >= MOST_IN_A_RUN:
        raise Conflict("limit", f"A run may ask {MOST_IN_A_RUN} questions. Escalate instead.")
    if not pending:
        if run.rounds >= context.policy.question_rounds:
            raise Conflict(
                "limit",
                f"This run has used its {run.rounds} rounds of questions. "
                "Escalate instead, or raise question_rounds in the server's settings file.",
            )
        run.rounds += 1


def question_named(state: IssueState, id_: str) -> Question | None:
    return next((each for each in state.run.questions if each.id == id_), None) if state.run else None


def read(change: Change, id_: str) -> Question | None:
    """The question, for the agent. An answer that has been read is final."""
    question = question_named(change.state, id_)
    if question and question.answer and question.answer.said:
        change.deliver(question.answer.said)
    return question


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
    if given.author.login not in (people := respondents(question, change.context)):
        return refused(messages.not_yours(question.id, people))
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


def abandon(change: Change, stop: Position) -> None:
    """A stop also beats an answer written after it that arrived first, unless the agent already has that."""
    for question in change.run.questions:
        said = question.answer.said if question.answer else None
        if question.state == "pending" or (said and not said.received and said.position > stop):
            question.state, question.answer, question.closed = "abandoned", None, stop
            change.record("question_abandoned", id=question.id, hash=question.hash)


def pass_deadlines(change: Change) -> None:
    for question in pending_questions(change.run):
        if question.deadline > change.context.now:
            continue
        question.closed = Position(change.context.on_github(question.deadline), 0)
        if question.default is None:
            question.state = "timed_out"
            change.record("question_timed_out", id=question.id, hash=question.hash)
            change.await_resume(question)
            change.announce_again(question)
        else:
            question.state = "answered"
            question.answer = Answer(value=deepcopy(question.default), at=change.context.now)
            change.record("question_defaulted", id=question.id, hash=question.hash)
            change.reply(f"{question.id}.default", messages.question_closed(question))
