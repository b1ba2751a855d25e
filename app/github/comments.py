"""The comments that ask something of a person."""

import json

from app.core.answers.types import example_answer, how_to_answer
from app.core.model.change import Context
from app.core.model.state import Approval, Question, Request, Run, Stop
from app.core.present import messages
from app.core.requests import approvals, questions
from app.core.text.escape import block, inline, link

# GitHub notifies no more than this many people from one comment.
_MOST_MENTIONS = 50


def request_comment(request: Request, run: Run, context: Context) -> str:
    anyone = context.policy.authorized_users
    match request:
        case Question(state="pending"):
            people, parts = questions.respondents(request, context), _question(request, context)
        case Question():
            people, parts = anyone, _timed_out(request, context)
        case Approval():
            people, parts = approvals.who_may_decide(request, run, context), _approval(request, run, context)
        case Stop(kind="escalation"):
            people, parts = anyone, _escalation(request, context)
        case _:
            assert isinstance(request, Stop)
            people, parts = frozenset(), _flag(request, context)
    heading, *rest = parts
    mentions = " ".join(f"@{login}" for login in sorted(people)[:_MOST_MENTIONS])
    return "\n\n".join([f"**{heading}** `{request.id}` {mentions}".rstrip(), *rest])


def _question(question: Question, context: Context) -> list[str]:
    shape, parts = question.shape, ["The agent has a question.", block(question.text)]
    if question.reason:
        parts += ["Its reason:", block(question.reason)]
    if shape.options:
        parts.append("\n".join(f"{n}. {inline(option, 5000)}" for n, option in enumerate(shape.options, 1)))
    if shape.json_schema:
        parts += [
            "The answer must fit this schema:",
            block(json.dumps(shape.json_schema, ensure_ascii=False)),
        ]
    how = f"{how_to_answer(shape)}: `{context.command(question.command)}`."
    if shape.type != "text":
        example = context.command(f"/answer {question.id} {example_answer(shape)}")
        how += f" For example: {inline(example, 4000)}"
    deadline = f"The run waits. With no answer by {messages.clock(question.deadline)},"
    if question.default is None:
        return [*parts, how, f"{deadline} the question times out."]
    default = block(json.dumps(question.default, ensure_ascii=False))
    return [*parts, how, f"{deadline} it goes on with the agent's default:", default]


def _timed_out(question: Question, context: Context) -> list[str]:
    resume = context.command(f"/resume {question.id} [note]")
    return [
        "A question timed out.",
        block(question.text),
        f"The run waits until someone comments `{resume}`.",
    ]


def _approval(approval: Approval, run: Run, context: Context) -> list[str]:
    approve, reject = context.command(approval.command), context.command(f"/reject {approval.id} <note>")
    if approval.kind != "gate":
        what = messages.what_to_approve(approval, run, quote=inline)
        return [f"{messages.KINDS[approval.kind]}.", what, f"`{approve}` goes on. `{reject}` pauses the run."]
    parts = [f"`{approval.phase}` has finished, and needs approval."]
    if evidence := run.finished.get(approval.phase):
        parts += ["The agent's summary:", block(evidence.summary)] if evidence.summary else []
        parts += [f"Evidence: {link(evidence.url)}"] if evidence.url else []
        parts += [f"Digest: {inline(evidence.digest, 200)}"] if evidence.digest else []
        if commit := run.heads.get(approval.phase) or evidence.commit:
            pushed = " (pushed after the agent's report)" if approval.phase in run.heads else ""
            parts.append(f"Commit: {inline(commit)}{pushed}")
    gate = approvals.gate_of(approval, run, context)
    needs = f" It takes {gate.approvals} different people." if gate.approvals > 1 else ""
    if "github" not in gate.surfaces:
        return [*parts, f"The run waits.{needs} {messages.wrong_surface(approval.id, gate.surfaces)}"]
    return [
        *parts,
        f"`{approve}` lets the run go on.{needs} `{reject}` runs `{approval.phase}` again with your note.",
    ]


def _escalation(stop: Stop, context: Context) -> list[str]:
    resume = context.command(f"/resume {stop.id} [decision]")
    return [
        "The agent stopped for a person.",
        block(stop.reason),
        f"The run waits until someone comments `{resume}`.",
    ]


def _flag(stop: Stop, context: Context) -> list[str]:
    dismiss = context.command(f"/dismiss {stop.id}")
    return [
        "The agent flagged something.",
        block(stop.reason),
        f"The run goes on. Once you have looked: `{dismiss}`.",
    ]
