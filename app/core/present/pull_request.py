"""What a run's pull request says."""

import re

from app.core import messages
from app.core.model.change import MENTION, Context
from app.core.model.state import IssueState, Run
from app.core.present import prose
from app.core.steps.task import approved
from app.core.text.escape import printable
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


def _closing_nothing(text: str) -> str:
    return _CLOSING.sub(r"\g<0> issue", text)


def title(given: str | None, state: IssueState, run: Run, context: Context) -> str:
    frozen = run.task.issue.title if run.task.issue else state.title
    line = " ".join(printable(((given or "").strip() or frozen or "")[: 4 * _LONGEST_TITLE]).split())
    line = _closing_nothing(line or f"Work on issue {context.number}")
    return line if len(line) <= _LONGEST_TITLE else line[: _LONGEST_TITLE - 1] + "…"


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
