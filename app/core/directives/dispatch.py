"""From a directive to its verdict, and from the verdict to its reaction and reply."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from app.core import messages
from app.core.directives import (  # noqa: F401 (importing declares their directives)
    access,
    addressing,
    answer,
    approve,
    membership,
    pause,
    redo,
    sequence,
    start,
    steer,
)
from app.core.directives.registry import DECLARED, directive
from app.core.directives.steer import withdraw
from app.core.model.change import MENTION, Change, Verdict, accepted, confused, refused
from app.core.model.effects import CheckPermission, ListReviewComments, React, ReadReview, Reply
from app.core.model.inputs import AFTER_ANY_COMMENT, Author, Directive, Position, Reading
from app.core.model.policy import Surface
from app.core.model.state import IssueState
from app.core.present.replies import for_a_form
from app.core.present.status_comment import summary
from app.core.requests.obstacles import standing
from app.core.steps.activity import running_tool
from app.core.text.escape import inline

MOST_UNDECIDED = 200
_KEPT_KEYS = 20
_FAILURES = {"-1": "refused", "confused": "not_understood"}


@directive("/status", example="/status", summary="Reply with where the run stands.")
def status(change: Change, _: Directive) -> Verdict:
    # Not in the status comment, which is not edited when a hold begins or ends.
    hold = f"\n\n{messages.ON_HOLD}" if change.context.hold else ""
    # Not in the status comment, where it would soon be out of date.
    tool = running_tool(change.state, change.context)
    # An agent announces a tool before it learns of a pause.
    or_held = ", or is held before it" if standing(change.state, change.context) == "paused" else ""
    doing = f"\n\nThe step is running {inline(tool)}{or_held}." if tool else ""
    return accepted(summary(change.state, change.context) + doing + hold)


@directive("/help", example="/help", summary="Reply with this list.")
def help_(_turn: Change, _: Directive) -> Verdict:
    return accepted(messages.directive_list({each.usage: each.summary for each in DECLARED.values()}))


VERBS = frozenset(DECLARED)


def obey_comment(change: Change, given: Directive) -> None:
    state, context = change.state, change.context
    readings = addressing.meant_for_us((given.reading, *given.later), state, context)
    if not readings or (given.edited and all(map(addressing.is_a_guess, readings))):
        return
    directives = sequence.one_by_one(change, given, readings)
    standing = access.standing(given.author, context)
    verdicts: list[Verdict] | None
    if context.slug is None and any(each.mention for each in readings):
        verdicts = None
    elif teams := membership.for_a_comment(change, given, readings):
        given = replace(given, author=membership.ask(change, given.author, teams, given.position.id))
        if standing == "unlisted":
            state.from_strangers.append(given)
            return
        if standing == "listed":
            sequence.stop_meanwhile(change, directives)
        verdicts = None
    elif standing == "unlisted":
        if not access.gets_told_how_to_be_listed(readings, private=given.private, edited=given.edited):
            return
        doubts = access.doubts(context)
        is_told = state.told_unlisted and not doubts
        verdicts = [refused(None if is_told else messages.not_listed(given.author, doubts))]
        state.told_unlisted = True
    elif given.edited:
        verdicts = [confused(messages.EDITS_NEVER_ACT)]
    elif given.review and not all(each.miss for each in readings):
        sequence.stop_meanwhile(change, directives)
        verdicts = None
    else:
        verdicts = sequence.judge(change, directives)
    if verdicts is None:
        if len(state.undecided) < MOST_UNDECIDED or any(map(sequence.is_stop, readings)):
            state.undecided.append(given)
            return
        verdicts = [refused(messages.TOO_MANY_UNDECIDED)]
    verdict = _conclude(change, directives, verdicts)
    if deleted := next((each for each in state.withdrawn if each.id == given.position.id), None):
        withdraw(change, deleted)
    else:
        _acknowledge(change, given, readings, verdict)


@dataclass(frozen=True, kw_only=True)
class Act:
    """A directive from the web or a chat."""

    surface: Surface
    reading: Reading
    # The other directives of a typed message.
    later: tuple[Reading, ...] = ()
    # The ids of the stops, and the number of the run, that the person was looking at.
    displayed: tuple[str, ...] = ()
    run: int | None = None
    # The same key acts once, for a surface that may hand us one message twice.
    key: str | None = None
    # By our clock, for a message that may have waited somewhere.
    written_at: float | None = None
    # False for a form, whose reply should hold no commands to type and no ids.
    typed: bool = True


def obey_person(change: Change, author: Author, act: Act) -> Verdict:
    """The same rules as for a comment, with the verdict returned and a record left on the issue."""
    state, private = change.state, change.context.repository.private
    if not access.is_listed(author, change.context.policy, change.context.teams):
        return refused(messages.not_listed(author))
    if act.key in state.acted:
        return accepted()
    readings = addressing.evident((act.reading, *act.later), state)
    if not readings:
        return confused(messages.NOT_A_DIRECTIVE.replace(MENTION, ""))
    earlier_run = act.run is not None and act.run != (state.run.number if state.run else 0)
    if earlier_run and not any(map(sequence.is_stop, readings)):
        return refused(messages.EARLIER_RUN)
    now = written = change.position_after_everything()
    if earlier_run:
        readings = [
            each if sequence.is_stop(each) else replace(each, miss="earlier_run") for each in readings
        ]
    if act.written_at is not None:
        # The count of events keeps messages of one second in the order in which they came.
        written = Position(change.context.on_github(act.written_at), AFTER_ANY_COMMENT + state.events)
    given = Directive(
        reading=act.reading,
        author=author if private else replace(author, can_write=bool(author.can_write)),
        position=written,
        private=private,
        surface=act.surface,
        displayed=act.displayed,
    )
    directives = [
        replace(each, position=now._replace(line=each.position.line))
        if sequence.is_stop(each.reading)
        else each
        for each in sequence.one_by_one(change, given, readings)
    ]
    verdicts = sequence.judge(change, directives) or [refused(messages.TOO_MANY_UNDECIDED)]
    verdict = _conclude(change, directives, verdicts)
    done = [
        each
        for each, its in zip(directives, verdicts, strict=False)
        if its.acted and each.reading.verb not in ("status", "help")
    ]
    if done:
        state.acted = [*state.acted, act.key][-_KEPT_KEYS:] if act.key else state.acted
        record = messages.done_elsewhere(author.login, act.surface, [_as_taken(state, each) for each in done])
        position = done[0].position
        change.effects.append(Reply(key=f"{act.surface}.{position.at}.{position.id}", text=record))
    # Only a comment has to mention the App.
    reply = verdict.reply or ""
    return verdict._replace(reply=(reply.replace(MENTION, "") if act.typed else for_a_form(reply)) or None)


def _as_taken(state: IssueState, given: Directive) -> Reading:
    """An answer goes on record by its words, however it was given."""
    for question in state.run.questions if state.run and given.reading.verb == "answer" else ():
        if (taken := question.answer) and taken.said and taken.said.position == given.position:
            words = f"{messages.answer_in_words(taken.value)}\n{taken.said.text}"
            return replace(given.reading, request=question.id, value=words, text="", note="")
    return given.reading


def _conclude(change: Change, directives: Sequence[Directive], verdicts: Sequence[Verdict]) -> Verdict:
    """A comment that is refused as a whole has a single verdict, whatever it holds."""
    for given, verdict in zip(directives, verdicts, strict=False):
        change.record(
            "directive",
            given.author.login,
            given.surface,
            verb=given.reading.name,
            outcome="accepted" if verdict.acted else _FAILURES[verdict.reaction],
            comment=given.source.id if given.source else None,
        )
        # What was refused is not kept, since anyone can write that.
        reading = given.reading if verdict.acted else Reading(verb="")
        phases = filter(None, map(change.state.declaration.find, reading.phases))
        change.quote(reading.note or reading.prose, given.source, tuple(phases))
    return verdicts[0] if len(verdicts) == 1 else sequence.overall(directives, verdicts)


def _acknowledge(change: Change, given: Directive, readings: Sequence[Reading], verdict: Verdict) -> None:
    source, reply = given.source, verdict.reply
    if source is None:
        return
    if not source.takes_reactions:
        verbs = (reading.verb for reading in readings)
        reply = reply or messages.review_verdict(given.author.login, verbs, verdict.accepted)
    elif not given.edited:
        change.effects.append(React(source=source, content=verdict.reaction))
    if reply:
        about = "verdict" if given.verdict else source.kind
        change.reply(f"{'edit' if given.edited else 'reply'}.{about}.{source.id}", reply, source.thread)


def request_look_up(change: Change, given: Directive) -> None:
    """Ask GitHub what a directive has to wait for."""
    if not any(
        (each.position, each.verdict) == (given.position, given.verdict) for each in change.state.undecided
    ):
        return
    if not given.private and given.author.can_write is None:
        change.effects.append(CheckPermission(login=given.author.login, comment_id=given.position.id))
    if given.verdict and given.source:
        change.effects.append(ListReviewComments(pull_request=given.source.thread.number, id=given.source.id))
    if given.review and given.source:
        change.effects.append(ReadReview(pull_request=given.source.thread.number, id=given.review))


def retry_undecided(change: Change) -> None:
    waiting, change.state.undecided = change.state.undecided, []
    for given in sorted(waiting, key=lambda each: each.position):
        obey_comment(change, given)
