"""The short commands that scripts and agents start again and again."""

import itertools
import json
import sys
from collections.abc import Callable, Iterator
from statistics import median

from bench.figures import Plan, Row, interleave, require, within
from bench.processes import run_time
from bench.seed import Seeder
from bench.sides import CLIENT, Arena, Steersman

PYTHON = "python -c pass"


def python_start(side: Steersman) -> Callable[[], float]:
    return lambda: run_time([sys.executable, "-c", "pass"], side.client_environment)[0]


def next_step(side: Steersman, issue: str) -> Callable[[], float]:
    steps = itertools.count(1)

    def once() -> float:
        step = next(steps)
        command = [CLIENT, "next", issue, "--finished", str(step), "--next", "plan", "--wait", "1m"]
        elapsed, output = run_time(command, side.client_environment)
        require(json.loads(output)["step"] == step + 1, f"`steersman next` printed {output[:300]!r}.")
        return elapsed

    return once


def _hook(side: Steersman, issue: str) -> Callable[[], float]:
    """The commonest call: before a tool runs, with no guidance that the agent has not had."""
    environment = side.client_environment | {"STEERSMAN_ISSUE": issue, "TMPDIR": str(side.directory)}

    def hook(event: str) -> tuple[float, bytes]:
        fields = {"hook_event_name": event, "session_id": issue, "tool_name": "Bash", "tool_input": {}}
        return run_time([CLIENT, "hook", "claude"], environment, json.dumps(fields).encode())

    def once() -> float:
        elapsed, output = hook("PreToolUse")
        require(not output, f"The hook turned a tool back: {output[:300]!r}.")
        return elapsed

    require(b"additionalContext" in hook("SessionStart")[1], "The hook fetched no guidance.")
    return once


def commands(plan: Plan) -> Iterator[Row]:
    """`steersman next` and a hook call, from start to exit."""

    def repeated(once: Callable[[], float]) -> Callable[[], float]:
        once()
        return lambda: median(once() for _ in range(plan.size(8)))

    with Arena() as arena:
        seeder, trials = Seeder(side := Steersman(arena)), {}
        for name, command in (("steersman next", next_step), ("A hook call", _hook)):
            for size in plan.sizes(1000):
                (issue,) = seeder.open_runs(1)
                seeder.history(issue, size)
                trials[f"{name}, {size:,} directives on the issue"] = repeated(command(side, issue))
        samples = interleave(plan, trials | {PYTHON: repeated(python_start(side))})
    for name in trials:
        yield Row(name, "ms", {"Steersman": samples[name], PYTHON: samples[PYTHON]}, within(5))
