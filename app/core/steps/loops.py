"""Going back by a reported `next`, and the limits that keep a failing phase from going round all night."""

from app.core import messages
from app.core.model.change import Change
from app.core.model.pipeline import Report, StopRequest
from app.core.model.state import Run
from app.core.requests.escalations import add_stop
from app.core.text.escape import cut

_SUMMARY_SHOWN = 5000


def go_back(change: Change, report: Report, target: str) -> None:
    """Past the limit the run still goes back, but only once a person has resumed it."""
    run = change.run
    assert run.phase
    if report.max_loops is None:
        counts, limit = run.loops, run.declaration.max_loops
    else:
        counts, limit = run.retries, report.max_loops
    counts[run.phase] = rounds = counts.get(run.phase, 0) + 1
    if rounds > limit:
        counts[run.phase] = 1
        evidence = run.finished.get(run.phase)
        summary = cut(evidence.summary, _SUMMARY_SHOWN) if evidence and evidence.summary else ""
        reason = f"{messages.keeps_going_back(run.phase, target, limit)}\n\n{summary}"
        add_stop(change, "escalation", StopRequest(reason=reason))


def forget_rounds(run: Run, phase: str, *, rewinds: bool) -> None:
    """As `phase` is handed out. One that the run has got past, or that a person has had redone, counts anew."""
    names = run.declaration.names
    for counts in (run.loops, run.retries):
        if rewinds:
            counts.clear()
        elif run.phase and names.index(phase) > names.index(run.phase):
            counts.pop(run.phase, None)
