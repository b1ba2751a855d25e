"""What holds runs back: a hold, or comments that have yet to be read."""

from collections.abc import Iterator

from app.cli.doctor.finding import Finding, fail, ok, warn
from app.core.model.holds import HOLDS
from app.store.reads import Reads, Record
from app.store.server import Progress

_MOST_NAMED = 20
_WHY_HELD = {
    "gap": "its comments have not been read since the server last started or may have missed a delivery",
    "overdue": "its comments have not been read for over five minutes",
}
_WHEN_FAILING = "It is tried again by itself. Check GitHub's status, and the App's access to the repository."


def transitions(progress: Progress, reads: Reads) -> Iterator[Finding]:
    found = [*_server(progress), *filter(None, (_read(each, reads) for each in reads.all()))]
    found.sort(key=lambda each: each.level != "FAIL")
    yield from found[:_MOST_NAMED]
    if len(found) > _MOST_NAMED:
        yield warn("catch-up", f"There are {len(found) - _MOST_NAMED} more like these.", "Mend those first.")
    if not any(each.topic == "transitions" for each in found):
        yield ok("transitions", "No hold, and caught up with GitHub.")


def _server(progress: Progress) -> Iterator[Finding]:
    if progress.hold:
        yield (warn if progress.hold == "operator" else fail)(
            "transitions",
            f"They answer `hold`: {HOLDS[progress.hold].why}.",
            "Check the runs, then run `steersman-server release`.",
        )
    if progress.is_new and progress.failure:
        yield fail(
            "transitions",
            "They answer `syncing`, because the store is new, and GitHub's delivery log, which would show "
            f"an earlier one, cannot be read: {progress.failure}.",
            "Fix that or, if there was no earlier store, run `steersman-server release`.",
        )
    elif progress.is_new:
        yield warn(
            "transitions",
            "They answer `syncing` until the server has looked at GitHub's delivery log, since the store is new.",
            "With a live server worker this passes by itself.",
        )
    elif progress.failure:
        yield warn(
            "catch-up",
            f"The last look for missed deliveries failed: {progress.failure}. No run waits for it.",
            "It is tried again by itself. If it keeps failing, see the lines about GitHub.",
        )


def _read(record: Record, reads: Reads) -> Finding | None:
    name, repository, hold = record.name, record.repository, reads.hold_of(record)
    if absence := reads.absence(repository):
        why, ends_when = HOLDS[absence]
        text = f"{name} has unfinished runs that cannot move, because {why}."
        return None if record.subject.number else warn("catch-up", text, f"They go on when {ends_when}.")
    if record.subject.number:
        text = f"{name} answers `syncing`, because its thread cannot be read: {record.failure}."
        return fail("transitions", text, _WHEN_FAILING) if record.failure else None
    if hold is None and record.is_unlisted and not record.failure:
        return warn(
            "catch-up",
            f"GitHub answers 404 for the comments of {name}, so one that is never delivered is found only after a gap.",
            _WHEN_FAILING,
        )
    if hold is None:
        text = f"The last read of the comments of {name} failed: {record.failure}."
        return warn("catch-up", text, _WHEN_FAILING) if record.failure else None
    text = f"Runs in {name} answer `syncing`, because {_WHY_HELD[hold]}"
    if record.failure:
        return fail("transitions", f"{text}: {record.failure}.", _WHEN_FAILING)
    return warn("transitions", f"{text}.", "With a live server worker this passes by itself.")
