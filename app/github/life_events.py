"""What it means to us when an issue, a repository or an installation changes."""

import time
from typing import Any

from app.core.model.inputs import (
    Author,
    Closed,
    IssueKey,
    Labelled,
    Pushed,
    Transferred,
)
from app.github.news import News, Scene
from app.github.payloads import (
    InstallationEvent,
    RepositoryEvent,
    ThreadEvent,
    User,
)
from app.service.steering import Steering
from app.store.directory import Presence, Standing


def closing(scene: Scene, at: int, *, reopened: bool = False) -> News:
    identity = f"{'reopened' if reopened else 'closed'}.{at}"
    return scene.news(identity, Closed(at=at, reopened=reopened), needs_state=True)


def thread_event(scene: Scene, event: ThreadEvent) -> News | None:
    at, changes = int(event.thread.updated_at.timestamp()), event.changes
    match event.action:
        case "closed" | "reopened":
            return closing(scene, at, reopened=event.action == "reopened")
        case "deleted":
            return closing(scene, max(at, int(time.time())))
        case "synchronize" if event.before and event.after:
            pushed = Pushed(before=event.before, after=event.after)
            return scene.news(
                f"pushed.{event.before}.{event.after}.{at}", pushed, follows_links=True, needs_state=True
            )
        case "labeled" | "unlabeled" if event.label and event.sender:
            return _labelled(
                scene, event.label.name.lower(), event.sender, at, removed=event.action == "unlabeled"
            )
        case "transferred" if changes and changes.new_issue and changes.new_repository and event.installation:
            to = IssueKey(changes.new_repository.id, changes.new_issue.number)
            moved = scene.news(f"transferred.{to}", Transferred(to=to), needs_state=True)
            destination = changes.new_repository.installed_by(event.installation)
            return News(arrival=moved.arrival, repositories=((destination, "unknown"),))
    return None


def _labelled(scene: Scene, label: str, sender: User, at: int, *, removed: bool) -> News | None:
    if not scene.is_listed(sender) or label not in scene.policy().start_labels:
        return None
    author = Author(login=sender.login, id=sender.id)
    given = Labelled(label=label, author=author, at=at, private=scene.repository.private, removed=removed)
    return scene.news(
        f"label.{removed}.{at}.{label}", given, needs_state=removed, vouch_for=author, minute=at // 60
    )


def repository_event(_steering: Steering, _delivery: str, event: RepositoryEvent) -> News | None:
    if event.installation is None:
        return None
    presence: Presence = "no" if event.action == "deleted" else "yes"
    return News(repositories=((event.repository.installed_by(event.installation), presence),))


def installation_event(_steering: Steering, _delivery: str, event: InstallationEvent) -> News:
    standings: dict[str | None, Standing] = {
        "suspend": "suspended",
        "unsuspend": "active",
        "deleted": "removed",
    }
    if standing := standings.get(event.action):
        return News(installation=(event.installation.id, standing))
    changes: tuple[tuple[list[Any], Presence], ...] = (
        (event.repositories or [], "yes"),
        (event.repositories_removed, "no"),
    )
    return News(
        repositories=tuple(
            (repo.installed_by(event.installation), now) for repos, now in changes for repo in repos
        )
    )
