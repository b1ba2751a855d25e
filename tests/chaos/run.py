"""One chaos run: directives, orchestrators and faults all at once, then a calm ending that is checked."""

import contextlib
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from sandbox import Sandbox
from tests.chaos import model
from tests.chaos.actors import Killer, Orchestrator, People
from tests.chaos.history import Ending, History
from tests.support.stack import Stack
from tests.support.waiting import eventually

DIRECTIVES_AN_ISSUE = 20
ISSUES_AT_ONCE = 50
FAULTS = {"bad_gateway": 0.02, "lose": 0.01, "primary": 0.001, "secondary": 0.001, "expire_tokens": 0.002}
# A round is one directive on each busy issue.
_ROUNDS_BEFORE_KILLS, _ROUNDS_DURING_KILLS = 7, 3
_SHORTEST_ROUND = 0.6
_ORCHESTRATORS = 3
_INSTALLATIONS = 10
_ROLLBACKS = 3


@dataclass
class Result:
    counts: dict[str, Counter] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def run(directory, *, seed, issues):
    with Sandbox.start(process=True) as github:
        github.configure_app(echo=False)
        rules = "[defaults]\nquestion_rounds = 50"
        with Stack(
            directory, webs=2, workers=2, github=github, rules=rules, STEERSMAN_CATCH_UP_SECONDS="5"
        ) as stack:
            chaos = Chaos(stack.start(), seed, issues)
            chaos.storm()
            chaos.check([model.the_state_is_what_the_comments_say])
            chaos.finish_every_run()
            chaos.check(model.PROMISES)
            chaos.pause_every_repository()
            chaos.roll_back_the_store()
            chaos.check(model.PROMISES_AFTER_A_ROLLBACK)
            return chaos.result


