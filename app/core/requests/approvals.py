"""Approvals: gates, approve-each-step and budgets. What a yes does follows from why the run parked."""

from abc import abstractmethod
from collections.abc import Callable

from app.core.model.change import Change, Context
from app.core.model.ids import digest, new_id
from app.core.model.inputs import Directive, Pushed
from app.core.model.pipeline import Evidence
from app.core.model.policy import Gate, Surface
from app.core.model.state import Approval, IssueState, Push, Run
from app.core.requests.card import Action, Body
from app.core.requests.request import RecordedRequest
from app.core.runs import summaries
from app.core.runs.status import approval_needed, gate_on, is_over
from app.core.text.gist import gist
from app.core.text.units import money

_KEPT_PUSHES = 20
SHORTEST_COMMIT = 7


class OpenApproval(RecordedRequest[Approval]):
    blocks = "steps"

    @abstractmethod
    def grant(self) -> None:
        """What the last vote brings about."""

    def gate(self, context: Context) -> Gate:
        return Gate()

    def eligible(self, context: Context) -> frozenset[str]:
        return self.gate(context).eligible(context.people, context.teams)

    def teams(self, context: Context) -> frozenset[str]:
        return self.gate(context).teams

    def relies_on(self, given: Directive, context: Context) -> set[str]:
        voters = [vote.by for vote in self.record.votes if given.reading.verb == "approve"]
        return {given.author.login, *self.eligible(context).intersection(voters)}

    def awaited(self, context: Context) -> frozenset[str]:
        eligible = self.eligible(context)
        missing = eligible.difference(vote.by for vote in self.record.votes)
        # The lists or the gate have changed so that the votes suffice. Any of them can now approve again.
        return eligible if len(eligible) - len(missing) >= self.gate(context).approvals else missing

    def names(self, context: Context) -> frozenset[str]:
        return frozenset().union(*self.gate(context).approver_lists)

    def named(self, context: Context) -> bool:
        return super().named(context) or self.gate(context).approvals > 1

    def surfaces(self, context: Context) -> tuple[Surface, ...]:
        return self.gate(context).surfaces

    def rejection(self) -> str:
        return "pauses the run"

    def actions(self) -> tuple[Action, ...]:
        return (
            Action("approve", self.record.command, "lets the run go on"),
            Action("reject", f"/reject {self.id} <note>", self.rejection(), "Note (needed to reject)"),
        )


class GateApproval(OpenApproval):
    kind = "gate"
    title = "Gate"

    def gate(self, context: Context) -> Gate:
        return gate_on(self.run, context, self.record.phase)

    def grant(self) -> None:
        self.run.approved[self.record.phase] = self.record

    def rejection(self) -> str:
        return f"runs `{self.run.declaration.on_reject(self.record.phase)}` again with your note"

    def what(self) -> str:
        evidence = self.run.finished.get(self.record.phase)
        shown = f" {gist(evidence.summary, 200)}" if evidence and evidence.summary else ""
        return f"{self.record.phase} has finished and needs approval.{shown}"

    def body(self, context: Context) -> Body:
        phase, votes = self.record.phase, {vote.position for vote in self.record.votes}
        earlier = summaries.before(self.run, phase)
        name = f"`{phase}`, version {earlier.version + 1}," if earlier else f"`{phase}`"
        return Body(
            headline=f"{name} has finished, and needs approval.",
            subject=f"Gate on {name.removesuffix(',')}",
            earlier=earlier,
            notes=tuple(note for note in self.state.notes if note.position in votes and note.text),
            evidence=self.run.finished.get(phase, Evidence()),
            pushed=self.run.heads.get(phase),
            votes=tuple(vote.by for vote in self.record.votes),
            votes_needed=self.gate(context).approvals,
        )


class StepApproval(OpenApproval):
    kind = "step_approval"
    title = "Step to approve"

    def grant(self) -> None:
        self.run.released = self.record.phase

    def what(self) -> str:
        return f"Approving lets one step of {self.record.phase} run."

    def body(self, context: Context) -> Body:
        return Body(
            headline=f"{self.title}.", explanation=f"Approving lets one step of `{self.record.phase}` run."
        )


class BudgetApproval(OpenApproval):
    kind = "budget"
    title = "Budget used up"

    def grant(self) -> None:
        self.run.window_start = self.run.spent

    def what(self) -> str:
        budget = self.run.declaration.budget or 0
        return f"The run has spent {money(self.run.spent)}. Approving grants {money(budget)} more."

    def body(self, context: Context) -> Body:
        return Body(headline=f"{self.title}.", explanation=self.what())


APPROVAL_KINDS: dict[str, Callable[[IssueState, Run, Approval], OpenApproval]] = {
    each.kind: each for each in (GateApproval, StepApproval, BudgetApproval)
}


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
    if evidence.summary:
        summaries.keep(change, phase, evidence.summary)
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
        (each for each in unfollowed if len(head) >= SHORTEST_COMMIT and each.before.startswith(head)), None
    )
