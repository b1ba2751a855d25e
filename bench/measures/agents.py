"""A worker with the scripted agent: how soon an abort ends it, and what parked runs hold."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing

import psutil

from bench import rounds, wire
from bench.figures import Plan, Row, at_most, require
from bench.processes import Program, wait_until
from bench.sides import CLIENT, PEOPLE, Arena, Steersman, call
from bench.traffic import Traffic
from sandbox import agent
from sandbox.records import Draft

_THINKS = "import os; open(f\"{os.environ['STEERSMAN_ISSUE'].partition('#')[2]}.began\", 'w'); think(600)"
_ASKS = "run('true')"


def _worker(side: Steersman, name: str, script: str) -> psutil.Process:
    file = side.directory / f"{name}.py"
    file.write_text(script)
    words = json.dumps([sys.executable, "-I", agent.__file__, str(file)])
    pipeline = file.with_suffix(".toml")
    pipeline.write_text(f"name = '{name}'\n[[phases]]\nname = 'build'\nagent = {words}\nprompt = 'Build.'")
    command = [CLIENT, "work", "--jobs", "4", "--file", str(pipeline)]
    program = Program(
        command, side.client_environment | {"STEERSMAN_PARK_AFTER": "0"}, file.with_suffix(".log")
    )
    side.arena.callback(program.kill)
    return psutil.Process(program.process.pid)


def _start_runs(side: Steersman, name: str, count: int) -> list[str]:
    issues = side.github.add_issues(side.repository, count)
    wire.flood(side.ports, [call("PUT", issue, "run", phases=["build"], pipeline=name) for issue in issues])
    return issues


def _abort_time(traffic: Traffic, side: Steersman, worker: psutil.Process) -> float:
    (issue,) = _start_runs(side, "thinks", 1)
    wait_until((side.directory / f"{issue.partition('#')[2]}.began").exists, "the agent to begin")
    batch, started = traffic.write([Draft(issue, "/abort", PEOPLE[0])]), worker.children(recursive=True)
    require(started, "The worker has no agent running.")
    with rounds.until_acknowledged(batch), closing(wire.Line(side.ports[0])) as webhook:
        began = time.perf_counter()
        webhook.send(batch.requests[0])
        wait_until(lambda: not any(each.is_running() for each in started), "the agent to end", every=0.001)
        elapsed = 1000 * (time.perf_counter() - began)
        webhook.read()
    return elapsed


def agents(plan: Plan) -> Iterator[Row]:
    """From an `/abort` webhook to an agent's end, and a worker's processes while its runs are parked."""
    with Arena() as arena:
        traffic = rounds.warmed_up(side := Steersman(arena), plan.size(200))
        worker = _worker(side, "thinks", _THINKS)
        times = [_abort_time(traffic, side, worker) for _ in range(plan.rounds)]
        # A runner that learned of it from its heartbeats would take 2,500 ms on average.
        yield Row("/abort until the agent's processes are gone", "ms", {"Steersman": times}, at_most(250))

        worker, count = _worker(side, "asks", _ASKS), plan.size(20)
        _start_runs(side, "asks", count)
        log = side.directory / "asks.log"
        wait_until(lambda: log.read_text().count("is waiting (action)") == count, "every run to park")
        held = len(worker.children(recursive=True))
        yield Row(f"Processes held for {count} parked runs", "processes", {"Steersman": [held]}, at_most(0))
