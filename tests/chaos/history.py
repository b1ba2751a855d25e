"""What people wrote and what orchestrators were told, as seen from outside the server."""

from dataclasses import dataclass, field

PHASES = ("plan", "build", "ship")


@dataclass
class Written:
    id: int
    guid: str
    body: str
    written_at: float
    # When the server first answered its delivery with a 2xx, or the store next started.
    binding_from: float | None = None

    @property
    def lines(self):
        return [Line(self, index, text.split()) for index, text in enumerate(self.body.split("\n"))]


@dataclass
class Line:
    """One directive of a comment."""

    comment: Written
    index: int
    words: list[str]

    @property
    def verb(self):
        return self.words[0][1:]

    @property
    def place(self):
        return self.comment.id, self.index


@dataclass
class Offer:
    """A `run` decision."""

    step: int
    phase: str
    guidance: str
    answers: dict
    asked_at: float
    answered_at: float


@dataclass
class History:
    name: str
    # Its run has a gate on `build`, and asks a question in `plan`.
    asks: bool
    written: list[Written] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    # The orchestrator's latest answer.
    decision: dict = field(default_factory=dict)
    # When it last asked and was told anything but `syncing`.
    answered_at: float = 0

    @property
    def path(self):
        return "/v1/repos/" + self.name.replace("#", "/issues/")


@dataclass
class Ending:
    """An issue once everything has been delivered and sent."""

    state: dict
    events: list
    comments: list
    labels: list
