"""The things that GitHub keeps."""

from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
Role = Literal["admin", "maintain", "write", "triage", "read", "none"]
CommentKind = Literal["comment", "review", "diff"]


class Refusal(Exception):
    """An error answer, in GitHub's shape."""

    def __init__(
        self,
        status: int,
        message: str,
        headers: dict[str, str] | None = None,
        errors: list[Json] | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.message, self.headers = status, message, headers or {}
        self.errors = errors


@dataclass(eq=False)
class Account:
    id: int
    login: str
    type: str
    members: "set[Account] | None" = None  # of an organisation; None stands for everyone

    def includes(self, user: "Account") -> bool:
        if self.type != "Organization":
            return user is self
        return self.members is None or user in self.members


@dataclass(eq=False)
class Team:
    id: int
    organisation: Account
    slug: str
    members: set[Account] = field(default_factory=set)
    invited: set[Account] = field(default_factory=set)
    parent: "Team | None" = None

    def is_within(self, other: "Team") -> bool:
        return self is other or (self.parent is not None and self.parent.is_within(other))


@dataclass(eq=False)
class App:
    id: int
    slug: str
    name: str
    owner: Account
    bot: Account
    client_id: str
    client_secret: str
    webhook_secret: str
    pem: str
    permissions: dict[str, str]
    events: list[str]
    hook_urls: list[str] = field(default_factory=list)
    callback_urls: list[str] = field(default_factory=list)
    public: bool = False

    def admits(self, user: Account) -> bool:
        """Who may sign in."""
        return self.public or self.owner.includes(user)

    def installs_on(self, account: Account) -> bool:
        return self.public or account is self.owner


@dataclass(eq=False)
class Installation:
    id: int
    account: Account
    created_at: float
    permissions: dict[str, str]
    suspended_at: float | None = None


@dataclass(eq=False)
class Token:
    """An installation's token, or a signed-in user's."""

    holder: Installation | Account
    expires_at: float
    permissions: dict[str, str] = field(default_factory=dict)


@dataclass(eq=False)
class Repo:
    id: int
    owner: Account
    name: str
    private: bool
    installation: Installation | None = None
    archived: bool = False
    deleted: bool = False
    default_branch: str = "main"
    # File names and their states. None stands for any workflow, on any branch.
    workflows: dict[str, str] | None = None
    roles: dict[int, Role] = field(default_factory=dict)
    issues: dict[int, "Issue"] = field(default_factory=dict)
    last_number: int = 0
    git_dir: str | None = None

    @property
    def full_name(self) -> str:
        return f"{self.owner.login}/{self.name}"

    def role_of(self, user: Account) -> Role:
        role = "admin" if user is self.owner else self.roles.get(user.id, "none")
        return "read" if role == "none" and not self.private else role


@dataclass(eq=False)
class Issue:
    id: int
    repo: Repo
    number: int
    title: str
    author: Account
    created_at: float
    updated_at: float
    head_sha: str | None = None  # only pull requests have one
    branch: str | None = None  # of one that the App opened
    reviewers: list[Account] = field(default_factory=list)
    body: str | None = None
    # When and by whom its "title" and its "body" were last edited.
    edits: dict[str, tuple[float, Account]] = field(default_factory=dict)
    closed_at: float | None = None
    merged: bool = False
    locked: bool = False
    deleted: bool = False
    moved_to: "Issue | None" = None
    labels: list[str] = field(default_factory=list)
    comments: list["Comment"] = field(default_factory=list)

    @property
    def ref(self) -> str:
        return f"{self.repo.full_name}#{self.number}"


@dataclass(slots=True)
class Reaction:
    id: int
    content: str
    arrived_at: float


@dataclass(eq=False, slots=True)
class Comment:
    id: int
    kind: CommentKind
    issue: Issue
    author: Account
    body: str
    created_at: float
    updated_at: float
    arrived_at: float
    via_app: str | None = None
    edits: int = 0
    edited_at: float | None = None
    editor: Account | None = None
    state: str = "commented"  # of a review
    review: "Comment | None" = None  # of a comment on a diff, if it was submitted with one
    commit: str | None = None  # the head that it was written on
    deleted: bool = False
    reactions: list[Reaction] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Delivery:
    guid: str
    event: str
    payload: Json
    form: bool


@dataclass(slots=True)
class Attempt:
    id: int
    delivery: Delivery
    delivered_at: float
    duration: float
    status_code: int
    redelivery: bool
    lag: float

    def is_listed(self, now: float) -> bool:
        return not self.lag or now >= self.delivered_at + self.lag
