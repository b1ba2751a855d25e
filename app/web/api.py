"""The orchestrator's API."""

import time
from hashlib import sha256
from typing import Any

from pydantic import BaseModel, Field

from app import core
from app.core import Obstacle
from app.core.model.change import Context
from app.core.model.pipeline import (
    Ask,
    Checkpoint,
    Heartbeat,
    Link,
    Report,
    RunRequest,
    StopRequest,
    WaitRequest,
)
from app.core.model.policy import Login, Strict
from app.core.model.state import IssueState
from app.core.model.teams import teams_in
from app.core.present import api_models
from app.service import overview
from app.service.grants import step_token
from app.store.snapshots import Snapshot
from app.web.backend import backend
from app.web.calls import ISSUE, Call, Nothing, Provisional, call
from app.web.derived import Derived
from app.web.problems import Problem

# Seconds for which a transition waits while its issue is read, even if it asked for no wait.
_WAIT_FOR_A_READ = 5


class Waitable(Strict):
    wait: float = Field(0, ge=0, allow_inf_nan=False)


class FeedQuery(Waitable):
    after: int = Field(0, ge=0, lt=2**53)
    pipeline: str | None = None


class EventsQuery(Strict):
    after: int = Field(0, ge=0, lt=2**53)
    limit: int = Field(1000, ge=1, le=5000)


class QueueQuery(Strict):
    login: Login | None = Field(None, alias="for")


@call("GET", f"{ISSUE}/state", returns=api_models.SteeringState, for_steps=True)
def read_state(call: Call[Nothing]) -> BaseModel:
    """The issue's steering state, for display. Reading takes nothing."""
    snapshot = call.issue()
    state = snapshot.state()
    call.require_open_step(state)
    return api_models.steering_state(state, call.steering.context(snapshot))


def _issue_knowing(call: Call[Any], teams: frozenset[str]) -> Snapshot:
    """The issue, once GitHub has been asked about those of the teams that it has not confirmed lately."""
    snapshot = call.issue()
    if teams and (doubted := call.steering.context(snapshot).teams.doubted(teams, time.time())):
        backend().read_teams(frozenset(doubted))
        return call.steering.load(snapshot.key)
    return snapshot


@call("PUT", f"{ISSUE}/run", takes=RunRequest, returns=api_models.SteeringState)
def put_run(call: Call[RunRequest]) -> BaseModel:
    """Start a run, or attach to the current one."""
    snapshot = _issue_knowing(call, call.given.teams)
    _, state, context = call.change(lambda change: core.put_run(change, call.given), snapshot)
    return api_models.steering_state(state, context)


@call("POST", f"{ISSUE}/transition", takes=Report, returns=api_models.Decision)
def transition(call: Call[Report]) -> BaseModel | Provisional:
    """Report a finished step, and learn what to do next."""
    snapshot = call.issue()
    (decision, state, context), awaits_read = call.steering.change_once_read(
        snapshot, lambda change: core.transition(change, call.given)
    )
    shown = api_models.steering_state(state, context)
    if decision is None:
        return api_models.DoneDecision(state=shown)
    if isinstance(decision, Obstacle):
        action = "abort" if decision.aborts else "wait"
        stop = api_models.StopDecision(
            action=action, reason=decision.reason, clears=decision.clears, detail=decision.detail, state=shown
        )
        wait = max(call.given.wait, _WAIT_FOR_A_READ if awaits_read and decision.reason == "syncing" else 0)
        return stop if decision.aborts else Provisional(stop, str(context.key), wait)
    return api_models.RunDecision(
        step=decision.step.number,
        phase=decision.step.phase,
        redo=decision.step.redo,
        task=decision.task,
        approved=api_models.approved(decision.run),
        guidance=decision.guidance,
        answers=api_models.answers(state),
        token=step_token(snapshot.server.signing_key, context.key, decision.step.number),
        state=shown,
    )


def _halt(found: Obstacle) -> api_models.Halt:
    action = "stop" if found.stops_the_agent else "hold"
    return api_models.Halt(action=action, reason=found.reason, clears=found.clears, detail=found.detail)


@call("POST", f"{ISSUE}/checkpoint", takes=Checkpoint, returns=api_models.Signal, for_steps=True)
def checkpoint(call: Call[Checkpoint]) -> BaseModel | Provisional:
    """From inside a step: go on, with any new guidance, or hold, or stop."""
    asked = call.given.model_copy(update={"step": call.grant.step}) if call.grant.step else call.given
    # Not `call.change`: the token of a step that is over must still be told to stop.
    found, _, context = call.steering.change(call.issue(), lambda change: core.checkpoint(change, asked))
    answer = api_models.Continue(guidance=found) if isinstance(found, str) else _halt(found)
    said = found if isinstance(found, str) else found.reason
    waits = asked.after == sha256(said.encode()).hexdigest() if asked.after else answer.action == "hold"
    return Provisional(answer, str(context.key), asked.wait) if waits else answer


