"""What happens to an issue, as the intake stores it."""

from typing import Any, Literal, NamedTuple

from app.core.model.codec import Frozen, Stored
from app.core.model.policy import Surface

AFTER_ANY_COMMENT = 2**63


class Position(NamedTuple):
    """GitHub's times are whole seconds, so the comment id breaks ties."""

    at: int
    id: int
    # Which of the comment's directives it is.
    line: int = 0

    @property
    def comment(self) -> "Position":
        return Position(self.at, self.id)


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
    # The id of its account. 0 until GitHub has said, which is before any step starts.
    owner: int = 0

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
    # Set where the person could not be judged until some teams had been read again.
    teams: Literal["reading", "read"] | None = None
    # The store fills these in: the id first seen with this login, and directives so far this minute.
    known_id: int | None = None
    this_minute: int = 1


Miss = Literal[
    "typo", "question", "quoted", "inline_code", "formatted", "example", "no_mention", "too_many", "too_long",
    "extra_words", "placeholder", "phase_or_note", "all_or_note", "earlier_run",
    "bent", "synonym", "new_sentence", "line_end", "mention", "bare", "unsure",
]  # fmt: skip


# What a stop or a `/resume` is for, if not just its own issue. It is unclear if its note opens with "all".
Scope = Literal["repository", "unclear"] | None


class Reading(Frozen, kw_only=True, frozen=True):
    """A directive or, if `miss` is set, a near miss that must not act."""

    verb: str
    # As typed after the verb, for the grammar to split into the parts below. A form gives those instead.
    text: str = ""
    request: str | None = None
    phases: tuple[str, ...] = ()
    # An answer that is only checked, as opposed to read from `text`.
    value: Any = None
    # For `/steer`, the guidance.
    note: str = ""
    adds: bool = False
    scope: Scope = None
    # What stood above it in its comment.
    prose: str = ""
    quotation: str = ""
    # The requests that its comment names only in what it quotes, as a reply by mail does.
    quotes: tuple[str, ...] = ()
    mention: str | None = None
    miss: Miss | None = None

    @property
    def name(self) -> str:
        return f"{self.verb} all" if self.scope == "repository" else self.verb


class DiffLine(Frozen, kw_only=True, frozen=True):
    """What a comment on a diff is attached to."""

    path: str
    # Such as "line 12" or "lines 10 to 12 of the old version". Empty for a whole file.
    lines: str = ""
    code: str = ""


class IssueText(Frozen, kw_only=True, frozen=True):
    """An issue's title and body, as they stood `at`."""

    title: str
    body: str = ""
    author: str
    at: int
    # What a reader does not see has been taken out of the body.
    seen: bool = False
    # What was taken out because it shows only on request: folded sections, and the addresses of links.
    tucked_away: str = ""


class Remark(Frozen, kw_only=True, frozen=True):
    """A listed person's comment that holds no directive."""

    by: str
    text: str
    diff: DiffLine | None = None


class Review(Frozen, kw_only=True, frozen=True):
    """One that approves a pull request, or requests changes."""

    approves: bool
    commit: str | None = None
    text: str = ""
    # Its comments on the diff. None until GitHub has listed them.
    remarks: tuple[Remark, ...] | None = None


class _Input(Frozen, frozen=True, tag_field="kind"):
    pass


class Directive(_Input, kw_only=True, frozen=True, tag="directive"):
    """A comment that has been read. A rule is handed one directive of it at a time, with nothing in `later`."""

    reading: Reading
    later: tuple[Reading, ...] = ()
    author: Author
    position: Position
    private: bool
    surface: Surface = "github"
    source: Source | None = None
    diff: DiffLine | None = None
    # A diff comment's review, until GitHub has said when that was submitted. Its own time may be a draft's.
    review: int | None = None
    verdict: Review | None = None
    # The thread as the delivery showed it, for a `/start`.
    issue: IssueText | None = None
    edited: bool = False
    # The ids of the stops that another surface displayed: its `/resume` clears only these.
    displayed: tuple[str, ...] = ()
    # That of the thread which the comment is on.
    title: str = ""


class Commented(_Input, kw_only=True, frozen=True, tag="comment"):
    """A comment as it was typed, which a worker has yet to read."""

    body: str
    # What an edit replaced.
    earlier: str = ""
    title: str = ""
    author: Author
    position: Position
    private: bool
    source: Source
    diff: DiffLine | None = None
    review: int | None = None
    verdict: Review | None = None
    issue: IssueText | None = None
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


class Titled(_Input, kw_only=True, frozen=True, tag="titled"):
    title: str
    at: int


class Described(_Input, kw_only=True, frozen=True, tag="described"):
    """Someone edited the issue's title or body."""

    issue: IssueText


class TaskRead(_Input, kw_only=True, frozen=True, tag="task"):
    """What the read before a run's first step found."""

    run: int
    issue: IssueText
    discussion: tuple[Remark, ...] = ()
    lacks_earlier: bool = False
    # Who last edited its body, and who its title, since the task's `asked_at`.
    edited_by: tuple[str, ...] = ()


class Merged(_Input, kw_only=True, frozen=True, tag="merged"):
    pull_request: IssueKey
    at: int


class ReviewDismissed(_Input, kw_only=True, frozen=True, tag="dismissed"):
    id: int


class Pushed(_Input, kw_only=True, frozen=True, tag="pushed"):
    before: str
    after: str


class Labelled(_Input, kw_only=True, frozen=True, tag="labelled"):
    label: str
    author: Author
    at: int
    private: bool
    removed: bool = False
    issue: IssueText | None = None


class Transferred(_Input, kw_only=True, frozen=True, tag="transferred"):
    to: IssueKey


class Arrived(_Input, kw_only=True, frozen=True, tag="arrived"):
    """The encoded state of an issue that was transferred here."""

    state: str


Input = (
    Commented
    | Directive
    | Deleted
    | Tampered
    | Closed
    | Titled
    | Described
    | TaskRead
    | Merged
    | ReviewDismissed
    | Pushed
    | Labelled
    | Transferred
    | Arrived
)
