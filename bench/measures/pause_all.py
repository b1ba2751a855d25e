"""Holding and releasing every run of a repository."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing

from app.cli.local_stack import PEOPLE
from bench import wire
from bench.figures import LINEAR, NO_SLOWER, Plan, Row, Samples, require
from bench.sides import Arena, Steersman, call
from bench.traffic import Traffic
from sandbox.records import Draft

# For the last request to be held.
_REST = 0.2


def _say(side: Steersman, issue: str, body: str) -> float:
    """Returns when its webhook was sent."""
    requests = Traffic(side).write([Draft(issue, body, PEOPLE[0])]).requests
    began = time.perf_counter()
    wire.round_trip(side.ports[0], requests, expect=(202,))
    return began


def _hold_and_release(side: Steersman, issues: Sequence[str]) -> tuple[float, float]:
    """Milliseconds for each."""
    side.settle()
    began = _say(side, issues[0], "/pause all")
    told = side.decision(issues[-1], every=0.001)
    held = time.perf_counter() - began
    require(told["action"] == "wait", f"After /pause all, another run was told {told}.")
    with ExitStack() as stack:
        lines = [stack.enter_context(closing(wire.Line(side.ports[0]))) for _ in issues]
        for line, issue in zip(lines, issues, strict=True):
            require(side.decision(issue)["action"] == "wait", f"/pause all did not hold {issue}.")
            line.send(call("POST", issue, "transition", wait=55))
        time.sleep(_REST)
        began = _say(side, issues[0], "/resume all")
        for line in lines:
            require(b'"action":"run"' in (answer := line.read()), f"/resume all led to {answer[:400]!r}.")
        return 1000 * held, 1000 * (time.perf_counter() - began)


def pause_all(plan: Plan) -> Iterator[Row]:
    """`/pause all` and `/resume all`, in a repository with 20 runs and in one with 200."""
    held: Samples = defaultdict(list)
    released: Samples = defaultdict(list)
    with Arena() as arena:
        side, runs = Steersman(arena), {}
        for size in (200, 20):
            runs[f"{size} runs"] = issues = arena.github.add_issues(side.add_repository(f"-{size}"), size)
            side.start_runs(issues)
        for name in plan.turns(list(runs), most_rounds=3):
            for samples, figure in zip((held, released), _hold_and_release(side, runs[name]), strict=True):
                samples[name].append(figure)
    yield Row("/pause all, until another run is told to wait", "ms", held, NO_SLOWER)
    yield Row("/resume all, until the last orchestrator has its step", "ms", released, LINEAR)
