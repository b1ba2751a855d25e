"""What the core wants done in the world. Effects leave only through the outbox.

An effect replaces a waiting one with the same `key`, so keys make them safe to repeat and cheap to update.
"""

from enum import IntEnum
from typing import Literal

from app.core.model.codec import Frozen
from app.core.model.inputs import IssueKey, Source

Reaction = Literal["+1", "-1", "confused", "rocket"]


class Priority(IntEnum):
    """Who goes first when GitHub's budget is short."""

    LOOK_UP = 0
    REQUEST = 1
    FIRST_REACTION = 2
    REPLY = 3
    STATUS = 4
    DECORATION = 5
    # Nobody waits for it, and it takes nothing from the budget of writes.
    IDLE_READ = 6


class _Effect(Frozen, frozen=True, tag_field="kind"):
    priority = Priority.REPLY
    delay = 0.0


class React(_Effect, kw_only=True, frozen=True, tag="react"):
    source: Source
    content: Reaction

    @property
    def key(self) -> str:
        return f"{self.source.kind}.{self.source.id}.{self.content}"

    @property
    def priority(self) -> Priority:  # type: ignore[override]
        return Priority.DECORATION if self.content == "rocket" else Priority.FIRST_REACTION


class Reply(_Effect, kw_only=True, frozen=True, tag="reply"):
    key: str
    text: str
    thread: IssueKey | None = None


class Announce(_Effect, kw_only=True, frozen=True, tag="announce"):
    """Post a request's comment, written from the state at the time of sending."""

    id: str
    posting: int
    stops_the_run: bool = True

    @property
    def key(self) -> str:
        return f"{self.id}.{self.posting}"

    @property
    def priority(self) -> Priority:  # type: ignore[override]
        return Priority.REQUEST if self.stops_the_run else Priority.DECORATION


class ShowOutcome(_Effect, kw_only=True, frozen=True, tag="outcome"):
    """Rewrite the comment of a settled request, which the state may no longer hold."""

    comment_id: int
    id: str
    posting: int
    # Our own words, as Markdown.
    subject: str
    outcome: str
    # The agent's.
    text: str | None = None
    reason: str | None = None
    url: str | None = None
    commit: str | None = None
    priority = Priority.DECORATION

    @property
    def key(self) -> str:
        return f"outcome.{self.comment_id}"


class ReadTitle(_Effect, kw_only=True, frozen=True, tag="title"):
    """For a run that began with no delivery to tell us its issue's title."""

    key = "title"
    # Among the look-ups, those of many new runs would go ahead of a stop's, and many at a time.
    priority = Priority.IDLE_READ
    # By then, the read before the run's first step has usually brought it.
    delay = 2.0


class SetLabel(_Effect, kw_only=True, frozen=True, tag="label"):
    present: bool
    key = "label"


class ShowStatus(_Effect, kw_only=True, frozen=True, tag="status"):
    key = "status"
    priority = Priority.STATUS
    # Changes that come close together share one edit.
    delay = 5.0


class CheckPermission(_Effect, kw_only=True, frozen=True, tag="permission"):
    login: str
    # None for the person who gave a start label.
    comment_id: int | None
    priority = Priority.LOOK_UP

    @property
    def key(self) -> str:
        return f"permission.{self.login}.{self.comment_id}"


class ReadTeams(_Effect, kw_only=True, frozen=True, tag="teams"):
    teams: tuple[str, ...]
    # None for a start label.
    comment_id: int | None
    priority = Priority.LOOK_UP

    @property
    def key(self) -> str:
        return f"teams.{self.comment_id}"


class ReadReview(_Effect, kw_only=True, frozen=True, tag="review"):
    """Learn when a diff comment's review was submitted."""

    pull_request: int
    id: int
    priority = Priority.LOOK_UP

    @property
    def key(self) -> str:
        return f"review.{self.id}"


class ListReviewComments(_Effect, kw_only=True, frozen=True, tag="review_comments"):
    """For a review that requests changes."""

    pull_request: int
    id: int
    priority = Priority.LOOK_UP

    @property
    def key(self) -> str:
        return f"review_comments.{self.id}"


class CheckMerge(_Effect, kw_only=True, frozen=True, tag="merge"):
    pull_request: IssueKey
    key = "merge"
    priority = Priority.LOOK_UP


class RequestReview(_Effect, kw_only=True, frozen=True, tag="reviewer"):
    pull_request: int
    login: str
    priority = Priority.REQUEST

    @property
    def key(self) -> str:
        return f"reviewer.{self.login}"


class WakeWorkflow(_Effect, kw_only=True, frozen=True, tag="wake"):
    workflow: str
    # Empty for the default branch.
    ref: str
    # It is void once the state's `woken_at` differs.
    at: int = 0
    key = "wake"
    priority = Priority.REQUEST
    # A transition that is already waiting takes the run first, and then no job is needed.
    delay = 1.0


Effect = (
    React
    | Reply
    | Announce
    | ShowOutcome
    | ReadTitle
    | SetLabel
    | ShowStatus
    | CheckPermission
    | ReadTeams
    | ReadReview
    | ListReviewComments
    | CheckMerge
    | RequestReview
    | WakeWorkflow
)
