"""A worker's steps, for a test that has stopped the real ones."""

import asyncio

from app.service.drain import Drain
from tests.support.faults import key


def drain_batch(stack, *, commit=True):
    store = stack.stored
    commits = asyncio.run(Drain(stack.steering, store.intake).decide(store.work.claim().batch))
    if commit:
        store.issues.commit(commits)


def claim_effects(stack, room):
    return stack.stored.work.claim(room=room).effects


def read_empty_threads(stack):
    """For a store that no GitHub remembers: whatever is to be read counts as read, with nothing found."""
    reads = stack.stored.reads
    for record in reads.all():
        reads.finish(record)


def read_before_its_first_step(issue):
    """The issue must have a run."""
    issue.stack.stored.reads.owe(key(issue), 0)
    read_empty_threads(issue.stack)
