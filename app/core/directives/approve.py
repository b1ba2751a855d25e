"""Deciding an approval, and marking something as reviewed."""

from collections.abc import Iterable

from msgspec.structs import replace

from app.core import messages
from app.core.directives.hints import what_waits
from app.core.directives.pause import owe_receipt, unnoticed_stop
from app.core.directives.redo import queue_redo
from app.core.directives.registry import directive, spoken, told
from app.core.directives.steer import add_note
from app.core.model.change import Change, Verdict, accepted, confused, overtaken, refused
from app.core.model.inputs import Directive, Position
from app.core.model.state import ActionApproval, Approval, Decided, Mark, Redo, Run, Said
from app.core.requests.actions import OpenAction, action_named, open_actions
from app.core.requests.approvals import APPROVAL_KINDS
from app.core.requests.ordering import could_have_seen, may_yet_be_seen, quotes_another
from app.core.requests.queue import unsettled

# Two people may say yes to one action at once. The second yes must not fall to the next action.
_ECHO = 60


def _standing_decision(run: Run) -> Decided | None:
    """Nobody is told "already approved" of an approval that a push or a redo has since voided."""
    decided = run.last_decided
    if decided and decided.kind == "gate" and not decided.rejected and decided.phase not in run.approved:
        return None
    return decided


def _not_open(change: Change, named: str | None) -> Verdict:
    state = change.state
    approval, decided = (state.run.approval, _standing_decision(state.run)) if state.run else (None, None)
    instead = what_waits(state)
    if decided and (named == decided.id or not (named or approval)):
        if decided.steps == state.steps:
            return overtaken(messages.already_decided(decided))
        if named or not instead:
            return refused(messages.already_decided(decided))
    if named and not (approval and named == approval.id):
        return refused(messages.no_such_request(named, "approval", approval.command if approval else None))
    if approval:
        return refused(messages.written_before(approval.command))
    return refused(f"{messages.NO_OPEN_APPROVAL} {instead}".strip())


def _decidable(change: Change, given: Directive) -> Approval | Verdict | None:
    run, reading = change.state.run, given.reading
    approval = run.approval if run else None
    if approval and not reading.request and may_yet_be_seen(change, approval, given):
        return None
    if run is None or approval is None or not could_have_seen(change, approval, given, reading.request):
        return _not_open(change, reading.request)
    if quotes_another(approval, given):
        return refused(messages.quotes_another(reading.quotes, reading.verb, approval.id))
    if reading.phases and (named := reading.phases[0]) != approval.phase:
        meant = replace(reading, request=approval.id, phases=())
        command = f"/{reading.verb} {messages.arguments(meant)}"
        return refused(messages.not_the_open_gate(reading.verb, named, approval.phase, command))
    if why := APPROVAL_KINDS[approval.kind](change.state, run, approval).refusal(given, change.context):
        return refused(why)
    return approval


def _concerns_an_action(change: Change, given: Directive) -> bool:
    run, reading = change.state.run, given.reading
    if run is None or reading.request:
        return action_named(change.state, reading.request) is not None
    if run.approval:
        return not reading.phases and any(open_actions(change.state, run))
    return any(open_actions(change.state, run)) or _just_settled(change, given) is not None


def _just_settled(change: Change, given: Directive) -> ActionApproval | None:
    settled = max(change.run.actions, key=lambda each: each.settled_at or 0, default=None)
    recent = settled and change.context.on_github(settled.settled_at or 0) > given.position.at - _ECHO
    return settled if recent else None


def _action_meant(change: Change, given: Directive) -> OpenAction | Verdict | None:
    state, run, reading = change.state, change.run, given.reading
    waiting = [each for each in open_actions(state, run) if reading.request in (None, each.id)]
    if not waiting:
        settled = action_named(state, reading.request) or _just_settled(change, given)
        assert settled
        return (overtaken if settled.said else refused)(messages.action_settled(settled))
    if not reading.request:
        ids = [each.id for each in waiting] + ([run.approval.id] if run.approval else [])
        if len(ids) > 1 or reading.phases:
            return confused(messages.which_approval(reading.verb, ids))
        if reading.verb == "approve" and _just_settled(change, given):
            return refused(messages.another_action_was_just_settled(ids[0]))
    action, record = waiting[0], waiting[0].record
    # Its id also stood in the comment that someone changed, so only the new one can have shown it.
    by_id = reading.request if record.posting == 1 or given.surface != "github" else None
    if not by_id and may_yet_be_seen(change, record, given):
        return None
    if not could_have_seen(change, record, given, by_id):
        return refused(messages.written_before(f"/{reading.verb} {action.id}"))
    if quotes_another(record, given):
        return refused(messages.quotes_another(reading.quotes, reading.verb, action.id))
    if given.position.at > change.context.on_github(record.deadline):
        return refused(messages.action_settled(replace(record, expired=True)))
    return refused(why) if (why := action.refusal(given, change.context)) else action


