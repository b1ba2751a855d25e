"""The events that we use. The rest mean nothing, and cost no write."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from gidgethub import routing, sansio

from app.github.comment_events import comment_event
from app.github.life_events import installation_event, repository_event, team_event, thread_event
from app.github.parsed import LiveThreads, Origin, ParsedDelivery
from app.github.payloads import (
    CommentEvent,
    InstallationEvent,
    Payload,
    RepositoryEvent,
    TeamEvent,
    ThreadEvent,
)
from app.settings import Settings

# That of a thread's event takes its origin and the payload. Any other takes the payload.
Handler = Callable[..., ParsedDelivery | None]

PAYLOADS: dict[str, type[Payload]] = {}
# Untyped, since its hints are for `dispatch`, which awaits. Our handlers wait for nothing.
_router: Any = routing.Router()


def _on(event: str, payload: type[Payload], handler: Handler, actions: str) -> None:
    PAYLOADS[event] = payload
    for action in actions.split():
        _router.add(handler, event, action=action)


_on("issue_comment", CommentEvent, partial(comment_event, kind="comment"), "created edited deleted")
_on(
    "pull_request_review_comment",
    CommentEvent,
    partial(comment_event, kind="diff_comment"),
    "created edited deleted",
)
_on("pull_request_review", CommentEvent, partial(comment_event, kind="review"), "submitted dismissed")
_on("issues", ThreadEvent, thread_event, "closed reopened edited labeled unlabeled deleted transferred")
_on("pull_request", ThreadEvent, thread_event, "closed reopened edited labeled unlabeled synchronize")
_on(
    "repository",
    RepositoryEvent,
    repository_event,
    "created renamed transferred publicized privatized deleted",
)
_on("membership", TeamEvent, team_event, "added removed")
_on("team", TeamEvent, team_event, "created deleted edited")
_on("installation", InstallationEvent, installation_event, "created deleted suspend unsuspend")
_on("installation_repositories", InstallationEvent, installation_event, "added removed")


@lru_cache(maxsize=256)
def handler_of(event: str, action: str | None) -> Handler | None:
    return next(iter(_router.fetch(sansio.Event({"action": action}, event=event, delivery_id=""))), None)


def handle(
    settings: Settings, event: str, delivery: str, payload: Payload, live_threads: LiveThreads = None
) -> ParsedDelivery | None:
    if (handler := handler_of(event, payload.action)) is None:
        return None
    if not settings.serves(payload.account.id if payload.account else None):
        return None
    if not isinstance(payload, ThreadEvent):
        return handler(payload)
    if payload.installation is None:
        return None
    repository = payload.repository.installed_by(payload.installation)
    return handler(
        Origin(settings, delivery, repository, payload.thread.number, live_threads=live_threads), payload
    )
