"""Waking one orchestrator among many that wait."""

import itertools
import select
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from statistics import median

from app.cli.local_stack import PEOPLE
from bench import rounds, wire
from bench.figures import Plan, Row, interleave, require, within
from bench.processes import cpu_seconds, wait_until
from bench.seed import Seeder
from bench.sides import Arena, Steersman, call
from bench.traffic import Traffic
from sandbox.records import Draft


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
