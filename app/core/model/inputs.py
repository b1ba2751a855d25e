"""What happens to an issue, as the intake stores it."""

from typing import Literal, NamedTuple

from app.core.model.codec import Frozen, Stored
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


class Author(Stored, kw_only=True):
    login: str
    id: int
    via_app: str | None = None
    # None until GitHub has been asked; only public repositories ask.
    can_write: bool | None = None
    # The store fills these in: the id first seen with this login, and directives so far this minute.
    known_id: int | None = None
    this_minute: int = 1


Miss = Literal["typo", "question", "later_line", "quoted", "inline_code", "formatted"]


class Reading(Frozen, kw_only=True, frozen=True):
    """A directive or, if `miss` is set, a near miss that must not act."""

    verb: str
    text: str = ""
    mention: str | None = None
    miss: Miss | None = None


class _Input(Frozen, frozen=True, tag_field="kind"):
    pass


class Directive(_Input, kw_only=True, frozen=True, tag="directive"):
    reading: Reading
    author: Author
    position: Position
    private: bool
    surface: Surface = "github"
    source: Source | None = None
    edited: bool = False
    # The ids of the stops that another surface displayed: its `/resume` clears only these.
    displayed: tuple[str, ...] = ()


class Commented(_Input, kw_only=True, frozen=True, tag="comment"):
    """A comment as it was typed, which a worker has yet to read."""

    body: str
    # What an edit replaced.
    earlier: str = ""
    author: Author
    position: Position
    private: bool
    source: Source
    edited: bool = False


class Deleted(_Input, kw_only=True, frozen=True, tag="deleted"):
    """Its own author deleted a comment."""

    position: Position


class Tampered(_Input, kw_only=True, frozen=True, tag="tampered"):
    """Someone edited or deleted one of our comments."""

    comment_id: int
    at: int | None


class Closed(_Input, kw_only=True, frozen=True, tag="closed"):
    at: int
    reopened: bool = False


class Pushed(_Input, kw_only=True, frozen=True, tag="pushed"):
    before: str
    after: str


class Labelled(_Input, kw_only=True, frozen=True, tag="labelled"):
    label: str
    author: Author
    at: int
    private: bool
    removed: bool = False


class Transferred(_Input, kw_only=True, frozen=True, tag="transferred"):
    to: IssueKey


class Arrived(_Input, kw_only=True, frozen=True, tag="arrived"):
    """The encoded state of an issue that was transferred here."""

    state: str


Input = Commented | Directive | Deleted | Tampered | Closed | Pushed | Labelled | Transferred | Arrived
