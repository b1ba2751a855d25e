"""The API's calls for a step's activity."""

import time
from datetime import datetime

from pydantic import BaseModel, Field

from app.core import activity
from app.core.model.pipeline import Name, StepNumber
from app.core.model.policy import Strict
from app.core.present.api_models import moment
from app.store.activity import topic
from app.web.calls import ISSUE, Call, Provisional, call


class ActivityPost(Strict):
    step: StepNumber | None = None
    text: str = ""
    # The tool that now runs. Empty says that none does, and null leaves it as it was.
    tool: str | None = None
    key: Name | None = None


class Posted(BaseModel):
    cursor: int


class ActivityQuery(Strict):
    step: int | None = Field(None, ge=0, lt=2**53)
    after: int = Field(0, ge=0, lt=2**53)
    wait: float = Field(0, ge=0, allow_inf_nan=False)


class ActivityView(BaseModel):
    step: int | None
    text: str
    cursor: int
    skipped: int
    tool: str | None
    at: datetime | None
    steps: list[int]


@call("POST", f"{ISSUE}/activity", takes=ActivityPost, returns=Posted, for_steps=True)
def post_activity(call: Call[ActivityPost]) -> BaseModel:
    """Add to the open step's log, of which only the end is kept."""
    snapshot, given = call.issue(), call.given
    call.require_open_step(state := snapshot.state())
    cursor = call.store.activity.post(
        snapshot.key,
        activity.step_to_log(state, given.step),
        activity.log_text(given.text),
        tool=None if given.tool is None else activity.tool_name(given.tool),
        key=given.key,
        at=time.time(),
        quiet_after=activity.QUIET_AFTER,
    )
    return Posted(cursor=cursor)


@call("GET", f"{ISSUE}/activity", takes=ActivityQuery, returns=ActivityView, for_steps=True)
def read_activity(call: Call[ActivityQuery]) -> BaseModel | Provisional:
    """A step's log, by default the latest. `wait` holds until it grows or a later step has one."""
    snapshot, asked = call.issue(), call.given
    call.require_open_step(state := snapshot.state())
    log = call.store.activity.read(snapshot.key, asked.step, asked.after)
    shown = ActivityView(
        step=log.step,
        text=log.text,
        cursor=log.cursor,
        skipped=log.skipped,
        tool=log.tool and activity.running_tool(state, call.steering.context(snapshot)),
        at=None if log.at is None else moment(log.at),
        steps=log.steps,
    )
    if log.text or max(log.steps, default=0) > (log.step or 0):
        return shown
    return Provisional(shown, topic(snapshot.key), asked.wait)
