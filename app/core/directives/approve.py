"""Deciding an approval, and marking something as reviewed."""

from collections.abc import Iterable

from app.core import messages
from app.core.directives.pause import owe_receipt
from app.core.directives.redo import queue_redo
from app.core.directives.registry import directive, spoken
from app.core.directives.steer import add_note
from app.core.model.change import Change, Verdict, accepted, confused, refused
from app.core.model.inputs import Directive
from app.core.model.state import Approval, Decided, Mark, Redo, Run, Said
from app.core.requests.approvals import APPROVAL_KINDS
from app.core.requests.ordering import could_have_seen, may_yet_be_seen
from app.core.requests.queue import unsettled
from app.core.text.tokens import take_id


def _standing_decision(run: Run) -> Decided | None:
    """Nobody is told "already approved" of an approval that a push or a redo has since voided."""
    decided = run.last_decided
    if decided and decided.kind == "gate" and not decided.rejected and decided.phase not in run.approved:
        return None
    return decided


def _decidable(change: Change, given: Directive, named: str | None) -> Approval | Verdict | None:
    run = change.state.run
    approval, decided = (run.approval, _standing_decision(run)) if run else (None, None)
    if approval and not named and may_yet_be_seen(change, approval, given):
        return None
    if run is None or approval is None or not could_have_seen(change, approval, given, named):
        if decided and (named == decided.id or not (named or approval)):
            return refused(messages.already_decided(decided))
        if named and not (approval and named == approval.id):
            return refused(
                messages.no_such_request(named, "approval", approval.command if approval else None)
            )
        return refused(messages.written_before(approval.command) if approval else messages.NO_OPEN_APPROVAL)
    if why := APPROVAL_KINDS[approval.kind](change.state, run, approval).refusal(given, change.context):
        return refused(why)
    return approval


def _record_decision(change: Change, kind: str, given: Directive, approval: Approval) -> None:
    who = (given.author.login, given.surface)
    change.record(
        kind, *who, id=approval.id, kind=approval.kind, phase=approval.phase, digest=approval.digest
    )


def _close(run: Run, approval: Approval, by: Iterable[str], *, rejected: bool = False) -> None:
    run.approval = None
    run.last_decided = Decided(
        id=approval.id, kind=approval.kind, phase=approval.phase, by=tuple(sorted(by)), rejected=rejected
    )


@directive("/approve [id] [note]", example="/approve a-3xp9", summary="Say yes to an open approval.")
def approve(change: Change, given: Directive) -> Verdict | None:
    named, note = take_id(given.reading.text)
    approval = _decidable(change, given, named)
    if not isinstance(approval, Approval):
        return approval
    run, context = change.run, change.context
    request = APPROVAL_KINDS[approval.kind](change.state, run, approval)
    if any(vote.by == given.author.login for vote in approval.votes):
        return refused(messages.already_voted(approval.id))
    approval.votes.append(Said(position=given.position, by=given.author.login))
    _record_decision(change, "approved", given, approval)
    add_note(change, given, note)
    owe_receipt(change, given)
    # Someone who has left the allowlist since voting no longer counts.
    votes = request.eligible(context).intersection(vote.by for vote in approval.votes)
    if (missing := request.gate(context).approvals - len(votes)) > 0:
        return accepted(messages.more_votes_needed(approval.id, missing))
    _close(run, approval, votes)
    request.grant()
    return accepted()


@directive(
    "/reject [id] <note>",
    example="/reject a-3xp9 the migration drops a column",
    summary="Say no. A gated phase runs again with your note; at other approvals the run pauses.",
)
def reject(change: Change, given: Directive) -> Verdict | None:
    named, note = take_id(given.reading.text)
    approval = _decidable(change, given, named)
    if not isinstance(approval, Approval):
        return approval
    if not note:
        return confused(messages.reject_needs_a_note(approval.id))
    _close(change.run, approval, [given.author.login], rejected=True)
    _record_decision(change, "rejected", given, approval)
    if approval.kind == "gate":
        queue_redo(change, Redo(**spoken(given), phase=approval.phase, text=note, verb="reject"))
    else:
        # The rejection is news to whoever resumed meanwhile, so the pause sorts after their mark.
        newest = change.state.newest
        change.state.pause = pause = Mark(**spoken(given))
        if newest > given.position:
            pause.position = newest._replace(id=newest.id + 1)
        add_note(change, given, note)
    return accepted()


@directive("/dismiss <id>", example="/dismiss f-4d7q", summary="Mark a flag or a skipped phase as reviewed.")
def dismiss(change: Change, given: Directive) -> Verdict:
    named, _ = take_id(given.reading.text)
    to_review = {request.id: request for request in unsettled(change.state) if request.takes("dismiss")}
    if named is None:
        return confused(messages.dismiss_which(list(to_review)))
    if named not in to_review:
        return refused(messages.no_such_request(named, "flag or skipped phase"))
    to_review[named].clear(change, Said(**spoken(given)))
    change.record("dismissed", given.author.login, given.surface, id=named)
    return accepted()
