"""The orchestrator's API."""

from pydantic import BaseModel, Field

from app.core import checkpoints, course, questions, runs, steps, stops, views
from app.core.course import Obstacle
from app.core.declaration import (
    Ask,
    Checkpoint,
    Heartbeat,
    Link,
    Report,
    RunRequest,
    StopRequest,
    WaitRequest,
)
from app.core.rules import Login, Strict
from app.core.turn import Conflict
from app.service import overview
from app.service.grants import step_token
from app.web.calls import ISSUE, Call, Nothing, Provisional, call
from app.web.problems import Problem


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


@call("GET", f"{ISSUE}/state", returns=views.SteeringState, for_steps=True)
def read_state(call: Call[Nothing]) -> BaseModel:
    """The issue's steering state, for display. Reading takes nothing."""
    snapshot = call.issue()
    state = snapshot.state()
    call.require_open_step(state)
    return views.steering_state(state, call.steering.context(snapshot))


@call("PUT", f"{ISSUE}/run", takes=RunRequest, returns=views.SteeringState)
def put_run(call: Call[RunRequest]) -> BaseModel:
    """Start a run, or attach to the current one."""
    _, state, context = call.change(lambda turn: runs.put_run(turn, call.given))
    return views.steering_state(state, context)


@call("POST", f"{ISSUE}/transition", takes=Report, returns=views.Decision)
def transition(call: Call[Report]) -> BaseModel | Provisional:
    """Report a finished step, and learn what to do next."""
    snapshot = call.issue()
    decision, state, context = call.change(lambda turn: steps.transition(turn, call.given), snapshot)
    shown = views.steering_state(state, context)
    if decision is None:
        return views.DoneDecision(state=shown)
    if isinstance(decision, Obstacle):
        action = "abort" if decision.aborts else "wait"
        stop = views.StopDecision(action=action, reason=decision.reason, clears=decision.clears, state=shown)
        return stop if decision.aborts else Provisional(stop, str(context.key), call.given.wait)
    return views.RunDecision(
        step=decision.step.number,
        phase=decision.step.phase,
        redo=decision.step.redo,
        guidance=decision.guidance,
        answers=views.answers(state),
        token=step_token(snapshot.server.signing_key, context.key, decision.step.number),
        state=shown,
    )


def _halt(found: Obstacle) -> views.Halt:
    action = "stop" if checkpoints.stops_the_agent(found) else "hold"
    return views.Halt(action=action, reason=found.reason, clears=found.clears)


@call("POST", f"{ISSUE}/checkpoint", takes=Checkpoint, returns=views.Signal, for_steps=True)
def checkpoint(call: Call[Checkpoint]) -> BaseModel | Provisional:
    """From inside a step: go on, with any new guidance, or hold, or stop."""
    asked = call.given.model_copy(update={"step": call.grant.step}) if call.grant.step else call.given
    # Not `call.change`: the token of a step that is over must still be told to stop.
    found, _, context = call.steering.change(call.issue(), lambda turn: checkpoints.checkpoint(turn, asked))
    if isinstance(found, str):
        return views.Continue(guidance=found)
    halt = _halt(found)
    return Provisional(halt, str(context.key), asked.wait) if halt.action == "hold" else halt


@call("POST", f"{ISSUE}/heartbeat", takes=Heartbeat, returns=views.Signal)
def heartbeat(call: Call[Heartbeat]) -> BaseModel:
    """Renew or release a step's lease."""
    found = call.change(lambda turn: checkpoints.heartbeat(turn, call.given)).result
    return _halt(found) if found else views.Continue()


