"""What waits on whom, for a terminal or for a comment."""

import shlex
from collections.abc import Iterator, Mapping
from urllib.parse import quote

from steersman.cli import OK
from steersman.cli.options import Parser, connect, show
from steersman.text import code_span, plain
from steersman.values import Queue, QueueItem

AHEAD = "Gates ahead, not yet yours to act on"
_LINES_SHOWN = 12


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
    # By URL, so that it also works on Enterprise Server and from any folder. Through a pipe, because Git Bash
    # turns a program's argument that opens with a slash into a Windows path.
    post = f"gh issue comment {shlex.quote(plain(item.url))} --body-file -"
    return f"printf %s {shlex.quote(plain(item.command))} | {post}"


def labelled(details: Mapping[str, object]) -> Iterator[str]:
    return (f"  {label + ':':<10}{plain(value)}" for label, value in details.items() if value)


def item_as_text(item: QueueItem, *, heading: str, most_lines: int | None) -> Iterator[str]:
    yield plain(f"{heading}{_kind(item)}  since {item.since}")
    # An escalation's gist is its text, which one line would only garble.
    repeats = _has_more(item) and (item.text or "").startswith(item.what[:40])
    yield from labelled({"Title": heading and item.title, "What": None if repeats else item.what})
    if _has_more(item):
        lines = (item.text or "").splitlines()
        # Each line is marked as the agent's, so that none can pose as ours.
        yield from (f"    | {plain(line.expandtabs(4))}".rstrip() for line in lines[:most_lines])
        if most_lines and (more := len(lines) - most_lines) > 0:
            rest = f"{more:,} more {'lines' if more > 1 else 'line'}"
            yield f"    {rest}. Read it all first: steersman status {plain(item.issue)}"
    for note in item.notes:
        yield from labelled({"Note": f"{note.by} wrote: {note.text}"})
    yield from labelled(_details(item))
    if item.command:
        yield f"  {gh_line(item)}"


def as_text(waiting: Queue) -> Iterator[str]:
    yield plain(waiting.summary)
    for item in waiting.items:
        yield ""
        yield from item_as_text(item, heading=f"{item.issue}  ", most_lines=_LINES_SHOWN)
    if waiting.ahead:
        yield f"\n{AHEAD}:"
        yield from (
            plain(f"  {item.issue}  {item.what}  {item.title or ''}").rstrip() for item in waiting.ahead
        )


def as_markdown(waiting: Queue) -> Iterator[str]:
    yield plain(waiting.summary)
    for item in waiting.items:
        yield f"\n- {_link(item)}: **{_kind(item)}**, since {plain(item.since)}"
        for label, value in ({"Title": item.title, "What": item.what} | _details(item)).items():
            if value:
                yield f"  - {label}: {code_span(value)}"
        yield from (f"  - {code_span(note.by)} wrote: {code_span(note.text)}" for note in item.notes)
        if _has_more(item):
            yield "  - The agent's whole text is on the issue. Read it first."
        if item.command:
            yield f"  - From a shell: {code_span(gh_line(item))}"
    if waiting.ahead:
        yield f"\n**{AHEAD}**\n"
        yield from (f"- {_link(item)}: {code_span(item.what)}" for item in waiting.ahead)


def _details(item: QueueItem) -> dict[str, str]:
    return {"Unblocks": item.unblocks, "Who": ", ".join(item.people), "Comment": item.command}


def _has_more(item: QueueItem) -> bool:
    return item.text is not None and ("\n" in item.text or item.text not in item.what)


def _kind(item: QueueItem) -> str:
    return plain(item.kind).replace("_", " ")


def _link(item: QueueItem) -> str:
    return f"[{code_span(item.issue)}]({quote(item.url, safe=':/')})"
