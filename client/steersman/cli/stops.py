"""Commands by which an agent stops for a person."""

import json
from datetime import datetime, timedelta
from typing import Any, get_args

from steersman import report
from steersman.api import FOREVER
from steersman.cli import ABORT, FAILED, OK, WAIT, say
from steersman.cli.options import Parser, connect, duration, names, show
from steersman.errors import BadInput
from steersman.values import AnswerType


def ask(arguments: list[str]) -> int:
    parser = Parser(
        "ask",
        epilog="Exit codes: 0 answered, or resumed without an answer; 10 pending or timed out; "
        "11 abandoned; 13 unreachable.",
    )
    parser.add_argument("question", help="asking it again returns the first, with its answer")
    parser.add_argument("--reason", help="why the answer is needed")
    inferred = "default: choice with options, object with a schema, or text"
    parser.add_argument("--type", choices=get_args(AnswerType), help=inferred)
    parser.add_argument("--option", action="append", dest="options", metavar="TEXT", help="repeat for each")
    parser.add_argument("--other", action="store_true", help="also accept words that match no option")
    parser.add_argument("--schema", metavar="JSON", help="an object's JSON Schema")
    parser.add_argument("--respondents", type=names, metavar="A,B", help="who may answer")
    parser.add_argument("--ttl", type=duration, metavar="TIME", help="the deadline (default: 1d)")
    parser.add_argument("--default", help="the value at the deadline: JSON, unless a text or a choice")
    parser.add_argument("--key", help="a repeat with the same key returns the first question")
    parser.add_wait("how long to wait for the answer (default: forever)", FOREVER)
    parser.add_argument("--no-wait", dest="wait", action="store_const", const=0, help="post it and return")
    given = parser.read(arguments)
    fields = {name: value for name, value in vars(given).items() if name != "wait"}
    fields["schema"] = _json("--schema", given.schema)
    if given.type not in (None, "text", "choice") or given.schema:
        fields["default"] = _json("--default", given.default)

    client = connect(given.wait)
    asked = client.ask(**fields, wait=0)
    if asked.state == "pending" and given.wait:
        say(f"Asked on {given.issue}. Waiting for: /answer {asked.id} <value>")
        asked = client.question(asked.id, wait=given.wait)
    show(asked.json)
    if asked.state == "timed_out":
        # Asking again returns this one for ever, so a person's /resume has to let the caller past it.
        return WAIT if client.state(given.issue).waiting else OK
    return {"answered": OK, "abandoned": ABORT}.get(asked.state, WAIT)


def confirm(arguments: list[str]) -> int:
    parser = Parser(
        "confirm",
        epilog="Exit codes: 0 approved; 1 rejected, or not decided within a day; 10 pending; 11 abandoned; "
        "13 unreachable.",
    )
    parser.add_argument("summary", help="exactly what will be done, as Markdown")
    parser.add_argument("--key", help="a repeat with the same key, in the same step, returns the first")
    parser.add_wait("how long to wait for the decision (default: forever)", FOREVER)
    parser.add_argument("--no-wait", dest="wait", action="store_const", const=0, help="post it and return")
    given = parser.read(arguments)

    client = connect(given.wait)
    asked = client.confirm(given.issue, given.summary, key=given.key, wait=0)
    if asked.state == "pending" and given.wait:
        say(f"Asked on {given.issue}. Waiting for: /approve {asked.id}")
        asked = client.approval(asked.id, wait=given.wait)
    show(asked.json)
    if asked.state in ("approved", "rejected") or asked.expired:
        return OK if asked else FAILED
    # Finishing the step would abandon the request. With no key, its next attempt could not find it.
    if asked.state == "abandoned" or given.key:
        report.leave_unfinished(given.issue, "action")
    return WAIT if asked.state == "pending" else ABORT


def escalate(arguments: list[str]) -> int:
    given = _stop_parser("escalate", "what a person has to decide").read(arguments)
    show(connect().escalate(given.issue, given.reason, key=given.key).json)
    return OK


def flag(arguments: list[str]) -> int:
    given = _stop_parser("flag", "what deserves a look").read(arguments)
    show(connect().flag(given.issue, given.reason, key=given.key).json)
    return OK


def wait(arguments: list[str]) -> int:
    parser = _stop_parser("wait", "what the run waits for")
    when = parser.add_mutually_exclusive_group(required=True)
    when.add_argument(
        "--for", dest="length", type=duration, metavar="TIME", help="such as 20m; a day at most"
    )
    when.add_argument(
        "--until", metavar="ISO-TIME", help="such as 2027-01-04T09:00Z; local if it has no zone"
    )
    given = parser.read(arguments)
    try:
        until = (
            datetime.now().astimezone() + timedelta(seconds=given.length)
            if given.until is None
            else datetime.fromisoformat(given.until.strip()).astimezone()
        )
    except (ValueError, OverflowError):
        parser.error("Give a time within a day, as in --for 20m or --until 2027-01-04T09:00Z")
    show(connect().declare_wait(given.issue, given.reason, until=until, key=given.key).json)
    return OK


def _stop_parser(name: str, reason: str) -> Parser:
    parser = Parser(name)
    parser.add_argument("reason", help=reason)
    parser.add_argument("--key", help="a repeat with the same key returns the first")
    return parser


def _json(option: str, typed: str | None) -> Any:
    try:
        return None if typed is None else json.loads(typed)
    except (ValueError, RecursionError) as error:
        raise BadInput(f'{option} must be JSON, such as true, 3, ["a"] or {{"a": 1}}: {error}.') from None
