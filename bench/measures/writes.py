"""What runs spend of GitHub's write budget. Time passes by ageing the server's record of its writes."""

import re
from collections import Counter
from collections.abc import Iterator

from app.cli.local_stack import PEOPLE
from app.core.model.effects import Priority
from app.store import keys
from bench.figures import Plan, Row, at_most, require
from bench.processes import wait_until
from bench.sides import Arena, Steersman

_PHASES = [{"name": "plan", "gate": True}, "build", "test", {"name": "review", "gate": True}, "docs", "ship"]
# A run starts this often, and each of its steps and gates takes as long.
_SECONDS_APART = 120
_TURNS_A_RUN = 8


def _run(side: Steersman, issue: str) -> Iterator[None]:
    """Yields whenever time is to pass."""
    side.start_runs([issue], _PHASES)
    decision = side.decision(issue)
    while decision["action"] != "done":
        yield
        if decision["action"] == "run":
            decision = side.decision(
                issue, finished=decision["step"], cost=0.2, evidence={"summary": "Done."}
            )
        else:
            side.github.comment(issue, decision["clears"], by=PEOPLE[0])
            decision = side.decision(issue)


def _pass_time(side: Steersman, installation: int) -> None:
    """Sends what is put off. A write that the budget holds back would never go, which fails the measure."""
    redis, lane = side.redis, f"{keys.LANE}{installation}:"

    def all_sent() -> bool:
        for waiting in (f"{lane}{priority:d}" for priority in Priority):
            if ids := redis.zrange(waiting, 0, -1):
                redis.zadd(waiting, dict.fromkeys(ids, 0), xx=True)
                redis.pipeline().zadd(keys.LANES, {str(installation): 0}).lpush(
                    f"{keys.WAKE}outbox", 1
                ).execute()
        return not redis.exists(keys.BACKLOG, keys.OUTBOX)

    wait_until(all_sent, "every write to fit the budget")
    ageing = redis.pipeline()
    for slot in redis.zrange(f"{lane}writes", 0, -1):
        ageing.zincrby(f"{lane}writes", -_SECONDS_APART, slot)
    ageing.execute()


def writes(plan: Plan) -> Iterator[Row]:
    """Writes to GitHub for runs of six steps and two gates, at 30 runs an hour and default pacing."""
    with Arena() as arena:
        # The limit on a person's directives goes by the real clock.
        github, side = arena.github, Steersman(arena, paced=True, STEERSMAN_DIRECTIVES_PER_MINUTE="0")
        issues, installation = (
            github.add_issues(side.repository, plan.size(45)),
            github.repository(side.repository).installation_id,
        )
        assert installation
        unstarted, runs = list(issues), list[Iterator[None]]()
        while unstarted or runs:
            runs += [_run(side, unstarted.pop(0))] if unstarted else []
            runs = [run for run in runs if next(run, "over") != "over"]
            _pass_time(side, installation)
        require(all(side.state(issue)["run"]["status"] == "done" for issue in issues), "A run is not done.")
        threads = {f"comments/{each.id}": each.issue for each in github.comments()}
        threads |= {issue.partition("#")[2]: issue for issue in issues}
        found = (
            re.search(r"/issues/((?:comments/)?\d+)", each.path)
            for each in github.calls()
            if each.method != "GET"
        )
        counts = Counter(threads[each[1]] for each in found if each)
    # A quick run ends before the load shows.
    target = None if plan.quick else at_most(12)
    yield Row("Writes for a run, on average", "writes", {"Steersman": [counts.total() / len(issues)]}, target)
    # The first runs come before the load shows, and the last ones end after it.
    under_load = issues[_TURNS_A_RUN:-_TURNS_A_RUN] or issues
    yield Row(
        "The most for one run under that load",
        "writes",
        {"Steersman": [max(counts[each] for each in under_load)]},
        target,
    )
    yield Row("The first run, before the load shows", "writes", {"Steersman": [counts[issues[0]]]})
