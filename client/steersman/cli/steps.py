"""Commands that move a run or read it."""

import json
import os

from steersman import report
from steersman.cli import ABORT, DONE, OK, WAIT
from steersman.cli.options import Parser, connect, cost, evidence, names, show
from steersman.errors import BadInput
from steersman.issue import Issue


def next_step(arguments: list[str]) -> int:
    parser = Parser(
        "next", epilog="Exit codes: 0 run, 10 wait, 11 abort, 12 done, 13 unreachable, 1 refused, 2 usage."
    )
    parser.add_argument(
        "--finished", type=int, metavar="STEP", help="the number of the step that you completed"
    )
    parser.add_report()
    parser.add_wait("how long to wait while the run is parked")
    parser.add_argument("--phases", type=names, metavar="A,B,C", help="declare the run's phases")
    parser.add_argument("--gates", type=names, default=[], metavar="A,B", help="those that need approval")
    parser.add_argument("--budget", type=cost, help="park for approval each time this much is spent")
    parser.add_argument("--approve-each-step", action="store_true", help="park for approval before each step")
    parser.add_argument("--pipeline", metavar="NAME", help="the name by which the feed is filtered")
    parser.add_argument(
        "--fresh", action="store_true", help="start another run, once this is done or cancelled"
    )
    given = parser.read(arguments)
    if given.finished is None and (given.cost is not None or evidence(given)):
        parser.error("Cost and evidence belong to a finished step: add --finished STEP")
    if given.finished is not None and given.fresh:
        parser.error("A fresh run has no step to finish: give --fresh or --finished")
    if unknown := set(given.gates).difference(given.phases or ()):
        parser.error(f"--gates names {', '.join(sorted(unknown))}, which --phases does not")

    client = connect(given.wait)
    declared = {name: getattr(given, name) for name in ("budget", "approve_each_step", "pipeline", "fresh")}
    if given.phases is not None or given.budget is not None or any(declared.values()):
        phases = given.phases and [{"name": name, "gate": name in given.gates} for name in given.phases]
        client.start(given.issue, phases, **declared)
    decision = client.transition(
        given.issue,
        finished=given.finished,
        next=given.next,
        cost=given.cost,
        evidence=evidence(given),
        wait=given.wait,
    )
    show(decision.json)
    return {"run": OK, "wait": WAIT, "abort": ABORT, "done": DONE}[decision.action]


def checkpoint(arguments: list[str]) -> int:
    parser = Parser("checkpoint", epilog="Exit codes: 0 continue, 10 hold, 11 stop, 13 unreachable.")
    parser.add_argument("--step", type=int, help="the step that you are in; a step's token implies it")
    parser.add_argument("--guidance", choices=["new", "all", "none"], default="new", help="what to receive")
    parser.add_argument("--key", help="a repeat with the same key receives the same guidance again")
    parser.add_wait("how long to wait while the answer is hold")
    given = parser.read(arguments)
    answer = connect(given.wait).checkpoint(
        given.issue, step=given.step, guidance=given.guidance, key=given.key, wait=given.wait
    )
    show(answer.json)
    return {"continue": OK, "hold": WAIT, "stop": ABORT}[answer.action]


def state(arguments: list[str]) -> int:
    parser = Parser("state")
    parser.add_argument("--json", action="store_true", help="accepted for symmetry: the state is always JSON")
    issue = parser.read(arguments).issue
    show(connect().state(issue).json)
    return OK


def events(arguments: list[str]) -> int:
    from steersman.text import plain

    parser = Parser("events")
    parser.add_argument("--after", type=int, default=0, metavar="SEQ", help="only events after this one")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    given = parser.read(arguments)
    for event in connect().events(given.issue, after=given.after):
        who = f"{event.by} on {event.surface}" if event.by and event.surface else event.by or "-"
        line = f"{event.seq:>4}  {event.at}  {event.kind:<20}  {who}  {json.dumps(event.detail or {})}"
        print(json.dumps(event.json) if given.json else plain(line))
    return OK


def link(arguments: list[str]) -> int:
    parser = Parser("link")
    parser.add_argument("pull_request", help="its number or URL")
    given = parser.read(arguments)
    if report.path_for(given.issue):
        # A step's token cannot link, so the runner does it.
        return report_step(["--pull-request", given.pull_request])
    show(connect().link(given.issue, given.pull_request).json)
    return OK


def report_step(arguments: list[str]) -> int:
    parser = Parser("report", issue=False, epilog="Costs add up. For everything else the latest report wins.")
    parser.add_report()
    parser.add_argument("--pull-request", metavar="PR", help="link this pull request, by number or URL")
    given = parser.read(arguments)
    issue = os.environ.get("STEERSMAN_ISSUE", "")
    if not (path := report.path_for(issue)):
        raise BadInput("`report` works inside a command that `steersman run` started. Elsewhere, use `next`.")
    if given.summary:
        from steersman.masking import Secrets
        from steersman.text import LONGEST_SUMMARY, cut

        # Here too, so that the report file stays small. Masked first: half a secret is no longer recognised.
        given.summary = cut(Secrets(os.environ).mask(given.summary), LONGEST_SUMMARY)
    fields = {
        "cost": given.cost,
        "next": given.next,
        "evidence": evidence(given),
        "pull_request": None if given.pull_request is None else Issue(issue).sibling(given.pull_request),
    }
    if not (fields := {name: value for name, value in fields.items() if value is not None}):
        parser.error("There is nothing to report")
    try:
        report.append(path, fields)
    except OSError as error:
        raise BadInput(f"Cannot write to {report.VARIABLE}, {path}: {error.strerror}.") from None
    return OK
