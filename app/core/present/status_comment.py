"""Where a run stands, as Markdown: the status comment, and the reply to `/status`."""

from app.core import messages
from app.core.model.change import MENTION, Context
from app.core.model.state import IssueState, Run
from app.core.present.phases import PhaseMark, phase_marks
from app.core.requests.card import Card
from app.core.requests.obstacles import Standing, standing
from app.core.requests.queue import cards
from app.core.runs.status import run_status
from app.core.text.escape import block, inline

_GUIDANCE_SHOWN = 2000
_ITEMS_SHOWN = 12
_HEADLINES: dict[Standing, str] = {
    "done": f"Done. `{MENTION}/redo <phase>` reopens it.",
    "cancelled": "Cancelled. An orchestrator may start a fresh run.",
    "closed": f"Stopped, because the issue was closed. Reopen it, or comment `{MENTION}/resume`.",
    "running": "Running.",
    "waiting": "Waiting.",
    "paused": "Paused.",
    "aborted": "Aborted.",
    "not started": "",
}


def summary(state: IssueState, context: Context) -> str:
    run, headline = state.run, context.with_mentions(_HEADLINES[standing(state, context)])
    if run is None:
        parts = [f"**No run yet.** No orchestrator has called. {headline}".rstrip()]
    else:
        parts = [
            f"**Run {run.number}:** {headline}",
            _phases(state, run, context),
            *_progress(state, run),
        ]
    if redos := sorted({redo.phase for redo in state.redos}, key=state.declaration.names.index):
        parts.append(f"Pending redo: {messages.spans(redos)}.")
    if items := cards(state, context):
        parts.append("\n".join(_item(item) for item in items[:_ITEMS_SHOWN]))
        if len(items) > _ITEMS_SHOWN:
            parts.append(f"The queue has {len(items) - _ITEMS_SHOWN} more.")
    if guidance := state.standing_guidance:
        text = "\n".join(entry.text for entry in guidance)
        shortened = f" (the first {_GUIDANCE_SHOWN:,} characters)" if len(text) > _GUIDANCE_SHOWN else ""
        authors = messages.people({entry.by for entry in guidance})
        parts += [f"Guidance from {authors}{shortened}:", block(text[:_GUIDANCE_SHOWN])]
    return "\n\n".join(parts)


def _phases(state: IssueState, run: Run, context: Context) -> str:
    latest = run.phase if run_status(state, run) != "done" else None

    def shown(phase: PhaseMark) -> str:
        text = f"`{phase.name}`" + (" (gate)" if phase.gated else "")
        if phase.name == latest:
            return f"▶ **{text}**" + ("" if phase.progress == "current" else " (finished)")
        return {"skipped": f"{text} (skipped)", "finished": f"✓ {text}"}.get(phase.progress, text)

    return "Phases: " + " → ".join(map(shown, phase_marks(state, context)))


def _progress(state: IssueState, run: Run) -> list[str]:
    notes = []
    if not run.called:
        notes.append("No orchestrator has asked for a step yet.")
    elif run_status(state, run) == "active" and not run.checked_in:
        notes.append("Directives act between phases: no agent has checked in from inside one.")
    if run.declaration.budget is not None:
        notes.append(f"Spent {run.spent:g}; it asks again at {run.window_start + run.declaration.budget:g}.")
    return [" ".join(notes)] if notes else []


def _item(item: Card) -> str:
    clears = f" Comment `{item.command}`." if item.command else ""
    return f"- **{item.title}:** {inline(item.what, 200)}{clears}"
