"""What a workspace adds between two steps, in a small repository and a large one."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench import rounds
from bench.figures import Plan, Row, require
from bench.sides import CLIENT, Arena, Steersman

# Each step notes when it began and ended.
_STEP = "date +%s.%N >> $TIMES; {work}; date +%s.%N >> $TIMES"


def _checkout(folder: Path, files: int) -> Path:
    origin, checkout = folder / "origin.git", folder / "checkout"
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", origin], check=True)
    commit = "commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\n" + "".join(
        f"M 644 inline {number // 100}/{number}\ndata <<END\n{number}\nEND\n" for number in range(files)
    )
    subprocess.run(["git", "fast-import", "--quiet"], cwd=origin, input=commit.encode(), check=True)
    subprocess.run(["git", "clone", "-q", "--no-checkout", origin, checkout], check=True)
    return checkout


def _gaps(side: Steersman, checkout: Path, top: str, work: str, count: int) -> list[float]:
    (issue,) = side.github.add_issues(side.repository, 1)
    times, file = checkout.with_name("times"), checkout.with_name("steersman.toml")
    times.write_text("")
    phases = (f"[[phases]]\nname = 'p{n}'\ncommand = '{_STEP.format(work=work)}'\n" for n in range(count + 3))
    file.write_text(f"{top}\n{''.join(phases)}")
    environment = side.client_environment | {"TIMES": str(times), "XDG_STATE_HOME": str(checkout.parent)}
    ran = subprocess.run(
        [CLIENT, "run", issue, "-f", file], cwd=checkout, env=environment, capture_output=True
    )
    require(ran.returncode == 0, ran.stderr.decode())
    # The first gaps are left out: git reads again the files that it wrote in the same second as its index.
    moments = [float(line) for line in times.read_text().split()][5:]
    return [1000 * (begins - ended) for ended, begins in zip(moments[::2], moments[1::2], strict=False)]


def workspaces(plan: Plan) -> Iterator[Row]:
    """From one step's end to the next one's start, with a bare origin on the same disk."""
    with Arena() as arena:
        rounds.warmed_up(side := Steersman(arena), plan.size(200))
        for files in (100, plan.size(50_000)):
            checkout = _checkout(side.directory / f"files-{files}", files)
            for name, top, work in (
                ("no workspace", "", ":"),
                ("nothing changed", "workspace = true", ":"),
                ("one file changed and pushed", "workspace = true", "echo x >> 0/0"),
            )[files != 100 :]:
                gaps = _gaps(side, checkout, top, work, plan.rounds)
                yield Row(f"Between two steps, {files:,} files, {name}", "ms", {"Steersman": gaps})
