"""What waits on whom, by API, command line and page."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

from bench import wire
from bench.figures import LINEAR, NO_SLOWER, Plan, Row, interleave, require, within
from bench.measures.api import EMPTY, empty_route
from bench.measures.commands import next_step, python_start
from bench.processes import run_time
from bench.seed import Seeder
from bench.sides import CLIENT, Arena, Steersman, get

_READS = 3
_COMMAND, _API_AND_NEXT = "command, less Python's start", "API and `steersman next`"


def _by_api(side: Steersman, items: int) -> Callable[[], float]:
    require(len(side.read("/v1/queue")["items"]) == items, f"The queue does not hold {items} items.")
    return partial(wire.round_trip, side.ports[0], [get("/v1/queue")] * _READS, holding=b"/resume")


def _by_command(side: Steersman, items: int) -> Callable[[], float]:
    python = python_start(side)

    def once() -> float:
        elapsed, output = run_time([CLIENT, "queue"], side.client_environment)
        require(output.count(b"/resume") >= items, f"`steersman queue` did not list {items} items.")
        return elapsed - python()

    return lambda: median(once() for _ in range(_READS))


def _by_api_and_next(side: Steersman, items: int) -> Callable[[], float]:
    """What `steersman queue` cannot do without: the server's answer, and a command that makes one call."""
    (issue,), python, api = Seeder(side).open_runs(1), python_start(side), _by_api(side, items)
    once = next_step(side, issue)
    return lambda: api() + median(once() - python() for _ in range(_READS))


def _by_page(side: Steersman, items: int) -> Callable[[], float]:
    reads = [wire.request("GET", "/", side.sign_in())] * _READS
    wire.round_trip(side.ports[0], reads[:1], holding=f"({items}) Waiting on you".encode())
    return partial(wire.round_trip, side.ports[0], reads, holding=side.repository.encode())


def queue(plan: Plan) -> Iterator[Row]:
    """The queue with few items, with many, and with many among far more finished runs."""
    (few, many), finished = plan.sizes(1000), plan.size(10_000)
    small, large, crowded = f"{few:,} items", f"{many:,} items", f"with {finished:,} finished runs"
    ways = {"API": _by_api, _COMMAND: _by_command, "page": _by_page}
    with Arena() as arena:
        sides = {}
        for name, items, stored in ((small, few, few), (large, many, few), (crowded, many, finished)):
            seeder = Seeder(side := Steersman(arena))
            seeder.finished_runs(stored, ["plan"])
            seeder.paused_runs(items)
            sides[name] = side, items
        empty = empty_route(sides[small][0], plan.size(200))
        for way, trial in ways.items():
            floor, bound = (
                ({_API_AND_NEXT: _by_api_and_next(*sides[large])}, 1)
                if way == _COMMAND
                else ({EMPTY: empty}, 100)
            )
            samples = interleave(
                plan, {name: trial(*case) for name, case in sides.items()} | floor | {EMPTY: empty}
            )
            for what, pair, target in (
                ("speed", dict.fromkeys([large, *floor, EMPTY]), within(bound)),
                ("growth with items", (large, small), LINEAR),
                ("growth with stored runs", (crowded, large), NO_SLOWER),
            ):
                yield Row(f"Queue by {way}: {what}", "ms", {name: samples[name] for name in pair}, target)
