"""What each phase has reported, version by version."""

from app.core.model.change import Change
from app.core.model.state import Run, Summary

MOST_VERSIONS = 5
# Over all phases, and beside each one's latest, which is always kept.
MOST_EARLIER_CHARACTERS = 180_000


def keep(change: Change, phase: str, text: str) -> None:
    run = change.run
    step, versions = run.last_finished or 0, run.summaries.get(phase, [])
    if versions and (versions[-1].step, versions[-1].text) == (step, text):
        return
    number = versions[-1].version + 1 if versions else 1
    latest = Summary(version=number, step=step, at=change.context.now, text=text)
    run.summaries[phase] = [*versions, latest][-MOST_VERSIONS:]
    while (
        sum(len(each.text) for kept in run.summaries.values() for each in kept[:-1]) > MOST_EARLIER_CHARACTERS
    ):
        min((kept for kept in run.summaries.values() if kept[1:]), key=lambda kept: kept[0].at).pop(0)


def before(run: Run, phase: str) -> Summary | None:
    """The version that the phase's present summary replaced."""
    versions, evidence = run.summaries.get(phase, []), run.finished.get(phase)
    return versions[-2] if evidence and evidence.summary and len(versions) > 1 else None
