import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import click

from tests.chaos import recovery, run


@click.command()
@click.option("--seed", default=1, show_default=True)
@click.option(
    "--issues", default=500, show_default=True, help=f"Each gets {run.DIRECTIVES_AN_ISSUE} directives."
)
@click.option(
    "--recovery", "time_recovery", is_flag=True, help="Only time the take-over from a killed worker."
)
def main(seed, issues, time_recovery):
    """Steer many runs while everything breaks, and check that no promise did."""
    directory, began = Path(tempfile.mkdtemp(prefix="chaos-")), time.monotonic()
    if time_recovery:
        for what, seconds in recovery.measure(directory, seed=seed).items():
            click.echo(f"{what}: median {statistics.median(seconds):.1f} s, worst {max(seconds):.1f} s")
    else:
        result = run.run(directory, seed=seed, issues=issues)
        for title, counts in result.counts.items():
            click.echo(f"{title}: " + ", ".join(f"{name} {count:,}" for name, count in counts.most_common()))
        for problem in result.problems[:20]:
            click.echo(problem)
        click.echo(f"{len(result.problems):,} broken promises, in {time.monotonic() - began:.0f} s.")
        if result.problems:
            sys.exit(f"The store and the server's log are in {directory}.")
    shutil.rmtree(directory)


if __name__ == "__main__":
    main(prog_name="script/chaos")
