"""A request's card, drawn as a comment."""

import json

from app.core import messages
from app.core.model.change import Context
from app.core.model.pipeline import Evidence
from app.core.present import Card, Form
from app.core.text.escape import block, inline, link

# GitHub notifies no more than this many people from one comment.
_MOST_MENTIONS = 50


def request_comment(card: Card, context: Context) -> str:
    body = card.body
    people = [] if card.blocks == "nothing" else sorted(card.people)[:_MOST_MENTIONS]
    parts = [" ".join([f"**{body.headline}** `{card.id}`", *(f"@{login}" for login in people)])]
    parts += [body.explanation] if body.explanation else []
    parts += [block(body.text)] if body.text else []
    parts += ["Its reason:", block(body.reason)] if body.reason else []
    parts += _evidence(body.evidence, body.pushed) if body.evidence else []
    parts += _form(card, body.form, context) if body.form else [_actions(card)]
    return "\n\n".join(parts)


def _evidence(evidence: Evidence, pushed: str | None) -> list[str]:
    parts = ["The agent's summary:", block(evidence.summary)] if evidence.summary else []
    parts += [f"Evidence: {link(evidence.url)}"] if evidence.url else []
    parts += [f"Digest: {inline(evidence.digest, 200)}"] if evidence.digest else []
    if commit := pushed or evidence.commit:
        parts.append(f"Commit: {inline(commit)}" + (" (pushed after the agent's report)" if pushed else ""))
    return parts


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
    default = block(json.dumps(form.default, ensure_ascii=False))
    return [*parts, how, f"{deadline} it goes on with the agent's default:", default]


def _actions(card: Card) -> str:
    sentences = ["The run goes on." if card.blocks == "nothing" else "The run waits."]
    if card.body.votes_needed > 1:
        sentences.append(f"It takes {card.body.votes_needed} different people.")
    if "github" in card.surfaces:
        sentences += [f"`{action.command}` {action.effect}." for action in card.actions]
    else:
        sentences.append(messages.wrong_surface(f"`{card.id}`", card.surfaces))
    return " ".join(sentences)
