"""What a step shows of its work. The log is kept beside the state: rules know only its latest post."""

import re

from app.core.model.activity import Activity
from app.core.model.change import Change, Conflict, Context
from app.core.model.state import IssueState
from app.core.requests.obstacles import own_obstacle
from app.core.text.escape import ellipsized, printable

QUIET_AFTER = 30 * 60
_LONGEST_TOOL = 80
# A terminal's colours and cursor movements.
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


def step_to_log(state: IssueState, named: int | None) -> int:
    step = state.run.step if state.run else None
    if step is None or named not in (None, step.number):
        standing = f"step {step.number} is open" if step else "no step is open"
        raise Conflict("stale-step", f"Only the open step has activity, and {standing}.")
    return step.number


def log_text(text: str) -> str:
    return printable(_ESCAPES.sub("", text))


def tool_name(text: str) -> str:
    name = " ".join(log_text(text[: 10 * _LONGEST_TOOL]).split())
    return ellipsized(name, _LONGEST_TOOL)


def _latest(state: IssueState, context: Context) -> Activity | None:
    """The latest post, if somebody is working on its step."""
    step, latest = state.run.step if state.run else None, context.activity
    return latest if step and step.attended and latest and latest.step == step.number else None


def running_tool(state: IssueState, context: Context) -> str | None:
    latest = _latest(state, context)
    return latest.tool or None if latest else None


def turns_quiet(state: IssueState, context: Context) -> float | None:
    """When the open step counts as quiet, unless it posts first. One that never has is not expected to."""
    latest, step = _latest(state, context), state.run.step if state.run else None
    if latest is None or step is None or step.waiting:
        return None
    return max(latest.at, step.free_since) + QUIET_AFTER


def notice_quiet(change: Change) -> None:
    state, context = change.state, change.context
    step = change.run.step
    if step is None or context.activity is None or context.activity.step != step.number:
        return
    was_waiting, step.waiting = step.waiting, not step.attended or own_obstacle(state, context) is not None
    if was_waiting and not step.waiting:
        step.free_since = context.now
    turns, was_quiet = turns_quiet(state, context), step.quiet_since is not None
    step.quiet_since = turns - QUIET_AFTER if turns is not None and turns <= context.now else None
    if was_quiet != (step.quiet_since is not None):
        change.record("quiet_ended" if was_quiet else "step_quiet", step=step.number)