@call("POST", f"{ISSUE}/heartbeat", takes=Heartbeat, returns=api_models.Signal)
def heartbeat(call: Call[Heartbeat]) -> BaseModel | Provisional:
    """Renew or release a step's lease, or wait until the step is told to stop."""
    beat = call.given
    found, _, context = call.change(lambda change: core.heartbeat(change, beat))
    answer = _halt(found) if found else api_models.Continue()
    return (
        answer
        if beat.release or answer.action == "stop"
        else Provisional(answer, str(context.key), beat.wait)
    )


@call("PUT", f"{ISSUE}/pull-request", takes=Link, returns=api_models.SteeringState)
def link_pull_request(call: Call[Link]) -> BaseModel:
    """Let directives typed on a pull request reach this issue's run."""
    _, state, context = call.steering.link(call.issue(), call.given.number)
    return api_models.steering_state(state, context)


@call("GET", f"{ISSUE}/events", takes=EventsQuery, returns=api_models.Events, for_steps=True)
def read_events(call: Call[EventsQuery]) -> BaseModel:
    """The audit trail, oldest first."""
    snapshot, limit = call.issue(), call.given.limit
    call.require_open_step(snapshot.state())
    events = call.steering.events(snapshot.key, call.given.after, limit + 1)
    return api_models.Events(
        events=[api_models.event(event) for event in events[:limit]], more=len(events) > limit
    )


@call("POST", f"{ISSUE}/questions", takes=Ask, returns=api_models.QuestionView, for_steps=True)
def ask(call: Call[Ask]) -> BaseModel:
    """Ask a person a question. The same question again, or the same key, returns the first."""
    snapshot, serial = (
        _issue_knowing(call, teams_in(call.given.respondents or ())),
        call.steering.next_serial(),
    )
    question, state, context = call.change(lambda change: core.ask(change, call.given, serial), snapshot)
    return api_models.question(question, state, context)


@call("GET", "/v1/questions/<id>", takes=Waitable, returns=api_models.QuestionView, for_steps=True)
def read_question(call: Call[Waitable]) -> BaseModel | Provisional:
    """A question of a current run, and its answer once there is one."""
    id_ = call.path["id"].lower()
    if snapshot := call.steering.find_asker(id_):
        question, state, context = call.change(
            lambda change: core.read_question(change, id_), call.permitted(snapshot)
        )
        if question:
            shown = api_models.question(question, state, context)
            if shown.state == "pending":
                return Provisional(shown, str(context.key), call.given.wait)
            return shown
    raise Problem(404, "unknown-question", "No current run has a question with this id. Ask it again.")


@call("POST", f"{ISSUE}/escalations", takes=StopRequest, returns=api_models.StopView, for_steps=True)
def escalate(call: Call[StopRequest]) -> BaseModel:
    """Park the run until a person resumes it."""
    return api_models.stop(call.change(lambda change: core.escalate(change, call.given)).result)


@call("POST", f"{ISSUE}/flags", takes=StopRequest, returns=api_models.StopView, for_steps=True)
def flag(call: Call[StopRequest]) -> BaseModel:
    """Ask for a look, without stopping."""
    return api_models.stop(call.change(lambda change: core.flag(change, call.given)).result)


@call("POST", f"{ISSUE}/waits", takes=WaitRequest, returns=api_models.StopView, for_steps=True)
def declare_wait(call: Call[WaitRequest]) -> BaseModel:
    """Sleep, for a day at most. The third wait in a row becomes an escalation."""
    return api_models.stop(call.change(lambda change: core.declare_wait(change, call.given)).result)


def _queued(state: IssueState, context: Context) -> list[overview.Queued]:
    return overview.queued(state, context, backend().steering.settings.github_web_url)


@call("GET", "/v1/queue", takes=QueueQuery, returns=api_models.Queue)
def read_queue(call: Call[QueueQuery]) -> BaseModel:
    """What waits on whom, across repositories, most urgent first."""
    listing, shows = call.store.listings.newest("queue"), call.steering.settings.shows
    visible = {each.id for each in listing.repositories if shows(each) and call.grant.covers(each.id)}
    shown = [each for each in reversed(listing.issues) if each.repository.id in visible]
    # The items hold agents' whole texts.
    (derived := Derived(listing, _queued)).forget_the_unlisted()
    found = derived.of(shown)
    items = (item for each in shown for item in found.get(each.issue, ()))
    return overview.queue_of(listing.server, items, call.given.login)


@call("GET", f"{ISSUE}/queue", takes=QueueQuery, returns=api_models.Queue)
def read_issue_queue(call: Call[QueueQuery]) -> BaseModel:
    """The queue's items for one issue."""
    snapshot = call.issue()
    items = _queued(snapshot.state(), call.steering.context(snapshot))
    return overview.queue_of(snapshot.server, items, call.given.login)


@call("GET", "/v1/feed", takes=FeedQuery, returns=api_models.Feed)
def read_feed(call: Call[FeedQuery]) -> BaseModel | Provisional:
    """Runs that can move and have nobody working on them, and issues that were given a start label."""
    asked = call.given
    feed = overview.read_feed(
        call.steering,
        backend().store.listings,
        lambda repository: call.grant.covers(repository.id),
        asked.after,
        asked.pipeline,
    )
    return feed if feed.items else Provisional(feed, "feed", asked.wait)
