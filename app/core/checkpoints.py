"""Steering inside a step: the agent's checkpoints and the runner's heartbeats."""

from app.core import course, stops, wording
from app.core.briefing import brief
from app.core.course import Obstacle
from app.core.declaration import Checkpoint, Heartbeat, StopRequest
from app.core.state import Step
from app.core.steps import deliver_stop
from app.core.turn import Conflict, Turn

MOST_RUNNERS_LOST = 3
SUPERSEDED = Obstacle("superseded")
# An agent may work on while its question is open: it needs its tools even to wait for the answer.
_HOLDS = frozenset({"paused", "syncing", "hold", "escalation", "timed_out"})


def stops_the_agent(found: Obstacle) -> bool:
    return found.aborts or found == SUPERSEDED


def _in_the_way(turn: Turn) -> Obstacle | None:
    found = course.obstacle(turn.state, turn.context)
    if found and (found.aborts or found.reason in _HOLDS):
        return found
    return course.sleep(turn.run, turn.context)


def _open_step(turn: Turn, number: int | None) -> Step | None:
    step = turn.run.step
    return step if step and number in (None, step.number) else None


def checkpoint(turn: Turn, asked: Checkpoint) -> Obstacle | str:
    """What holds or stops the agent, or else the fenced text that it has not had yet."""
    turn.attended = True
    step, found = _open_step(turn, asked.step), _in_the_way(turn)
    if step is None:
        return found if found and found.aborts else SUPERSEDED
    if not turn.run.checked_in:
        turn.run.checked_in = True
        turn.record("agent_checked_in", step=step.number)
    if found:
        deliver_stop(turn, found)
        if found.aborts:
            step.stopped, step.attended = True, step.attended and step.lease is not None
        return found
    if asked.guidance != "new":
        return brief(turn, step) if asked.guidance == "all" else ""
    if asked.key is not None and asked.key == step.checkpoint_key:
        return step.checkpoint_text
    text = brief(turn, step, only_news=True)
    if text and asked.key:
        step.checkpoint_key, step.checkpoint_text = asked.key, text
    return text


def heartbeat(turn: Turn, beat: Heartbeat) -> Obstacle | None:
    turn.attended = not beat.release
    step = _open_step(turn, beat.step)
    if step is None or step.lease is None or step.lease.runner != beat.runner:
        if beat.release:
            return _in_the_way(turn)
        raise Conflict(
            "lease-lost", f"Step {beat.step} is no longer yours. Stop work on it, and ask for a transition."
        )
    if beat.release:
        step.lease = None
        _lose_runner(turn, step, "step_released")
    else:
        if step.lease.lapsed:
            turn.record("runner_back", step=step.number)
        step.attended, step.lease.lapsed = True, False
        step.lease.until = turn.context.now + step.lease.seconds
    return _in_the_way(turn)


def notice_silence(turn: Turn) -> None:
    step = turn.run.step
    if step and step.lease and not step.lease.lapsed and step.lease.until <= turn.context.now:
        step.lease.lapsed = True
        _lose_runner(turn, step, "runner_silent")


def _lose_runner(turn: Turn, step: Step, how: str) -> None:
    step.attended = False
    turn.record(how, step=step.number)
    # A job that always times out would otherwise be woken, and billed, for ever.
    if turn.context.rules.wake and course.can_move(turn.state, turn.context):
        step.runners_lost += 1
        if step.runners_lost % MOST_RUNNERS_LOST == 0:
            stops.add_stop(turn, "escalation", StopRequest(reason=wording.keeps_losing_runners(step)))
