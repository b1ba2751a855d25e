"""The events that we use. The rest mean nothing, and cost no write."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from app.github.comment_events import CommentKind, comment_event
from app.github.life_events import installation_event, repository_event, thread_event
from app.github.news import News, Scene
from app.github.payloads import (
    CommentEvent,
    InstallationEvent,
    Payload,
    RepositoryEvent,
    ThreadEvent,
)
from app.service.steering import Steering

Interpreter = Callable[[Steering, str, Any], News | None]


def _on_thread(interpret: Callable[[Scene, Any], News | None]) -> Interpreter:
    def on_thread(steering: Steering, delivery: str, event: ThreadEvent) -> News | None:
        if event.installation is None:
            return None
        return interpret(
            Scene(steering, delivery, event.repository.installed_by(event.installation), event.thread.number),
            event,
        )

    return on_thread


def _on_comment(kind: CommentKind) -> Interpreter:
    return _on_thread(lambda scene, event: comment_event(scene, kind, event))


@dataclass(slots=True, frozen=True)
class Used:
    payload: type[Payload]
    interpret: Interpreter
    actions: tuple[str, ...]


_THREAD_ACTIONS = ("closed", "reopened", "labeled", "unlabeled")
EVENTS = {
    "issue_comment": Used(CommentEvent, _on_comment("comment"), ("created", "edited", "deleted")),
    "pull_request_review_comment": Used(
        CommentEvent, _on_comment("diff_comment"), ("created", "edited", "deleted")
    ),
    "pull_request_review": Used(CommentEvent, _on_comment("review"), ("submitted",)),
    "issues": Used(ThreadEvent, _on_thread(thread_event), (*_THREAD_ACTIONS, "deleted", "transferred")),
    "pull_request": Used(ThreadEvent, _on_thread(thread_event), (*_THREAD_ACTIONS, "synchronize")),
    "repository": Used(
        RepositoryEvent,
        repository_event,
        ("created", "renamed", "transferred", "publicized", "privatized", "deleted"),
    ),
    "installation": Used(
        InstallationEvent, installation_event, ("created", "deleted", "suspend", "unsuspend")
    ),
    "installation_repositories": Used(InstallationEvent, installation_event, ("added", "removed")),
}
