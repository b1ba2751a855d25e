"""Each call of the API, written once for both clients.

`wait` is a number of seconds, with no upper limit, or True for as long as it takes.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar
from urllib.parse import quote

from steersman import report
from steersman.api import FOREVER, Api, Plan, R
from steersman.errors import Aborted, BadInput, Parked, SteersmanError
from steersman.issue import Issue
from steersman.values import (
    Activity,
    AnswerType,
    Approval,
    Checkpoint,
    Decision,
    Event,
    EventPage,
    Evidence,
    Feed,
    Fresh,
    Phase,
    Posted,
    PullRequest,
    Question,
    Queue,
    SteeringState,
    Stop,
)

if TYPE_CHECKING:
    from datetime import datetime, timedelta

Asked = TypeVar("Asked", Question, Approval)
# More than the server keeps of a step.
_LONGEST_POST = 140_000
_ABORT_REASONS = ("operator-abort", "cancelled", "issue-closed")


def state(api: Api, issue: str) -> Plan[SteeringState]:
    """The issue's state, for display. Reading takes nothing."""
    return api._call(SteeringState, "GET", f"{Issue(issue).path}/state")


def start(
    api: Api,
    issue: str,
    phases: Sequence[str | Phase] | None = None,
    *,
    budget: float | None = None,
    approve_each_step: bool = False,
    pipeline: str | None = None,
    fresh: Fresh = False,
    on_changes_requested: str | None = None,
    ends_on_merge: bool = False,
    max_loops: int | None = None,
) -> Plan[SteeringState]:
    """Start a run, or attach to the current one. `fresh` starts another once that is done or cancelled."""
    path = f"{Issue(issue).path}/run"
    declared = {
        "phases": _listed("phases", phases),
        "budget": budget,
        "approve_each_step": approve_each_step or None,
        "pipeline": pipeline,
        "fresh": fresh or None,
        "on_changes_requested": on_changes_requested,
        "ends_on_merge": ends_on_merge or None,
        "max_loops": max_loops,
    }
    return api._call(SteeringState, "PUT", path, declared)


def transition(
    api: Api,
    issue: str,
    *,
    finished: int | None = None,
    next: str | None = None,
    max_loops: int | None = None,
    feedback: str | None = None,
    cost: float | None = None,
    attempt: str | None = None,
    evidence: Evidence | None = None,
    wait: float = 0,
    sync_wait: float = 0,
    runner: str | None = None,
    lease: float | None = None,
) -> Plan[Decision]:
    """Report a finished step, if any, and learn what happens next.

    Without `finished`, `cost` is what an unfinished attempt spent, and counts once for each `attempt`.
    With `next`, `feedback` tells the next step why, and `max_loops` limits this phase's goings-back in a row.
    `sync_wait` is a further wait, for as long as the reason is `syncing`.
    """
    path, until = f"{Issue(issue).path}/transition", _deadline(wait)
    claim = {"runner": runner, "lease": lease}
    # Sent until it is answered and no longer: during a long wait another runner may make it stale.
    unsent = {"finished": finished, "next": next, "cost": cost, "attempt": attempt, "evidence": evidence}
    unsent |= {"max_loops": max_loops, "feedback": feedback and feedback[-_LONGEST_POST:]}

    def ask_once(until: float) -> Plan[Decision]:
        decision = yield from api._call(Decision, "POST", path, unsent | claim, until=until, hold=True)
        unsent.clear()
        unsent["next"] = next if finished is None else None
        return decision

    decision = yield from _poll(lambda: ask_once(until), lambda decision: decision.action == "wait", until)
    if decision.reason == "syncing" and sync_wait:
        # In short holds, since the server would hold on through whatever reason comes next.
        decision = yield from _poll(
            lambda: ask_once(_deadline(0.5)),
            lambda decision: decision.reason == "syncing",
            _deadline(sync_wait),
        )
    return decision


