"""A request's card, drawn as a comment, and that comment once the request is settled."""

import json

from app.core import messages
from app.core.model.change import Context
from app.core.model.effects import ShowOutcome
from app.core.present import Card, Form, prose
from app.core.text.escape import block, inline, link

# GitHub notifies no more than this many people from one comment.
_MOST_MENTIONS = 50
# A comment holds 65,536 characters. The rest is for its marker, our labels, and saying that something was cut.
_ROOM = 65_000
_MOST_CHANGES = 20_000
_FOLDED_PAST = 600


def request_comment(card: Card, context: Context, page: str | None) -> str:
    """`page` is the run's page in the inbox, if there is one."""
    body = card.body
    people = [] if card.blocks == "nothing" else sorted(card.mentions)[:_MOST_MENTIONS]
    head = [" ".join([f"**{body.headline}** `{card.id}`", *(f"@{login}" for login in people)])]
    head += [body.explanation] if body.explanation else []
    facts = _facts(body.evidence.url if body.evidence else None, body.commit, pushed=bool(body.pushed))
    # Whoever is asked to resume a run needs to see what it was doing.
    if page and card.takes("resume") and (latest := context.activity):
        facts.append(
            f"[The output of step {latest.step}]({page}?step={latest.step}#activity) is in the inbox."
        )
    asks = _form(card, body.form, context) if body.form else [_actions(card)]

    words, left_out = _agents_words(
        body.prose, body.reason, _room_beside(*head, *facts, *asks) - len(page or "")
    )
    warning = [_not_all(left_out, page)] if left_out else []
    room = min(_MOST_CHANGES, _room_beside(*head, *words, *facts, *warning, *asks))
    changes = _changes(body.earlier.text, body.prose, room) if body.earlier and body.prose else []
    whose = ["The agent's summary:"] if body.evidence and words else []
    return "\n\n".join([*head, *changes, *whose, *words, *facts, *warning, *asks])


def outcome_comment(shown: ShowOutcome) -> str:
    """It keeps what was asked, as the record of what was decided, and invites nothing."""
    head, facts = f"**{shown.subject}** `{shown.id}` {shown.outcome}", _facts(shown.url, shown.commit)
    words, left_out = _agents_words(shown.text, shown.reason, _room_beside(head, *facts))
    words += [f"{messages.lines_left_out(left_out)}."] if left_out else []
    if sum(map(len, words)) > _FOLDED_PAST:
        words = [_folded("What the agent wrote", "\n\n".join(words))]
    return "\n\n".join([head, *words, *facts])


def _room_beside(*parts: str) -> int:
    return _ROOM - sum(len(part) + 2 for part in parts)


def _agents_words(text: str | None, reason: str | None, room: int) -> tuple[list[str], int]:
    """Quotations, and how many of the agent's lines they lack."""
    why = prose.to_github(reason or "", room // 2)
    what = prose.to_github(text or "", room - len(why.text))
    parts = [what.text, *(["Its reason:", why.text] if reason else [])]
    return [part for part in parts if part], what.lines_left_out + why.lines_left_out


def _not_all(left_out: int, page: str | None) -> str:
    where = f"[in the inbox]({page})" if page else "with `steersman status`"
    return f"⚠️ **This is not all of it.** {messages.lines_left_out(left_out)}. Before you decide, read it all {where}."


def _changes(old: str, new: str, room: int) -> list[str]:
    title = f"What changed: {prose.changes_in_words(old, new)}"
    changes = prose.changes_to_github(old, new, room) if old != new and room > 0 else None
    if not changes or not changes.text:
        return [f"{title}."]
    rest = f"\n\n{messages.lines_left_out(changes.lines_left_out)}." if changes.lines_left_out else ""
    return [_folded(title, changes.text + rest)]


def _folded(title: str, markdown: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{markdown}\n\n</details>"


def _facts(url: str | None, commit: str | None, *, pushed: bool = False) -> list[str]:
    facts = [f"Evidence: {link(url)}"] if url else []
    if commit:
        facts.append(f"Commit: {inline(commit)}" + (" (pushed after the agent's report)" if pushed else ""))
    return facts


def _form(card: Card, form: Form, context: Context) -> list[str]:
    shape, parts = form.shape, []
    if shape.options:
        parts.append("\n".join(f"{n}. {inline(option, 5000)}" for n, option in enumerate(shape.options, 1)))
    if shape.json_schema:
        parts += [
            "The answer must fit this schema:",
            block(json.dumps(shape.json_schema, ensure_ascii=False)),
        ]
    how = f"{form.instruction}: `{card.command}`."
    if shape.type != "text":
        how += f" For example: {inline(context.command(f'/answer {card.id} {form.example}'), 4000)}"
    deadline = f"The run waits. With no answer by {messages.clock(card.deadline or 0)},"
    if form.default is None:
        return [*parts, how, f"{deadline} the question times out."]
    default = block(messages.answer_in_words(form.default))
    return [*parts, how, f"{deadline} it goes on with the agent's default:", default]


def _actions(card: Card) -> str:
    sentences = ["This holds nothing up." if card.blocks == "nothing" else f"This holds up {card.unblocks}."]
    if card.body.votes_needed > 1:
        sentences.append(f"It takes {card.body.votes_needed} different people.")
    if "github" in card.surfaces:
        sentences += [f"`{action.command}` {action.effect}." for action in card.actions]
    else:
        sentences.append(messages.wrong_surface(f"`{card.id}`", card.surfaces))
    if card.deadline:
        sentences.append(f"With no decision by {messages.clock(card.deadline)}, the request expires.")
    return " ".join(sentences)