@call("PUT", f"{ISSUE}/pull-request", takes=Link, returns=views.SteeringState)
def link_pull_request(call: Call[Link]) -> BaseModel:
    """Let directives typed on a pull request reach this issue's run."""
    snapshot, steering = call.issue(), call.steering
    pull_request = snapshot.key._replace(number=call.given.number)
    for key in (pull_request, steering.store.issues.linked_to(pull_request)):
        other = steering.load(key) if key else None
        if other and other.key != snapshot.key and course.is_unfinished(other.state()):
            raise Conflict(
                "already-linked",
                f"Directives on that pull request already steer #{other.key.number}, which is stopped or unfinished. "
                "Resume, finish or cancel that first.",
            )
    _, state, context = call.change(lambda turn: runs.link_pull_request(turn, call.given), snapshot)
    return views.steering_state(state, context)


@call("GET", f"{ISSUE}/events", takes=EventsQuery, returns=views.Events, for_steps=True)
def read_events(call: Call[EventsQuery]) -> BaseModel:
    """The audit trail, oldest first."""
    snapshot, limit = call.issue(), call.given.limit
    call.require_open_step(snapshot.state())
    events = call.steering.store.issues.events(snapshot.key, call.given.after, limit + 1)
    return views.Events(events=[views.event(event) for event in events[:limit]], more=len(events) > limit)


@call("POST", f"{ISSUE}/questions", takes=Ask, returns=views.QuestionView, for_steps=True)
def ask(call: Call[Ask]) -> BaseModel:
    """Ask a person a question. The same question again, or the same key, returns the first."""
    snapshot, serial = call.issue(), call.steering.store.issues.next_question_serial()
    question, state, context = call.change(lambda turn: questions.ask(turn, call.given, serial), snapshot)
    return views.question(question, state, context)


@call("GET", "/v1/questions/<id>", takes=Waitable, returns=views.QuestionView, for_steps=True)
def read_question(call: Call[Waitable]) -> BaseModel | Provisional:
    """A question of a current run, and its answer once there is one."""
    id_ = call.path["id"].lower()
    if snapshot := call.steering.store.issues.load_asker(id_):
        question, state, context = call.change(
            lambda turn: questions.read(turn, id_), call.permitted(snapshot)
        )
        if question:
            shown = views.question(question, state, context)
            if shown.state == "pending":
                return Provisional(shown, str(context.key), call.given.wait)
            return shown
    raise Problem(404, "unknown-question", "No current run has a question with this id. Ask it again.")


@call("POST", f"{ISSUE}/escalations", takes=StopRequest, returns=views.StopView, for_steps=True)
def escalate(call: Call[StopRequest]) -> BaseModel:
    """Park the run until a person resumes it."""
    return views.stop(call.change(lambda turn: stops.escalate(turn, call.given)).result)


@call("POST", f"{ISSUE}/flags", takes=StopRequest, returns=views.StopView, for_steps=True)
def flag(call: Call[StopRequest]) -> BaseModel:
    """Ask for a look, without stopping."""
    return views.stop(call.change(lambda turn: stops.flag(turn, call.given)).result)


@call("POST", f"{ISSUE}/waits", takes=WaitRequest, returns=views.StopView, for_steps=True)
def declare_wait(call: Call[WaitRequest]) -> BaseModel:
    """Sleep, for a day at most. The third wait in a row becomes an escalation."""
    return views.stop(call.change(lambda turn: stops.declare_wait(turn, call.given)).result)


@call("GET", "/v1/queue", takes=QueueQuery, returns=views.Queue)
def read_queue(call: Call[QueueQuery]) -> BaseModel:
    """What waits on whom, across repositories, most urgent first."""
    return overview.read_queue(
        call.steering, lambda repository: call.grant.covers(repository.id), call.given.login
    )


@call("GET", "/v1/feed", takes=FeedQuery, returns=views.Feed)
def read_feed(call: Call[FeedQuery]) -> BaseModel | Provisional:
    """Runs that can move and have nobody working on them, and issues that were given a start label."""
    asked = call.given
    feed = overview.read_feed(
        call.steering, lambda repository: call.grant.covers(repository.id), asked.after, asked.pipeline
    )
    return feed if feed.items else Provisional(feed, "feed", asked.wait)
