"""Approvals: gates, approve-each-step and budgets. What a yes does follows from why the run parked."""

from collections.abc import Iterable

from app.core.directives.pause import owe_receipt
from app.core.directives.redo import queue_redo
from app.core.directives.registry import directive, spoken
from app.core.directives.steer import add_note
from app.core.model.change import Change, Context, Verdict, accepted, confused, refused
from app.core.model.ids import digest, new_id
from app.core.model.inputs import Directive, Pushed
from app.core.model.pipeline import Evidence
from app.core.model.policy import Gate
from app.core.model.state import Approval, Decided, Mark, Push, Redo, Run, Said
from app.core.present import messages
from app.core.requests.ordering import could_have_seen, may_yet_be_seen
from app.core.runs.status import approval_needed, gates_of, is_over
from app.core.text.tokens import take_id

_KEPT_PUSHES = 20
_SHORTEST_COMMIT = 7


def gate_of(approval: Approval, run: Run, context: Context) -> Gate:
    return gates_of(run, context).get(approval.phase, Gate()) if approval.kind == "gate" else Gate()


def who_may_decide(approval: Approval, run: Run, context: Context) -> frozenset[str]:
    return gate_of(approval, run, context).eligible(context.policy.authorized_users)


def evidence_digest(run: Run, phase: str) -> str:
    evidence = run.finished.get(phase, Evidence())
    shown = evidence.digest or digest(evidence.summary, evidence.url, evidence.commit)
    return digest(shown, run.heads[phase]) if phase in run.heads else shown


def keep_request_current(change: Change) -> None:
    """Make the open request be exactly the one that the run needs now."""
    run = change.state.run
    if run is None:
        return
    needed = approval_needed(change.state, run, change.context)
    if run.approval and needed != (run.approval.kind, run.approval.phase):
        void_request(change, "not needed")
    if needed is None or run.approval or not run.called:
        return
    kind, phase = needed
    # A stopped run asks for nothing new, but a finished phase may as well be looked at during a pause.
    if change.state.flow == "abort" or (change.state.flow == "paused" and kind != "gate"):
        return
    steps = change.state.steps
    sealed = evidence_digest(run, phase) if kind == "gate" else digest(kind, phase, run.spent, steps)
    run.approval = Approval(
        id=new_id(change, "a"), opened_at=change.context.now, kind=kind, phase=phase, digest=sealed
    )
    change.record("approval_requested", id=run.approval.id, kind=kind, phase=phase, digest=sealed)
    change.announce(run.approval)


def void_request(change: Change, why: str) -> None:
    if approval := change.run.approval:
        change.run.approval = None
        change.record("approval_voided", id=approval.id, phase=approval.phase, why=why)


def void_gate(change: Change, phase: str, why: str) -> None:
    run = change.run
    if run.approval and (run.approval.kind, run.approval.phase) == ("gate", phase):
        void_request(change, why)
    if approval := run.approved.pop(phase, None):
        change.record("approval_voided", id=approval.id, phase=phase, why=why)


def show_evidence(change: Change, phase: str, evidence: Evidence) -> None:
    run = change.run
    shown = run.finished.get(phase)
    if shown == evidence or (shown and shown.digest and shown.digest == evidence.digest):
        return
    run.finished[phase] = evidence
    run.heads.pop(phase, None)
    run.pushes = [
        each._replace(followed_by=[name for name in each.followed_by if name != phase]) for each in run.pushes
    ]
    void_gate(change, phase, "new evidence")
    _follow_pushes(change)


def push(change: Change, pushed: Pushed) -> None:
    run = change.state.run
    if run and not is_over(change.state, run):
        run.pushes = [*run.pushes, Push(pushed.before, pushed.after, [])][-_KEPT_PUSHES:]
        change.record("pushed", None, "github", commit=pushed.after)
        _follow_pushes(change)


def _follow_pushes(change: Change) -> None:
    """Void what is bound to a commit that a push replaced. Pushes arrive in any order, even before the evidence."""
    run = change.run
    for phase, evidence in run.finished.items():
        while link := _next_push(
            run, phase, run.heads.get(phase) or evidence.commit or evidence.digest or ""
        ):
            link.followed_by.append(phase)
            run.heads[phase] = link.after
            void_gate(change, phase, "pushed")


def _next_push(run: Run, phase: str, head: str) -> Push | None:
    unfollowed = (each for each in run.pushes if phase not in each.followed_by)
    return next(
        (each for each in unfollowed if len(head) >= _SHORTEST_COMMIT and each.before.startswith(head)), None
    )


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
    if given.author.login not in (people := who_may_decide(approval, run, change.context)):
        return refused(messages.not_yours(approval.id, people))
    if given.surface not in (surfaces := gate_of(approval, run, change.context).surfaces):
        return refused(messages.wrong_surface(approval.id, surfaces))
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
    if any(vote.by == given.author.login for vote in approval.votes):
        return refused(messages.already_voted(approval.id))
    approval.votes.append(Said(position=given.position, by=given.author.login))
    _record_decision(change, "approved", given, approval)
    add_note(change, given, note)
    owe_receipt(change, given)
    # Someone who has left the allowlist since voting no longer counts.
    votes = who_may_decide(approval, run, context).intersection(vote.by for vote in approval.votes)
    if (missing := gate_of(approval, run, context).approvals - len(votes)) > 0:
        return accepted(messages.more_votes_needed(approval.id, missing))
    _close(run, approval, votes)
    match approval.kind:
        case "gate":
            run.approved[approval.phase] = approval
        case "step_approval":
            run.released = approval.phase
        case "budget":
            run.window_start = run.spent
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
