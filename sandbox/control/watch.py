"""Reading back, and waiting for the App to act. A wait that runs out raises TimeoutError."""

import re

from sandbox import hooks
from sandbox.model import Comment
from sandbox.records import ApiCall, Dispatch, Exchange, SeenAttempt, SeenComment
from sandbox.world import World

TIMEOUT = 20.0


def _seen(it: Comment) -> SeenComment:
    return SeenComment(
        id=it.id,
        issue=it.issue.ref,
        kind=it.kind,
        by=it.author.login,
        body=it.body,
        created_at=int(it.created_at),
        edits=it.edits,
        reactions=[each.content for each in it.reactions],
        reacted_at=[each.arrived_at for each in it.reactions],
        arrived_at=it.arrived_at,
    )


async def get_comment(w: World, comment_id: int) -> SeenComment:
    return _seen(w.comment(comment_id))


async def comments(w: World, issue: str | None = None) -> list[SeenComment]:
    """An issue's comments, or everyone's, oldest first."""
    return [
        _seen(each)
        for each in (w.issue(issue).comments if issue else w.comments.values())
        if not each.deleted
    ]


def _replies(w: World, issue: str, containing: str) -> list[Comment]:
    return [each for each in w.issue(issue).comments if each.author is w.app.bot and containing in each.body]


async def replies(w: World, issue: str) -> list[SeenComment]:
    """The App's own comments."""
    return [_seen(each) for each in _replies(w, issue, "")]


async def labels(w: World, issue: str) -> list[str]:
    return w.issue(issue).labels


async def locate(w: World, issue: str) -> str:
    """What an issue is called now, after renames and transfers."""
    return w.issue(issue).ref


async def head_sha(w: World, pull: str) -> str | None:
    return w.issue(pull).head_sha


async def dispatches(w: World) -> list[Dispatch]:
    return w.dispatches


async def attempts(w: World) -> list[SeenAttempt]:
    """The delivery log, oldest first."""
    return [
        SeenAttempt(
            it.id,
            it.delivery.guid,
            it.delivery.event,
            it.delivery.payload["action"],
            it.status_code,
            it.redelivery,
        )
        for it in hooks.kept_attempts(w)
    ]


def _calls(w: World, method: str | None, path: str) -> list[ApiCall]:
    return [each for each in w.calls if method in (None, each.method) and re.search(path, each.path)]


async def calls(w: World, method: str | None = None, path: str = "") -> list[ApiCall]:
    """The API calls so far whose path has a match for the regular expression `path`."""
    return _calls(w, method, path)


async def call_count(w: World, method: str | None = None, path: str = "") -> int:
    return len(_calls(w, method, path))


async def refusals(w: World) -> dict[str, int]:
    """How often each enforced limit refused a call. Injected faults do not count."""
    return dict(w.refusals)


async def exchanges(w: World) -> list[Exchange]:
    return w.exchanges


async def reaction_count(w: World, content: str | None = None) -> int:
    return w.reaction_counts[content] if content else w.reaction_counts.total()


async def wait_for_reaction(
    w: World, comment_id: int, content: str | None = None, *, timeout: float = TIMEOUT
) -> list[str]:
    """Waits until the comment has that reaction, or any, and returns all that it has."""
    it = w.comment(comment_id)
    await w.until(
        lambda: any(content in (None, each.content) for each in it.reactions),
        timeout,
        lambda: f"{content or 'a reaction'} on {it.body[:60]!r}, which has {_seen(it).reactions}",
    )
    return _seen(it).reactions


async def wait_for_reactions(
    w: World, count: int, content: str | None = None, *, timeout: float = TIMEOUT
) -> int:
    """Waits until this many reactions exist in all."""

    def have() -> int:
        return w.reaction_counts[content] if content else w.reaction_counts.total()

    await w.until(lambda: have() >= count, timeout, lambda: f"{count} reactions; there are {have()}")
    return have()


async def wait_for_replies(
    w: World, issue: str, count: int = 1, *, containing: str = "", timeout: float = TIMEOUT
) -> list[SeenComment]:
    """Waits until this many of the App's comments hold the text, and returns those."""
    await w.until(
        lambda: len(_replies(w, issue, containing)) >= count,
        timeout,
        lambda: (
            f"{count} replies with {containing!r}; the App said {[c.body for c in _replies(w, issue, '')]}"
        ),
    )
    return [_seen(each) for each in _replies(w, issue, containing)]


async def wait_for_label(
    w: World, issue: str, name: str, present: bool = True, *, timeout: float = TIMEOUT
) -> None:
    await w.until(
        lambda: (name in w.issue(issue).labels) == present,
        timeout,
        lambda: f"the label {name} to {'come' if present else 'go'}",
    )


async def wait_for_dispatches(w: World, count: int = 1, *, timeout: float = TIMEOUT) -> list[Dispatch]:
    await w.until(lambda: len(w.dispatches) >= count, timeout, lambda: f"{count} dispatches: {w.dispatches}")
    return w.dispatches


async def wait_for_calls(
    w: World, count: int = 1, method: str | None = None, path: str = "", *, timeout: float = TIMEOUT
) -> list[ApiCall]:
    await w.until(
        lambda: len(_calls(w, method, path)) >= count,
        timeout,
        lambda: f"{count} calls to {path!r}; there were {len(_calls(w, method, path))}",
    )
    return _calls(w, method, path)


async def wait_for_attempts(w: World, count: int, *, timeout: float = TIMEOUT) -> list[SeenAttempt]:
    await w.until(
        lambda: len(w.attempts) >= count, timeout, lambda: f"{count} attempts; there are {len(w.attempts)}"
    )
    return await attempts(w)
