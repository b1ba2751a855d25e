"""What a run spent its time on, read from the audit trail."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from app.core.model.change import Event
from app.core.model.state import IssueState, Run
from app.core.requests.queue import unsettled
from app.core.runs.status import is_over, is_unfinished

SpanKind = Literal["step", "redo", "paused", "abort", "question", "approval", "escalation", "sleep"]

_WAITS: dict[str, SpanKind] = {
    "question_asked": "question",
    "approval_requested": "approval",
    "escalation": "escalation",
    "declared_wait": "sleep",
}
_STEP_ENDINGS = ("step_finished", "step_stopped", "step_abandoned")
_STOPS: dict[object, SpanKind] = {"pause": "paused", "abort": "abort"}


@dataclass(slots=True)
class Span:
    kind: SpanKind
    start: float
    # None while it lasts.
    end: float | None = None
    phase: str | None = None
    abandoned: bool = False


@dataclass(slots=True)
class Timeline:
    start: float
    end: float
    over: bool
    spans: list[Span] = field(default_factory=list)
    directives: list[Event] = field(default_factory=list)


def timeline(state: IssueState, run: Run, events: Sequence[Event], now: float) -> Timeline:
    """`events` are the newest of the trail, oldest first. They may begin before the run, or within it."""
    starts = [index for index, event in enumerate(events) if event.kind == "run_started"]
    own = events[starts[-1] :] if starts else events
    over = is_over(state, run)
    start = own[0].at if own else run.started_at
    endings = (event.at for event in reversed(own) if event.kind == "run_done" or _verb(event) == "cancel")
    end = max(start, next(endings, state.touched_at) if over else now)
    spans = [*_steps(own), *_waits(state, own), *_stops(state, events)]
    for span in spans:
        if over:
            span.end = min(end if span.end is None else span.end, end)
        span.start = max(span.start, start)
    within = [span for span in spans if span.end is None or span.end >= span.start]
    said = [event for event in own if _verb(event) not in (None, "status", "help") and event.at <= end]
    return Timeline(start, end, over, sorted(within, key=lambda span: span.start), said)


def _verb(event: Event) -> object:
    accepted = event.kind == "directive" and event.detail.get("outcome") == "accepted"
    return event.detail["verb"] if accepted else None


def _steps(events: Sequence[Event]) -> list[Span]:
    steps: dict[object, Span] = {}
    for event in events:
        number = event.detail.get("step")
        if event.kind == "step_started":
            kind: SpanKind = "redo" if event.detail.get("redo") else "step"
            steps[number] = Span(kind, event.at, phase=str(event.detail["phase"]))
        elif event.kind in _STEP_ENDINGS and (step := steps.get(number)) and step.end is None:
            step.end, step.abandoned = event.at, event.kind != "step_finished"
    return list(steps.values())


def _waits(state: IssueState, events: Sequence[Event]) -> list[Span]:
    """A wait lasts until the last event that names its request: an approval may take several votes."""
    still_open = {request.id for request in unsettled(state)}
    waits: dict[object, Span] = {}
    for event in events:
        id_ = event.detail.get("id")
        if event.kind in _WAITS:
            waits[id_] = Span(_WAITS[event.kind], event.at)
        if id_ in waits and id_ not in still_open:
            waits[id_].end = event.at
    return list(waits.values())


def _stops(state: IssueState, events: Sequence[Event]) -> list[Span]:
    stops: list[Span] = []
    # A resume that settled a request may have named it, and so left a pause standing for the next resume.
    settled_at, in_doubt = None, False
    for event in events:
        last, verb = stops[-1] if stops else None, _verb(event)
        rejected_step = event.kind == "rejected" and event.detail.get("kind") not in ("gate", "action")
        if kind := "paused" if rejected_step or event.kind == "repository_paused" else _STOPS.get(verb):
            if last and last.end is None:
                if kind in (last.kind, "paused"):
                    continue
                last.end = event.at
            stops.append(Span(kind, event.at))
        elif event.kind == "settled":
            settled_at = event.at
        elif last and verb == "resume" and (last.end is None or in_doubt):
            last.end, in_doubt = event.at, settled_at == event.at
        elif last and event.kind == "repository_resumed":
            # A pause of the run's own may outlast it, and the next resume then ends the span.
            last.end, in_doubt = event.at if last.end is None and last.kind == "paused" else last.end, True
        elif last and event.kind == "step_started":
            last.end, in_doubt = last.end or event.at, False
    return _as_it_stands(state, stops, events[0].at if events else state.touched_at)


def _as_it_stands(state: IssueState, stops: list[Span], earliest: float) -> list[Span]:
    """The trail is in order of arrival, and the state has the last word on what holds now."""
    if state.flow == "running" or (state.own_flow == "running" and not is_unfinished(state)):
        if stops and stops[-1].end is None:
            stops[-1].end = state.touched_at
    elif stops and stops[-1].kind == state.flow:
        stops[-1].end = None
    elif stops:
        stops[-1].end = since = stops[-1].end or state.touched_at
        stops.append(Span(state.flow, since))
    else:
        stops.append(Span(state.flow, earliest))
    return stops