def _decide_action(change: Change, given: Directive) -> Verdict | None:
    action = _action_meant(change, given)
    if not isinstance(action, OpenAction):
        return action
    said = Said(**told(given), text=given.reading.note)
    action.decide(change, said, given.surface, approved=given.reading.verb == "approve")
    add_note(change, given)
    return accepted(afterwards=unnoticed_stop)


def _record_decision(change: Change, kind: str, given: Directive, approval: Approval) -> None:
    who = (given.author.login, given.surface)
    change.record(
        kind, *who, id=approval.id, kind=approval.kind, phase=approval.phase, digest=approval.digest
    )
    change.quote(given.reading.note or given.reading.prose, given.source)


def _close(change: Change, approval: Approval, by: Iterable[str], *, rejected: bool = False) -> None:
    change.run.approval = None
    change.run.last_decided = Decided(
        id=approval.id,
        kind=approval.kind,
        phase=approval.phase,
        by=tuple(sorted(by)),
        rejected=rejected,
        steps=change.state.steps,
    )


@directive("/approve [id][: note]", example="/approve a-3xp9", summary="Say yes to an open approval.")
def approve(change: Change, given: Directive) -> Verdict | None:
    if _concerns_an_action(change, given):
        return _decide_action(change, given)
    approval = _decidable(change, given)
    if not isinstance(approval, Approval):
        return approval
    run, context = change.run, change.context
    request = APPROVAL_KINDS[approval.kind](change.state, run, approval)
    voters = {vote.by for vote in approval.votes}
    # Someone who has left the allowlist since voting no longer counts.
    votes = request.eligible(context.confirmed) & {*voters, given.author.login}
    missing = request.gate(context).approvals - len(votes)
    if given.author.login not in voters:
        approval.votes.append(Said(position=given.position, by=given.author.login))
    elif missing > 0:
        # Otherwise a voter has come back, or the gate needs fewer now, and there may be nobody else to ask.
        return refused(messages.already_voted(approval.id))
    _record_decision(change, "approved", given, approval)
    add_note(change, given)
    owe_receipt(change, given)
    if missing > 0:
        return accepted(messages.more_votes_needed(approval.id, missing))
    _close(change, approval, votes)
    request.grant()
    return accepted(afterwards=unnoticed_stop)


@directive(
    "/reject [id] <note>",
    example="/reject a-3xp9 the migration drops a column",
    summary="Say no. A gated phase runs again with your note, and an action is refused; otherwise the run pauses.",
)
def reject(change: Change, given: Directive) -> Verdict | None:
    if _concerns_an_action(change, given):
        return _decide_action(change, given)
    approval = _decidable(change, given)
    if not isinstance(approval, Approval):
        return approval
    if not (given.reading.note or given.reading.prose):
        return confused(messages.reject_needs_a_note(approval.id))
    _close(change, approval, [given.author.login], rejected=True)
    _record_decision(change, "rejected", given, approval)
    if approval.kind == "gate":
        phase = change.run.declaration.on_reject(approval.phase)
        queue_redo(change, Redo(**told(given), phase=phase, text=given.reading.note, verb="reject"))
    else:
        # The rejection is news to whoever resumed meanwhile, so the pause sorts after their mark.
        newest = change.state.newest
        change.state.pause = pause = Mark(**spoken(given))
        if newest > given.position:
            pause.position = Position(newest.at, newest.id + 1)
        add_note(change, given)
    return accepted(afterwards=unnoticed_stop)


@directive("/dismiss <id>", example="/dismiss f-4d7q", summary="Mark a flag or a skipped phase as reviewed.")
def dismiss(change: Change, given: Directive) -> Verdict:
    named = given.reading.request
    to_review = {request.id: request for request in unsettled(change.state) if request.takes("dismiss")}
    if named is None:
        return confused(messages.dismiss_which(list(to_review)))
    if named not in to_review:
        return refused(messages.no_such_request(named, "flag or skipped phase"))
    to_review[named].clear(change, Said(**spoken(given)))
    change.record("dismissed", given.author.login, given.surface, id=named)
    change.quote(given.reading.note, given.source)
    return accepted()
