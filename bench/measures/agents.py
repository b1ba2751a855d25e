"""A worker with the scripted agent: how soon a stop reaches it and ends it, and what parked runs hold."""

import itertools
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

import psutil

from app.cli.local_stack import PEOPLE
from bench import rounds, wire
from bench.figures import Plan, Row, at_most, interleave, median_of, require, within
from bench.processes import wait_until
from bench.runners import Diary, scripted_agent, start_worker
from bench.sides import GITHUB_LATENCY, Arena, Steersman, call
from bench.traffic import Traffic
from sandbox.records import Draft

_THINKS = "import os; open(f\"{os.environ['STEERSMAN_ISSUE'].partition('#')[2]}.began\", 'w'); think(600)"
_ASKS = "run('true')"
# Told to cancel, `think` raises.
_LISTENS = """
import re
note("prompted", *re.findall(r"take-\\d+", prompt))
try:
    think(600)
finally:
    note("cancelled")
"""
_SLEEPS = """
import signal, sys
signal.signal(signal.SIGTERM, lambda *_: sys.exit(note("terminated")))
note("began")
time.sleep(600)
"""
# For whatever the last directive set off to end.
_REST = 0.15
_RESUME = "/resume to an orchestrator"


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
        worker = start_worker(side, "thinks", scripted_agent(side, _THINKS))
        times = [_abort_time(traffic, side, worker) for _ in range(plan.rounds)]
        # A runner that learned of it from its heartbeats would take 2,500 ms on average.
        yield Row("/abort until the agent's processes are gone", "ms", {"Steersman": times}, at_most(250))

        worker, count = (
            start_worker(side, "asks", scripted_agent(side, _ASKS), STEERSMAN_PARK_AFTER="0"),
            plan.size(20),
        )
        _start_runs(side, "asks", count)
        log = side.directory / "asks.log"
        wait_until(lambda: log.read_text().count("is waiting (action)") == count, "every run to park")
        held = len(worker.children(recursive=True))
        yield Row(f"Processes held for {count} parked runs", "processes", {"Steersman": [held]}, at_most(0))


class _Stops:
    """One server, with an agent that thinks, a command that sleeps and an orchestrator that waits."""

    def __init__(self, arena: Arena) -> None:
        # So many people that nobody meets the limit on directives a minute.
        people = [f"person{number}" for number in range(10)]
        self._side = side = Steersman(
            arena, paced=True, STEERSMAN_AUTHORIZED_USERS=",".join([*PEOPLE, *people])
        )
        self._traffic, self._people, self._takes = Traffic(side), itertools.cycle(people), itertools.count()
        self._waiting = arena.github.add_issue(side.repository)
        side.start_runs([self._waiting])
        self._agent, self._command = Diary(side, "agent"), Diary(side, "command")
        start_worker(side, "agent", scripted_agent(side, self._agent.prelude + _LISTENS))
        sleeps = f"{self._command.prelude}{_SLEEPS}"
        start_worker(
            side, "command", f"command = {json.dumps([sys.executable, '-c', sleeps])}", "kill_on_abort = true"
        )
        (self._thinking,), (self._sleeping,) = (_start_runs(side, name, 1) for name in ("agent", "command"))
        self._agent.wait_for("prompted")
        self._command.wait_for("began")
        arena.github.set_latency(GITHUB_LATENCY)

    def _say(self, issue: str, body: str, arrival: Callable[[], float]) -> float:
        (request,) = self._traffic.write([Draft(issue, body, next(self._people))]).requests
        time.sleep(_REST)
        with closing(wire.Line(self._side.ports[0])) as webhook:
            began = time.monotonic()
            webhook.send(request)
            elapsed = arrival() - began
            webhook.read()
        return 1000 * elapsed

    def resume(self) -> float:
        issue = self._waiting
        self._say(issue, "/pause", time.monotonic)
        require(self._side.decision(issue).get("reason") == "paused", "/pause did not hold the run.")
        with closing(wire.Line(self._side.ports[0])) as line:
            line.send(call("POST", issue, "transition", wait=55))

            def step() -> float:
                require(b'"action":"run"' in (answer := line.read()), f"/resume led to {answer[:400]!r}.")
                return time.monotonic()

            return self._say(issue, "/resume", step)

    def steer(self) -> float:
        take = f"take-{next(self._takes)}"
        return self._say(self._thinking, f"/steer Try {take} instead.", partial(self._agent.wait_for, take))

    def pause(self) -> float:
        elapsed = self._say(self._thinking, "/pause", partial(self._agent.wait_for, "cancelled"))
        self._say(self._thinking, "/resume", partial(self._agent.wait_for, "prompted"))
        return elapsed

    def abort_agent(self) -> float:
        return self._abort(self._thinking, "agent", self._agent, "cancelled", "prompted")

    def abort_command(self) -> float:
        return self._abort(self._sleeping, "command", self._command, "terminated", "began")

    def _abort(self, issue: str, worker: str, diary: Diary, ended: str, began: str) -> float:
        log = self._side.directory / f"{worker}.log"
        before = log.read_text().count("is left unfinished")

        def is_given_up() -> bool:
            return log.read_text().count("is left unfinished") > before

        elapsed = self._say(issue, "/abort", partial(diary.wait_for, ended, unless=is_given_up))
        wait_until(is_given_up, "the step to end")
        self._say(issue, "/resume", partial(diary.wait_for, began))
        return elapsed


def stops(plan: Plan) -> Iterator[Row]:
    """From a directive's webhook until a running agent has it, with GitHub at 300 ms and default pacing."""
    count = 1 if plan.quick else 3
    with Arena() as arena:
        scene = _Stops(arena)
        scene.resume()
        trials: dict[str, Callable[[], float]] = {
            "/abort, until the agent's turn is cancelled": scene.abort_agent,
            "/pause, until the agent's turn is cancelled": scene.pause,
            "/steer, until it is in the agent's prompt": scene.steer,
            "/abort, until a command with kill_on_abort has its SIGTERM": scene.abort_command,
            _RESUME: scene.resume,
        }
        samples = interleave(plan, {name: median_of(count, trial) for name, trial in trials.items()})
    for name in list(trials)[:-1]:
        yield Row(name, "ms", {"Steersman": samples[name], _RESUME: samples[_RESUME]}, within(5))
