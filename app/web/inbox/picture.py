"""The geometry of a run's picture. Across is in percent, so that it fits any width without scaling its text."""

from bisect import bisect_right
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

from app.core.present.phases import PhaseMark
from app.core.present.timeline import Span, Timeline

_NARROWEST = 1.5
# A night's wait would squeeze every step to a sliver, so longer stretches are drawn at this many steps' length.
_LONGEST_STRETCH = 4
_NEVER_SHORTENED = 60
_NAMES = {
    "step": "Step",
    "redo": "Redo",
    "paused": "Paused",
    "abort": "Aborted",
    "question": "Question",
    "approval": "Approval",
    "escalation": "Escalation",
    "sleep": "Sleeping",
}


class Bar(NamedTuple):
    span: Span
    title: str
    # `step`, `redo`, `wait`, `paused` or `abort`.
    look: str
    lane: int
    left: float
    width: float
    seconds: float


class Dot(NamedTuple):
    title: str
    at: float
    left: float


class Picture(NamedTuple):
    line: Timeline
    lanes: list[PhaseMark]
    bars: list[Bar]
    dots: list[Dot]
    # Where time is left out.
    breaks: list[float]


class _Scale:
    def __init__(self, line: Timeline) -> None:
        edges = (moment for span in line.spans for moment in (span.start, span.end) if moment is not None)
        self._moments = sorted({line.start, line.end, *edges})
        steps = [span.end - span.start for span in line.spans if span.phase and span.end]
        longest = max(_NEVER_SHORTENED, _LONGEST_STRETCH * median(steps or [0]))
        stretches = list(pairwise(self._moments))
        self._places = [0.0, *accumulate(min(end - start, longest) for start, end in stretches)]
        self.breaks = [self((start + end) / 2) for start, end in stretches if end - start > longest]

    def __call__(self, moment: float) -> float:
        moments, places = self._moments, self._places
        if len(moments) < 2:
            return 0
        index = min(max(bisect_right(moments, moment), 1), len(moments) - 1)
        part = (moment - moments[index - 1]) / (moments[index] - moments[index - 1])
        place = places[index - 1] + min(max(part, 0), 1) * (places[index] - places[index - 1])
        return round(100 * place / places[-1], 2)


def picture(line: Timeline, phases: list[PhaseMark]) -> Picture:
    scale, lanes, bars = _Scale(line), list(phases), []
    rows = {(phase.name, False): row for row, phase in enumerate(phases)}
    for span in line.spans:
        look = span.kind if span.kind in ("step", "redo", "paused", "abort") else "wait"
        lane = (span.phase or ("Waits" if look == "wait" else "Stops"), span.phase is None)
        if lane not in rows:
            rows[lane] = len(lanes)
            lanes.append(PhaseMark(lane[0], "aside", False))
        end = max(span.start, line.end if span.end is None else span.end)
        left = min(scale(span.start), 100 - _NARROWEST)
        width = round(max(scale(end) - left, _NARROWEST), 2)
        phase = f": {span.phase}" if span.phase else ""
        title = _NAMES[span.kind] + phase + (", abandoned" if span.abandoned else "")
        bars.append(Bar(span, title, look, rows[lane], left, width, end - span.start))
    dots = [
        Dot(f"{each.by} gave /{each.detail['verb']}", each.at, scale(each.at)) for each in line.directives
    ]
    if dots:
        lanes.append(PhaseMark("People", "aside", False))
    return Picture(line, lanes, bars, dots, scale.breaks)
