"""What a server with nothing to do asks of its disk."""

import time
from collections import Counter
from collections.abc import Iterator

from bench.figures import Plan, Row, at_most
from bench.sides import GITHUB_LATENCY, Arena, Steersman

# Past the second look at the delivery log that follows a start.
_SETTLE, _WATCH = 15, 60


def _fsyncs(sides: dict[str, Steersman], seconds: float) -> Counter[str]:
    """One fsync follows each write to the append-only file, and takes longer than a look at the file's size."""
    files = {name: max(side.store.files.glob("*.incr.aof")) for name, side in sides.items()}
    sizes, counts = {name: file.stat().st_size for name, file in files.items()}, Counter[str]()
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        for name, file in files.items():
            size = file.stat().st_size
            counts[name] += size != sizes[name]
            sizes[name] = size
    return counts


def idle(plan: Plan) -> Iterator[Row]:
    """The store's fsyncs while nothing happens, with default settings."""
    with Arena() as arena:
        sides = {
            name: Steersman(arena, paced=True) for name in ("with no runs", "with runs that wait for people")
        }
        _, side = sides.values()
        gated, asking = issues = arena.github.add_issues(side.repository, 2)
        side.start_runs(issues, [{"name": "plan", "gate": True}, "build"])
        side.decision(gated, finished=1, evidence={"summary": "A plan."})
        side.post(asking, "questions", question="Which database?")
        side.settle()
        arena.github.set_latency(GITHUB_LATENCY)
        time.sleep(0 if plan.quick else _SETTLE)
        counts = _fsyncs(sides, seconds := plan.size(_WATCH))
    for name in sides:
        yield Row(
            f"An idle server {name}",
            "fsyncs a minute",
            {"Steersman": [60 * counts[name] / seconds]},
            at_most(9),
        )
