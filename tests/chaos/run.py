"""One chaos run: directives, orchestrators and faults all at once, then a calm ending that is checked."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from sandbox import Sandbox
from tests.chaos import model
from tests.chaos.actors import Orchestrator, People, kill_things
from tests.chaos.history import Ending, History
from tests.support.stack import Stack
from tests.support.waiting import eventually

DIRECTIVES_AN_ISSUE = 20
ISSUES_AT_ONCE = 50
FAULTS = {"bad_gateway": 0.02, "lose": 0.01, "primary": 0.001, "secondary": 0.001, "expire_tokens": 0.002}
_SHORTEST_ROUND = 0.75
_ORCHESTRATORS = 3
_INSTALLATIONS = 10


@dataclass
class Result:
    counts: dict[str, Counter] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def run(directory, *, seed, issues, kill_every):
    with Sandbox.start(process=True) as github:
        rules = "[defaults]\nquestion_rounds = 50"
        stack = Stack(
            directory, webs=2, workers=2, github=github, rules=rules, STEERSMAN_CATCH_UP_SECONDS="5"
        )
        try:
            chaos = Chaos(stack.start(), seed, issues)
            chaos.storm(kill_every)
            chaos.check([model.the_state_is_what_the_comments_say])
            chaos.finish_every_run()
            chaos.check(model.PROMISES)
            return chaos.result
        finally:
            stack.close()


class Chaos:
    def __init__(self, stack, seed, issues):
        self.stack, self.github, self.seed, self.result = stack, stack.github, seed, Result()
        self.people = People(self.github, seed)
        self.orchestrators = [Orchestrator(stack, seed + n) for n in range(_ORCHESTRATORS)]
        # On the public ones, each directive also waits for a permission look-up.
        repositories = [stack.add_repository(f"org{n}/api", private=n % 5 > 0) for n in range(_INSTALLATIONS)]
        self.histories = [
            self._start_run(repositories[n % _INSTALLATIONS], n % 4 == 0) for n in range(issues)
        ]
        self._busy = []

    def _start_run(self, repository, asks):
        issue = self.stack.add_issue(repository)
        issue.start_run(phases=["plan", {"name": "build", "gate": True} if asks else "build", "ship"])
        return History(issue.name, asks)

    def storm(self, kill_every):
        stop, kills = threading.Event(), Counter()
        self.github.fail_randomly(seed=self.seed, **FAULTS)
        with ThreadPoolExecutor(_ORCHESTRATORS + 1) as pool:
            actors = [pool.submit(kill_things, self.stack, self.seed, kill_every, stop, kills)]
            for n, orchestrator in enumerate(self.orchestrators):
                mine = {history.name: history for history in self.histories[n::_ORCHESTRATORS]}
                actors.append(pool.submit(orchestrator.work, mine, lambda: self._busy, stop))
            try:
                self._write_everything()
            finally:
                stop.set()
        for actor in actors:
            actor.result()
        self.github.heal()
        self.result.counts |= {"deliveries": self.people.fates.copy(), "kills": kills}
        self.result.problems += [
            f"{each.command} died by itself" for each in self.stack.processes if not each.running
        ]
        self.stack.start()

    def _write_everything(self):
        for start in range(0, len(self.histories), ISSUES_AT_ONCE):
            self._busy = self.histories[start : start + ISSUES_AT_ONCE]
            for _ in range(DIRECTIVES_AN_ISSUE):
                ends = time.monotonic() + _SHORTEST_ROUND
                self.people.write([(history, self.people.anything(history)) for history in self._busy])
                time.sleep(max(0, ends - time.monotonic()))
        self.people.deliver_the_rest()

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
        self.result.problems += [surprise for each in self.orchestrators for surprise in each.surprises]

    def _wait_for_calm(self):
        store, began = self.stack.steering.store, self.github.now()
        eventually(lambda: store.server.progress().checked_until > began, timeout=180)
        eventually(lambda: store.inbox.backlog()[0] == 0 and store.outbox.size() == 0, timeout=180)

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
