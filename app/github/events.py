"""What each of GitHub's events means to us. Most mean nothing, and then cost no write."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from app.core import access
from app.core.inputs import (
    Author,
    Closed,
    Deleted,
    Directive,
    Input,
    IssueKey,
    Labelled,
    Pushed,
    Repository,
    Source,
    Tampered,
    Transferred,
)
from app.core.obey import VERBS
from app.core.reading import Reading, read_comment
from app.core.rules import Rules
from app.github.payloads import (
    Comment,
    CommentEvent,
    InstallationEvent,
    Payload,
    RepositoryEvent,
    ThreadEvent,
    User,
)
from app.service.steering import Steering
from app.store.directory import Presence, Standing
from app.store.inbox import Arrival, Entry

# GitHub refuses longer comments.
LONGEST_COMMENT = 262_144

CommentKind = Literal["comment", "diff_comment", "review"]


@dataclass(slots=True, frozen=True, kw_only=True)
class News:
    """What one delivery asks us to store."""

    arrival: Arrival | None = None
    repositories: tuple[tuple[Repository, Presence], ...] = ()
    installation: tuple[int, Standing] | None = None


@dataclass(slots=True, frozen=True)
class Scene:
    """The issue or pull request that a delivery is about."""

    steering: Steering
    delivery: str
    repository: Repository
    number: int

    def news(self, identity: str, given: Input, **routing: Any) -> News:
        entry = Entry(delivery=self.delivery, received_at=time.time(), input=given)
        return News(
            arrival=Arrival(
                repository=self.repository, number=self.number, identity=identity, entry=entry, **routing
            )
        )

    def rules(self) -> Rules:
        """A section under the repository's former name still applies, and only the store knows that name."""
        stored = self.steering.store.issues.load(IssueKey(self.repository.id, self.number))
        former = stored.repository.names if stored else ()
        return self.steering.settings.rules_for(tuple(dict.fromkeys((*self.repository.names, *former))))

    def may_be_listed(self, user: User) -> bool:
        settings = self.steering.settings
        if not user.is_person or user.login not in settings.everyone_listed:
            return False
        here = settings.rules_for(self.repository.names)
        return user.login in here.authorized_users or user.login in self.rules().authorized_users

    def read(self, user: User, *bodies: str | None) -> Reading | None:
        """The author is checked before any Markdown is read."""
        everyone = self.steering.settings.everyone_listed
        if not user.is_person or not access.is_worth_reading(
            user.login, everyone, private=self.repository.private
        ):
            return None
        readings = (read_comment(body, VERBS) for body in bodies if body and len(body) <= LONGEST_COMMENT)
        return next(filter(None, readings), None)


def _directive(
    scene: Scene,
    kind: CommentKind,
    comment: Comment,
    identity: str,
    *bodies: str | None,
    edited: bool = False,
) -> News | None:
    user, private = comment.user, scene.repository.private
    if user is None or (reading := scene.read(user, *bodies)) is None:
        return None
    listed = scene.may_be_listed(user)
    if not listed and not access.gets_told_how_to_be_listed(reading, private=private, edited=edited):
        return None
    app, position = comment.performed_via_github_app, comment.position
    author = Author(login=user.login, id=user.id, via_app=app.slug if app else None)
    source = Source(kind, comment.id, IssueKey(scene.repository.id, scene.number))
    given = Directive(
        reading=reading, author=author, position=position, private=private, source=source, edited=edited
    )
    return scene.news(
        identity, given, follows_links=True, vouch_for=author if listed else None, minute=position.at // 60
    )


def comment_created(
    scene: Scene, kind: CommentKind, comment: Comment, *, edited: bool = False
) -> News | None:
    return _directive(scene, kind, comment, f"{kind}.{comment.id}", comment.body, edited=edited)


def _comment_event(scene: Scene, kind: CommentKind, event: CommentEvent) -> News | None:
    comment, author, sender = event.comment, event.comment.user, event.sender
    if event.action in ("created", "submitted"):
        return comment_created(scene, kind, comment)
    if author is None or sender is None:
        return None
    if sender.id != author.id:
        return _tampered(scene, event) if kind == "comment" and not author.is_person else None
    if event.action == "edited":
        earlier = event.changes.body.text if event.changes and event.changes.body else None
        if earlier == comment.body:
            return None
        return _directive(
            scene, kind, comment, f"edited.{kind}.{comment.id}", comment.body, earlier, edited=True
        )
    # An edit may have taken the directive out of the body that GitHub shows us now.
    is_directive = scene.read(author, comment.body) is not None
    if (is_directive or comment.updated_at != comment.created_at) and scene.may_be_listed(author):
        deleted = Deleted(position=comment.position)
        return scene.news(
            f"deleted.{kind}.{comment.id}", deleted, follows_links=True, needs_state=not is_directive
        )
    return None


def _tampered(scene: Scene, event: CommentEvent) -> News | None:
    comment, app = event.comment, event.comment.performed_via_github_app
    if app and str(app.id) != scene.steering.settings.app_id:
        return None
    at = int((comment.updated_at or comment.created_at).timestamp()) if event.action == "edited" else None
    return scene.news(f"tampered.{comment.id}.{at}", Tampered(comment_id=comment.id, at=at), needs_state=True)


def closing(scene: Scene, at: int, *, reopened: bool = False) -> News:
    identity = f"{'reopened' if reopened else 'closed'}.{at}"
    return scene.news(identity, Closed(at=at, reopened=reopened), needs_state=True)


def _thread_event(scene: Scene, event: ThreadEvent) -> News | None:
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
    if not scene.may_be_listed(sender) or label not in scene.rules().start_labels:
        return None
    author = Author(login=sender.login, id=sender.id)
    given = Labelled(label=label, author=author, at=at, private=scene.repository.private, removed=removed)
    return scene.news(
        f"label.{removed}.{at}.{label}", given, needs_state=removed, vouch_for=author, minute=at // 60
    )


def _repository_event(_steering: Steering, _delivery: str, event: RepositoryEvent) -> News | None:
    if event.installation is None:
        return None
    presence: Presence = "no" if event.action == "deleted" else "yes"
    return News(repositories=((event.repository.installed_by(event.installation), presence),))


def _installation_event(_steering: Steering, _delivery: str, event: InstallationEvent) -> News:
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
    return _on_thread(lambda scene, event: _comment_event(scene, kind, event))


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
    "issues": Used(ThreadEvent, _on_thread(_thread_event), (*_THREAD_ACTIONS, "deleted", "transferred")),
    "pull_request": Used(ThreadEvent, _on_thread(_thread_event), (*_THREAD_ACTIONS, "synchronize")),
    "repository": Used(
        RepositoryEvent,
        _repository_event,
        ("created", "renamed", "transferred", "publicized", "privatized", "deleted"),
    ),
    "installation": Used(
        InstallationEvent, _installation_event, ("created", "deleted", "suspend", "unsuspend")
    ),
    "installation_repositories": Used(InstallationEvent, _installation_event, ("added", "removed")),
}
