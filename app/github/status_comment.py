"""The one comment that says where a run stands, edited in place."""

import asyncio
import hashlib

from app.core import is_unfinished, messages
from app.core.present import standing
from app.core.present.status_comment import summary
from app.github.effect_call import EffectCall, Later, marker
from app.store.outbox import StatusComment

# A run that goes from one of these to another is doing what it should, and each request has its own comment.
_UNDER_WAY = {"working", "waiting"}


async def show_status(call: EffectCall) -> None:
    steering, issue, outbox = call.steering, call.claim.issue, call.outbox
    snapshot, shown = await asyncio.to_thread(lambda: (steering.load(issue), outbox.status_comment(issue)))
    state, context = snapshot.state(), steering.context(snapshot)
    if (run := state.run) is None:
        return
    if shown and shown.run != run.number and shown.comment_id and not shown.shows_the_end:
        # The earlier run's state is gone, but its comment must not go on saying that it runs.
        text = f"**Run {shown.run}:** Ended. A fresh run took its place."
        await call.edit(shown.comment_id, f"{text}\n\n{marker(f'status.{shown.run}.ended')}")
        await asyncio.to_thread(outbox.remember_status_comment, issue, shown._replace(shows_the_end=True))
        raise Later(0)
    key, text = f"status.{run.number}.{int(run.started_at)}", summary(state, context, live=False)
    digest, word = hashlib.sha256(text.encode()).hexdigest()[:16], standing(state, context)
    if word in _UNDER_WAY:
        text += f"\n\n_As of {messages.clock(context.now)}. `{context.command('/status')}` gives the latest._"
    if shown is None or shown.run != run.number or shown.comment_id is None:
        comment_id: int | None = (await call.post_once(key, text, run.started_at)).id
        # One found from an earlier try may be out of date.
        current = call.wrote
    elif shown.digest == digest or (
        {shown.standing, word} <= _UNDER_WAY
        and await asyncio.to_thread(outbox.is_short_of_writes, snapshot.repository.installation, context.now)
    ):
        return
    else:
        current = await call.edit(shown.comment_id, f"{text}\n\n{marker(key)}")
        comment_id = shown.comment_id if current else None
    now = StatusComment(run.number, comment_id, "")
    if current:
        now = StatusComment(run.number, comment_id, digest, not is_unfinished(state), word)
    await asyncio.to_thread(outbox.remember_status_comment, issue, now)
    if not current:
        raise Later(0)