class Chaos:
    def __init__(self, stack, seed, issues):
        self.stack, self.github, self.seed, self.result = stack, stack.github, seed, Result()
        self.people = People(self.github, seed)
        self.orchestrators = [Orchestrator(stack, seed + n) for n in range(_ORCHESTRATORS)]
        # On the public ones, each directive also waits for a permission look-up.
        self._repositories = [
            stack.add_repository(f"org{n}/api", private=n % 5 > 0) for n in range(_INSTALLATIONS)
        ]
        self.histories = [self._start_run(n, asks=n % 4 == 0) for n in range(issues)]
        self._busy = []
        self._bring_to_their_gates(self.histories[::8])

    def _bring_to_their_gates(self, histories):
        """In the storm, few runs get that far between their stops and redos."""
        orchestrator = self.orchestrators[0]
        orchestrator.winding_up = True
        for history in histories:
            eventually(lambda it=history: orchestrator.advance(it) or it.decision.get("reason") == "gate")
        orchestrator.winding_up = False

    def _start_run(self, n, asks, **declaration):
        issue = self.stack.add_issue(self._repositories[n % _INSTALLATIONS])
        issue.start_run(
            phases=["plan", {"name": "build", "gate": True} if asks else "build", "ship"], **declaration
        )
        return History(issue.name, asks)

    @contextlib.contextmanager
    def _in_a_storm(self):
        """GitHub is flaky, and the orchestrators ask all the time. Gives a pool with a thread to spare."""
        stop = threading.Event()
        self.github.fail_randomly(seed=self.seed, **FAULTS)
        with ThreadPoolExecutor(_ORCHESTRATORS + 1) as pool:
            working = []
            for n, orchestrator in enumerate(self.orchestrators):
                mine = {history.name: history for history in self.histories[n::_ORCHESTRATORS]}
                working.append(pool.submit(orchestrator.work, mine, lambda: self._busy, stop))
            try:
                yield pool
                self.people.deliver_the_rest()
            finally:
                stop.set()
        for orchestrator in working:
            orchestrator.result()
        self.github.heal()
        assert all(each.running for each in self.stack.processes), "a process died by itself"
        self.result.counts["deliveries"] = self.people.fates.copy()

    def storm(self):
        """Nothing waits for the server to recover from one kill before the next."""
        killer = Killer(self.stack, self.seed, self.histories)
        with self._in_a_storm() as pool:
            for start in range(0, len(self.histories), ISSUES_AT_ONCE):
                self._busy = self.histories[start : start + ISSUES_AT_ONCE]
                for _ in range(DIRECTIVES_AN_ISSUE // (_ROUNDS_BEFORE_KILLS + _ROUNDS_DURING_KILLS)):
                    self._write(_ROUNDS_BEFORE_KILLS)
                    striking = pool.submit(killer.strike_twice)
                    self._write(_ROUNDS_DURING_KILLS)
                    striking.result()
                    assert all(each.running for each in self.stack.processes), "a process died by itself"
        self.result.counts["kills"] = killer.kills

    def pause_every_repository(self):
        """From issues that have no run, while processes die. No run of theirs may get a step until it is lifted."""
        count = min(len(self.histories), ISSUES_AT_ONCE)
        # Nobody comments on them, so they would soon escalate for going round.
        self.histories = self._busy = [self._start_run(n, asks=False, max_loops=1000) for n in range(count)]
        self.orchestrators[0].winding_up = False
        desks = {name: History(self.stack.add_issue(name).name, False) for name in self._repositories[:count]}
        killer = Killer(self.stack, self.seed, list(desks.values()))

        def all_are_told(action, reason=None):
            told = ((each.decision.get("action"), each.decision.get("reason")) for each in self.histories)
            return set(told) == {(action, reason)}

        with self._in_a_storm() as pool:
            for body, answer in (("/pause all", ("wait", "paused")), ("/resume all", ("run",))):
                striking = pool.submit(killer.strike_twice)
                self.people.write([(desk, body) for desk in desks.values()])
                self.people.deliver_the_rest()
                striking.result()
                eventually(lambda answer=answer: all_are_told(*answer), timeout=180)
        self.result.counts["kills"] += killer.kills
        for history in self.histories:
            pause, resume = desks[history.name.partition("#")[0]].written
            self.result.problems += model.steps_past(pause, resume, history)

    def roll_back_the_store(self):
        """On runs of their own, since a rollback lets steps repeat."""
        self.stack.start(synced=False)  # the last one killed may still be starting
        count = min(len(self.histories), ISSUES_AT_ONCE)
        self.histories = self._busy = [self._start_run(n, asks=False) for n in range(count)]
        self.orchestrators[0].winding_up = False
        killer, after = Killer(self.stack, self.seed, self.histories), Counter()
        with self._in_a_storm():
            for _ in range(_ROLLBACKS):
                self._write(2)
                killer.take_snapshot()
                self._write(4)
                killer.roll_back()
                rolled_back_at = time.monotonic()

                def asked(since=rolled_back_at):
                    return [each for each in self.histories if each.answered_at > since]

                # Nobody writes meanwhile, or a new `/resume` would excuse a step past a forgotten stop.
                eventually(lambda: len(asked()) == count, timeout=180)
                after.update(each.decision.get("reason", each.decision["action"]) for each in asked())
        self.result.counts["kills"] += killer.kills
        self.result.counts["answers after a rollback"] = after
        self.result.problems += [surprise for each in self.orchestrators for surprise in each.surprises]

    def _write(self, rounds):
        for _ in range(rounds):
            ends = time.monotonic() + _SHORTEST_ROUND
            self.people.write([(history, self.people.anything(history)) for history in self._busy])
            time.sleep(max(0, ends - time.monotonic()))

    def finish_every_run(self):
        """So that every redo that is still pending has had its turn."""
        orchestrator, unfinished = self.orchestrators[0], self.histories
        orchestrator.winding_up = True
        for _ in range(60):
            for history in unfinished:
                history.decision = {}
                orchestrator.advance(history)
            unfinished = [each for each in unfinished if each.decision.get("action") != "done"]
            stopped = [each for each in unfinished if each.decision.get("clears")]
            self.people.write([(each, self.people.clearing(each)) for each in stopped], {"on time": 1})
            self.stack.drained()
            if any(each.decision.get("reason") == "syncing" for each in unfinished):
                time.sleep(0.2)
        self.result.problems += [f"{each.name} cannot finish: {each.decision}" for each in unfinished]

    def _wait_for_calm(self):
        store, began = self.stack.stored, self.github.now()
        eventually(lambda: store.server.progress().checked_until > began, timeout=180)
        eventually(lambda: store.missed.count() == 0, timeout=180)
        eventually(
            lambda: all(each.read_until > began and not each.owed for each in store.reads.all()), timeout=180
        )
        eventually(lambda: store.intake.backlog()[0] == 0 and store.outbox.size() == 0, timeout=180)

    def check(self, promises):
        self._wait_for_calm()
        happened = Counter()
        for history in self.histories:
            state, trail = (
                self.stack.call("GET", f"{history.path}/{what}").json for what in ("state", "events")
            )
            assert not trail["more"]
            comments, labels = self.github.comments(history.name), self.github.labels(history.name)
            self.result.problems += model.broken(
                promises, history, Ending(state, trail["events"], comments, labels)
            )
            happened.update(event["kind"] for event in trail["events"])
        # The first check's figures are the storm's alone.
        self.result.counts.setdefault("events", happened)
        self.result.counts.setdefault(
            "GitHub's answers", Counter(call.status for call in self.github.calls())
        )
