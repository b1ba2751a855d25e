"""What waits on whom, for a terminal or for a comment."""

import shlex
from collections.abc import Iterator
from urllib.parse import quote

from steersman.cli import OK
from steersman.cli.options import Parser, connect, show
from steersman.text import code_span, plain
from steersman.values import Queue, QueueItem

AHEAD = "Gates ahead, not yet yours to act on"


def queue(arguments: list[str]) -> int:
    parser = Parser("queue", issue=False)
    parser.add_argument("--for", dest="login", metavar="LOGIN", help="only what this person can clear")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the API's answer")
    form.add_argument("--markdown", action="store_true", help="print Markdown that mentions nobody")
    given = parser.read(arguments)
    waiting = connect().queue(given.login)
    if given.json:
        show(waiting.json)
    else:
        print("\n".join(as_markdown(waiting) if given.markdown else as_text(waiting)))
    return OK


def gh_line(item: QueueItem) -> str:
    # By URL, so that it also works on Enterprise Server and from any folder.
    return shlex.join(["gh", "issue", "comment", plain(item.url), "--body", plain(item.command)])


def as_text(waiting: Queue) -> Iterator[str]:
    yield plain(waiting.summary)
    for item in waiting.items:
        yield ""
        yield plain(f"{item.issue}  {_kind(item)}  since {item.since}")
        for label, value in _details(item):
            yield f"  {label + ':':<10}{plain(value)}"
        if item.command:
            yield f"  {gh_line(item)}"
    if waiting.ahead:
        yield f"\n{AHEAD}:"
        yield from (plain(f"  {item.issue}  {item.what}") for item in waiting.ahead)


def as_markdown(waiting: Queue) -> Iterator[str]:
    yield plain(waiting.summary)
    for item in waiting.items:
        yield f"\n- {_link(item)}: **{_kind(item)}**, since {plain(item.since)}"
        for label, value in _details(item):
            yield f"  - {label}: {code_span(value)}"
        if item.command:
            yield f"  - From a shell: {code_span(gh_line(item))}"
    if waiting.ahead:
        yield f"\n**{AHEAD}**\n"
        yield from (f"- {_link(item)}: {code_span(item.what)}" for item in waiting.ahead)


def _details(item: QueueItem) -> list[tuple[str, str]]:
    details = {
        "What": item.what,
        "Unblocks": item.unblocks,
        "Who": ", ".join(item.people),
        "Comment": item.command,
    }
    return [(label, value) for label, value in details.items() if value]


def _kind(item: QueueItem) -> str:
    return plain(item.kind).replace("_", " ")


def _link(item: QueueItem) -> str:
    return f"[{code_span(item.issue)}]({quote(item.url, safe=':/')})"
