"""The orchestrator's calls."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

from bench import wire
from bench.figures import NO_SLOWER, Plan, Row, interleave, require, within
from bench.seed import Seeder
from bench.sides import Arena, Steersman, call, get, path_of

EMPTY = "empty Flask route"


def empty_route(side: Steersman, calls: int) -> Callable[[], float]:
    trial = partial(wire.round_trip, side.serve_empty_route(), [get("/empty")] * calls)
    trial()
    return trial


def _reads(side: Steersman, issue: str, calls: int) -> Callable[[], float]:
    requests = [get(f"{path_of(issue)}/state")] * calls
    return partial(wire.round_trip, side.ports[0], requests, holding=b'"flow":"running"')


def _transitions(side: Steersman, issue: str, calls: int) -> Callable[[], float]:
    """Each finishes a step and starts the next, so each is a durable write."""
    steps = itertools.count(1)

    def trial() -> float:
        finished = list(itertools.islice(steps, calls))
        # The same phase each time, which the default limit on loops would soon escalate.
        again = {"next": "plan", "max_loops": 1_000_000}
        # It waits, as the client library does: the first one after a restart has the issue read again.
        requests = [call("POST", issue, "transition", finished=step, wait=50, **again) for step in finished]
        elapsed = wire.round_trip(side.ports[0], requests, holding=b'"action":"run"')
        require(side.state(issue)["run"]["step"] == finished[-1] + 1, "A transition started no step.")
        return elapsed

    return trial


def api(plan: Plan) -> Iterator[Row]:
    """`GET state` and `POST transition`, one at a time, on a small store and on large ones."""
    calls, cases = plan.size(200), {}

    def add_case(name: str, side: Steersman, seeder: Seeder, directives: int) -> None:
        (issue,) = seeder.open_runs(1)
        seeder.history(issue, directives)
        cases[name] = side, issue

    with Arena() as arena:
        small = Steersman(arena)
        seeder = Seeder(small)
        add_case("small", small, seeder, 3)
        for size in plan.sizes(10_000):
            add_case(f"{size:,} directives on the issue", small, seeder, size)
        for size in plan.sizes(100_000):
            seeder = Seeder(side := Steersman(arena))
            seeder.finished_runs(size, ["plan"])
            add_case(f"{size:,} issues stored", side, seeder, 3)
        empty = empty_route(small, calls)
        for name, trials, bound in (("GET state", _reads, 2), ("POST transition", _transitions, 4)):
            timed = {case: trials(side, issue, calls) for case, (side, issue) in cases.items()}
            for warm_up in timed.values():
                warm_up()
            samples = interleave(plan, timed | {EMPTY: empty})
            yield Row(name, "ms", {case: samples[case] for case in ("small", EMPTY)}, within(bound))
            for case in list(cases)[1:]:
                yield Row(
                    f"{name}, {case}", "ms", {"large": samples[case], "small": samples["small"]}, NO_SLOWER
                )
