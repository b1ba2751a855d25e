"""What waits on whom, by API, command line and page."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import requests

from bench import wire
from bench.figures import LINEAR, NO_SLOWER, Plan, Row, interleave, require, within
from bench.measures.api import EMPTY, empty_route
from bench.measures.commands import python_start
from bench.processes import run_time
from bench.seed import Seeder
from bench.sides import CLIENT, PEOPLE, Arena, Steersman, get

_READS = 3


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


def _by_page(side: Steersman, items: int) -> Callable[[], float]:
    with requests.Session() as browser:
        browser.trust_env = False
        consent = browser.get(f"{side.url}/auth/sign-in")
        page = browser.post(consent.url, {"user": PEOPLE[0]})
        require(
            page.ok and f"({items}) Waiting on you" in page.text, f"The page does not count {items} items."
        )
        cookie = "; ".join(f"{each.name}={each.value}" for each in browser.cookies)
    reads = [wire.request("GET", "/", {"Cookie": cookie})] * _READS
    return partial(wire.round_trip, side.ports[0], reads, holding=side.repository.encode())


def queue(plan: Plan) -> Iterator[Row]:
    """The queue with few items, with many, and with many among far more finished runs."""
    (few, many), finished = plan.sizes(1000), plan.size(10_000)
    small, large, crowded = f"{few:,} items", f"{many:,} items", f"with {finished:,} finished runs"
    ways = {"API": _by_api, "command, less Python's start": _by_command, "page": _by_page}
    with Arena() as arena:
        sides = {}
        for name, items, stored in ((small, few, few), (large, many, few), (crowded, many, finished)):
            seeder = Seeder(side := Steersman(arena))
            seeder.finished_runs(stored, ["plan"])
            seeder.paused_runs(items)
            sides[name] = side, items
        empty = empty_route(sides[small][0], plan.size(200))
        for way, trial in ways.items():
            samples = interleave(plan, {name: trial(*case) for name, case in sides.items()} | {EMPTY: empty})
            for what, pair, target in (
                ("speed", (large, EMPTY), within(100)),
                ("growth with items", (large, small), LINEAR),
                ("growth with stored runs", (crowded, large), NO_SLOWER),
            ):
                yield Row(f"Queue by {way}: {what}", "ms", {name: samples[name] for name in pair}, target)
