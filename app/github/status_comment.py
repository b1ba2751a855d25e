"""The one comment that says where a run stands, edited in place."""

import asyncio
import hashlib

from app.core import is_unfinished
from app.core.present.status_comment import summary
from app.github.effect_call import EffectCall, Later, marker
from app.github.errors import Refused
from app.store.outbox import StatusComment


async def show_status(call: EffectCall) -> None:
    steering, issue = call.steering, call.claim.issue
    outbox = call.outbox
    snapshot, shown = await asyncio.to_thread(lambda: (steering.load(issue), outbox.status_comment(issue)))
    state = snapshot.state()
    if (run := state.run) is None:
        return
    if shown and shown.run != run.number and shown.comment_id and not shown.shows_the_end:
        # The earlier run's state is gone, but its comment must not go on saying that it runs.
        text = f"**Run {shown.run}:** Ended. A fresh run took its place."
        await _edit(call, shown.comment_id, f"{text}\n\n{marker(f'status.{shown.run}.ended')}")
        await asyncio.to_thread(outbox.remember_status_comment, issue, shown._replace(shows_the_end=True))
        raise Later(0)
    key, text = f"status.{run.number}.{int(run.started_at)}", summary(state, steering.context(snapshot))
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    if shown is None or shown.run != run.number or shown.comment_id is None:
        comment_id: int | None = (await call.post_once(key, text, run.started_at)).id
        # One found from an earlier try may be out of date.
        current = call.wrote
    elif shown.digest == digest:
        return
    else:
        current = await _edit(call, shown.comment_id, f"{text}\n\n{marker(key)}")
        comment_id = shown.comment_id if current else None
    ended = current and not is_unfinished(state)
    now = StatusComment(run.number, comment_id, digest if current else "", ended)
    await asyncio.to_thread(outbox.remember_status_comment, issue, now)
    if not current:
        raise Later(0)


async def _edit(call: EffectCall, comment_id: int, body: str) -> bool:
    """False if someone deleted it."""
    try:
        await call.write("PATCH", f"{call.repository}/issues/comments/{comment_id}", {"body": body})
    except Refused as error:
        if error.status != 404:
            raise
        return False
    return True
