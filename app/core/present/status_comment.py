"""Where a run stands, as Markdown: the status comment, and the reply to `/status`."""

from app.core.model.change import Context
from app.core.model.state import IssueState, Run
from app.core.present import messages
from app.core.requests import queue
from app.core.runs.status import RunStatus, gates_of, own_obstacle, run_status
from app.core.text.escape import block, inline

_GUIDANCE_SHOWN = 2000
_ITEMS_SHOWN = 12
_STATES = {
    "done": "Done. `/redo <phase>` reopens it.",
    "cancelled": "Cancelled. An orchestrator may start a fresh run.",
    "closed": "Stopped, because the issue was closed. Reopen it, or comment `/resume`.",
    "running": "Running.",
    "paused": "Paused.",
    "abort": "Aborted.",
}


def summary(state: IssueState, context: Context) -> str:
    run = state.run
    status = run_status(state, run) if run else "active"
    waiting = status == "active" and state.flow == "running" and own_obstacle(state, context)
    headline = "Waiting." if waiting else _STATES[state.flow if status == "active" else status]
    headline = context.with_mentions(headline)
    if run is None:
        parts = [
            "**No run yet.** No orchestrator has called."
            + ("" if state.flow == "running" else f" {headline}")
        ]
    else:
        parts = [f"**Run {run.number}:** {headline}", _phases(state, run, context), *_progress(run, status)]
    if redos := sorted({redo.phase for redo in state.redos}, key=state.declaration.names.index):
        parts.append(f"Pending redo: {messages.spans(redos)}.")
    if items := queue.items(state, context):
        parts.append("\n".join(_item(item) for item in items[:_ITEMS_SHOWN]))
        if len(items) > _ITEMS_SHOWN:
            parts.append(f"The queue has {len(items) - _ITEMS_SHOWN} more.")
    if standing := state.standing_guidance:
        text = "\n".join(entry.text for entry in standing)
        shortened = f" (the first {_GUIDANCE_SHOWN:,} characters)" if len(text) > _GUIDANCE_SHOWN else ""
        authors = messages.people({entry.by for entry in standing})
        parts += [f"Guidance from {authors}{shortened}:", block(text[:_GUIDANCE_SHOWN])]
    return "\n\n".join(parts)


def _phases(state: IssueState, run: Run, context: Context) -> str:
    gates = gates_of(run, context)
    current = run.phase if run_status(state, run) != "done" else None

    def shown(name: str) -> str:
        text = f"`{name}`" + (" (gate)" if name in gates else "")
        if name == current:
            return f"▶ **{text}**" + ("" if run.step else " (finished)")
        return f"{text} (skipped)" if name in run.skipped else f"✓ {text}" if name in run.finished else text

    return "Phases: " + " → ".join(shown(name) for name in run.declaration.names)


def _progress(run: Run, status: RunStatus) -> list[str]:
    notes = []
    if not run.called:
        notes.append("No orchestrator has asked for a step yet.")
    elif status == "active" and not run.checked_in:
        notes.append("Directives act between phases: no agent has checked in from inside one.")
    if run.declaration.budget is not None:
        notes.append(f"Spent {run.spent:g}; it asks again at {run.window_start + run.declaration.budget:g}.")
    return [" ".join(notes)] if notes else []


def _item(item: queue.Item) -> str:
    clears = f" Comment `{item.command}`." if item.command else ""
    return f"- **{messages.KINDS[item.kind]}:** {inline(item.what, 200)}{clears}"
