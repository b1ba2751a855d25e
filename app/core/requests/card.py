"""An open request as people are shown it. GitHub, the inbox and Telegram each draw a card, and decide nothing."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from pydantic import JsonValue

from app.core.answers.types import Shape, example_answer, how_to_answer
from app.core.model.pipeline import Evidence
from app.core.model.policy import SURFACES, Surface
from app.core.model.state import Said, Summary

# Most urgent first.
Kind = Literal[
    "escalation",
    "timed_out",
    "no_worker",
    "silent_runner",
    "quiet",
    "action",
    "budget",
    "step_approval",
    "question",
    "gate",
    # Someone chose these, and so knows of them.
    "abort",
    "paused",
    "flag",
    "skipped",
    "declared_wait",
    "gate_ahead",
]
_URGENCY = {kind: rank for rank, kind in enumerate(get_args(Kind))}
_SOON = 3600

# `agent` holds a running step at its next checkpoint too; `steps` only keeps the next from starting.
Blocks = Literal["agent", "steps", "nothing"]


class Urgency(NamedTuple):
    """All that an item's place in the queue depends on."""

    kind: Kind
    since: float
    # When the chance to act on it ends.
    deadline: float | None

    def rank(self, now: float) -> tuple[int, float]:
        """What cannot wait another hour comes first, the soonest first. The rest go by kind, the oldest first."""
        if self.deadline is not None and self.deadline - now <= _SOON:
            return -1, self.deadline
        return _URGENCY[self.kind], self.since


class Action(NamedTuple):
    verb: str
    # As it is typed, with a placeholder for whatever the person must add.
    command: str
    # Completes a sentence that opens with the command.
    effect: str
    # The label of the note's field, if a form should have one.
    note: str | None = None


@dataclass(slots=True, frozen=True, kw_only=True)
class Form:
    """The answer that a request takes."""

    shape: Shape
    default: JsonValue

    @property
    def instruction(self) -> str:
        return how_to_answer(self.shape)

    @property
    def example(self) -> str:
        return example_answer(self.shape)


@dataclass(slots=True, frozen=True, kw_only=True)
class Body:
    # Our own words, as Markdown that uses only code spans.
    headline: str
    explanation: str | None = None
    # What to call it once it is settled, if the card's title says too little.
    subject: str | None = None
    # The agent's words, as Markdown: draw them with `present.prose`.
    text: str | None = None
    reason: str | None = None
    form: Form | None = None
    evidence: Evidence | None = None
    # The commit that has replaced the evidence's.
    pushed: str | None = None
    votes: tuple[str, ...] = ()
    votes_needed: int = 1
    # The summary that the evidence's has replaced.
    earlier: Summary | None = None
    # What people wrote as they stopped the run or gave their vote.
    notes: tuple[Said, ...] = ()

    @property
    def prose(self) -> str | None:
        """The agent's words that people are to judge."""
        return self.evidence.summary if self.evidence else self.text

    @property
    def commit(self) -> str | None:
        return self.pushed or (self.evidence.commit if self.evidence else None)


@dataclass(slots=True, frozen=True, kw_only=True)
class Card:
    id: str
    kind: Kind
    title: str
    # The gist as plain text, for lists and notices. It may hold an agent's words.
    what: str
    body: Body
    blocks: Blocks
    unblocks: str
    since: float
    people: frozenset[str]
    # Those of them whom a comment should call.
    mentions: frozenset[str] = frozenset()
    surfaces: tuple[Surface, ...] = SURFACES
    actions: tuple[Action, ...] = ()
    deadline: float | None = None
    # The person who brought it about, and so need not be told of it.
    by: str | None = None
    needs_a_person: bool = True
    # A pause or an abort, which a person gave, as opposed to something that the run asks.
    stops_the_issue: bool = False
    stops_the_repository: bool = False

    @property
    def command(self) -> str:
        return self.actions[0].command if self.actions else ""

    @property
    def urgency(self) -> Urgency:
        return Urgency(self.kind, self.since, self.deadline if self.needs_a_person else None)

    def waits_on(self, login: str) -> bool:
        return self.needs_a_person and login in self.people

    def takes(self, verb: str) -> bool:
        return any(action.verb == verb for action in self.actions)
