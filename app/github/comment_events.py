"""What a comment means to us, as it is written, edited or deleted. A worker reads its text later."""

from typing import Literal

from app.core.model.inputs import Author, Commented, Deleted, IssueKey, ReviewDismissed, Source, Tampered
from app.core.receive import may_concern_us
from app.github.parsed import Origin, ParsedDelivery
from app.github.payloads import LONGEST_TEXT, Comment, CommentEvent, Thread
from app.store.intake import edit_identity

CommentKind = Literal["comment", "diff_comment", "review"]


def _text(body: str | None) -> str:
    return body if body and len(body) <= LONGEST_TEXT else ""


def comment_created(
    origin: Origin,
    kind: CommentKind,
    comment: Comment,
    *,
    edited: bool = False,
    earlier: str | None = None,
    thread: Thread | None = None,
) -> ParsedDelivery | None:
    """`earlier` comes with the delivery of an edit. A comment that is only found edited has none."""
    user, private, body = comment.user, origin.repository.private, _text(comment.body)
    if user is None or not user.is_person:
        return None

    def worth_storing(listed: bool) -> bool:
        return may_concern_us(body, listed=listed, private=private, edited=edited) or (
            earlier is not None and may_concern_us(earlier, listed=listed, private=private, edited=edited)
        )

    listed = origin.may_be_listed(user)
    # Only the run knows whether such a comment is a bare option, or a mention of the App.
    is_talk = not worth_storing(listed)
    verdict = comment.verdict if listed and not edited else None
    if is_talk and (edited or not listed or not (verdict or (origin.may_be_live and body.strip()))):
        return None
    app, position = comment.performed_via_github_app, comment.position
    author = Author(login=user.login, id=user.id, via_app=app.slug if app else None)
    source = Source(kind, comment.id, IssueKey(origin.repository.id, origin.number))
    identity = f"{kind}.{comment.id}" if earlier is None else edit_identity(source)
    given = Commented(
        body=body,
        earlier=earlier or "",
        title=thread.title if thread else "",
        author=author,
        position=position,
        private=private,
        source=source,
        diff=comment.diff,
        review=comment.pull_request_review_id,
        verdict=verdict,
        issue=thread.text if thread and listed and not is_talk and "start" in body.lower() else None,
        edited=edited,
    )
    if not listed:
        return origin.parsed(identity, given, follows_links=True)
    return origin.parsed(
        identity,
        given,
        lambda _, people: user.login in people or worth_storing(False),
        follows_links=True,
        vouch_for=author,
        needs_state=is_talk,
    )


def comment_event(origin: Origin, event: CommentEvent, kind: CommentKind) -> ParsedDelivery | None:
    comment, author, sender = event.subject, event.subject.user, event.sender
    if event.action in ("created", "submitted"):
        return comment_created(origin, kind, comment, thread=event.thread)
    if event.action == "dismissed":
        return review_dismissed(origin, comment)
    if author is None or sender is None:
        return None
    if sender.id != author.id:
        return _tampered(origin, event) if kind == "comment" and not author.is_person else None
    if event.action == "edited":
        earlier = event.changes.body.text if event.changes and event.changes.body else None
        if earlier == comment.body:
            return None
        return comment_created(origin, kind, comment, edited=True, earlier=_text(earlier))
    if not origin.may_be_listed(author):
        return None
    private = origin.repository.private
    shows_directive = may_concern_us(_text(comment.body), listed=True, private=private, edited=False)
    # An edit may have taken the directive out of the body that GitHub shows us now.
    if not shows_directive and comment.updated_at == comment.created_at:
        return None
    return origin.parsed(
        f"deleted.{kind}.{comment.id}",
        Deleted(position=comment.position),
        lambda _, people: author.login in people,
        follows_links=True,
        needs_state=not shows_directive,
    )


def review_dismissed(origin: Origin, review: Comment) -> ParsedDelivery:
    dismissed = ReviewDismissed(id=review.id)
    return origin.parsed(f"dismissed.{review.id}", dismissed, follows_links=True, needs_state=True)


def _tampered(origin: Origin, event: CommentEvent) -> ParsedDelivery | None:
    comment, app = event.subject, event.subject.performed_via_github_app
    if app and str(app.id) != origin.settings.app_id:
        return None
    at = int((comment.updated_at or comment.written_at).timestamp()) if event.action == "edited" else None
    return origin.parsed(
        f"tampered.{comment.id}.{at}", Tampered(comment_id=comment.id, at=at), needs_state=True
    )
