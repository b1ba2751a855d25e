"""From a directive to its verdict, and from the verdict to its reaction and reply."""

from dataclasses import dataclass

from msgspec.structs import replace

from app.core import messages
from app.core.directives import access, answer, approve, pause, redo, steer  # noqa: F401 (importing declares their directives)
from app.core.directives.registry import DECLARED, directive
from app.core.directives.steer import withdraw
from app.core.model.change import MENTION, Change, Verdict, accepted, confused, refused
from app.core.model.effects import CheckPermission, React, Reply
from app.core.model.inputs import AFTER_ANY_COMMENT, Author, Directive, Position, Reading
from app.core.model.policy import Surface
from app.core.present.status_comment import summary
from app.core.requests import approvals

MOST_UNDECIDED = 200
_KEPT_KEYS = 20


@directive("/status", example="/status", summary="Reply with where the run stands.")
def status(change: Change, _: Directive) -> Verdict:
    # Not in the status comment, which is not edited when a hold begins or ends.
    hold = f"\n\n{messages.ON_HOLD}" if change.context.on_hold else ""
    return accepted(summary(change.state, change.context) + hold)


@directive("/help", example="/help", summary="Reply with this list.")
def help_(_turn: Change, _: Directive) -> Verdict:
    return accepted(messages.directive_list({each.usage: each.summary for each in DECLARED.values()}))


VERBS = frozenset(DECLARED)


def obey_comment(change: Change, given: Directive) -> None:
    state, context = change.state, change.context
    if not access.is_addressed_to_us(given.reading, context.policy, context.slug):
        return
    if given.reading.mention and context.slug is None:
        verdict = None
    elif access.is_listed(given.author, context.policy):
        verdict = _judge(change, given)
    elif access.gets_told_how_to_be_listed(given.reading, private=given.private, edited=given.edited):
        verdict = refused(None if state.told_unlisted else messages.not_listed(given.author))
        state.told_unlisted = True
    else:
        return
    if verdict is None:
        if len(state.undecided) < MOST_UNDECIDED or DECLARED[given.reading.verb].only_stops:
            state.undecided.append(given)
            return
        verdict = refused(messages.TOO_MANY_UNDECIDED)
    _record(change, given, verdict)
    if given.position in state.withdrawn:
        withdraw(change, given.position)
    else:
        _acknowledge(change, given, verdict)


@dataclass(frozen=True, kw_only=True)
class Act:
    """A directive from the web or a chat."""

    surface: Surface
    reading: Reading
    # The ids of the stops, and the number of the run, that the person was looking at.
    displayed: tuple[str, ...] = ()
    run: int | None = None
    # The same key acts once, for a surface that may hand us one message twice.
    key: str | None = None
    # By our clock, for a message that may have waited somewhere.
    written_at: float | None = None


def obey_person(change: Change, author: Author, act: Act) -> Verdict:
    """The same rules as for a comment, with the verdict returned and a record left on the issue."""
    state, private = change.state, change.context.repository.private
    if not access.is_listed(author, change.context.policy):
        return refused(messages.not_listed(author))
    if act.key in state.acted:
        return accepted()
    only_stops = DECLARED[act.reading.verb].only_stops
    if act.run is not None and act.run != (state.run.number if state.run else 0) and not only_stops:
        return refused(messages.EARLIER_RUN)
    position = change.position_after_everything()
    if act.written_at is not None and not only_stops:
        # The count of events keeps messages of one second in the order in which they came.
        position = Position(change.context.on_github(act.written_at), AFTER_ANY_COMMENT + state.events)
    given = Directive(
        reading=act.reading,
        author=author if private else replace(author, can_write=bool(author.can_write)),
        position=position,
        private=private,
        surface=act.surface,
        displayed=act.displayed,
    )
    verdict = _judge(change, given) or refused(messages.TOO_MANY_UNDECIDED)
    _record(change, given, verdict)
    if verdict.accepted and act.reading.verb not in ("status", "help"):
        state.acted = [*state.acted, act.key][-_KEPT_KEYS:] if act.key else state.acted
        record = messages.done_elsewhere(author.login, act.surface, act.reading)
        change.effects.append(Reply(key=f"{act.surface}.{position.at}.{position.id}", text=record))
    # Only a comment has to mention the App.
    return verdict._replace(reply=verdict.reply and verdict.reply.replace(MENTION, ""))


def _judge(change: Change, given: Directive) -> Verdict | None:
    reading, author = given.reading, given.author
    declared = DECLARED[reading.verb]
    if given.edited:
        return confused(messages.EDITS_NEVER_ACT)
    if reading.miss:
        return confused(messages.near_miss(reading.miss, declared.usage))
    if refusal := access.refusal(given, change.context):
        return refusal
    if not given.private and author.can_write is None:
        return None
    change.state.newest = max(change.state.newest, given.position)
    verdict = declared.rule(change, given)
    approvals.keep_request_current(change)
    return verdict


def _record(change: Change, given: Directive, verdict: Verdict) -> None:
    change.record(
        "directive",
        given.author.login,
        given.surface,
        verb=given.reading.verb,
        outcome={"+1": "accepted", "-1": "refused", "confused": "not_understood"}[verdict.reaction],
        comment=given.source.id if given.source else None,
    )


def _acknowledge(change: Change, given: Directive, verdict: Verdict) -> None:
    source, reply = given.source, verdict.reply
    if source is None:
        return
    if not source.takes_reactions:
        reply = reply or messages.review_verdict(given.author.login, given.reading.verb, verdict.accepted)
    elif not given.edited:
        change.effects.append(React(source=source, content=verdict.reaction))
    if reply:
        change.reply(f"{'edit' if given.edited else 'reply'}.{source.kind}.{source.id}", reply, source.thread)


def request_look_up(change: Change, given: Directive) -> None:
    """Ask GitHub about the author of a directive that has to wait for that."""
    if given in change.state.undecided and not given.private and given.author.can_write is None:
        change.effects.append(CheckPermission(login=given.author.login, comment_id=given.position.id))


def retry_undecided(change: Change) -> None:
    waiting, change.state.undecided = change.state.undecided, []
    for given in sorted(waiting, key=lambda each: each.position):
        obey_comment(change, given)
