"""Approvals: gates, approve-each-step and budgets. What a yes does follows from why the run parked."""

from collections.abc import Iterable

from app.core import course, wording
from app.core.declaration import Evidence
from app.core.directives import directive, spoken
from app.core.flow import owe_receipt
from app.core.guidance import add_note
from app.core.ids import digest, new_id
from app.core.inputs import Directive, Pushed
from app.core.redo import queue_redo
from app.core.rules import Gate
from app.core.seen import could_have_seen, may_yet_be_seen
from app.core.state import Approval, Decided, Mark, Push, Redo, Run, Said
from app.core.turn import Context, Turn, Verdict, accepted, confused, refused
from app.core.words import take_id

_KEPT_PUSHES = 20
_SHORTEST_COMMIT = 7


def gate_of(approval: Approval, run: Run, context: Context) -> Gate:
    return course.gates(run, context).get(approval.phase, Gate()) if approval.kind == "gate" else Gate()


def who_may_decide(approval: Approval, run: Run, context: Context) -> frozenset[str]:
    return gate_of(approval, run, context).eligible(context.rules.authorized_users)


def evidence_digest(run: Run, phase: str) -> str:
    evidence = run.finished.get(phase, Evidence())
    shown = evidence.digest or digest(evidence.summary, evidence.url, evidence.commit)
    return digest(shown, run.heads[phase]) if phase in run.heads else shown


def keep_request_current(turn: Turn) -> None:
    """Make the open request be exactly the one that the run needs now."""
    run = turn.state.run
    if run is None:
        return
    needed = course.approval_needed(turn.state, run, turn.context)
    if run.approval and needed != (run.approval.kind, run.approval.phase):
        void_request(turn, "not needed")
    if needed is None or run.approval or not run.called:
        return
    kind, phase = needed
    # A stopped run asks for nothing new, but a finished phase may as well be looked at during a pause.
    if turn.state.flow == "abort" or (turn.state.flow == "paused" and kind != "gate"):
        return
    steps = turn.state.steps
    sealed = evidence_digest(run, phase) if kind == "gate" else digest(kind, phase, run.spent, steps)
    run.approval = Approval(
        id=new_id(turn, "a"), opened_at=turn.context.now, kind=kind, phase=phase, digest=sealed
    )
    turn.record("approval_requested", id=run.approval.id, kind=kind, phase=phase, digest=sealed)
    turn.announce(run.approval)


def void_request(turn: Turn, why: str) -> None:
    if approval := turn.run.approval:
        turn.run.approval = None
        turn.record("approval_voided", id=approval.id, phase=approval.phase, why=why)


def void_gate(turn: Turn, phase: str, why: str) -> None:
    run = turn.run
    if run.approval and (run.approval.kind, run.approval.phase) == ("gate", phase):
        void_request(turn, why)
    if approval := run.approved.pop(phase, None):
        turn.record("approval_voided", id=approval.id, phase=phase, why=why)


def show_evidence(turn: Turn, phase: str, evidence: Evidence) -> None:
    run = turn.run
    shown = run.finished.get(phase)
    if shown == evidence or (shown and shown.digest and shown.digest == evidence.digest):
        return
    run.finished[phase] = evidence
    run.heads.pop(phase, None)
    run.pushes = [
        each._replace(followed_by=[name for name in each.followed_by if name != phase]) for each in run.pushes
    ]
    void_gate(turn, phase, "new evidence")
    _follow_pushes(turn)


def push(turn: Turn, pushed: Pushed) -> None:
    run = turn.state.run
    if run and not course.is_over(turn.state, run):
        run.pushes = [*run.pushes, Push(pushed.before, pushed.after, [])][-_KEPT_PUSHES:]
        turn.record("pushed", None, "github", commit=pushed.after)
        _follow_pushes(turn)


def _follow_pushes(turn: Turn) -> None:
    """Void what is bound to a commit that a push replaced. Pushes arrive in any order, even before the evidence."""
    run = turn.run
    for phase, evidence in run.finished.items():
        while link := _next_push(
            run, phase, run.heads.get(phase) or evidence.commit or evidence.digest or ""
        ):
            link.followed_by.append(phase)
            run.heads[phase] = link.after
            void_gate(turn, phase, "pushed")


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


def _decidable(turn: Turn, given: Directive, named: str | None) -> Approval | Verdict | None:
    run = turn.state.run
    approval, decided = (run.approval, _standing_decision(run)) if run else (None, None)
    if approval and not named and may_yet_be_seen(turn, approval, given):
        return None
    if run is None or approval is None or not could_have_seen(turn, approval, given, named):
        if decided and (named == decided.id or not (named or approval)):
            return refused(wording.already_decided(decided))
        if named and not (approval and named == approval.id):
            return refused(wording.no_such_request(named, "approval", approval.command if approval else None))
        return refused(wording.written_before(approval.command) if approval else wording.NO_OPEN_APPROVAL)
    if given.author.login not in (people := who_may_decide(approval, run, turn.context)):
        return refused(wording.not_yours(approval.id, people))
    if given.surface not in (surfaces := gate_of(approval, run, turn.context).surfaces):
        return refused(wording.wrong_surface(approval.id, surfaces))
    return approval


def _record_decision(turn: Turn, kind: str, given: Directive, approval: Approval) -> None:
    who = (given.author.login, given.surface)
    turn.record(kind, *who, id=approval.id, kind=approval.kind, phase=approval.phase, digest=approval.digest)


def _close(run: Run, approval: Approval, by: Iterable[str], *, rejected: bool = False) -> None:
    run.approval = None
    run.last_decided = Decided(
        id=approval.id, kind=approval.kind, phase=approval.phase, by=tuple(sorted(by)), rejected=rejected
    )


@directive("/approve [id] [note]", example="/approve a-3xp9", summary="Say yes to an open approval.")
def approve(turn: Turn, given: Directive) -> Verdict | None:
    named, note = take_id(given.reading.text)
    approval = _decidable(turn, given, named)
    if not isinstance(approval, Approval):
        return approval
    run, context = turn.run, turn.context
    if any(vote.by == given.author.login for vote in approval.votes):
        return refused(wording.already_voted(approval.id))
    approval.votes.append(Said(position=given.position, by=given.author.login))
    _record_decision(turn, "approved", given, approval)
    add_note(turn, given, note)
    owe_receipt(turn, given)
    # Someone who has left the allowlist since voting no longer counts.
    votes = who_may_decide(approval, run, context).intersection(vote.by for vote in approval.votes)
    if (missing := gate_of(approval, run, context).approvals - len(votes)) > 0:
        return accepted(wording.more_votes_needed(approval.id, missing))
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
def reject(turn: Turn, given: Directive) -> Verdict | None:
    named, note = take_id(given.reading.text)
    approval = _decidable(turn, given, named)
    if not isinstance(approval, Approval):
        return approval
    if not note:
        return confused(wording.reject_needs_a_note(approval.id))
    _close(turn.run, approval, [given.author.login], rejected=True)
    _record_decision(turn, "rejected", given, approval)
    if approval.kind == "gate":
        queue_redo(turn, Redo(**spoken(given), phase=approval.phase, text=note, verb="reject"))
    else:
        # The rejection is news to whoever resumed meanwhile, so the pause sorts after their mark.
        newest = turn.state.newest
        turn.state.pause = pause = Mark(**spoken(given))
        if newest > given.position:
            pause.position = newest._replace(id=newest.id + 1)
        add_note(turn, given, note)
    return accepted()
