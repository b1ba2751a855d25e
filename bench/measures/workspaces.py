"""What a workspace adds between two steps, in a small repository and a large one."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.figures import Plan, Row, at_most, require
from bench.runners import add_checkout
from bench.sides import CLIENT, GITHUB_LATENCY, Arena, Steersman

# Each step notes when it began and ended, and which copy it has of a file that no step changes.
_STEP = 'date +%s.%N >> $TIMES; stat -c "%i %z" 0/1 >> $COPIES; {work}; date +%s.%N >> $TIMES'


def _gaps(side: Steersman, checkout: Path, top: str, work: str, count: int) -> tuple[list[float], int]:
    """Milliseconds between steps, and how often the untouched file was written again."""
    (issue,) = side.github.add_issues(side.repository, 1)
    times, copies, file = map(checkout.with_name, ("times", "copies", "steersman.toml"))
    times.write_text("")
    copies.write_text("")
    phases = (f"[[phases]]\nname = 'p{n}'\ncommand = '{_STEP.format(work=work)}'\n" for n in range(count + 3))
    file.write_text(f"{top}\n{''.join(phases)}")
    environment = side.client_environment | {
        "TIMES": str(times),
        "COPIES": str(copies),
        "XDG_STATE_HOME": str(checkout.parent),
    }
    ran = subprocess.run(
        [CLIENT, "run", issue, "-f", file], cwd=checkout, env=environment, capture_output=True
    )
    require(ran.returncode == 0, ran.stderr.decode())
    # The first gaps are left out: git reads again the files that it wrote in the same second as its index.
    moments = [float(line) for line in times.read_text().split()][5:]
    gaps = [1000 * (begins - ended) for ended, begins in zip(moments[::2], moments[1::2], strict=False)]
    return gaps, len(set(copies.read_text().splitlines())) - 1


def workspaces(plan: Plan) -> Iterator[Row]:
    """From one step's end to the next one's start, with GitHub at 300 ms and an origin on the same disk."""
    with Arena() as arena:
        side, copies = Steersman(arena, paced=True), 0
        arena.github.set_latency(GITHUB_LATENCY)
        for files in (100, plan.size(50_000)):
            checkout = add_checkout(side.directory / f"files-{files}", files)
            for name, top, work in (
                ("no workspace", "", ":"),
                ("nothing changed", "workspace = true", ":"),
                ("one file changed and pushed", "workspace = true", "echo x >> 0/0"),
            )[files != 100 :]:
                gaps, copied = _gaps(side, checkout, top, work, plan.size(3 * plan.rounds))
                copies += copied
                yield Row(f"Between two steps, {files:,} files, {name}", "ms", {"Steersman": gaps})
    yield Row("Copies of a file that no step changed", "copies", {"Steersman": [copies]}, at_most(0))
