"""The ways of putting deliveries to a side, which several measures share."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from bench import wire
from bench.figures import require
from bench.processes import cpu_seconds
from bench.sides import Side
from bench.traffic import Batch, Traffic

# Long enough for the slowest side to be idle again.
IDLE_GAP = 0.015


@dataclass
class Usage:
    """Seconds on the clock, and CPU seconds of each party."""

    wall: float = 0
    side: float = 0
    generator: float = 0
    sandbox: float = 0


@contextmanager
def metered(side: Side) -> Iterator[Usage]:
    usage, sandbox = Usage(), [side.arena.github_pid]
    side_before, sandbox_before = cpu_seconds(side.pids), cpu_seconds(sandbox)
    generator_before, began = time.process_time(), time.perf_counter()
    yield usage
    usage.wall, usage.generator = time.perf_counter() - began, time.process_time() - generator_before
    usage.side, usage.sandbox = cpu_seconds(side.pids) - side_before, cpu_seconds(sandbox) - sandbox_before


@contextmanager
def until_acknowledged(batch: Batch) -> Iterator[None]:
    github = batch.side.github
    wanted = github.reaction_count("+1") + len(batch.ids)
    yield
    try:
        github.wait_for_reactions(wanted, "+1", timeout=100)
    except TimeoutError:
        batch.check()  # names the first comment that went wrong
        raise


def burst(batch: Batch) -> Usage:
    """From the first delivery to the last reaction."""
    with metered(batch.side) as usage, until_acknowledged(batch):
        wire.flood(batch.side.ports, batch.requests)
    return usage


def warmed_up(side: Side, directives: int) -> Traffic:
    traffic = Traffic(side)
    burst(batch := traffic.directives(directives))
    batch.check()
    return traffic


def reaction_times(batch: Batch) -> list[float]:
    """Milliseconds from each delivery to its reaction, with a rest before each."""
    sent = []
    with until_acknowledged(batch), closing(wire.Line(batch.side.ports[0])) as line:
        for request in batch.requests:
            time.sleep(IDLE_GAP)
            sent.append(time.time())
            line.send(request)
            answer = line.read()
            require(wire.status(answer) in (200, 202), f"{batch.side.name} answered {answer[:300]!r}.")
        time.sleep(IDLE_GAP)
    return [1000 * (reacted - began) for began, reacted in zip(sent, batch.check(), strict=True)]
