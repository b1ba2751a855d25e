"""The one comment that says where a run stands, edited in place."""

import asyncio
import hashlib

from app.core import is_unfinished, messages
from app.core.present import standing
from app.core.present.status_comment import run_shown, summary
from app.github.effect_call import EffectCall, Later, marker
from app.store.outbox import StatusComment

# A run that goes from one of these to another is doing what it should, and each request has its own comment.
_UNDER_WAY = {"working", "waiting"}


async def show_status(call: EffectCall) -> None:
    steering, issue, outbox = call.steering, call.claim.issue, call.outbox
    snapshot, shown = await asyncio.to_thread(lambda: (steering.load(issue), outbox.status_comment(issue)))
    state, context = snapshot.state(), steering.context(snapshot)
    number, since = run_shown(state) or (0, 0)
    if shown and shown.run != number and shown.comment_id and not shown.shows_the_end:
        # That run's state is gone, but its comment must not go on saying that it runs.
        end = "Ended. A fresh run took its place." if shown.run < number else "No longer asked for."
        text = f"**Run {shown.run}:** {end}"
        await call.edit(shown.comment_id, f"{text}\n\n{marker(f'status.{shown.run}.ended')}")
        await asyncio.to_thread(
            outbox.remember_status_comment, issue, shown._replace(shows_the_end=True, digest="")
        )
        raise Later(0)
    if not number or (shown and shown.run > number and not is_unfinished(state)):
        return
    key, text = f"status.{number}.{int(since)}", summary(state, context, live=False)
    digest, word = hashlib.sha256(text.encode()).hexdigest()[:16], standing(state, context)
    if word in _UNDER_WAY:
        text += f"\n\n_As of {messages.clock(context.now)}. `{context.command('/status')}` gives the latest._"
    if shown is None or shown.run != number or shown.comment_id is None:
        comment_id: int | None = (await call.post_once(key, text, since)).id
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
    now = StatusComment(number, comment_id, "")
    if current:
        ended = state.run is not None and state.run.number == number and not is_unfinished(state)
        now = StatusComment(number, comment_id, digest, ended, word)
    await asyncio.to_thread(outbox.remember_status_comment, issue, now)
    if not current:
        raise Later(0)
