"""Where a run stands, as Markdown: the status comment, and the reply to `/status`."""

from app.core import messages
from app.core.model.change import MENTION, Context
from app.core.model.state import IssueState, Run
from app.core.present.phases import PhaseMark, phase_marks
from app.core.requests.card import Card
from app.core.requests.obstacles import Standing, own_obstacle, standing
from app.core.requests.queue import cards_of_the_issue
from app.core.runs.status import is_unfinished, run_status, wants_start
from app.core.runs.task import is_edited
from app.core.text.escape import block, inline
from app.core.text.gist import gist
from app.core.text.units import duration, money

_GUIDANCE_SHOWN = 2000
_ITEMS_SHOWN = 12
_HEADLINES: dict[Standing, str] = {
    "done": f"Done. `{MENTION}/redo <phase>` reopens it.",
    "cancelled": f"Cancelled. `{MENTION}/start` asks for a new run.",
    "closed": f"Stopped, because the issue was closed. Reopen it, or comment `{MENTION}/resume`.",
    "working": "Working.",
    "no_worker": "Waiting for a worker.",
    "waiting": "Waiting.",
    "paused": "Paused.",
    "aborted": "Aborted.",
    "not started": f"`{MENTION}/start` asks for one.",
}


def run_shown(state: IssueState) -> tuple[int, float] | None:
    """The number and the beginning of the run that the status is about, which may only have been asked for."""
    run = state.run
    if state.start and wants_start(state) and not (run and is_unfinished(state)):
        return run.number + 1 if run else 1, state.start.at
    return (run.number, run.started_at) if run else None


def summary(state: IssueState, context: Context, *, live: bool = True) -> str:
    """A text that is not `live` will be read later, so it says since when, and not for how long."""
    run, word = state.run, standing(state, context)
    headline = context.with_mentions(_HEADLINES[word])
    shown = run_shown(state)
    if state.start and shown and (run is None or shown[0] != run.number):
        parts = [f"**Run {shown[0]}:** Asked for by `{state.start.by}`. Waiting for a worker."]
    elif run is None:
        parts = [f"**No run yet.** {headline}"]
    else:
        if word == "working":
            headline = _working(run, context, live)
        elif word == "waiting" and (obstacle := own_obstacle(state, context)):
            headline = f"Waiting for {messages.awaited(obstacle.reason)}."
        elif word == "done" and run.is_merged:
            headline = context.with_mentions(f"Done, and merged. `{MENTION}/start` asks for another run.")
        elif word == "done" and run.pull_request and run.published == run.pull_request.number:
            headline = context.with_mentions(
                f"Done. The work is in #{run.published}, to review and merge. `{MENTION}/redo <phase>` reopens the run."
            )
        parts = [f"**Run {run.number}:** {headline}", _phases(state, run, context)]
        parts += [" · ".join(facts)] if (facts := _facts(run, word)) else []
        if is_edited(state, run) and is_unfinished(state):
            parts.append(context.with_mentions(messages.EDIT_NOT_TAKEN))
    if redos := sorted({redo.phase for redo in state.redos}, key=state.declaration.names.index):
        parts.append(f"Pending redo: {messages.spans(redos)}.")
    if items := cards_of_the_issue(state, context):
        parts.append("\n".join(_item(item) for item in items[:_ITEMS_SHOWN]))
        if len(items) > _ITEMS_SHOWN:
            parts.append(f"The queue has {len(items) - _ITEMS_SHOWN} more.")
    if guidance := state.standing_guidance:
        text = "\n".join(entry.text for entry in guidance)
        shortened = f" (the first {_GUIDANCE_SHOWN:,} characters)" if len(text) > _GUIDANCE_SHOWN else ""
        authors = messages.people({entry.by for entry in guidance})
        parts += [f"Guidance from {authors}{shortened}:", block(text[:_GUIDANCE_SHOWN])]
    return "\n\n".join(parts)


def _working(run: Run, context: Context, live: bool) -> str:
    step = run.step
    if step is None or not step.attended:
        return "Ready for the next step." if run.phase else "Ready to begin."
    if not step.started_at:
        return f"Working on `{step.phase}`."
    took = (
        f"for {duration(context.now - step.started_at)}"
        if live
        else f"since {messages.clock(step.started_at)}"
    )
    return f"Working on `{step.phase}` {took}."


def _phases(state: IssueState, run: Run, context: Context) -> str:
    latest = run.phase if run_status(state, run) != "done" else None
    names = run.declaration.names

    def shown(phase: PhaseMark) -> str:
        text = f"`{phase.name}`" + (" (gate)" if phase.gated else "")
        if phase.name == latest:
            goes_back = run.next and names.index(run.next) <= names.index(phase.name)
            ending = f" (goes back to `{run.next}`)" if goes_back else " (finished)"
            return f"▶ **{text}**" + ("" if phase.progress == "current" else ending)
        return {"skipped": f"{text} (skipped)", "finished": f"✓ {text}"}.get(phase.progress, text)

    return "Phases: " + " → ".join(map(shown, phase_marks(state, context)))


def _facts(run: Run, word: Standing) -> list[str]:
    facts = (
        [f"Pull request #{run.pull_request.number}{' (merged)' * run.is_merged}"] if run.pull_request else []
    )
    if (budget := run.declaration.budget) is not None:
        facts.append(f"Spent {money(run.spent)} of {money(run.window_start + budget)}")
    elif run.spent:
        facts.append(f"Spent {money(run.spent)}")
    if word == "done" and run.done_at:
        facts.append(f"Took {duration(run.done_at - run.started_at)}")
    return facts


def _item(item: Card) -> str:
    body = item.body
    parts = [f"- **{item.title}:**"]
    if body.evidence or not body.prose:
        parts.append(body.explanation or body.headline)
    if body.prose:
        parts.append(inline(gist(body.prose), 200))
    parts += (f"`{note.by}` wrote: {inline(note.text, 200)}" for note in body.notes)
    # On a line of its own, where a phone's reader can find it and copy it.
    return " ".join(parts) + (f"\n  Comment `{item.command}`." if item.command else "")
