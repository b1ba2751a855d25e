"""Applying the inbox: a batch of issues is loaded at once, decided, and committed at once."""

import structlog

from app.core.decide import decide
from app.core.model.inputs import Directive
from app.core.receive import receive
from app.logs import failure
from app.service.steering import Steering
from app.store.intake import read_entry
from app.store.issues import Commit
from app.store.snapshots import Snapshot

log = structlog.get_logger()


def drain_batch(steering: Steering, timeout: float) -> float | None:
    """Wait that long for work, and do one batch of it. Returns the seconds until more is due."""
    batch, next_due = steering.store.intake.claim(timeout)
    if batch:
        commits = [_decide(steering, snapshot, entries) for snapshot, entries in batch]
        applied = steering.store.issues.commit(commits)
        done = [commit for commit, stored in zip(commits, applied, strict=True) if stored]
        if deliveries := [entry.delivery for commit in done for entry in commit.causes.values()]:
            log.info("directives applied", deliveries=deliveries)
    return next_due


def _decide(steering: Steering, snapshot: Snapshot, entries: list[bytes]) -> Commit:
    try:
        return _apply(steering, snapshot, entries, [])
    except Exception:
        return _apply_around_poison(steering, snapshot, entries)


def _apply(steering: Steering, snapshot: Snapshot, entries: list[bytes], poison: list[bytes]) -> Commit:
    read = [read_entry(entry) for entry in entries]
    context = steering.context(snapshot, reading=len(entries))
    commit = Commit(
        snapshot=snapshot,
        now=context.now,
        outcome=decide(
            snapshot.stored, context, lambda change: receive(change, [entry.input for entry in read])
        ),
        consumed=len(entries) + len(poison),
        set_aside=poison,
        causes={entry.input.position.id: entry for entry in read if isinstance(entry.input, Directive)},
    )
    commit.prepare()
    return commit


def _apply_around_poison(steering: Steering, snapshot: Snapshot, entries: list[bytes]) -> Commit:
    """Take the first entry alone. Whatever cannot be applied is set aside, and holds this issue only."""
    first = entries[:1]
    for applied, poison in ((first, []), ([], first)):
        try:
            return _apply(steering, snapshot, applied, poison)
        except Exception as error:
            log.error("an input cannot be applied; see `doctor`", issue=str(snapshot.key), **failure(error))
    return Commit(snapshot=snapshot, now=0, consumed=len(entries), set_aside=entries)
