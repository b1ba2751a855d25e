"""The command line of `script/bench`."""

import gc
import json
import os
import platform
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

import click
import psutil

from app.cli.private_store import find_program
from bench import report
from bench.chart import chart
from bench.figures import Plan, Row, WorkNotDone
from bench.measures import (
    agents,
    api,
    busy,
    commands,
    costs,
    crowd,
    features,
    idle,
    label,
    outage,
    owner_queue,
    pause_all,
    plans,
    resume,
    teams,
    upkeep,
    versus,
    workspaces,
    worst_case,
    writes,
)
from bench.report import Json
from bench.sides import PEER

MEASURES: dict[str, Callable[[Plan], Iterator[Row]]] = {
    "burst": versus.burst,
    "latency": versus.latency,
    "crowd": crowd.crowd,
    "ordinary": versus.ordinary,
    "talk": versus.ordinary_beside_runs,
    "stored": versus.stored,
    "sigkill": versus.sigkill,
    "scaling": versus.scaling,
    "teams": teams.teams,
    "api": api.api,
    "resume": resume.resume,
    "commands": commands.commands,
    "agents": agents.agents,
    "stops": agents.stops,
    "pause-all": pause_all.pause_all,
    "label": label.label,
    "workspaces": workspaces.workspaces,
    "plans": plans.plans,
    "features": features.features,
    "busy": busy.busy,
    "queue": owner_queue.queue,
    "calls": costs.calls,
    "writes": writes.writes,
    "idle": idle.idle,
    "store": costs.store,
    "catch-up": upkeep.catch_up,
    "outage": outage.outage,
    "upkeep": upkeep.upkeep,
    "worst-case": worst_case.worst_case,
}


def _machine() -> Json:
    def version(program: str) -> str:
        return subprocess.check_output([program, "--version"], text=True).split(" sha=")[0].strip()

    return {
        "cores": len(os.sched_getaffinity(0)),
        "arch": platform.machine(),
        "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "load": round(os.getloadavg()[0], 2),
        "python": platform.python_version(),
        "node": version("node"),
        "store": version(find_program()),
        **json.loads((PEER / "package.json").read_text())["dependencies"],
    }


def take(name: str, plan: Plan) -> Json:
    rows, failure, began = [], None, time.monotonic()
    try:
        for row in MEASURES[name](plan):
            rows.append(row.as_json())
    except (WorkNotDone, OSError) as error:
        failure = str(error)
    gc.collect()
    seconds = time.monotonic() - began
    return {
        "name": name,
        "about": MEASURES[name].__doc__,
        "seconds": seconds,
        "rows": rows,
        "failure": failure,
    }


def _run(names: tuple[str, ...], plan: Plan, show: Callable[[str], None]) -> Json:
    if sys.platform != "linux" or not (shutil.which("node") and shutil.which("npm")):
        raise click.ClickException("The benchmark needs Linux, and Node.js 20 or newer with npm.")
    # Each waiting orchestrator is an open file.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    # So that these, like Ctrl-C, end everything that was started. Under `nohup`, a hang-up stays ignored.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    results: Json = {"machine": _machine(), **vars(plan), "measures": []}
    show(report.heading(results))
    for name in names:
        results["measures"].append(measure := take(name, plan))
        show(report.table(measure))
    return results


def _show_saved(saved: TextIO, show: Callable[[str], None]) -> Json:
    try:
        results: Json = json.load(saved)
        text = "\n".join([report.heading(results), *map(report.table, results["measures"])])
    except (ValueError, KeyError, TypeError) as error:
        raise click.UsageError(f"{saved.name} is not what `script/bench --json` prints.") from error
    show(text)
    return results


@click.command(
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="\b\nMeasures:\n" + "\n".join(f"  {name:<12}{each.__doc__}" for name, each in MEASURES.items()),
)
@click.option(
    "--only",
    type=click.Choice(list(MEASURES)),
    metavar="NAME",
    multiple=True,
    help="One measure. Repeatable.",
)
@click.option("--rounds", type=click.IntRange(1), help="How many rounds: 5, or 1 with --quick.")
@click.option("--quick", is_flag=True, help="Tiny sizes, to see that everything works.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, and the table on standard error.")
@click.option("--svg", type=click.Path(dir_okay=False, path_type=Path), help="Write the chart here.")
@click.option("--from", "saved", type=click.File(), help="Measure nothing: show this saved JSON.")
def main(
    only: tuple[str, ...],
    rounds: int | None,
    quick: bool,
    as_json: bool,
    svg: Path | None,
    saved: TextIO | None,
) -> None:
    """Measure Steersman. Exits with 1 if any work was left undone; a missed target is only reported."""

    def show(text: str) -> None:
        click.echo(text, err=as_json)

    # The chart is written last, which may be half an hour from now.
    if svg and not (svg.parent.is_dir() and os.access(svg.parent, os.W_OK)):
        raise click.UsageError(f"--svg needs a folder that can be written to, and {svg.parent} is not one.")
    if saved and (only or rounds or quick):
        raise click.UsageError("--from measures nothing, so it takes no --only, --rounds or --quick.")
    if saved:
        results = _show_saved(saved, show)
    else:
        results = _run(only or tuple(MEASURES), Plan(rounds or (1 if quick else 5), quick), show)
    show(report.summary(results))
    if as_json:
        click.echo(json.dumps(results, indent=1))
    if svg:
        svg.write_text(chart(results))
    sys.exit(any(measure["failure"] for measure in results["measures"]))


if __name__ == "__main__":
    main(prog_name="script/bench")
