"""Steering inside a step: the agent's checkpoints and action approvals, and the runner's heartbeats."""

from msgspec.structs import replace

from app.core import messages
from app.core.model.change import Change, Conflict
from app.core.model.pipeline import Checkpoint, Confirm, Heartbeat, StopRequest
from app.core.model.state import ActionApproval, Step
from app.core.requests import actions, escalations
from app.core.requests.obstacles import REDO, SUPERSEDED, Obstacle, can_move, find_obstacle
from app.core.runs.status import rewinding_redo
from app.core.steps.prompt import brief
from app.core.steps.transition import deliver_stop

MOST_RUNNERS_LOST = 3


def _in_the_way(change: Change) -> Obstacle | None:
    found = find_obstacle(change.state, change.context, inside_step=True)
    return found or (REDO if rewinding_redo(change.state, change.run) else None)


def _open_step(change: Change, number: int | None) -> Step | None:
    step = change.run.step
    return step if step and number in (None, step.number) else None


def checkpoint(change: Change, asked: Checkpoint) -> Obstacle | str:
    """What holds or stops the agent, or else the fenced text that it has not had yet."""
    change.attended = True
    step, found = _open_step(change, asked.step), _in_the_way(change)
    if step is None:
        return found if found and found.aborts else SUPERSEDED
    if not change.run.checked_in:
        change.run.checked_in = True
        change.record("agent_checked_in", step=step.number)
    if found:
        deliver_stop(change, found)
        if found.stops_the_agent:
            step.move("told_to_stop")
            # Without a lease, nobody will say when the agent has gone.
            if step.lease is None:
                step.move("runner_left")
        return found
    if asked.guidance != "new":
        return brief(change, step) if asked.guidance == "all" else ""
    if asked.key is not None and asked.key == step.checkpoint_key:
        return step.checkpoint_text
    text = brief(change, step, only_new=True)
    if text and asked.key:
        step.checkpoint_key, step.checkpoint_text = asked.key, text
    return text


def confirm(change: Change, asked: Confirm, serial: int) -> ActionApproval:
    return _as_told(change, actions.request_action(change, asked, serial))


def read_approval(change: Change, id_: str, step: int | None) -> ActionApproval | None:
    """`step` is the reader's, if it has only a step's token. One step's yes is none for the next."""
    record = actions.action_named(change.state, id_)
    if record and step not in (None, record.step):
        return replace(record, state="abandoned", said=None)
    return record and _as_told(change, record)


def _as_told(change: Change, record: ActionApproval) -> ActionApproval:
    """A decision is withheld while the agent may not act on it."""
    actions.abandon_stale(change)
    if record.said is None or not actions.in_open_step(change.run, record):
        return record
    if found := _in_the_way(change):
        return replace(record, state="abandoned" if found.stops_the_agent else "pending", said=None)
    change.deliver(record.said)
    return record


def heartbeat(change: Change, beat: Heartbeat) -> Obstacle | None:
    change.attended = not beat.release
    step = _open_step(change, beat.step)
    if step is None or step.lease is None or step.lease.runner != beat.runner:
        if beat.release:
            return _in_the_way(change)
        raise Conflict(
            "lease-lost", f"Step {beat.step} is no longer yours. Stop work on it, and ask for a transition."
        )
    if beat.release:
        step.lease = None
        _lose_runner(change, step, "step_released")
    elif not beat.wait:
        if step.lapsed_lease:
            change.record("runner_back", step=step.number)
        step.move("runner_back")
        step.lease.until = change.context.now + step.lease.seconds
    return _in_the_way(change)


def allow_for_outage(change: Change) -> None:
    """No heartbeat can arrive while the server is down, so a runner has a whole lease from its return."""
    step = change.state.run.step if change.state.run else None
    if step and step.lease and step.attended:
        step.lease.until = max(step.lease.until, change.context.answering_since + step.lease.seconds)


def notice_silence(change: Change) -> None:
    step = change.run.step
    if step and step.lease and step.attended and step.lease.until <= change.context.now:
        _lose_runner(change, step, "runner_silent")


def _lose_runner(change: Change, step: Step, how: str) -> None:
    step.move("runner_left")
    change.record(how, step=step.number)
    # A job that always times out would otherwise be woken, and billed, for ever.
    if change.context.policy.wake and can_move(change.state, change.context):
        step.runners_lost += 1
        if step.runners_lost % MOST_RUNNERS_LOST == 0:
            escalations.add_stop(
                change, "escalation", StopRequest(reason=messages.keeps_losing_runners(step))
            )
