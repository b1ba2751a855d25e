"""What waits on whom, derived from the state at each read."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, get_args

from app.core.model.change import Context
from app.core.model.ids import derived_id, stop_id
from app.core.model.state import IssueState, Mark, Run, Stop
from app.core.present import messages
from app.core.requests import approvals, questions
from app.core.runs.status import (
    gates_of,
    is_over,
    left_to_review,
    next_target,
    pending_questions,
    run_status,
    unsettled_timeouts,
)

# Most urgent first.
Kind = Literal[
    "paused",
    "abort",
    "budget",
    "step_approval",
    "timed_out",
    "silent_runner",
    "escalation",
    "question",
    "gate",
    "declared_wait",
    "flag",
    "skipped",
    "gate_ahead",
]
_URGENCY = {kind: rank for rank, kind in enumerate(get_args(Kind))}


class Item(NamedTuple):
    """`what` is plain text, and may hold an agent's words."""

    id: str
    kind: Kind
    what: str
    unblocks: str
    command: str
    since: float
    people: frozenset[str]


def urgency(kind: Kind) -> int:
    return _URGENCY[kind]


def waits_on_someone(state: IssueState) -> bool:
    """Whether `items` has any, without the cost of wording them."""
    run = state.run
    if run is None:
        return state.flow != "running"
    if run_status(state, run) != "active":
        return bool(left_to_review(state, run))
    return bool(
        state.flow != "running"
        or run.approval
        or pending_questions(run)
        or unsettled_timeouts(run)
        or any(stop.open for stop in run.stops)
        or (run.step and run.step.lapsed_lease)
    )


def items(state: IssueState, context: Context) -> list[Item]:
    if not waits_on_someone(state):
        return []
    run = state.run
    held_up = messages.held_up(next_target(state, run).phase) if run else "the first run"
    if run and is_over(state, run):
        found = [_stop(stop, context, held_up) for stop in left_to_review(state, run)]
    else:
        found = [*_marks(state, context, held_up), *(_requests(run, context, held_up) if run else ())]
    return sorted(found, key=lambda item: (urgency(item.kind), item.since))


def _marks(state: IssueState, context: Context, held_up: str) -> Iterator[Item]:
    marks: Iterable[tuple[Kind, str, Mark | None]] = (
        ("paused", "Paused", state.pause),
        ("abort", "Aborted", state.abort),
    )
    for kind, done, mark in marks:
        if mark and state.holds(mark):
            since, command = mark.position.at - context.clock_offset, context.command("/resume")
            yield Item(
                stop_id(mark),
                kind,
                f"{done} by {mark.by}.",
                held_up,
                command,
                since,
                context.policy.authorized_users,
            )


def _requests(run: Run, context: Context, held_up: str) -> Iterator[Item]:
    anyone, typed = context.policy.authorized_users, context.command
    for question in pending_questions(run):
        people = questions.respondents(question, context)
        yield Item(
            question.id,
            "question",
            question.text,
            held_up,
            typed(question.command),
            question.opened_at,
            people,
        )
    for question in unsettled_timeouts(run):
        what, command = f"Nobody answered in time: {question.text}", typed(f"/resume {question.id}")
        yield Item(question.id, "timed_out", what, held_up, command, question.deadline, anyone)
    if approval := run.approval:
        people = approvals.who_may_decide(approval, run, context).difference(
            vote.by for vote in approval.votes
        )
        what = messages.what_to_approve(approval, run)
        yield Item(
            approval.id, approval.kind, what, held_up, typed(approval.command), approval.opened_at, people
        )
    yield from (_stop(stop, context, held_up) for stop in run.stops if stop.open)
    if (step := run.step) and step.lease and step.lapsed_lease:
        id_, what = derived_id("r", step.number, step.lease.until), messages.runner_silent(step)
        yield Item(id_, "silent_runner", what, held_up, "", step.lease.until, anyone)


def _stop(stop: Stop, context: Context, held_up: str) -> Item:
    typed = context.command
    if stop.kind == "escalation":
        what, unblocks, command = stop.reason, held_up, typed(f"/resume {stop.id} <decision>")
    elif stop.kind == "declared_wait":
        what, unblocks, command = f"Wakes at {messages.clock(stop.until or 0)}: {stop.reason}", held_up, ""
    else:
        what, unblocks, command = stop.reason, "nothing: the run goes on", typed(f"/dismiss {stop.id}")
    return Item(stop.id, stop.kind, what, unblocks, command, stop.opened_at, context.policy.authorized_users)


def gates_ahead(state: IssueState, context: Context) -> list[Item]:
    run = state.run
    if run is None or run_status(state, run) != "active":
        return []
    asked = run.approval.phase if run.approval and run.approval.kind == "gate" else None
    return [
        Item(
            derived_id("g", run.number, phase),
            "gate_ahead",
            f"{phase} will need approval when it finishes.",
            "nothing yet",
            "",
            run.started_at,
            gate.eligible(context.policy.authorized_users),
        )
        for phase, gate in gates_of(run, context).items()
        if phase not in run.approved and phase != asked
    ]
