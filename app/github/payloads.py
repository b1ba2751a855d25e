"""The parts of GitHub's payloads that we read. The decoder skips the rest, which is nearly all."""

from datetime import datetime
from typing import Annotated, TypeVar

from msgspec import Meta, Struct, field

from app.core.model.inputs import DiffLine, IssueText, Position, Repository, Review, Titled

Id = Annotated[int, Meta(ge=0, le=2**63 - 1)]
FullName = Annotated[str, Meta(pattern=r"^[\w.-]+/[\w.-]+\Z", max_length=200)]
Moment = Annotated[datetime, Meta(tz=True)]

# GitHub refuses longer comments and bodies.
LONGEST_TEXT = 262_144
# The commented line and the three above it, as GitHub shows them.
_HUNK_LINES = 4
_LONGEST_HUNK = 4000

T = TypeVar("T")


def _either(first: T | None, second: T | None, names: str) -> T:
    """For what GitHub names in two ways. Raised while decoding, the error counts as the payload's."""
    if (found := first or second) is None:
        raise ValueError(f"Object missing required field {names}")
    return found


class Payload(Struct, kw_only=True):
    action: str | None = None

    @property
    def account(self) -> "Identified | None":
        """Whose installation it is for."""
        return None


class Identified(Struct):
    id: Id


class User(Identified):
    login: Annotated[str, Meta(max_length=100)]
    type: str = "User"

    def __post_init__(self) -> None:
        self.login = self.login.lower()

    @property
    def is_person(self) -> bool:
        return self.type == "User" and not self.login.endswith("[bot]")


class App(Identified):
    slug: str = "unnamed"


class Repo(Identified):
    full_name: FullName
    private: bool
    # An installation's events leave it out.
    owner: Identified | None = None

    def installed_by(self, installation: Identified) -> Repository:
        owner = self.owner.id if self.owner else 0
        return Repository(self.id, self.full_name, installation.id, self.private, owner=owner)


class Thread(Struct):
    """An issue or a pull request."""

    number: Id
    updated_at: Moment
    closed_at: Moment | None = None
    merged_at: Moment | None = None
    title: str = ""
    body: str | None = None
    user: User | None = None

    @property
    def text(self) -> IssueText:
        author, at = self.user.login if self.user else "ghost", int(self.updated_at.timestamp())
        return IssueText(title=self.title, body=(self.body or "")[:LONGEST_TEXT], author=author, at=at)

    @property
    def titled(self) -> Titled:
        return Titled(title=self.title, at=int(self.updated_at.timestamp()))


class Head(Struct):
    sha: str


class PullRequest(Thread, kw_only=True):
    html_url: str
    head: Head
    # A listing leaves these out.
    comments: int = 1
    review_comments: int = 1


class Comment(Identified):
    """Also a review, or a comment on a diff."""

    node_id: str = ""
    body: str | None = None
    user: User | None = None
    created_at: Moment | None = None
    submitted_at: Moment | None = None
    updated_at: Moment | None = None
    performed_via_github_app: App | None = None
    # Of a review. Deliveries have it in lower case, and listings in upper case.
    state: str = ""
    commit_id: str | None = None
    # Only on a diff. The original lines are those of the hunk, which ends at the last of them.
    pull_request_review_id: Id | None = None
    path: str | None = None
    diff_hunk: str | None = None
    original_line: int | None = None
    original_start_line: int | None = None
    side: str | None = None
    subject_type: str | None = None

    def __post_init__(self) -> None:
        self.created_at = self.written_at

    @property
    def written_at(self) -> datetime:
        return _either(self.created_at, self.submitted_at, "`created_at` or `submitted_at`")

    @property
    def position(self) -> Position:
        return Position(int(self.written_at.timestamp()), self.id)

    @property
    def verdict(self) -> Review | None:
        approves = {"approved": True, "changes_requested": False}.get(self.state.lower())
        return None if approves is None else Review(approves=approves, commit=self.commit_id)

    @property
    def diff(self) -> DiffLine | None:
        if self.path is None:
            return None
        if (last := self.original_line) is None or self.subject_type == "file":
            return DiffLine(path=self.path)
        first = self.original_start_line or last
        lines = f"line {last}" if first == last else f"lines {first} to {last}"
        code = (self.diff_hunk or "").split("\n")[1:][-(abs(last - first) + _HUNK_LINES) :]
        return DiffLine(
            path=self.path,
            lines=f"{lines} of the old version" if self.side == "LEFT" else lines,
            code="\n".join(code)[-_LONGEST_HUNK:],
        )


class Earlier(Struct):
    text: str | None = field(default=None, name="from")


class Changes(Struct):
    body: Earlier | None = None
    title: Earlier | None = None
    new_issue: Thread | None = None
    new_repository: Repo | None = None


class Label(Struct):
    name: str


class RepositoryEvent(Payload, kw_only=True):
    repository: Repo
    installation: Identified | None = None
    sender: User | None = None

    @property
    def account(self) -> Identified | None:
        return self.repository.owner


class ThreadEvent(RepositoryEvent, kw_only=True):
    issue: Thread | None = None
    pull_request: Thread | None = None
    changes: Changes | None = None
    label: Label | None = None
    before: str | None = None
    after: str | None = None

    def __post_init__(self) -> None:
        self.issue = self.thread

    @property
    def thread(self) -> Thread:
        return _either(self.issue, self.pull_request, "`issue` or `pull_request`")


class CommentEvent(ThreadEvent, kw_only=True):
    comment: Comment | None = None
    review: Comment | None = None

    def __post_init__(self) -> None:
        self.issue, self.comment = self.thread, self.subject

    @property
    def subject(self) -> Comment:
        return _either(self.comment, self.review, "`comment` or `review`")


class Installation(Identified):
    account: Identified | None = None


class TeamEvent(Payload, kw_only=True):
    organization: User

    @property
    def account(self) -> Identified:
        return self.organization


class InstallationEvent(Payload, kw_only=True):
    installation: Installation
    repositories: list[Repo] | None = None
    repositories_added: list[Repo] = []
    repositories_removed: list[Repo] = []

    def __post_init__(self) -> None:
        for repository in (*(self.repositories or ()), *self.repositories_added, *self.repositories_removed):
            repository.owner = self.account

    @property
    def account(self) -> Identified | None:
        return self.installation.account
