"""A worker's steps, for a test that has stopped the real ones."""

import asyncio

from app.service.drain import Drain


def drain_batch(steering, *, commit=True):
    store = steering.store
    commits = asyncio.run(Drain(steering, store.intake).decide(store.work.claim().batch))
    if commit:
        store.issues.commit(commits)


def claim_effects(steering, room):
    return steering.store.work.claim(room=room).effects
