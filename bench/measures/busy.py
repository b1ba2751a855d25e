"""A transition while runners post their activity, or while people keep the inbox open."""

import heapq
import itertools
import random
import re
import selectors
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from statistics import median

from bench import wire
from bench.figures import Plan, Row, Samples, percentile, require, within
from bench.processes import cpu_seconds
from bench.seed import Seeder
from bench.sides import GITHUB_LATENCY, Arena, Steersman, call, page_of
from bench.traffic import prose

# Seconds, as the runner and the inbox's script have them.
_POST_EVERY, _HEARTBEAT_EVERY, _POLL_EVERY = 0.5, 5, 3
_ETAG = re.compile(rb"\r\netag: *([^\r]+)", re.IGNORECASE)
_QUIET = "quiet"


@dataclass(frozen=True)
class Caller:
    """Rests between an answer and its next request, which it makes from that answer."""

    rest: float
    request: Callable[[bytes], bytes]


def _runner(side: Steersman, issue: str, dice: random.Random) -> list[Caller]:
    side.decision(issue, runner=issue, lease=3600)
    posts = itertools.cycle([call("POST", issue, "activity", text=f"{prose(dice)}\n") for _ in range(20)])
    beat = call("POST", issue, "heartbeat", step=1, runner=issue)
    return [Caller(_POST_EVERY, lambda _: next(posts)), Caller(_HEARTBEAT_EVERY, lambda _: beat)]


def _page(path: str, signed_in: dict[str, str]) -> Caller:
    def poll(answer: bytes) -> bytes:
        etag = {"If-None-Match": found[1].decode()} if (found := _ETAG.search(answer)) else {}
        return wire.request("GET", path, signed_in | etag | {"Steersman-Script": "1"})

    return Caller(_POLL_EVERY, poll)


def _keep_calling(port: int, callers: Sequence[Caller], over: threading.Event) -> None:
    dice, answers = random.Random(7), [b""] * len(callers)
    resting = sorted((time.monotonic() + dice.uniform(0, each.rest), n) for n, each in enumerate(callers))
    with ExitStack() as stack, selectors.DefaultSelector() as asking:
        lines = [stack.enter_context(closing(wire.Line(port))) for _ in callers]
        while asking.get_map() or not over.is_set():
            while resting and resting[0][0] <= time.monotonic():
                _, number = heapq.heappop(resting)
                if not over.is_set():
                    lines[number].send(callers[number].request(answers[number]))
                    asking.register(lines[number].socket, selectors.EVENT_READ, number)
            for key, _ in asking.select(min(0.05, resting[0][0] - time.monotonic()) if resting else 0.05):
                if answer := lines[key.data].read_some():
                    require(wire.status(answer) in (200, 304), f"A busy server answered {answer[:300]!r}.")
                    answers[key.data] = answer
                    asking.unregister(key.fd)
                    heapq.heappush(resting, (time.monotonic() + callers[key.data].rest, key.data))


def transition_times(side: Steersman, issue: str, go_on: Callable[[], bool]) -> list[float]:
    """Milliseconds for each. They come at random moments, so that they meet whatever else the server does."""
    times, dice, step = list[float](), random.Random(7), side.decision(issue)["step"]
    with closing(wire.Line(side.ports[0])) as line:
        while not times or go_on():
            request = call(
                "POST",
                issue,
                "transition",
                finished=step + len(times),
                next="plan",
                max_loops=1_000_000,
                wait=55,
            )
            time.sleep(dice.uniform(0.01, 0.03))
            began = time.perf_counter()
            line.send(request)
            answer = line.read()
            times.append(1000 * (time.perf_counter() - began))
            require(b'"action":"run"' in answer, f"A transition was answered {answer[:400]!r}.")
    return times


def _under(
    side: Steersman, issue: str, callers: Sequence[Caller], seconds: float
) -> tuple[float, float, float]:
    """The median and the 95th percentile of a transition, and the share of a core that the server takes."""
    with ThreadPoolExecutor(1) as pool:
        load = pool.submit(_keep_calling, side.ports[0], callers, over := threading.Event())
        before, began = cpu_seconds(side.pids), time.monotonic()
        try:
            times = transition_times(side, issue, lambda: time.monotonic() < began + seconds)
        finally:
            over.set()
        share = (cpu_seconds(side.pids) - before) / (time.monotonic() - began)
        load.result()
    return median(times), percentile(times, 0.95), 100 * share


def busy(plan: Plan) -> Iterator[Row]:
    """A transition beside 100 busy runners or 50 open pages, over 5,000 runs of which 1,000 wait for people."""
    runners, pages, runs, waiting = map(plan.size, (100, 50, 5000, 1000))
    with Arena() as arena:
        seeder, dice = Seeder(side := Steersman(arena, paced=True)), random.Random(7)
        seeder.finished_runs(runs - waiting - runners)
        seeder.paused_runs(waiting)
        issue, *working = seeder.open_runs(runners + 1)
        posting = [caller for each in working for caller in _runner(side, each, dice)]
        signed_in = side.sign_in()
        # Half are the queue. The rest are runs' own pages, the list of runs, and a search in it.
        kinds = itertools.cycle(["/", "{}", "/", "/runs", "/", "{}", "/", "/runs?q=cache", "/", "{}"])
        polling = [_page(next(kinds).format(page_of(each)), signed_in) for each in working[:pages]]
        wire.round_trip(side.ports[0], [each.request(b"") for each in polling])
        arena.github.set_latency(GITHUB_LATENCY)
        loads = {
            _QUIET: [],
            f"{runners} busy runners": posting,
            f"{pages} open pages": polling,
            "both": [*posting, *polling],
        }
        under = partial(_under, side, issue, seconds=1 if plan.quick else 2 * _POLL_EVERY)
        medians, tails, shares = (Samples((name, []) for name in loads) for _ in range(3))
        for name in plan.turns(list(loads)):
            for samples, figure in zip((medians, tails, shares), under(loads[name]), strict=True):
                samples[name].append(figure)
    for name in list(loads)[1:]:
        yield Row(
            f"A transition beside {name}", "ms", {each: medians[each] for each in (name, _QUIET)}, within(2)
        )
    yield Row("Its 95th percentile", "ms", tails)
    yield Row("The server's CPU", "% of a core", shares)
