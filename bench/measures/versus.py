"""Steersman beside Probot."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from bench import rounds, wire
from bench.figures import Plan, Row, Samples, at_most, better, percentile, require
from bench.processes import cpu_seconds, megabytes
from bench.rounds import Usage, metered, until_acknowledged, warmed_up
from bench.sides import Arena, Floor, Probot, Side, Steersman
from bench.traffic import Traffic

BURST = 2000
# Past this share of a core, a single-threaded party may be what holds the rate down.
_SATURATED = at_most(80)


class Tally:
    def __init__(self, sides: Sequence[Side]) -> None:
        self._samples: dict[str, Samples] = defaultdict(lambda: {side.name: [] for side in sides})

    def __getitem__(self, what: str) -> Samples:
        return self._samples[what]

    def add(self, side: Side, **values: float) -> None:
        for what, value in values.items():
            self[what][side.name].append(value)

    def add_usage(self, side: Side, usage: Usage, count: int) -> None:
        self.add(side, seconds=usage.wall, rate=count / usage.wall, cpu=1e6 * usage.side / count)
        if not isinstance(side, Floor):
            self.add(
                side, generator=100 * usage.generator / usage.wall, sandbox=100 * usage.sandbox / usage.wall
            )

    def apparatus(self) -> Iterator[Row]:
        yield Row("The load generator's CPU", "% of a core", self["generator"], _SATURATED)
        yield Row("The sandbox's CPU", "% of a core", self["sandbox"], _SATURATED)


def _bursts(plan: Plan, sides: Sequence[Side], *, runs: bool) -> Tally:
    count, tally = plan.size(BURST), Tally(sides)
    traffic = {side: warmed_up(side, count) for side in sides}
    drafts = {side: [traffic[side].drafts(count, runs=runs) for _ in range(plan.rounds)] for side in sides}
    for side in sides:
        side.settle()
    for side in plan.turns(sides):
        batch, before = traffic[side].write(drafts[side].pop()), cpu_seconds(side.pids)
        tally.add_usage(side, rounds.burst(batch), count)
        tally.add(side, memory=megabytes(side.pids))
        side.settle()
        tally.add(side, all_cpu=1e6 * (cpu_seconds(side.pids) - before) / count)
        batch.check()
    return tally


def burst(plan: Plan) -> Iterator[Row]:
    """A burst of directives over many issues, a fifth of which have runs."""
    with Arena() as arena:
        tally = _bursts(plan, [Steersman(arena), Probot(arena), Probot(arena, queue=False)], runs=True)
    yield Row("CPU a directive, webhook to reaction", "µs", tally["cpu"], better(2.5))
    yield Row("CPU a directive, later status edits included", "µs", tally["all_cpu"])
    yield Row(
        f"{plan.size(BURST):,} directives, until the last reaction", "s", tally["seconds"], better(2.25)
    )
    yield Row("Memory after the burst (PSS, with the store)", "MB", tally["memory"], better(1))
    yield from tally.apparatus()


def _two_durable_writes(side: Side) -> float:
    """Milliseconds. Nothing that stores a delivery, and then what it did, can react sooner."""
    time.sleep(rounds.IDLE_GAP)
    began = time.perf_counter()
    side.redis.incr("floor")
    side.redis.incr("floor")
    return 1000 * (time.perf_counter() - began)


def latency(plan: Plan) -> Iterator[Row]:
    """One directive at a time, to an idle server."""
    with Arena() as arena:
        sides = [Steersman(arena), Probot(arena), Probot(arena, queue=False)]
        traffic, tally = {side: warmed_up(side, plan.size(BURST)) for side in sides}, Tally(sides)
        for side in plan.turns(sides):
            times = rounds.reaction_times(traffic[side].directives(plan.size(120)))
            tally.add(side, p50=percentile(times, 0.5), p99=percentile(times, 0.99))
        floor = [
            median(_two_durable_writes(sides[0]) for _ in range(plan.size(120))) for _ in range(plan.rounds)
        ]
    yield Row(
        "Webhook to reaction when idle, p50",
        "ms",
        tally["p50"] | {"two durable writes alone": floor},
        better(1.2),
    )
    yield Row("Webhook to reaction when idle, p99", "ms", tally["p99"], better(1))


def ordinary(plan: Plan) -> Iterator[Row]:
    """Comments that hold no directive, by people who may steer, on issues that have no run."""
    with Arena() as arena:
        sides = [Steersman(arena), Probot(arena), Floor(arena)]
        # Nothing is kept of them, so a repeat costs what a new one does.
        requests = {side: Traffic(side).ordinary(plan.size(2000)).requests * 3 for side in sides}
        tally = Tally(sides)
        for side in sides:
            wire.flood(side.ports, requests[side], expect=[200])
        for side in plan.turns(sides):
            with metered(side) as usage:
                wire.flood(side.ports, requests[side], expect=[200])
            tally.add_usage(side, usage, len(requests[side]))
            require(
                not arena.github.call_count(path="^/repos/"), f"{side.name} acted on an ordinary comment."
            )
    yield Row("Ordinary comments", "requests/s", tally["rate"], better(2.5))
    yield Row("CPU an ordinary comment", "µs", tally["cpu"])
    yield from tally.apparatus()


def ordinary_beside_runs(plan: Plan) -> Iterator[Row]:
    """Ordinary comments where a fifth of the issues have runs. Steersman stores what is said on those."""
    with Arena() as arena:
        sides, count = [Steersman(arena), Probot(arena)], plan.size(2000)
        traffic, tally = {side: Traffic(side) for side in sides}, Tally(sides)
        for side in sides:
            wire.flood(side.ports, traffic[side].ordinary(count).requests * 3, expect=[200])
        for side in plan.turns(sides):
            # New comments each round, since a stored one that comes again is only recognised.
            requests = traffic[side].ordinary(count, runs=True).requests
            side.settle()
            with metered(side) as usage:
                wire.flood(side.ports, requests, expect=[200, 202])
            tally.add_usage(side, usage, count)
            side.settle()
            require(not arena.github.reaction_count("+1"), f"{side.name} obeyed an ordinary comment.")
    yield Row("Ordinary comments, a fifth on issues with runs", "requests/s", tally["rate"], better(2.5))
    yield from tally.apparatus()


def stored(plan: Plan) -> Iterator[Row]:
    """Intake alone: the workers are frozen until every directive has been answered."""
    with Arena() as arena:
        sides, count = [Steersman(arena), Probot(arena)], plan.size(BURST)
        traffic, tally = {side: warmed_up(side, count) for side in sides}, Tally(sides)
        for side in plan.turns(sides):
            batch = traffic[side].directives(count)
            with until_acknowledged(batch), side.workers_frozen(), metered(side) as usage:
                wire.flood(side.ports, batch.requests)
            tally.add_usage(side, usage, count)
            batch.check()
    yield Row("Directives stored", "requests/s", tally["rate"], better(2))
    yield Row("CPU a directive stored", "µs", tally["cpu"], better(2))
    yield from tally.apparatus()


def _recovery(traffic: Traffic) -> float:
    batch, side = traffic.directives(20), traffic.side
    github, (worker,) = side.github, side.workers
    calls = github.call_count("POST", "/reactions$") + len(batch.ids)
    github.fail("hang", method="POST", path="/reactions$", times=len(batch.ids), seconds=100)
    with until_acknowledged(batch):
        wire.flood(side.ports, batch.requests)
        github.wait_for_calls(calls, "POST", "/reactions$")
        killed_at = time.time()
        worker.kill()
        worker.start()
    reacted = batch.check()
    require(min(reacted) > killed_at, f"{side.name}'s worker had finished some work before it was killed.")
    return max(reacted) - killed_at


def sigkill(plan: Plan) -> Iterator[Row]:
    """A worker is killed with 20 reactions in the air, and started again at once."""
    with Arena() as arena:
        traffic = warmed_up(Steersman(arena), 20)
        samples = {traffic.side.name: [_recovery(traffic) for _ in range(min(plan.rounds, 3))]}
        # The peer takes a minute, which its timers decide: once is enough, and too long for a quick run.
        if not plan.quick:
            traffic = warmed_up(Probot(arena), 20)
            samples[traffic.side.name] = [_recovery(traffic)]
    yield Row("Work resumes after a worker's SIGKILL", "s", samples, better(10))


def scaling(plan: Plan) -> Iterator[Row]:
    """The burst, with two web and two worker processes on one store."""
    with Arena() as arena:
        sides = [Steersman(arena, "two of each", each=2), Steersman(arena, "one of each")]
        tally = _bursts(plan, sides, runs=False)
    # One of each, the store, the sandbox and the generator already fill four cores.
    cores = len(os.sched_getaffinity(0))
    yield Row(
        f"Directives acknowledged, on {cores} cores",
        "directives/s",
        tally["rate"],
        better(1) if cores > 4 else None,
    )
    yield Row("CPU a directive", "µs", tally["cpu"])
    yield from tally.apparatus()
