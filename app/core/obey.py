"""From a directive to its verdict, and from the verdict to its reaction and reply."""

from dataclasses import dataclass, replace

# Importing a module declares its directives.
from app.core import access, approvals, course, flow, guidance, questions, redo, stops, wording  # noqa: F401
from app.core.directives import DECLARED, directive
from app.core.effects import CheckPermission, React, Reply
from app.core.inputs import AFTER_ANY_COMMENT, Author, Directive, Position
from app.core.reading import Reading
from app.core.rules import Surface
from app.core.summary import summary
from app.core.turn import Turn, Verdict, accepted, confused, refused

MOST_UNDECIDED = 200
_KEPT_KEYS = 20


@directive("/status", example="/status", summary="Reply with where the run stands.")
def status(turn: Turn, _: Directive) -> Verdict:
    # Not in the status comment, which is not edited when a hold begins or ends.
    hold = f"\n\n{wording.ON_HOLD}" if turn.context.on_hold else ""
    return accepted(summary(turn.state, turn.context) + hold)


@directive("/help", example="/help", summary="Reply with this list.")
def help_(_turn: Turn, _: Directive) -> Verdict:
    return accepted(wording.directive_list(DECLARED.values()))


VERBS = frozenset(DECLARED)


def obey_comment(turn: Turn, given: Directive) -> None:
    state, context = turn.state, turn.context
    if not access.is_addressed_to_us(given.reading, context.rules, context.slug):
        return
    if given.reading.mention and context.slug is None:
        verdict = None
    elif access.is_listed(given.author, context.rules):
        verdict = _judge(turn, given)
    elif access.gets_told_how_to_be_listed(given.reading, private=given.private, edited=given.edited):
        verdict = refused(None if state.told_unlisted else wording.not_listed(given.author))
        state.told_unlisted = True
    else:
        return
    if verdict is None:
        if len(state.undecided) < MOST_UNDECIDED or DECLARED[given.reading.verb].only_stops:
            state.undecided.append(given)
            return
        verdict = refused(wording.TOO_MANY_UNDECIDED)
    _record(turn, given, verdict)
    if given.position in state.withdrawn:
        guidance.withdraw(turn, given.position)
    else:
        _acknowledge(turn, given, verdict)


@dataclass(frozen=True, kw_only=True)
class Act:
    """A directive from the web or a chat."""

    author: Author
    surface: Surface
    reading: Reading
    # The ids of the stops, and the number of the run, that the person was looking at.
    displayed: tuple[str, ...] = ()
    run: int | None = None
    # The same key acts once, for a surface that may hand us one message twice.
    key: str | None = None
    # By our clock, for a message that may have waited somewhere.
    written_at: float | None = None


def obey_person(turn: Turn, act: Act) -> Verdict:
    """The same rules as for a comment, with the verdict returned and a record left on the issue."""
    state, author, private = turn.state, act.author, turn.context.repository.private
    if not access.is_listed(author, turn.context.rules):
        return refused(wording.not_listed(author))
    if act.key in state.acted:
        return accepted()
    only_stops = DECLARED[act.reading.verb].only_stops
    if act.run is not None and act.run != (state.run.number if state.run else 0) and not only_stops:
        return refused(wording.EARLIER_RUN)
    position = turn.position_after_everything()
    if act.written_at is not None and not only_stops:
        # The count of events keeps messages of one second in the order in which they came.
        position = Position(turn.context.on_github(act.written_at), AFTER_ANY_COMMENT + state.events)
    given = Directive(
        reading=act.reading,
        author=author if private else replace(author, can_write=bool(author.can_write)),
        position=position,
        private=private,
        surface=act.surface,
        displayed=act.displayed,
    )
    verdict = _judge(turn, given) or refused(wording.TOO_MANY_UNDECIDED)
    _record(turn, given, verdict)
    if verdict.accepted and act.reading.verb not in ("status", "help"):
        state.acted = [*state.acted, act.key][-_KEPT_KEYS:] if act.key else state.acted
        record = wording.done_elsewhere(author.login, act.surface, act.reading)
        turn.effects.append(Reply(key=f"{act.surface}.{position.at}.{position.id}", text=record))
    return verdict


def _judge(turn: Turn, given: Directive) -> Verdict | None:
    reading, author = given.reading, given.author
    declared = DECLARED[reading.verb]
    if given.edited:
        return confused(wording.EDITS_NEVER_ACT)
    if reading.miss:
        return confused(wording.near_miss(reading.miss, declared.usage))
    if refusal := access.refusal(given, turn.context):
        return refusal
    if not given.private and author.can_write is None:
        return None
    turn.state.newest = max(turn.state.newest, given.position)
    verdict = declared.rule(turn, given)
    approvals.keep_request_current(turn)
    return verdict


def _record(turn: Turn, given: Directive, verdict: Verdict) -> None:
    turn.record(
        "directive",
        given.author.login,
        given.surface,
        verb=given.reading.verb,
        outcome={"+1": "accepted", "-1": "refused", "confused": "not_understood"}[verdict.reaction],
        comment=given.source.id if given.source else None,
    )


def _acknowledge(turn: Turn, given: Directive, verdict: Verdict) -> None:
    source, reply = given.source, verdict.reply
    if source is None:
        return
    if not source.takes_reactions:
        reply = reply or wording.review_verdict(given.author.login, given.reading.verb, verdict.accepted)
    elif not given.edited:
        turn.effects.append(React(source=source, content=verdict.reaction))
    if reply:
        turn.reply(f"{'edit' if given.edited else 'reply'}.{source.kind}.{source.id}", reply, source.thread)


def request_look_up(turn: Turn, given: Directive) -> None:
    """Ask GitHub about the author of a directive that has to wait for that."""
    if given in turn.state.undecided and not given.private and given.author.can_write is None:
        turn.effects.append(CheckPermission(login=given.author.login, comment_id=given.position.id))


def retry_undecided(turn: Turn) -> None:
    waiting, turn.state.undecided = turn.state.undecided, []
    for given in sorted(waiting, key=lambda each: each.position):
        obey_comment(turn, given)
