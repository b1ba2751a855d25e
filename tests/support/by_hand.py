"""A worker's steps, for a test that has stopped the real ones."""

import asyncio

from app.service.drain import Drain
from app.store.connection import LoopConnection
from tests.support.faults import key


def on_a_line(stack, work):
    async def once():
        async with LoopConnection(stack.stored.connection) as line:
            return await work(line)

    return asyncio.run(once())


def claim(stack, room=0):
    return on_a_line(stack, lambda line: stack.stored.work.claim(line, room=room))


def record(stack, results):
    stack.stored.connection.run_together(stack.stored.outbox.record_call(results))


def drain_batch(stack, *, commit=True):
    store, batch = stack.stored, claim(stack).batch
    commits = on_a_line(stack, lambda line: Drain(stack.steering, store.intake, line).decide(batch))
    if commit:
        store.issues.commit(commits)


def claim_effects(stack, room):
    return claim(stack, room).effects


def read_empty_threads(stack):
    """For a store that no GitHub remembers: whatever is to be read counts as read, with nothing found."""
    reads = stack.stored.reads
    for record in reads.all():
        reads.finish(record)


def read_before_its_first_step(issue):
    """The issue must have a run."""
    issue.stack.stored.reads.owe(key(issue), 0)
    read_empty_threads(issue.stack)
