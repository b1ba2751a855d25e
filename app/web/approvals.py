"""The API's calls for action approvals."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app import core
from app.core.model.change import Context
from app.core.model.pipeline import Confirm
from app.core.model.state import ActionApproval
from app.core.present.api_models import moment
from app.web.api import Waitable
from app.web.calls import ISSUE, Call, Provisional, call
from app.web.problems import Problem


class ApprovalView(BaseModel):
    id: str
    state: Literal["pending", "approved", "rejected", "abandoned"]
    issue: str
    step: int
    summary: str
    by: str | None
    note: str | None
    deadline: datetime
    expired: bool = Field(description="It was abandoned because nobody decided in time.")


def _view(record: ActionApproval, context: Context) -> ApprovalView:
    said = record.said
    return ApprovalView(
        id=record.id,
        state=record.state,
        issue=context.issue,
        step=record.step,
        summary=record.summary,
        by=said.by if said else None,
        note="\n\n".join(filter(None, (said.prose, said.text))) or None if said else None,
        deadline=moment(record.deadline),
        expired=record.expired,
    )


@call("POST", f"{ISSUE}/approvals", takes=Confirm, returns=ApprovalView, for_steps=True)
def confirm(call: Call[Confirm]) -> BaseModel:
    """Ask for leave to do one thing, once. Only the same key in the same step returns an earlier request."""
    snapshot, serial = call.issue(), call.steering.next_serial()
    record, _, context = call.change(lambda change: core.confirm(change, call.given, serial), snapshot)
    return _view(record, context)


@call("GET", "/v1/approvals/<id>", takes=Waitable, returns=ApprovalView, for_steps=True)
def read_approval(call: Call[Waitable]) -> BaseModel | Provisional:
    """An action approval of a current run, and its decision once the step may act on it."""
    id_ = call.path["id"].lower()
    if snapshot := call.steering.find_asker(id_):
        record, _, context = call.change(
            lambda change: core.read_approval(change, id_, call.grant.step), call.permitted(snapshot)
        )
        if record:
            shown = _view(record, context)
            return (
                Provisional(shown, str(context.key), call.given.wait) if shown.state == "pending" else shown
            )
    raise Problem(404, "unknown-approval", "No current step has an action approval with this id. Ask anew.")
