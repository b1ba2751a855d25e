"""People writing, and the deliveries that follow."""

import asyncio

from sandbox import hooks
from sandbox.model import Delivery, Issue, Refusal
from sandbox.records import Deliver, Draft, Event, Signed
from sandbox.world import World, new_sha


async def comment(
    w: World,
    issue: str,
    body: str,
    *,
    by: str,
    created_at: float | None = None,
    via_app: str | None = None,
    deliver: Deliver = "now",
    form: bool = False,
) -> Event:
    """Comments on an issue or a pull request. `via_app` is the slug of an App that acts for the person."""
    it = w.add_comment(w.issue(issue), w.account(by), body, "comment", created_at, via_app)
    delivery = hooks.about_comment(w, "created", it, it.author, form=form)
    return await hooks.announce(w, it.id, delivery, deliver, it.created_at)


async def comment_many(
    w: World, drafts: list[Draft], *, deliver: Deliver = "held", concurrency: int = 32
) -> list[Event]:
    """Makes all the comments, in order, and only then delivers any."""
    first: Deliver = "never" if deliver == "never" else "held"
    made = [
        await comment(w, each.issue, each.body, by=each.by, created_at=each.created_at, deliver=first)
        for each in drafts
    ]
    if deliver == first:
        return made
    guids = [each.guid for each in made if each.guid]
    if deliver == "now":
        statuses = await deliver_many(w, guids, concurrency=concurrency)
    else:
        statuses = [await log_attempt(w, guid) for guid in guids]
    status = dict(zip(guids, statuses, strict=True))
    return [Event(each.id, each.created_at, each.guid, status.get(each.guid)) for each in made]


def pull_named(w: World, ref: str) -> Issue:
    if (issue := w.issue(ref)).head_sha is None:
        raise Refusal(422, f"{ref} is not a pull request. Make one with add_pull_request.")
    return issue


async def diff_comment(
    w: World,
    pull: str,
    body: str,
    *,
    by: str,
    created_at: float | None = None,
    drafted_at: float | None = None,
    deliver: Deliver = "now",
) -> Event:
    """With `drafted_at`, it keeps that time, and its review is submitted only now."""
    it = w.add_comment(pull_named(w, pull), w.account(by), body, "diff", drafted_at or created_at)
    if drafted_at:
        it.state = "drafted"
    return await hooks.announce(
        w, it.id, hooks.about_comment(w, "created", it, it.author), deliver, it.created_at
    )


async def edit(
    w: World, comment_id: int, body: str, *, by: str | None = None, deliver: Deliver = "now"
) -> Event:
    """Edits a comment, as its author unless `by` names someone else."""
    it = w.comment(comment_id)
    editor = w.account(by) if by else it.author
    delivery = hooks.about_comment(w, "edited", it, editor, changes=w.edit_comment(it, body, editor))
    return await hooks.announce(w, it.id, delivery, deliver)


async def touch(w: World, comment_id: int) -> None:
    """Moves `updated_at` with no edit and no delivery, as hiding a comment does."""
    it = w.comment(comment_id)
    it.updated_at = max(int(w.now()), it.updated_at + 1)


async def delete(w: World, comment_id: int, *, by: str | None = None, deliver: Deliver = "now") -> Event:
    it = w.comment(comment_id)
    if it.kind == "review" or it.deleted:
        raise Refusal(422, "A submitted review or a deleted comment cannot be deleted.")
    it.deleted = True
    it.issue.comments.remove(it)
    delivery = hooks.about_comment(w, "deleted", it, w.account(by) if by else it.author)
    return await hooks.announce(w, it.id, delivery, deliver)


async def push(
    w: World, pull: str, *, by: str = "octocat", sha: str | None = None, deliver: Deliver = "now"
) -> Event:
    """Moves a pull request's head."""
    it = pull_named(w, pull)
    before, it.head_sha = it.head_sha, sha or new_sha()
    delivery = hooks.about_issue(w, "synchronize", it, w.account(by), before=before, after=it.head_sha)
    return await hooks.announce(w, it.id, delivery, deliver)


def _delivery(w: World, guid: str) -> Delivery:
    if guid not in w.deliveries:
        raise Refusal(
            404, f"There is no delivery {guid!r}. Is the App installed and subscribed to the event?"
        )
    return w.deliveries[guid]


async def deliver(w: World, guid: str) -> int:
    """Sends a delivery, for the first time or again, and returns the receiver's status."""
    return await hooks.send(w, _delivery(w, guid))


async def deliver_many(w: World, guids: list[str], *, concurrency: int = 32) -> list[int]:
    pending, statuses = enumerate([_delivery(w, guid) for guid in guids]), [0] * len(guids)

    async def sender() -> None:
        for index, delivery in pending:
            statuses[index] = await hooks.send(w, delivery)

    await asyncio.gather(*(sender() for _ in range(max(concurrency, 1))))
    return statuses


async def log_attempt(w: World, guid: str, status: int = 0) -> int:
    """Logs an attempt without sending: a drop, or the outcome of a delivery that you sent yourself."""
    return hooks.log(w, _delivery(w, guid), status)


async def signed(w: World, guid: str) -> Signed:
    return hooks.sign(w, _delivery(w, guid))


async def signed_many(w: World, guids: list[str]) -> list[Signed]:
    return [hooks.sign(w, _delivery(w, guid)) for guid in guids]
