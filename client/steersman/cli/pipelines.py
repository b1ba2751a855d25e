"""Commands that run a pipeline file."""

import argparse
import os
import signal
from pathlib import Path

from steersman.cli import OK, say
from steersman.cli.options import Parser, duration
from steersman.errors import BadInput

if os.name != "posix":
    raise BadInput("`run` and `work` need POSIX process groups. On Windows, use WSL or `steersman next`.")

from steersman.runner.drive import drive
from steersman.runner.guard import hide_environment
from steersman.runner.pipeline import Pipeline, load
from steersman.runner.runner import Runner
from steersman.runner.worker import Worker

DEFAULT_FILE = "steersman.toml"


def run(arguments: list[str]) -> int:
    parser = Parser(
        "run", epilog="Exit codes: 0 done, 10 parked, 11 aborted, 13 unreachable, 1 refused, 2 usage."
    )
    _add_runner_options(parser)
    parser.add_argument("--no-wait", action="store_true", help="exit when the run parks, instead of waiting")
    parser.add_argument(
        "--fresh", action="store_true", help="start another run, once this is done or cancelled"
    )
    given = parser.read(arguments)
    drive(
        *_prepare(given, wait=not given.no_wait, resident=not given.no_wait), given.issue, fresh=given.fresh
    )
    return OK


def work(arguments: list[str]) -> int:
    parser = Parser("work", issue=False)
    _add_runner_options(parser)
    parser.add_argument(
        "--label", action="append", default=[], help="also start runs for issues given this label"
    )
    parser.add_argument(
        "--jobs", type=int, default=1, metavar="N", help="issues to work on at once (default: 1)"
    )
    parser.add_argument("--once", action="store_true", help="exit when nothing more can move")
    given = parser.read(arguments)
    if not 1 <= given.jobs <= 100:
        parser.error("--jobs is from 1 to 100")
    runner, pipeline = _prepare(given, wait=False, resident=not given.once)
    for way in pipeline.ways.values():
        way.check()
    worker = Worker(runner, pipeline, labels=given.label, jobs=given.jobs)
    return worker.work(once=given.once)


def _add_runner_options(parser: Parser) -> None:
    parser.add_argument("-f", "--file", type=Path, default=DEFAULT_FILE, help=f"default: {DEFAULT_FILE}")
    parser.add_argument(
        "--kill-on-abort", action="store_true", help="on /abort, end the command instead of letting it finish"
    )
    parser.add_argument(
        "--lease",
        type=duration,
        default=120,
        metavar="TIME",
        help="how long a step stays ours without a heartbeat (default: 2m)",
    )


def _prepare(given: argparse.Namespace, *, wait: bool, resident: bool) -> tuple[Runner, Pipeline]:
    if not 2 <= given.lease <= 3600:
        raise BadInput("--lease is from 2 seconds to 1 hour.")
    pipeline = load(given.file)
    hide_environment()
    for stop in (signal.SIGTERM, signal.SIGHUP):
        # nohup must keep working.
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
    kill_on_abort = given.kill_on_abort or pipeline.kill_on_abort
    return Runner(
        wait=wait, resident=resident, lease=given.lease, kill_on_abort=kill_on_abort, say=say
    ), pipeline
