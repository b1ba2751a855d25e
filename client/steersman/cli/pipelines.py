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

from steersman.cli import FAILED
from steersman.runner import checks
from steersman.runner.drive import drive
from steersman.runner.guard import hide_environment
from steersman.runner.leftovers import release_those_of_the_dead
from steersman.runner.pipeline import Pipeline, load
from steersman.runner.runner import Runner
from steersman.runner.worker import Worker
from steersman.runner.workspace import checkout

DEFAULT_FILE = "steersman.toml"
_JOBS = 3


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
    runner, pipeline = _prepare(given, wait=not given.no_wait, resident=not given.no_wait)
    own = _repository(pipeline) if pipeline.workspace or pipeline.repository else None
    if own and given.issue.rpartition("#")[0].lower() != own.lower():
        raise BadInput(f"{given.issue} is not in {own}. Run it from a checkout of its own repository.")
    drive(runner, pipeline, given.issue, fresh=given.fresh)
    return OK


def work(arguments: list[str]) -> int:
    parser = Parser("work", issue=False)
    _add_runner_options(parser)
    parser.add_argument(
        "--label",
        action="append",
        help="start runs for this label (default with a workspace: any start label)",
    )
    parser.add_argument(
        "--jobs", type=int, metavar="N", help=f"issues at once (default: 1, or {_JOBS} with a workspace)"
    )
    parser.add_argument("--once", action="store_true", help="exit when nothing more can move")
    given = parser.read(arguments)
    if given.jobs is not None and not 1 <= given.jobs <= 100:
        parser.error("--jobs is from 1 to 100")
    runner, pipeline = _prepare(given, wait=False, resident=not given.once)
    repository = _repository(pipeline)
    if pipeline.workspace and not repository:
        raise BadInput(
            f'{given.file}: the origin is not on GitHub, so say whose issues to take. Add repository = "acme/api".'
        )
    checks.before_work(runner, pipeline, repository)
    release_those_of_the_dead(runner)
    worker = Worker(
        runner,
        pipeline,
        labels=given.label or (None if pipeline.workspace else []),
        jobs=given.jobs or (_JOBS if pipeline.workspace else 1),
        repository=repository,
    )
    worker.work(once=given.once)
    return FAILED if worker.failed else OK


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
    runner = Runner(wait=wait, resident=resident, lease=given.lease, kill_on_abort=kill_on_abort, say=say)
    runner.checkout = checkout.find() if pipeline.workspace else None
    return runner, pipeline


def _repository(pipeline: Pipeline) -> str | None:
    """The only one whose issues are taken, if there is such a limit."""
    if pipeline.repository == "*":
        return None
    origin = checkout.repository_of(checkout.origin_url())
    if pipeline.workspace and origin and origin.lower() != (pipeline.repository or origin).lower():
        raise BadInput(
            f"The pipeline file is for {pipeline.repository}, but branches would be pushed to {origin}. "
            "Correct `repository`, or the origin with `git remote set-url origin URL`."
        )
    return pipeline.repository or origin