def checkpoint(
    api: Api,
    issue: str,
    *,
    step: int | None = None,
    guidance: Literal["new", "all", "none"] = "new",
    key: str | None = None,
    wait: float = 0,
    after: Checkpoint | None = None,
) -> Plan[Checkpoint]:
    """Ask, at a safe point inside a step, whether to continue, hold or stop, and receive new guidance.

    `wait` waits out a hold. With `after`, an earlier answer, it waits for any answer but that one.
    """
    path, until = f"{Issue(issue).path}/checkpoint", _deadline(wait)
    known = after and after.digest

    def unsettled(answer: Checkpoint) -> bool:
        return answer.digest == known if known else answer.action == "hold"

    def attempt() -> Plan[Checkpoint]:
        # With a key, a retry receives the guidance that a lost response carried.
        fields = {"step": _step(api, step), "guidance": guidance, "key": key or unique(), "after": known}
        return api._call(Checkpoint, "POST", path, fields, until=until, hold=True)

    try:
        answer = yield from _poll(attempt, unsettled, until)
    except SteersmanError:
        _hold(api, issue, True)
        raise
    _hold(api, issue, answer.action == "hold")
    if answer.action == "stop":
        _interrupt(api, issue, answer.reason)
    return answer


def heartbeat(
    api: Api,
    issue: str,
    *,
    step: int | None = None,
    runner: str | None = None,
    release: bool = False,
    wait: float = 0,
) -> Plan[Checkpoint]:
    """Renew a step's lease, or give it up. A Conflict `lease-lost` means that the step is no longer yours.

    With `wait` it waits for a stop instead, so go on sending heartbeats without it.
    """
    fields = {"step": _step(api, step), "runner": runner or api.runner, "release": release or None}
    path, until = f"{Issue(issue).path}/heartbeat", _deadline(wait)
    answer = yield from _poll(
        lambda: api._call(Checkpoint, "POST", path, fields, until=until, hold=True),
        lambda answer: not release and answer.action != "stop",
        until,
    )
    if api.open_step and (release or answer.action == "stop"):
        api.open_step.leave_unfinished()
    return answer


def ask(
    api: Api,
    issue: str,
    question: str,
    *,
    reason: str | None = None,
    type: AnswerType | None = None,
    options: Sequence[str] | None = None,
    other: bool = False,
    schema: dict[str, Any] | None = None,
    respondents: Sequence[str] | None = None,
    ttl: float | None = None,
    default: Any = None,
    key: str | None = None,
    wait: float | None = None,
) -> Plan[Question]:
    """Ask a person. `options` imply a choice, and `schema` an object. `other` allows words beside the options.

    Without `wait`, this returns once the question is answered, has timed out or was abandoned for a redo. It
    raises Aborted if it was abandoned otherwise, and Parked in a run that does not wait. With `wait`, it
    returns it in any state.
    """
    fields = {
        "question": question,
        "reason": reason,
        "type": type or ("choice" if options else "object" if schema is not None else None),
        "options": _listed("options", options),
        "other": other or None,
        "schema": schema,
        "respondents": _listed("respondents", respondents),
        "ttl": ttl,
        "default": default,
        "key": key,
    }
    until = _deadline(api.waits if wait is None else wait)
    asked = yield from api._call(Question, "POST", f"{Issue(issue).path}/questions", fields, until=until)
    if asked.state == "pending" and time.monotonic() < until:
        asked = yield from _settled(api, Question, asked.id, until)
    if asked.state == "abandoned":
        _interrupt(api, issue, "question abandoned")
        if wait is None:
            yield from _raise_unless_redone(api, issue)
    if asked.state == "pending" and wait is None:
        _interrupt(api, issue, "question")
        raise Parked(issue, "question", f"/answer {asked.id} <value>")
    return asked


def question(api: Api, id: str, *, wait: float = 0) -> Plan[Question]:
    """A question that was asked earlier."""
    return _settled(api, Question, id, _deadline(wait))


