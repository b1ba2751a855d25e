"""What Steersman spends of GitHub's limits and of the store. These are counts, so one round is enough."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

from app.cli.local_stack import PEOPLE
from app.store import keys
from app.store.intake import MOST_SEEN
from app.store.issues import MOST_EVENTS
from bench import rounds, wire
from bench.figures import Plan, Row, at_most, require, within
from bench.processes import wait_until
from bench.seed import Seeder
from bench.sides import Arena, Steersman, call
from bench.traffic import Traffic
from sandbox.records import Draft

# The directive that is counted, and the one before it.
_CASES = {
    "/steer": ("/steer use postgres", None),
    "/pause": ("/pause", None),
    "/resume": ("/resume", "/pause"),
    "/redo": ("/redo plan", None),
    "/abort": ("/abort", None),
    "/resume after /abort": ("/resume", "/abort"),
}
# Longer than a status edit is put off.
_WATCH_SECONDS = 7
_LISTING = re.compile(r"/(?:issues|pulls)/comments$")


def _say_and_receive(traffic: Traffic, drafts: Sequence[Draft]) -> None:
    """Each directive reaches an orchestrator, and no two share a status edit: the dearest case."""
    side = traffic.side
    rounds.burst(traffic.write(drafts))
    for what in ("checkpoint", "transition"):
        wire.flood(side.ports, [call("POST", draft.issue, what) for draft in drafts])
    side.settle()


def _wait_for_unchanged_listings(side: Steersman, repositories: Iterable[str]) -> None:
    wanted, before = {f"/repos/{name}/issues/comments" for name in repositories}, side.github.call_count()
    wait_until(
        lambda: wanted <= {each.path for each in side.github.calls()[before:] if each.status == 304},
        "catch-up to find every repository unchanged",
        every=0.2,
    )


def calls(plan: Plan) -> Iterator[Row]:
    """Calls to GitHub for each directive on a run, and for runs that are idle or waiting."""
    sizes = plan.sizes(50)
    with Arena() as arena:
        github, side = arena.github, Steersman(arena, STEERSMAN_CATCH_UP_SECONDS="1")
        traffic = Traffic(side)
        cases = [(name, size) for name in _CASES for size in sizes]
        repositories = {case: side.add_repository(f"-{number}") for number, case in enumerate(cases)}
        issues = {case: github.add_issues(repositories[case], case[1]) for case in cases}

        def drafts(which: int) -> list[Draft]:
            bodies = ((issue, _CASES[case[0]][which]) for case in cases for issue in issues[case])
            return [Draft(issue, body, PEOPLE[0]) for issue, body in bodies if body]

        side.start_runs([issue for case in cases for issue in issues[case]])
        _say_and_receive(traffic, drafts(1))
        before = len(github.calls())
        _say_and_receive(traffic, drafts(0))
        # Catch-up reads each repository as time passes, whatever is said in it.
        made = [each for each in github.calls()[before:] if not _LISTING.search(each.path)]
        for name in _CASES:
            counts = {
                f"{size} runs": [sum(f"/{repositories[name, size]}/" in each.path for each in made) / size]
                for size in sizes
            }
            require(all(each >= 1 for (each,) in counts.values()), f"The count missed {name}'s reactions.")
            yield Row(f"GitHub calls for {name}", "calls", counts, at_most(3))

        # The first listings after the last write are news, and so count against the allowance.
        _wait_for_unchanged_listings(side, repositories.values())
        before = len(github.calls())
        for issue in issues["/pause", sizes[1]]:
            line = arena.enter_context(closing(wire.Line(side.ports[0])))
            line.send(call("POST", issue, "transition", wait=55))
        for _ in range(_WATCH_SECONDS):
            idle = [call("POST", issue, "checkpoint") for issue in issues["/steer", sizes[1]]]
            wire.round_trip(side.ports[0], idle, holding=b'"action":"continue"')
            time.sleep(1)
        _wait_for_unchanged_listings(side, repositories.values())
        made = github.calls()[before:]
    # Neither a 304 nor the App's own call counts against an installation's allowance.
    others = [
        each for each in made if each.status != 304 and not each.path.startswith("/app/hook/deliveries")
    ]
    name = f"GitHub calls in {_WATCH_SECONDS} s for idle and waiting runs, catch-up's apart"
    yield Row(name, "calls", {"Steersman": [len(others)]}, at_most(0))


def _bytes(side: Steersman) -> int:
    pipeline = side.redis.pipeline(transaction=False)
    for key in set(side.redis.scan_iter(f"{keys.PREFIX}*", 1000)):
        pipeline.memory_usage(key, samples=0)
    sizes: list[Any] = pipeline.execute()
    return sum(filter(None, sizes))


def store(plan: Plan) -> Iterator[Row]:
    """Bytes of the store's memory, by `MEMORY USAGE`."""
    per_run, per_directive = {}, {}
    with Arena() as arena:
        side = Steersman(arena)
        seeder, traffic = Seeder(side), rounds.warmed_up(side, 4)
        for size in plan.sizes(2000):
            before = _bytes(side)
            seeder.finished_runs(size)
            per_run[f"{size:,} runs"] = [(_bytes(side) - before) / size]
        for size in plan.sizes(11_000):
            before, batch = _bytes(side), traffic.directives(size)
            rounds.burst(batch)
            side.settle()
            batch.check()
            per_directive[f"{size:,} directives"] = [(_bytes(side) - before) / size]
    yield Row("A finished run of six steps", "bytes", per_run)
    yield Row("A directive, with its share of a new issue", "bytes", per_directive)

    with Arena() as arena:
        seeder = Seeder(side := Steersman(arena))
        (issue,), full, totals = seeder.open_runs(1), plan.size(max(MOST_EVENTS, MOST_SEEN)), {}
        for total, more in ((full, full), (full + full // 2, full // 2)):
            seeder.history(issue, more)
            totals[f"after {total:,}"] = [_bytes(side) / 1000]
    # A quick run stops short of the limits.
    target = None if plan.quick else within(1.05)
    yield Row("One issue under endless directives", "kB", dict(reversed(totals.items())), target)
