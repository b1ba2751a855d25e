"""What it costs to list a team instead of its members."""

from collections.abc import Iterator

from app.cli.local_stack import PEOPLE
from bench import rounds
from bench.figures import NO_SLOWER, Plan, Row, Samples
from bench.processes import wait_until
from bench.sides import Arena, Steersman

_LOGINS = "three logins"


def _with_team(arena: Arena, size: int) -> Steersman:
    others = [f"member{number}" for number in range(size - len(PEOPLE))]
    arena.github.add_team(team := f"acme/of-{size}", [*PEOPLE, *others])
    side = Steersman(arena, f"a team of {size:,}", STEERSMAN_AUTHORIZED_USERS=f"@{team}")
    wait_until(lambda: PEOPLE[0] in side.steering.everyone(), "the team to be read")
    return side


def teams(plan: Plan) -> Iterator[Row]:
    """A burst of directives from people who are listed by login, or through a team."""
    count = plan.size(2000)
    with Arena() as arena:
        arena.github.allow_teams()
        by_login = Steersman(arena, _LOGINS)
        sides = [*(_with_team(arena, size) for size in (1000, 100)[plan.quick :]), by_login]
        traffic = {side: rounds.warmed_up(side, count) for side in sides}
        cpu: Samples = {side.name: [] for side in sides}
        for side in plan.turns(sides):
            cpu[side.name].append(1e6 * rounds.burst(batch := traffic[side].directives(count)).side / count)
            batch.check()
    for side in sides[:-1]:
        pair = {name: cpu[name] for name in (side.name, _LOGINS)}
        yield Row(f"CPU a directive, with {side.name}", "µs", pair, NO_SLOWER)
