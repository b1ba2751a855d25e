"""What the core wants done in the world. Effects leave only through the outbox.

An effect replaces a waiting one with the same `key`, so keys make them safe to repeat and cheap to update.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Literal

from pydantic import Field

from app.core.model.inputs import IssueKey, Source

Reaction = Literal["+1", "-1", "confused", "rocket"]


class Priority(IntEnum):
    """Who goes first when GitHub's budget is short."""

    LOOK_UP = 0
    REQUEST = 1
    FIRST_REACTION = 2
    REPLY = 3
    DECORATION = 4


@dataclass(slots=True, frozen=True, kw_only=True)
class _Effect:
    priority = Priority.REPLY
    delay = 0.0


@dataclass(slots=True, frozen=True, kw_only=True)
class React(_Effect):
    kind: Literal["react"] = "react"
    source: Source
    content: Reaction

    @property
    def key(self) -> str:
        return f"{self.source.kind}.{self.source.id}.{self.content}"

    @property
    def priority(self) -> Priority:  # type: ignore[override]
        return Priority.DECORATION if self.content == "rocket" else Priority.FIRST_REACTION


@dataclass(slots=True, frozen=True, kw_only=True)
class Reply(_Effect):
    kind: Literal["reply"] = "reply"
    key: str
    text: str
    thread: IssueKey | None = None


@dataclass(slots=True, frozen=True, kw_only=True)
class Announce(_Effect):
    """Post a request's comment, written from the state at the time of sending."""

    kind: Literal["announce"] = "announce"
    id: str
    posting: int
    stops_the_run: bool = True

    @property
    def key(self) -> str:
        return f"{self.id}.{self.posting}"

    @property
    def priority(self) -> Priority:  # type: ignore[override]
        return Priority.REQUEST if self.stops_the_run else Priority.DECORATION


@dataclass(slots=True, frozen=True, kw_only=True)
class SetLabel(_Effect):
    kind: Literal["label"] = "label"
    present: bool
    key = "label"


@dataclass(slots=True, frozen=True, kw_only=True)
class ShowStatus(_Effect):
    kind: Literal["status"] = "status"
    key = "status"
    priority = Priority.DECORATION
    # Changes that come close together share one edit.
    delay = 5.0


@dataclass(slots=True, frozen=True, kw_only=True)
class CheckPermission(_Effect):
    kind: Literal["permission"] = "permission"
    login: str
    # None for the person who gave a start label.
    comment_id: int | None
    priority = Priority.LOOK_UP

    @property
    def key(self) -> str:
        return f"permission.{self.login}.{self.comment_id}"


@dataclass(slots=True, frozen=True, kw_only=True)
class WakeWorkflow(_Effect):
    kind: Literal["wake"] = "wake"
    workflow: str
    ref: str
    key = "wake"
    priority = Priority.REQUEST


Effect = Annotated[
    React | Reply | Announce | SetLabel | ShowStatus | CheckPermission | WakeWorkflow,
    Field(discriminator="kind"),
]
