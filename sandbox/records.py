"""What the handle takes and returns. `*_at` floats are Unix times."""

from dataclasses import dataclass
from typing import Any, Literal

Deliver = Literal["now", "held", "dropped", "never"]


@dataclass(frozen=True)
class Repository:
    id: int
    full_name: str
    installation_id: int | None


@dataclass(frozen=True)
class Event:
    """Something that happened on GitHub, and what became of its delivery."""

    id: int  # of the comment, or else of the issue, repository or installation
    created_at: int
    guid: str  # empty if GitHub made no delivery
    status: int | None  # the receiver's; 0 for no answer, None if not sent


@dataclass(frozen=True)
class Draft:
    issue: str
    body: str
    by: str
    created_at: float | None = None


@dataclass(frozen=True)
class Signed:
    headers: dict[str, str]
    text: str

    @property
    def body(self) -> bytes:
        return self.text.encode()


@dataclass(frozen=True)
class SeenComment:
    id: int
    issue: str
    kind: str
    by: str
    body: str
    created_at: int  # on the sandbox's clock
    edits: int
    reactions: list[str]  # in order of arrival
    reacted_at: list[float]  # on the real clock, one for each reaction
    arrived_at: float  # on the real clock


@dataclass(frozen=True)
class SeenPullRequest:
    name: str  # as acme/api#2
    by: str
    title: str
    body: str
    branch: str | None
    head_sha: str
    state: Literal["open", "closed", "merged"]
    reviewers: list[str]  # whose review is asked for


@dataclass(frozen=True)
class SeenAttempt:
    id: int
    guid: str
    event: str
    action: str | None
    status: int
    redelivery: bool


@dataclass(frozen=True)
class ApiCall:
    method: str
    path: str  # without /api/v3
    status: int  # 0 if no answer was sent
    installation_id: int | None
    arrived_at: float


@dataclass(frozen=True)
class Dispatch:
    repo: str
    workflow: str
    ref: str
    inputs: dict[str, Any]


@dataclass(frozen=True)
class Exchange:
    method: str
    path: str  # without /api/v3
    query: dict[str, str]
    request: Any
    status: int
    response: Any