def confirm(
    api: Api, issue: str, summary: str, *, key: str | None = None, wait: float | None = None
) -> Plan[Approval]:
    """Ask a person for leave to do one thing, once. The result is true only if they gave it.

    Only the same `key` in the same step finds an earlier request. Without `wait`, this returns and raises
    as `ask` does.
    """
    if wait is None and not api.waits and not key:
        raise BadInput("A run that does not wait needs a `key`, by which it finds the decision later.")
    if api.masks and isinstance(summary, str):
        from steersman.masking import check_approvable

        check_approvable(summary)
    fields, until = (
        {"summary": summary, "key": key or unique()},
        _deadline(api.waits if wait is None else wait),
    )
    asked = yield from api._call(Approval, "POST", f"{Issue(issue).path}/approvals", fields, until=until)
    if asked.state == "pending" and time.monotonic() < until:
        asked = yield from _settled(api, Approval, asked.id, until)
    if asked.state == "abandoned" and not asked.expired:
        _interrupt(api, issue, "action abandoned")
        if wait is None:
            yield from _raise_unless_redone(api, issue)
    if asked.state == "pending" and wait is None:
        _interrupt(api, issue, "action")
        raise Parked(issue, "action", f"/approve {asked.id}")
    return asked


def approval(api: Api, id: str, *, wait: float = 0) -> Plan[Approval]:
    """An action approval that was asked for earlier."""
    return _settled(api, Approval, id, _deadline(wait))


def escalate(api: Api, issue: str, reason: str, *, key: str | None = None) -> Plan[Stop]:
    """Park the run until a person's /resume. The open step is then offered again."""
    stop = yield from _stop(api, issue, "escalations", reason, key)
    _interrupt(api, issue, "escalation")
    return stop


def flag(api: Api, issue: str, reason: str, *, key: str | None = None) -> Plan[Stop]:
    """Ask for a look, without stopping."""
    return _stop(api, issue, "flags", reason, key)


def declare_wait(
    api: Api, issue: str, reason: str, *, until: datetime | timedelta | str, key: str | None = None
) -> Plan[Stop]:
    """Put the run to sleep until a time, or for a time. The open step is then offered again."""
    from datetime import UTC, datetime, timedelta

    if isinstance(until, timedelta):
        until = datetime.now(UTC) + until
    if isinstance(until, datetime):
        until = until.astimezone(UTC).isoformat()
    stop = yield from _stop(api, issue, "waits", reason, key, until)
    _interrupt(api, issue, stop.kind)
    return stop


def link(api: Api, issue: str, pull_request: int | str) -> Plan[SteeringState]:
    """Let directives typed on that pull request reach this issue's run."""
    named = Issue(issue)
    return api._call(
        SteeringState, "PUT", f"{named.path}/pull-request", {"number": named.sibling(pull_request)}
    )


def open_pull_request(
    api: Api,
    issue: str,
    branch: str,
    *,
    title: str | None = None,
    body: str | None = None,
    commit: str | None = None,
) -> Plan[PullRequest]:
    """Have the App open a pull request from a branch that you have pushed, or update it, and link it."""
    fields = {"branch": branch, "title": title, "body": body and body[:_LONGEST_POST], "commit": commit}
    return api._call(PullRequest, "POST", f"{Issue(issue).path}/pull-request", fields)


def events(api: Api, issue: str, *, after: int = 0) -> Plan[list[Event]]:
    """The whole audit trail after that sequence number, oldest first."""
    found: list[Event] = []
    while True:
        page = yield from api._call(EventPage, "GET", f"{Issue(issue).path}/events", {"after": after})
        found += page.events
        if not (page.more and page.events):
            return found
        after = found[-1].seq


def post_activity(
    api: Api,
    issue: str,
    text: str = "",
    *,
    tool: str | None = None,
    step: int | None = None,
    key: str | None = None,
) -> Plan[None]:
    """Add to the open step's log. `tool` names the tool that now runs, and "" says that none does."""
    fields = {"step": _step(api, step), "text": text[-_LONGEST_POST:], "tool": tool, "key": key or unique()}
    yield from api._call(Posted, "POST", f"{Issue(issue).path}/activity", fields)


