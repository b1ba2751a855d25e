"""Filling a store in bulk, through the real rules and the real commit. Only the calls to GitHub are left out."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from app.cli.local_stack import PEOPLE
from app.core.comments.parse import read_comment
from app.core.decide import decide
from app.core.directives.dispatch import VERBS
from app.core.model.change import Change
from app.core.model.inputs import Author, Directive, IssueKey, Position, Repository, Source
from app.core.model.pipeline import DEFAULT_PHASES, Report, RunRequest
from app.core.receive import receive
from app.core.runs import lifecycle
from app.core.steps.transition import transition
from app.store.intake import Arrival, Entry
from app.store.issues import Commit
from app.store.snapshots import Snapshot
from bench.figures import require
from bench.sides import Steersman
from bench.traffic import prose

_AT_ONCE = 500
# Seeded directives are older than any that a measure writes.
_WRITTEN_AT = int(time.time()) - 60
Rule = Callable[[Change], object]


class Seeder:
    def __init__(self, side: Steersman) -> None:
        self._side, self._steering, self._store = side, side.steering, side.stored
        found = side.github.repository(side.repository)
        assert found.installation_id
        self._repository = Repository(
            id=found.id, name=found.full_name, installation=found.installation_id, private=True
        )
        self._store.directory.note_repository(self._repository)
        self._person = Author(login=PEOPLE[0], id=side.github.add_user(PEOPLE[0]))
        self._person.known_id = self._person.id
        self._last_comment, self._dice = 10**12, random.Random(7)

    def _load(self, issue: str) -> Snapshot:
        snapshot = self._store.issues.load_named(self._repository.name, int(issue.partition("#")[2]))
        assert snapshot
        return snapshot

    def _decided(self, snapshot: Snapshot, rule: Rule, consumed: int | None = None) -> Commit:
        context = replace(self._steering.context(snapshot), unprocessed=False, catching_up=False)
        outcome = replace(decide(snapshot.stored, context, rule), effects=[])
        return Commit(snapshot=snapshot, now=context.now, outcome=outcome, consumed=consumed)

    def _commit(self, commits: Sequence[Commit]) -> None:
        require(all(self._store.issues.commit(commits)), "An issue changed while it was being seeded.")

    def _new_issues(self, count: int, rule: Rule) -> list[str]:
        issues = self._side.github.add_issues(self._side.repository, count)
        blank = self._load(issues[0])
        for start in range(0, count, _AT_ONCE):
            numbers = range(blank.key.number + start, blank.key.number + min(count, start + _AT_ONCE))
            self._commit(
                [self._decided(replace(blank, key=blank.key._replace(number=n)), rule) for n in numbers]
            )
        return issues

    def _directive(self, key: IssueKey, body: str) -> Directive:
        self._last_comment += 1
        reading, *_ = read_comment(body, VERBS)
        position = Position(_WRITTEN_AT, self._last_comment)
        source = Source("comment", self._last_comment, key)
        return Directive(reading=reading, author=self._person, position=position, private=True, source=source)

    def finished_runs(self, count: int, phases: Sequence[str] = DEFAULT_PHASES) -> list[str]:
        request = RunRequest.model_validate({"phases": phases})
        reports = [Report(), *(Report(finished=step + 1) for step in range(len(phases)))]

        def run_through(change: Change) -> None:
            lifecycle.put_run(change, request)
            for report in reports:
                transition(change, report)

        issues = self._new_issues(count, run_through)
        require(self._side.state(issues[-1])["run"]["status"] == "done", "A seeded run is not done.")
        return issues

    def open_runs(self, count: int) -> list[str]:
        """Each is in step 1, and may repeat its first phase as often as a measure asks."""
        request = RunRequest(max_loops=1000)

        def start(change: Change) -> None:
            lifecycle.put_run(change, request)
            transition(change, Report())

        return self._new_issues(count, start)

    def paused_runs(self, count: int) -> list[str]:
        """Each has an orchestrator that knows of the pause."""

        def pause(change: Change) -> None:
            transition(change, Report())
            receive(change, [self._directive(change.context.key, "/pause")])
            transition(change, Report())

        return self._new_issues(count, pause)

    def history(self, issue: str, count: int) -> None:
        """That many directives on one issue, by way of its inbox. It ends up running, with guidance."""
        key, bodies = self._load(issue).key, ("/steer {}", "/pause", "/resume")
        with self._side.workers_frozen():
            for start in range(0, count, _AT_ONCE):
                # Counted down, so that the last is a /steer and the one before it a /resume.
                left = range(count - start - 1, max(-1, count - start - _AT_ONCE - 1), -1)
                given = [self._directive(key, bodies[-n % 3].format(prose(self._dice))) for n in left]
                self._store.intake.add([self._arrival(key.number, directive) for directive in given])
                rule = partial(receive, inputs=given)
                self._commit([self._decided(self._load(issue), rule, consumed=len(given))])

    def _arrival(self, number: int, directive: Directive) -> Arrival:
        entry = Entry(delivery="seeded", received_at=time.time(), input=directive)
        identity = f"comment.{directive.position.id}"
        return Arrival(repository=self._repository, number=number, identity=identity, entry=entry)
