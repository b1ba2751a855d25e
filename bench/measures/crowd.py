"""What people feel when they comment together: GitHub is slow, and the server paces itself."""

import time
from collections.abc import Iterator

from bench import rounds, wire
from bench.figures import Plan, Row, at_most
from bench.sides import GITHUB_LATENCY, Arena, Steersman
from bench.traffic import Traffic
from sandbox.records import Draft

PEOPLE = 20


def _round_trips(count: int, *, private: bool) -> float:
    """Each round has an arena of its own, and so a whole write budget, and a token still to fetch."""
    logins = [f"person{number}" for number in range(count)]
    with Arena() as arena:
        side = Steersman(arena, paced=True, STEERSMAN_AUTHORIZED_USERS=",".join(logins))
        github, repository = arena.github, "crowd/api"
        github.add_repo(repository, private=private, collaborators=dict.fromkeys(logins, "write"))
        # Warmed up in another installation.
        (elsewhere,) = github.add_issues(side.repository, 1)
        rounds.burst(Traffic(side).write([Draft(elsewhere, "/pause", logins[0])]))
        issues = github.add_issues(repository, count)
        batch = Traffic(side).write(
            [Draft(issue, "/pause", by) for issue, by in zip(issues, logins, strict=True)]
        )
        github.set_latency(GITHUB_LATENCY)
        with rounds.until_acknowledged(batch):
            began = time.time()
            wire.flood(side.ports, batch.requests)
        return (max(batch.check()) - began) / GITHUB_LATENCY


def crowd(plan: Plan) -> Iterator[Row]:
    """Twenty people comment at once in one installation, with GitHub at 300 ms and default pacing."""
    for kind, most in (("private", 3), ("public", 5)):
        trips = [_round_trips(PEOPLE, private=kind == "private") for _ in range(plan.rounds)]
        yield Row(
            f"To the last reaction, on a {kind} repository",
            "round trips",
            {"Steersman": trips},
            at_most(most),
        )