def activity(
    api: Api, issue: str, *, step: int | None = None, after: int = 0, wait: float = 0
) -> Plan[Activity]:
    """A step's log, by default the latest. Pass its `step`, and its `cursor` as `after`, to wait for more."""
    path, until = f"{Issue(issue).path}/activity", _deadline(wait)
    return _poll(
        lambda: api._call(Activity, "GET", path, {"step": step, "after": after}, until=until, hold=True),
        lambda log: not log.text and log.next_step is None,
        until,
    )


def queue(api: Api, login: str | None = None, *, issue: str | None = None) -> Plan[Queue]:
    """What waits on people, or on one of them, most urgent first."""
    path = f"{Issue(issue).path if issue else '/v1'}/queue"
    return api._call(Queue, "GET", path, {"for": login and login.strip().removeprefix("@")})


def feed(api: Api, *, after: int = 0, pipeline: str | None = None, wait: float = 0) -> Plan[Feed]:
    """A page of what can move and has nobody working on it. Pass its `cursor` as `after` for the next."""
    fields, until = {"after": after, "pipeline": pipeline}, _deadline(wait)
    return _poll(
        lambda: api._call(Feed, "GET", "/v1/feed", fields, until=until, hold=True),
        lambda page: not page.items and page.cursor <= after,
        until,
    )


def _poll(attempt: Callable[[], Plan[R]], unsettled: Callable[[R], bool], until: float) -> Plan[R]:
    while True:
        began = time.monotonic()
        answer = yield from attempt()
        now = time.monotonic()
        if now >= until or not unsettled(answer):
            return answer
        # A server that is shutting down, or has no room to hold a request, answers at once.
        if now < began + 0.25:
            yield min(0.25, until - now)


def _settled(api: Api, shape: type[Asked], id: str, until: float) -> Plan[Asked]:
    path = f"/v1/{shape.__name__.lower()}s/{quote(id.strip(), safe='')}"
    return _poll(
        lambda: api._call(shape, "GET", path, until=until, hold=True),
        lambda asked: asked.state == "pending",
        until,
    )


def _raise_unless_redone(api: Api, issue: str) -> Plan[None]:
    """For a request that was abandoned. After a redo the run goes on, and so must the caller's loop."""
    now = yield from state(api, issue)
    if now.waiting and now.waiting.reason in _ABORT_REASONS:
        raise Aborted(issue, now.waiting.reason, now.waiting.clears)
    if not now.redo_phase:
        raise Aborted(issue, "abandoned")


def _stop(
    api: Api, issue: str, kind: str, reason: str, key: str | None, until: str | None = None
) -> Plan[Stop]:
    fields = {"reason": reason, "key": key or unique(), "until": until}
    return api._call(Stop, "POST", f"{Issue(issue).path}/{kind}", fields)


def _interrupt(api: Api, issue: str, why: str) -> None:
    if api.open_step:
        api.open_step.leave_unfinished()
    report.leave_unfinished(issue, why)


def _hold(api: Api, issue: str, held: bool) -> None:
    if api.open_step:
        api.open_step.held = held
    report.set_held(issue, held)


def _step(api: Api, step: int | None) -> int | None:
    return api.open_step.step if step is None and api.open_step else step


def _deadline(wait: float) -> float:
    if not wait >= 0:
        raise BadInput(f"`wait` is a number of seconds or True, not {wait!r}.")
    return FOREVER if wait is True else time.monotonic() + wait


def _listed(name: str, values: Sequence[object] | None) -> list[object] | None:
    if isinstance(values, str):
        raise BadInput(f"`{name}` is a list, such as [{values!r}], not one string.")
    return None if values is None else list(values)


def unique() -> str:
    return os.urandom(12).hex()
