"""A step's activity, for a terminal."""

import sys

from steersman.api import FOREVER
from steersman.cli import OK, say
from steersman.cli.options import Parser, connect
from steersman.text import printable
from steersman.values import Activity

# How soon `--follow` notices that nothing more will come.
_HOLD = 3


def logs(arguments: list[str]) -> int:
    parser = Parser("logs")
    parser.add_argument("--step", type=int, help="the step's number (default: the latest that has a log)")
    parser.add_argument(
        "-f", "--follow", action="store_true", help="go on, step by step, until the run is over"
    )
    given = parser.read(arguments)
    log = connect().activity(given.issue, step=given.step)
    if log.step not in log.steps:
        kept = f" These steps have one: {', '.join(map(str, log.steps))}." if log.steps else ""
        say(f"{given.issue} has no log{f' of step {log.step}' if log.step else ' yet'}.{kept}")
    _show(log, None)
    if given.follow:
        _follow(given.issue, log)
    return OK


def _follow(issue: str, log: Activity) -> None:
    client = connect(FOREVER)
    while True:
        # Asked first, so that what was written just before the end is still shown.
        run = None if log.text else client.state(issue).run
        over = run is not None and run.status != "active"
        shown = log.step
        if log.next_step and not log.text:
            log = client.activity(issue, step=log.next_step)
        else:
            # Step 0 has no log, and ends its wait when any step has one.
            log = client.activity(issue, step=log.step or 0, after=log.cursor, wait=0 if over else _HOLD)
        _show(log, shown)
        if over and not log.text and log.next_step is None:
            return


def _show(log: Activity, shown: int | None) -> None:
    if log.step != shown and log.step in log.steps:
        say(f"Step {log.step}:")
    if log.skipped:
        say(f"{log.skipped:,} bytes before this are no longer kept.")
    sys.stdout.write(printable(log.text))
    sys.stdout.flush()
