"""Catch-up, start-up, backup and restore, each at two sizes."""

import time
from collections.abc import Iterator
from functools import partial

from app.cli.local_stack import SERVER
from app.settings import load_settings
from app.store.store import Store
from bench import rounds
from bench.figures import LINEAR, Plan, Row, interleave, require
from bench.processes import run_time
from bench.seed import Seeder
from bench.sides import Arena, Side, Steersman
from bench.traffic import Batch

_ROUNDS = 3


def _catch_up(missed: int) -> float:
    # A new arena each time, or the log would still hold the last round's deliveries.
    with Arena() as arena:
        traffic = rounds.warmed_up(side := Steersman(arena), 4)
        drafts = traffic.drafts(missed)
        events = arena.github.comment_many(drafts, deliver="dropped")
        batch = Batch(side, drafts, [event.id for event in events], [])
        with rounds.metered(side) as usage, rounds.until_acknowledged(batch):
            side.stored.connection.missed_something()
        batch.check()
    return usage.wall


def catch_up(plan: Plan) -> Iterator[Row]:
    """From noticing a gap until every missed directive has its reaction."""
    trials = {f"{size:,} missed": partial(_catch_up, size) for size in reversed(plan.sizes(1000))}
    yield Row("Catch-up", "s", interleave(plan, trials, most_rounds=_ROUNDS), LINEAR)


def _start_up(side: Steersman, issue: str) -> float:
    side.kill()
    began = time.perf_counter()
    side.start()
    elapsed = time.perf_counter() - began
    require(side.state(issue)["run"]["status"] == "done", "A run did not survive the restart.")
    return elapsed


def _backup(side: Steersman, issue: str) -> float:
    elapsed, output = run_time([SERVER, "backup", "backup"], side.environment)
    require(f"Saved {issue.partition('#')[2]} issue".encode() in output, f"`backup` said {output!r}.")
    return elapsed / 1000


def _restore(side: Steersman, issue: str) -> float:
    environment = side.environment | {"STEERSMAN_DATA_DIR": str(Side(side.arena, "empty").directory)}
    elapsed, output = run_time([SERVER, "restore", "backup"], environment)
    repository, _, count = issue.partition("#")
    require(f"Restored {count} issue".encode() in output, f"`restore` said {output!r}.")
    stores = side.stored, Store(load_settings(environment))
    original, restored = (store.issues.load_named(repository, int(count)) for store in stores)
    require(original and restored and original.state().run == restored.state().run, "A restored run differs.")
    return elapsed / 1000


def upkeep(plan: Plan) -> Iterator[Row]:
    """Starting after a crash, backing up and restoring."""
    with Arena() as arena:
        cases = {}
        for size in reversed(plan.sizes(10_000)):
            side = Steersman(arena)
            # The last issue, whose number is also the count.
            cases[f"{size:,} runs"] = side, Seeder(side).finished_runs(size)[-1]
        for name, job in (
            ("Start-up, until caught up", _start_up),
            ("Backup", _backup),
            ("Restore", _restore),
        ):
            trials = {size: partial(job, *case) for size, case in cases.items()}
            yield Row(name, "s", interleave(plan, trials, most_rounds=_ROUNDS), LINEAR)
