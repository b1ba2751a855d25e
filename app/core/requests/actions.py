"""Action approvals: leave to do one thing, once, inside a step. They never confirm a gate."""

from collections.abc import Iterator

from app.core.model.change import Change, Conflict, Context
from app.core.model.ids import action_id, digest
from app.core.model.inputs import Tampered
from app.core.model.pipeline import Confirm
from app.core.model.policy import Gate, Surface
from app.core.model.state import ActionApproval, IssueState, Run, Said
from app.core.requests.card import Action, Body
from app.core.requests.request import RecordedRequest
from app.core.runs.lifecycle import active_run
from app.core.runs.status import gate_on, is_over, is_syncing, rewinding_redo

MOST_OPEN = 10
MOST_IN_A_STEP = 200
MOST_CHARACTERS = 500_000
LIFETIME = 86_400
_KEPT_OF_EARLIER_STEPS = 10


class OpenAction(RecordedRequest[ActionApproval]):
    kind = "action"
    title = "Action to approve"
    # As with a question, the agent may do other work meanwhile.
    blocks = "steps"

    def __init__(self, state: IssueState, run: Run, record: ActionApproval) -> None:
        super().__init__(state, run, record)
        self.deadline = record.deadline

    def _gate(self, context: Context) -> Gate:
        return gate_on(self.run, context, self.record.phase)

    def eligible(self, context: Context) -> frozenset[str]:
        return self._gate(context).eligible(context.people, context.teams)

    def teams(self, context: Context) -> frozenset[str]:
        return self._gate(context).teams

    def names(self, context: Context) -> frozenset[str]:
        return frozenset().union(*self._gate(context).approver_lists)

    def surfaces(self, context: Context) -> tuple[Surface, ...]:
        return self._gate(context).surfaces

    def actions(self) -> tuple[Action, ...]:
        return (
            Action("approve", f"/approve {self.id}", "allows exactly this, once"),
            Action("reject", f"/reject {self.id} <note>", "refuses it, and tells the agent why", "Note"),
        )

    def what(self) -> str:
        return self.record.summary

    def body(self, context: Context) -> Body:
        return Body(
            headline=f"In `{self.record.phase}`, the agent asks for permission.", text=self.record.summary
        )

    def decide(self, change: Change, said: Said, surface: Surface, *, approved: bool) -> None:
        record = self.record
        record.state = "approved" if approved else "rejected"
        record.said, record.decided, record.settled_at = said, said.position, change.context.now
        change.record(record.state, said.by, surface, **_detail(record))
        change.quote(said.text or said.prose, said.source)

    def expire(self, change: Change) -> None:
        # A decision that was written in time may still be on its way.
        if not is_syncing(self.state, change.context):
            self.record.expired = True
            _abandon(change, self.record)

    def abandon(self, change: Change) -> None:
        _abandon(change, self.record)


def _detail(record: ActionApproval) -> dict[str, str]:
    return {"id": record.id, "kind": "action", "phase": record.phase, "digest": digest(record.summary)}


def _abandon(change: Change, record: ActionApproval) -> None:
    record.state, record.said, record.settled_at = "abandoned", None, change.context.now
    if not record.expired:
        # Nobody said no, so the step may ask anew when it is offered again.
        record.key = None
    change.record("action_expired" if record.expired else "action_abandoned", id=record.id)


def in_open_step(run: Run, record: ActionApproval) -> bool:
    return run.step is not None and record.step == run.step.number != run.last_finished


def open_actions(state: IssueState, run: Run) -> Iterator[OpenAction]:
    for record in run.actions:
        if record.state == "pending" and in_open_step(run, record):
            yield OpenAction(state, run, record)


def action_named(state: IssueState, id_: str | None) -> ActionApproval | None:
    return next((each for each in state.run.actions if each.id == id_), None) if state.run else None


def request_action(change: Change, asked: Confirm, serial: int) -> ActionApproval:
    state = change.state
    own = [each for each in state.run.actions if in_open_step(state.run, each)] if state.run else []
    if first := next((each for each in own if asked.key and each.key == asked.key), None):
        if first.summary != asked.summary:
            raise Conflict(
                "different-action",
                f"That key asked for something else ({first.id}). Give each action its own.",
            )
        return first
    run = active_run(change)
    if run.step is None or run.step.number == run.last_finished:
        raise Conflict(
            "no-step", "An action is approved inside a step, and none is open. Ask for a transition."
        )
    if sum(each.state == "pending" for each in own) >= MOST_OPEN:
        raise Conflict("limit", f"{MOST_OPEN} actions already wait for approval. Wait for a decision first.")
    if len(own) >= MOST_IN_A_STEP or sum(len(each.summary) for each in own) > MOST_CHARACTERS:
        raise Conflict(
            "limit",
            f"A step may ask for {MOST_IN_A_STEP} actions, of {MOST_CHARACTERS:,} characters in all. Escalate instead.",
        )
    record = ActionApproval(
        id=action_id(serial),
        opened_at=change.context.now,
        step=run.step.number,
        phase=run.step.phase,
        summary=asked.summary,
        deadline=change.context.now + LIFETIME,
        key=asked.key,
        after=state.newest,
    )
    earlier = [each for each in run.actions if not in_open_step(run, each)]
    run.actions = [*earlier[-_KEPT_OF_EARLIER_STEPS:], *own, record]
    change.record("approval_requested", **_detail(record))
    change.quote(record.summary)
    change.announce(record)
    return record


def abandon_stale(change: Change) -> None:
    """Whatever stops the step also takes back a yes that the agent has not read yet."""
    state, run = change.state, change.run
    for record in run.actions:
        if record.state == "pending" or _is_unread_yes(run, record):
            aborted = state.flow == "abort" or (state.abort and state.abort.position > record.after)
            if aborted or not in_open_step(run, record) or is_over(state, run) or rewinding_redo(state, run):
                _abandon(change, record)


def _is_unread_yes(run: Run, record: ActionApproval) -> bool:
    unread = record.said is not None and not record.said.received
    return record.state == "approved" and unread and in_open_step(run, record)


def ask_again_if_misled(change: Change, edit: Tampered) -> None:
    """The delivery of an edit to our comment may come after the yes that was given to the edited text."""
    for record in change.run.actions:
        misled = record.decided is not None and edit.at is not None and record.decided.at >= edit.at
        if record.comment_id == edit.comment_id and misled and _is_unread_yes(change.run, record):
            record.state, record.said, record.decided = "pending", None, None
            change.record("request_tampered", None, "github", id=record.id)
            change.announce_again(record)
