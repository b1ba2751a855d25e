"""The parts of GitHub's payloads that we read."""

from typing import Annotated

from pydantic import AliasChoices, AwareDatetime, BaseModel, Field, StringConstraints

from app.core.model.inputs import Position, Repository

Id = Annotated[int, Field(ge=0, lt=2**63)]
FullName = Annotated[str, StringConstraints(pattern=r"^[\w.-]+/[\w.-]+$", max_length=200)]


class Payload(BaseModel):
    action: str | None = None


class Identified(BaseModel):
    id: Id


class User(Identified):
    login: Annotated[str, StringConstraints(to_lower=True, max_length=100)]
    type: str = "User"

    @property
    def is_person(self) -> bool:
        return self.type == "User" and not self.login.endswith("[bot]")


class App(Identified):
    slug: str = "unnamed"


class Repo(Identified):
    full_name: FullName
    private: bool

    def installed_by(self, installation: Identified) -> Repository:
        return Repository(id=self.id, name=self.full_name, installation=installation.id, private=self.private)


class Thread(BaseModel):
    """An issue or a pull request."""

    number: Id
    updated_at: AwareDatetime


class ThreadNow(Thread):
    closed_at: AwareDatetime | None = None


class Comment(Identified):
    """Also a review, or a comment on a diff."""

    body: str | None = None
    user: User | None = None
    created_at: AwareDatetime = Field(validation_alias=AliasChoices("created_at", "submitted_at"))
    updated_at: AwareDatetime | None = None
    performed_via_github_app: App | None = None

    @property
    def position(self) -> Position:
        return Position(int(self.created_at.timestamp()), self.id)


class Earlier(BaseModel):
    text: str | None = Field(None, alias="from")


class Changes(BaseModel):
    body: Earlier | None = None
    new_issue: Thread | None = None
    new_repository: Repo | None = None


class Label(BaseModel):
    name: str


class RepositoryEvent(Payload):
    repository: Repo
    installation: Identified | None = None
    sender: User | None = None


class ThreadEvent(RepositoryEvent):
    thread: Thread = Field(validation_alias=AliasChoices("issue", "pull_request"))
    changes: Changes | None = None
    label: Label | None = None
    before: str | None = None
    after: str | None = None


class CommentEvent(ThreadEvent):
    comment: Comment = Field(validation_alias=AliasChoices("comment", "review"))


class InstallationEvent(Payload):
    installation: Identified
    repositories: list[Repo] | None = Field(
        None, validation_alias=AliasChoices("repositories", "repositories_added")
    )
    repositories_removed: list[Repo] = []
