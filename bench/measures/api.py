"""The orchestrator's calls, and the commands that make them."""

import itertools
import json
import select
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from statistics import median

from bench import rounds, wire
from bench.figures import NO_SLOWER, Plan, Row, interleave, require, within
from bench.processes import cpu_seconds, run_time, wait_until
from bench.seed import Seeder
from bench.sides import CLIENT, PEOPLE, Arena, Steersman, call, get, path_of
from bench.traffic import Traffic
from sandbox.records import Draft

EMPTY = "empty Flask route"
PYTHON = "python -c pass"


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
        requests = [call("POST", issue, "transition", finished=step, next="plan") for step in finished]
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


def _hold(stack: ExitStack, side: Steersman, issues: Sequence[str]) -> list[wire.Line]:
    """Leave a transition waiting on each issue."""
    lines = []
    for issue in issues:
        lines.append(stack.enter_context(closing(wire.Line(side.ports[0]))))
        lines[-1].send(call("POST", issue, "transition", wait=55))

    def is_quiet() -> bool:
        before = cpu_seconds(side.pids)
        time.sleep(0.2)
        return cpu_seconds(side.pids) - before < 0.025

    wait_until(is_quiet, "the held requests to come to rest")
    return lines


def _require_unanswered(lines: Sequence[wire.Line]) -> None:
    watch = select.poll()
    for line in lines:
        watch.register(line.socket, select.POLLIN)
    require(
        not watch.poll(0), "A paused run's transition was answered. Past 55 s, that is due: use fewer rounds."
    )


def _resume_time(traffic: Traffic, waiting: Iterator[tuple[str, wire.Line]], count: int) -> float:
    issues, lines = zip(*itertools.islice(waiting, count), strict=True)
    batch, times = traffic.write([Draft(issue, "/resume", PEOPLE[0]) for issue in issues]), []
    _require_unanswered(lines)
    with rounds.until_acknowledged(batch), closing(wire.Line(traffic.side.ports[0])) as webhook:
        for request, line in zip(batch.requests, lines, strict=True):
            time.sleep(rounds.IDLE_GAP)
            began = time.perf_counter()
            webhook.send(request)
            answer = line.read()
            times.append(1000 * (time.perf_counter() - began))
            require(b'"action":"run"' in answer, f"/resume led to {answer[:400]!r}.")
            webhook.read()
    batch.check()
    return median(times)


def resume(plan: Plan) -> Iterator[Row]:
    """From a `/resume` webhook to the step in a waiting orchestrator's hands."""
    count = plan.size(25)
    for size in plan.sizes(5000):
        with Arena() as arena:
            idle, traffic = (rounds.warmed_up(Steersman(arena), plan.size(200)) for _ in range(2))
            side = traffic.side
            assert isinstance(side, Steersman)
            issues = Seeder(side).paused_runs(count * plan.rounds + size)
            waiting = zip(issues, _hold(arena, side, issues), strict=True)
            trials: dict[str, Callable[[], float]] = {
                "to the step": partial(_resume_time, traffic, waiting, count),
                "to a reaction, none waiting": partial(_reaction_time, idle, count),
            }
            samples = interleave(plan, trials)
            _require_unanswered([line for _, line in waiting])
        yield Row(f"/resume with {size:,} others waiting", "ms", samples, within(2))


def _reaction_time(traffic: Traffic, count: int) -> float:
    return median(rounds.reaction_times(traffic.directives(count)))


def python_start(side: Steersman, times: int) -> Callable[[], float]:
    command = [sys.executable, "-c", "pass"]
    return lambda: median(run_time(command, side.client_environment)[0] for _ in range(times))


def commands(plan: Plan) -> Iterator[Row]:
    """`steersman next` and a hook call, from start to exit."""
    times = plan.size(8)

    def next_step(issue: str, steps: Iterator[int]) -> float:
        step = next(steps)
        command = [CLIENT, "next", issue, "--finished", str(step), "--next", "plan"]
        elapsed, output = run_time(command, side.client_environment)
        require(json.loads(output)["step"] == step + 1, f"`steersman next` printed {output[:300]!r}.")
        return elapsed

    def repeated(once: Callable[[], float]) -> Callable[[], float]:
        once()
        return lambda: median(once() for _ in range(times))

    with Arena() as arena:
        seeder, trials = Seeder(side := Steersman(arena)), {}
        for size in plan.sizes(1000):
            (issue,) = seeder.open_runs(1)
            seeder.history(issue, size)
            trials[f"steersman next, {size:,} directives"] = repeated(
                partial(next_step, issue, itertools.count(1))
            )
        samples = interleave(plan, trials | {PYTHON: python_start(side, times)})
    for name in trials:
        yield Row(name, "ms", {"Steersman": samples[name], PYTHON: samples[PYTHON]}, within(5))
