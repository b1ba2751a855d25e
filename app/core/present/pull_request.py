"""What a run's pull request says."""

import re

from app.core import messages
from app.core.model.change import MENTION, Context
from app.core.model.ids import digest
from app.core.model.state import IssueState, Run
from app.core.present import prose
from app.core.steps.task import approved
from app.core.text.escape import ellipsized, printable
from app.core.text.units import money

_LONGEST_TITLE = 256
# A body holds 65,536 characters. The rest is for our own words.
_ROOM = 56_000
# A squashed commit takes the title and body as plain text, in which code is no protection.
_CLOSING = re.compile(
    r"(?<![^\W_])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?![^\W_])"
    r"(?=[\s:>*_~`\\\[(<]{0,40}+(?:(?:[\w.-]{1,100}/[\w.-]{1,100})?#\d|gh-\d|https?://\S{1,300}/(?:issues|pull)/\d))",
    re.IGNORECASE,
)
_LONGEST_BODY = 65_536
# Ends our part of the body, and says what we wrote. Kept there, it cannot fall out of step with the text.
_SEAL = re.compile(
    r"\n\n<!-- steersman body (?P<length>\d{1,6}) (?P<body>\w{12}) title (?P<title>\w{12}) -->"
)


def _closing_nothing(text: str) -> str:
    return _CLOSING.sub(r"\g<0> issue", text)


def title(given: str | None, state: IssueState, run: Run, context: Context) -> str:
    frozen = run.task.issue.title if run.task.issue else state.title
    line = " ".join(printable(((given or "").strip() or frozen or "")[: 4 * _LONGEST_TITLE]).split())
    line = _closing_nothing(line or f"Work on issue {context.number}")
    return ellipsized(line, _LONGEST_TITLE)


def body(given: str | None, run: Run, context: Context) -> str:
    texts = {
        f"`{phase}`, as approved by {messages.people(by)}": evidence.summary
        for phase, (evidence, by) in approved(run).items()
        if evidence.summary
    }
    if given and given not in texts.values():
        texts = {"From the agent": given, **texts}
    sections, room = {}, _ROOM
    # Shortest first, so that a long text gets the room that the others leave.
    for index, (heading, text) in enumerate(sorted(texts.items(), key=lambda pair: len(pair[1]))):
        shown = prose.to_github(text, room // (len(texts) - index))
        rest = f"\n\n{messages.lines_left_out(shown.lines_left_out)}." if shown.lines_left_out else ""
        sections[heading] = f"## {heading}\n\n{_closing_nothing(shown.text)}{rest}"
        room = max(room - len(sections[heading]), 0)
    return "\n\n".join(
        [f"Closes #{context.number}", *map(sections.__getitem__, texts), "---", _footer(run, context)]
    )


def _footer(run: Run, context: Context) -> str:
    cost = f"Cost so far: {money(run.spent)}." if run.spent else "No cost was reported."
    phase = run.declaration.makes_changes
    review = f"A review that requests changes runs `{phase}` again. " if phase else ""
    return context.with_mentions(f"{cost} {review}`{MENTION}/help` lists the directives that work here.")


def sealed(body: str, title: str) -> str:
    return body + _seal(len(body), _digest(body), _digest(title))


def changes(shown_title: str, shown_body: str, title: str | None, body: str) -> dict[str, str]:
    """What to update. Only text that stands as we wrote it is replaced, so people's edits are kept."""
    # GitHub's editor saves every line break as CRLF.
    shown = shown_body.replace("\r\n", "\n")
    if not (seals := list(_SEAL.finditer(shown))):
        return {}
    seal, found = seals[-1], {}
    length, body_digest, title_digest = int(seal["length"]), seal["body"], seal["title"]
    before, after = shown[: seal.start()], shown[seal.end() :]
    if title and title != shown_title and _digest(shown_title) == title_digest:
        found["title"], title_digest = title, _digest(title)
    is_ours = _digest(before[-length:]) == body_digest
    if is_ours and len(shown) - length + len(body) < _LONGEST_BODY:
        before, length, body_digest = before[:-length] + body, len(body), _digest(body)
    whole = before + _seal(length, body_digest, title_digest) + after
    return found | ({"body": whole} if whole != shown else {})


def _seal(length: int, body: str, title: str) -> str:
    return f"\n\n<!-- steersman body {length} {body} title {title} -->"


def _digest(text: str) -> str:
    return digest(text)[:12]
