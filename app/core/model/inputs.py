"""What happens to an issue, as the inbox stores it."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from app.core.comments.parse import Reading
from app.core.model.policy import Surface

AFTER_ANY_COMMENT = 2**63


class Position(NamedTuple):
    """GitHub's times are whole seconds, so the comment id breaks ties."""

    at: int
    id: int


class IssueKey(NamedTuple):
    repository_id: int
    number: int

    def __str__(self) -> str:
        return f"{self.repository_id}:{self.number}"


class Repository(NamedTuple):
    id: int
    name: str
    installation: int
    private: bool
    former_names: tuple[str, ...] = ()
    removed: bool = False
    suspended: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name.lower(), *self.former_names)


class Source(NamedTuple):
    """The comment that a directive was typed in, and the issue or pull request that shows it."""

    kind: Literal["comment", "diff_comment", "review"]
    id: int
    thread: IssueKey

    @property
    def takes_reactions(self) -> bool:
        """GitHub's REST API has none for reviews."""
        return self.kind != "review"


@dataclass(slots=True, kw_only=True)
class Author:
    login: str
    id: int
    via_app: str | None = None
    # None until GitHub has been asked; only public repositories ask.
    can_write: bool | None = None
    # The store fills these in: the id first seen with this login, and directives so far this minute.
    known_id: int | None = None
    this_minute: int = 1


@dataclass(slots=True, frozen=True, kw_only=True)
class Directive:
    kind: Literal["directive"] = "directive"
    reading: Reading
    author: Author
    position: Position
    private: bool
    surface: Surface = "github"
    source: Source | None = None
    edited: bool = False
    # The ids of the stops that another surface displayed: its `/resume` clears only these.
    displayed: tuple[str, ...] = ()


@dataclass(slots=True, frozen=True, kw_only=True)
class Deleted:
    """Its own author deleted a comment."""

    kind: Literal["deleted"] = "deleted"
    position: Position


@dataclass(slots=True, frozen=True, kw_only=True)
class Tampered:
    """Someone edited or deleted one of our comments."""

    kind: Literal["tampered"] = "tampered"
    comment_id: int
    at: int | None


@dataclass(slots=True, frozen=True, kw_only=True)
class Closed:
    kind: Literal["closed"] = "closed"
    at: int
    reopened: bool = False


@dataclass(slots=True, frozen=True, kw_only=True)
class Pushed:
    kind: Literal["pushed"] = "pushed"
    before: str
    after: str


@dataclass(slots=True, frozen=True, kw_only=True)
class Labelled:
    kind: Literal["labelled"] = "labelled"
    label: str
    author: Author
    at: int
    private: bool
    removed: bool = False


@dataclass(slots=True, frozen=True, kw_only=True)
class Transferred:
    kind: Literal["transferred"] = "transferred"
    to: IssueKey


@dataclass(slots=True, frozen=True, kw_only=True)
class Arrived:
    """The encoded state of an issue that was transferred here."""

    kind: Literal["arrived"] = "arrived"
    state: str


Input = Annotated[
    Directive | Deleted | Tampered | Closed | Pushed | Labelled | Transferred | Arrived,
    Field(discriminator="kind"),
]
