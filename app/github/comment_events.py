"""What a comment means to us, as it is written, edited or deleted."""

from typing import Literal

from app.core.comments.parse import read_comment
from app.core.directives import access
from app.core.directives.dispatch import VERBS
from app.core.model.inputs import (
    Author,
    Deleted,
    Directive,
    IssueKey,
    Reading,
    Source,
    Tampered,
)
from app.github.news import News, Scene
from app.github.payloads import (
    Comment,
    CommentEvent,
    User,
)

# GitHub refuses longer comments.
LONGEST_COMMENT = 262_144

CommentKind = Literal["comment", "diff_comment", "review"]


def _read(scene: Scene, user: User, *bodies: str | None) -> Reading | None:
    """The author is checked before any Markdown is read."""
    everyone, private = scene.steering.settings.everyone_listed, scene.repository.private
    if not user.is_person or not access.is_worth_reading(user.login, everyone, private=private):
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
    if user is None or (reading := _read(scene, user, *bodies)) is None:
        return None
    listed = scene.is_listed(user)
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


def comment_event(scene: Scene, kind: CommentKind, event: CommentEvent) -> News | None:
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
    is_directive = _read(scene, author, comment.body) is not None
    if (is_directive or comment.updated_at != comment.created_at) and scene.is_listed(author):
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
