"""Questions: information that a person gives the agent, never authorisation."""

from copy import deepcopy

from pydantic import JsonValue

from app.core import messages
from app.core.answers.types import Shape, WrongAnswer, check_shape, check_value
from app.core.model.change import Change, Conflict, Context, Invalid
from app.core.model.ids import digest, question_id
from app.core.model.inputs import Position
from app.core.model.pipeline import Ask
from app.core.model.state import Answer, IssueState, Question, Run, Said
from app.core.model.teams import teams_in
from app.core.requests.card import Action, Body, Form
from app.core.requests.request import RecordedRequest
from app.core.requests.stops import OPTIONAL_NOTE
from app.core.runs.lifecycle import active_run, awaits_teams, check_teams
from app.core.runs.status import is_syncing
from app.core.text.escape import block

MOST_OPEN = 4
MOST_IN_A_RUN = 50
MOST_CHARACTERS = 45_000
LONGEST_TTL = 7 * 86_400
_MOST_KEYS = 20


class OpenQuestion(RecordedRequest[Question]):
    kind = "question"
    title = "Question"
    # An agent may work on while its question is open: it needs its tools even to wait for the answer.
    blocks = "steps"

    def __init__(self, state: IssueState, run: Run, record: Question) -> None:
        super().__init__(state, run, record)
        self.deadline = record.deadline

    def eligible(self, context: Context) -> frozenset[str]:
        return respondents(self.record, context)

    def teams(self, context: Context) -> frozenset[str]:
        return teams_in(self.record.respondents or ())

    def names(self, context: Context) -> frozenset[str]:
        return frozenset(self.record.respondents or ())

    def actions(self) -> tuple[Action, ...]:
        return (Action("answer", self.record.command, "answers it"),)

    def what(self) -> str:
        return self.record.text

    def body(self, context: Context) -> Body:
        question = self.record
        form = form_of(question)
        return Body(
            headline="The agent has a question.", text=question.text, reason=question.reason, form=form
        )

    def expire(self, change: Change) -> None:
        question, context = self.record, change.context
        # An answer written in time may still be on its way.
        if is_syncing(change.state, context):
            return
        question.closed = Position(context.on_github(question.deadline), 0)
        if question.default is None:
            question.state = "timed_out"
            change.record("question_timed_out", id=question.id, hash=question.hash)
            change.await_resume(question)
            change.announce_again(question)
        else:
            question.state = "answered"
            question.answer = Answer(value=deepcopy(question.default), at=context.now)
            change.record("question_defaulted", id=question.id, hash=question.hash)
            change.quote(messages.answer_in_words(question.default))
            change.reply(f"{question.id}.default", messages.question_closed(question))


class TimedOutQuestion(RecordedRequest[Question]):
    kind = "timed_out"
    title = "Question timed out"
    blocks = "agent"

    def since(self, context: Context) -> float:
        return self.record.deadline

    def actions(self) -> tuple[Action, ...]:
        effect = "lets the run go on, with any note that follows"
        return (Action("resume", f"/resume {self.id}", effect, OPTIONAL_NOTE),)

    def what(self) -> str:
        return f"Nobody answered in time: {self.record.text}"

    def body(self, context: Context) -> Body:
        return Body(headline="A question timed out.", text=self.record.text)

    def clear(self, change: Change, said: Said) -> None:
        self.record.settled, self.record.decided = True, said.position
        change.record("settled", said.by, id=self.id)

    def abandon(self, change: Change) -> None:
        self.record.state = "abandoned"
        change.record("question_abandoned", id=self.id, hash=self.record.hash)


def form_of(question: Question) -> Form:
    return Form(shape=question.shape, default=question.default)


def pending_questions(run: Run) -> list[Question]:
    return [question for question in run.questions if question.state == "pending"]


def respondents(question: Question, context: Context) -> frozenset[str]:
    named = question.respondents
    return context.people & context.teams.spell_out(named) if named else context.people


def _check_respondents(named: tuple[str, ...], context: Context) -> None:
    """While GitHub cannot say who is in a team, the question is asked, and its answer is judged when it comes."""
    teams = context.teams
    check_teams("respondents", teams_in(named), context)
    if awaits_teams(teams_in(named), context):
        return
    if unlisted := [name for name in named if context.people.isdisjoint(teams.spell_out((name,)))]:
        raise Invalid(
            f"respondents: {', '.join(unlisted)} may not steer this repository. List them, or leave them out."
        )


def ask(change: Change, asked: Ask, serial: int) -> Question:
    shape, default = _checked(asked)
    named = tuple(sorted(set(asked.respondents))) if asked.respondents else None
    run = change.state.run
    if run and (first := _asked_before(run, asked, shape, change.state.steps)):
        if asked.key and asked.key not in first.keys:
            first.keys = [*first.keys, asked.key][-_MOST_KEYS:]
        read_question(change, first.id)
        return first
    run, context = active_run(change), change.context
    _check_respondents(named or (), context)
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
        step=change.state.steps,
        keys=[asked.key] if asked.key else [],
    )
    run.questions.append(question)
    change.record("question_asked", id=question.id, hash=question.hash)
    change.quote(question.text)
    change.announce(question)
    return question


def _checked(asked: Ask) -> tuple[Shape, JsonValue]:
    shown = asked.model_dump_json(include={"question", "reason", "options", "json_schema", "default"})
    if len(block(shown)) > MOST_CHARACTERS:
        raise Invalid(f"The question must fit one comment: at most {MOST_CHARACTERS:,} characters in all.")
    try:
        shape = Shape(
            type=asked.type, options=asked.options or (), other=asked.other, schema=asked.json_schema
        )
        check_shape(shape)
        return shape, None if asked.default is None else check_value(shape, asked.default)
    except WrongAnswer as error:
        raise Invalid(f"default: {error}") from error
    except ValueError as error:
        raise Invalid(str(error)) from error


def _asked_before(run: Run, asked: Ask, shape: Shape, step: int) -> Question | None:
    # An abandoned question got no answer, so it may be asked anew.
    standing = [question for question in run.questions if question.state != "abandoned"]
    if by_key := next((each for each in standing if asked.key in each.keys), None):
        return by_key
    for each in reversed(standing):
        same = (each.step, each.text, each.reason, each.shape) == (step, asked.question, asked.reason, shape)
        # A new key is a new call. It takes over only an answer that the earlier call did not live to fetch.
        if same and not (asked.key and each.fetched):
            return each
    return None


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
                f"This step has used its {run.rounds} rounds of questions. "
                "Escalate instead, or raise question_rounds in the server's settings file.",
            )
        run.rounds += 1


def question_named(state: IssueState, id_: str) -> Question | None:
    return next((each for each in state.run.questions if each.id == id_), None) if state.run else None


def form_named(state: IssueState, id_: str) -> Form | None:
    """That of a question of the run, open or not."""
    question = question_named(state, id_)
    return form_of(question) if question else None


def read_question(change: Change, id_: str) -> Question | None:
    """The question, for the agent. An answer that has been read is final."""
    question = question_named(change.state, id_)
    if question and question.state != "pending":
        question.fetched = True
    if question and question.answer and question.answer.said:
        change.deliver(question.answer.said)
    return question


def abandon(change: Change, stop: Position) -> None:
    """A stop also beats an answer written after it that arrived first, unless the agent already has that."""
    for question in change.run.questions:
        said = question.answer.said if question.answer else None
        if question.state == "pending" or (said and not said.received and said.position > stop):
            question.state, question.answer, question.closed = "abandoned", None, stop
            change.record("question_abandoned", id=question.id, hash=question.hash)
