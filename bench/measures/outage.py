"""Coming back from a day's outage."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from app.store import keys
from bench.figures import NO_SLOWER, Plan, Row, Samples, at_most, require
from bench.processes import wait_until
from bench.sides import Arena, Steersman
from sandbox import Draft

_DAY = 86_400
_LATENCY = 0.1
_SHARED = "^/graphql$|^/app/installations/"
_STOPS = {0: ("/abort", "operator-abort"), 1: ("/pause", "paused")}
_ELSEWHERE, _HERE, _FEWER = "missed in 10 other repositories", "missed in this one", "a tenth, in 10 others"


def _go_down_a_day_ago(side: Steersman) -> float:
    for process in side.processes:
        process.kill()
    then, redis = time.time() - _DAY, side.redis
    redis.hset(keys.META, mapping={"checked_until": then, "ticked_at": then})
    for repository in redis.hkeys(keys.WATCHED):
        redis.hset(keys.REPOSITORY + repository.decode(), mapping={"read_at": then, "read_until": then})
        redis.hdel(keys.REPOSITORY + repository.decode(), "place:comment", "place:diff_comment")
    redis.zadd(keys.UNFINISHED, dict.fromkeys(redis.zrange(keys.UNFINISHED, 0, -1), then))
    return then


def _outage(run_count: int, missed: int, other_repositories: int) -> tuple[int, float, int]:
    with Arena() as arena:
        github, side = arena.github, Steersman(arena)
        github.configure_app(echo=False)
        runs = github.add_issues(side.repository, run_count)
        others = [github.add_issue(side.add_repository(f"-{n}")) for n in range(other_repositories)]
        side.start_runs([*runs, *others])
        side.settle()
        then, busy = _go_down_a_day_ago(side), others or runs
        stops = {issue: _STOPS[n % 5] for n, issue in enumerate(runs) if n % 5 in _STOPS}
        drafts = [Draft(busy[n % len(busy)], "Any news?", "bob") for n in range(missed - len(stops))]
        for n, (issue, (body, _)) in enumerate(stops.items()):
            drafts.insert(n * missed // len(stops), Draft(issue, body, "maya"))
        spread = [
            Draft(each.issue, each.body, each.by, then + _DAY * n / missed) for n, each in enumerate(drafts)
        ]
        github.comment_many(spread, deliver="dropped")
        github.set_latency(_LATENCY)
        github.fail_randomly(seed=1, bad_gateway=0.1)
        before = github.call_count()

        side.start_again_paced()
        wait_until(side.answers, "the web process to answer")
        with ThreadPoolExecutor(run_count) as pool:
            told = dict(
                zip(runs, pool.map(lambda issue: _next(side, issue, issue in stops), runs), strict=True)
            )
        ended, calls = time.time(), github.calls()[before:]

        for issue, reason in told.items():
            require(reason == stops.get(issue, ("", "implement"))[1], f"{issue} was told {reason}.")
        # Its own reads, and the calls that they depend on.
        own = rf"/{side.repository}/|/repositories/{github.repository(side.repository).id}$"
        needed = [
            call.arrived_at
            for call in calls
            if (call.method == "GET" and re.search(own, call.path)) or re.search(_SHARED, call.path)
        ]
        return _in_sequence(needed), ended - min(call.arrived_at for call in calls), len(needed)


def _in_sequence(arrivals: list[float]) -> int:
    """The longest chain of calls that each began after the last had ended. A busy machine lengthens it."""
    count, free_at = 0, 0.0
    for at in sorted(arrivals):
        if at >= free_at:
            count, free_at = count + 1, at + _LATENCY
    return count


def _next(side: Steersman, issue: str, is_stopped: bool) -> str:
    """The phase that it is given, or the first reason to wait that is not `syncing`."""
    # A held request would also wait out a pause, so the stopped runs ask again and again.
    decision = side.decision(issue, finished=1, wait=0 if is_stopped else 25, every=3 * _LATENCY)
    return str(decision.get("reason") or decision["phase"])


def outage(plan: Plan) -> Iterator[Row]:
    """After a day's outage, with a slow and flaky GitHub, until a repository's 50 runs move or stop."""
    missed, runs = plan.size(20_000), max(5, plan.size(50))
    cases = {_ELSEWHERE: (missed, 10), _HERE: (missed, 0), _FEWER: (missed // 10, 10)}
    round_trips, seconds, calls = (Samples((name, []) for name in cases) for _ in range(3))
    for name in plan.turns([_HERE] if plan.quick else list(cases), most_rounds=2):
        for samples, figure in zip((round_trips, seconds, calls), _outage(runs, *cases[name]), strict=True):
            samples[name].append(figure)
    yield Row("That repository's calls, one after another", "round trips", round_trips, at_most(100))
    yield Row("From the first call to the last decision", "s", seconds, at_most(100 * _LATENCY))
    yield Row("That repository's calls in all", "calls", calls)
    growth = {name: calls[name] for name in (_ELSEWHERE, _FEWER)}
    yield Row("Their growth with other repositories' comments", "calls", growth, NO_SLOWER)
