"""The runner's commit messages. Their trailers are how any machine knows which step made a commit."""

import re
from dataclasses import dataclass
from textwrap import indent, shorten

from steersman.text import cut, plain, printable

_LONGEST_SUMMARY = 10_000
_MARGIN = "    "
# After each of these, a zero-width space keeps GitHub from closing an issue, mentioning someone or skipping CI.
_ACTIVE = re.compile(
    r"#(?=\d)|GH-(?=\d)|/(?:issues|pull)/|@(?=\w)|\[(?=[^\]\n]{0,20}\b(?:ci|actions)\b)"
    r"|\b(?:skip|request|authored|behalf)-(?=checks|by|of)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Author:
    """The step that a commit is the work of."""

    run: str
    step: int
    phase: str


def of_work(author: Author, summary: str, *, finished: bool = True) -> str:
    summary = cut(printable(summary).replace("\u200b", "").strip(), _LONGEST_SUMMARY)
    gist = shorten(summary.partition("\n")[0].lstrip("#*> "), 60, placeholder="...").strip(".*")
    subject = f"{author.phase}: {gist or f'step {author.step}'}{'' if finished else ' (unfinished)'}"
    # Indented, so that no line of it is a trailer.
    told = _ACTIVE.sub("\\g<0>\u200b", f"{plain(subject)}\n\n{indent(summary, _MARGIN)}".rstrip())
    trailers = f"Steersman-Run: {author.run}\nSteersman-Step: {author.step}\nSteersman-Phase: {author.phase}"
    return f"{told}\n\n{trailers}\n"


def of_undo(author: Author, undone: dict[str, Author]) -> str:
    phases = " and ".join(dict.fromkeys(each.phase for each in reversed(undone.values())))
    listed = "".join(f"{commit[:12]} {each.phase}, step {each.step}\n" for commit, each in undone.items())
    steps = " ".join(map(str, sorted({each.step for each in undone.values()})))
    return (
        f"Undo {phases}, to go back to {author.phase}\n\n{listed}\n"
        f"Steersman-Run: {author.run}\nSteersman-Undoes: {steps}\n"
    )


def trailer(message: str, name: str) -> str:
    found = re.search(rf"^Steersman-{name}: (.+)$", message, re.MULTILINE)
    return found[1] if found else ""


def author_of(message: str) -> Author | None:
    step = trailer(message, "Step")
    return Author(trailer(message, "Run"), int(step), trailer(message, "Phase")) if step.isdecimal() else None


def summary_of(message: str) -> str:
    lines = message.replace("\u200b", "").split("\n")
    return "\n".join(line[len(_MARGIN) :] for line in lines if not line or line.startswith(_MARGIN)).strip()


def reverted_by(message: str) -> list[str]:
    """The commits that a person's `git revert` names."""
    return re.findall(r"^This reverts commit ([0-9a-f]{7,})", message, re.MULTILINE)
