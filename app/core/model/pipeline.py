"""What an orchestrator says: the shape of its run, and its reports and requests."""

import unicodedata
from collections import Counter
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    Field,
    JsonValue,
    StrictBool,
    StringConstraints,
    model_validator,
)

from app.core.answers.types import AnswerType
from app.core.model.policy import Gate, LoginOrTeam, PhaseName, Strict
from app.core.model.teams import teams_in
from app.core.text.escape import block, cut
from app.core.text.tokens import plain_dashes

DEFAULT_PHASES = ("discover", "shape", "plan", "implement", "review", "hitl")
LONGEST_HOLD = 55
LONGEST_SUMMARY = 60_000
LONGEST_FEEDBACK = 20_000
MOST_TEAMS = 20


def _fits_a_comment(text: str) -> str:
    if len(block(text)) > 25_000:
        raise ValueError("is mostly control characters, and too long to show once they are spelled out")
    return text


def _few_teams(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(teams_in(names)) > MOST_TEAMS:
        raise ValueError(f"names more than {MOST_TEAMS} teams; name a parent team instead")
    return names


Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Prose = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000),
    AfterValidator(_fits_a_comment),
]
Commit = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{7,64}$")]
StepNumber = Annotated[int, Field(ge=1, strict=True)]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
Amount = Annotated[float, Field(ge=0, le=1e15, allow_inf_nan=False, strict=True)]


def folded(word: str) -> str:
    return plain_dashes(unicodedata.normalize("NFKC", word).casefold())


class DeclaredGate(Gate):
    # The phase that a rejection goes back to, if not the gate's own.
    on_reject: PhaseName | None = None


class Phase(Strict):
    name: PhaseName
    aliases: tuple[PhaseName, ...] = Field((), max_length=20)
    gate: DeclaredGate | None = None


class _PhaseAsWritten(Strict):
    name: PhaseName
    aliases: tuple[PhaseName, ...] = Field((), max_length=20)
    gate: DeclaredGate | bool | None = None


def _spell_out(phase: Any) -> Any:
    if isinstance(phase, str):
        return {"name": phase}
    if isinstance(phase, dict) and isinstance(phase.get("gate"), bool):
        return {**phase, "gate": {} if phase["gate"] else None}
    return phase


class Declaration(Strict):
    phases: tuple[
        Annotated[Phase, BeforeValidator(_spell_out, json_schema_input_type=PhaseName | _PhaseAsWritten)], ...
    ] = Field(tuple(Phase(name=name) for name in DEFAULT_PHASES), min_length=1, max_length=100)
    budget: Amount | None = Field(None, gt=0)
    approve_each_step: bool = Field(False, strict=True)
    pipeline: Name | None = None
    on_changes_requested: PhaseName | None = None
    ends_on_merge: bool = Field(False, strict=True)
    max_loops: int = Field(10, ge=1, le=1_000_000, strict=True)

    @cached_property
    def names(self) -> list[str]:
        return [phase.name for phase in self.phases]

    @property
    def teams(self) -> frozenset[str]:
        return frozenset(team for phase in self.phases if phase.gate for team in phase.gate.teams)

    def find(self, word: str) -> str | None:
        """The phase that a name or an alias means, in any letter case."""
        return self._meanings.get(folded(word))

    @cached_property
    def _meanings(self) -> dict[str, str]:
        phases = reversed(self.phases)
        return {folded(name): phase.name for phase in phases for name in (phase.name, *phase.aliases)}

    @property
    def makes_changes(self) -> str | None:
        """The phase that a review sends the run back to."""
        return self.find(self.on_changes_requested or "")

    def on_reject(self, gated: str) -> str:
        gate = self.phases[self.names.index(gated)].gate
        return (gate and gate.on_reject and self.find(gate.on_reject)) or gated


class RunRequest(Declaration):
    # "requested" is fresh only while a start label is waiting to be taken, so that it starts one run.
    fresh: StrictBool | Literal["requested"] = False

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        uses = Counter(folded(name) for phase in self.phases for name in (phase.name, *phase.aliases))
        if repeated := [name for name, count in uses.items() if count > 1]:
            raise ValueError(f"'{repeated[0]}' is used twice; give each phase and alias its own name")
        return self

    @model_validator(mode="after")
    def _targets_are_phases(self) -> Self:
        if (word := self.on_changes_requested) and self.find(word) is None:
            raise ValueError(f"on_changes_requested names '{word}', which is not one of the phases")
        for index, phase in enumerate(self.phases):
            word = phase.gate.on_reject if phase.gate else None
            if word and self.find(word) not in self.names[: index + 1]:
                raise ValueError(
                    f"on_reject of '{phase.name}' names '{word}'; name that phase or an earlier one"
                )
        return self

    @model_validator(mode="after")
    def _teams_are_few(self) -> Self:
        _few_teams(tuple(self.teams))
        return self

    def declaration(self) -> Declaration | None:
        given = {name: getattr(self, name) for name in self.model_fields_set - {"fresh"}}
        return Declaration(**given) if given else None


def _as_shown(summary: Any) -> Any:
    """What people are shown, which is also what later steps get. A step's work is never refused over its summary."""
    if not isinstance(summary, str):
        return summary
    return cut(summary.removeprefix("\ufeff").strip(), LONGEST_SUMMARY).rstrip() or None


class Evidence(Strict):
    summary: Annotated[str | None, BeforeValidator(_as_shown)] = Field(
        None, description=f"Markdown. Past {LONGEST_SUMMARY:,} characters it is cut, with a mark."
    )
    url: str | None = Field(None, max_length=2000, pattern=r"^https?://[^\s]+$")
    digest: Name | None = None
    commit: Commit | None = None


class Report(Strict):
    finished: StepNumber | None = None
    next: PhaseName | None = None
    # With `next`: how often in a row this phase may go back, and what the next step is told of why.
    max_loops: int | None = Field(None, ge=0, le=1_000_000, strict=True)
    feedback: Annotated[str, AfterValidator(lambda text: text[-LONGEST_FEEDBACK:])] | None = None
    wait: Seconds = 0
    cost: Amount = 0
    # Names a try that did not finish its step, so that its cost counts once.
    attempt: Name | None = None
    evidence: Evidence | None = None
    runner: Name | None = None
    lease: Seconds = Field(30, ge=1, le=86_400)

    @model_validator(mode="after")
    def _reports_name_their_step(self) -> Self:
        if self.finished is None and ((self.cost and not self.attempt) or self.evidence):
            raise ValueError("cost and evidence belong to a finished step; send its number as 'finished'")
        return self


class Checkpoint(Strict):
    step: StepNumber | None = None
    guidance: Literal["new", "all", "none"] = "new"
    key: Name | None = None
    wait: Seconds = 0
    # The SHA-256 of an earlier answer's reason or, if it had none, its guidance. `wait` then waits for another.
    after: str | None = Field(None, pattern=r"^[0-9a-f]{64}$")


class Heartbeat(Strict):
    step: StepNumber
    runner: Name
    release: bool = Field(False, strict=True)
    # Waits for a stop, and renews nothing.
    wait: Seconds = 0


class Ask(Strict):
    question: Prose
    reason: Prose | None = None
    type: AnswerType = "text"
    options: tuple[str, ...] | None = None
    other: bool = Field(False, strict=True)
    json_schema: dict[str, JsonValue] | None = Field(None, alias="schema")
    respondents: Annotated[tuple[LoginOrTeam, ...], AfterValidator(_few_teams)] | None = Field(
        None, max_length=100
    )
    ttl: Seconds = Field(86_400, gt=0)
    default: JsonValue = None
    key: Name | None = None


class Confirm(Strict):
    summary: Prose
    key: Name | None = None


class StopRequest(Strict):
    reason: Prose
    key: Name | None = None


class WaitRequest(StopRequest):
    until: AwareDatetime = Field(strict=True)


class Link(Strict):
    number: int = Field(ge=1, lt=2**31, strict=True)


class Publish(Strict):
    # As git allows. With no colon, it cannot name a fork's branch.
    branch: str = Field(pattern=r"^[^\x00-\x20\x7f:~^?*\[\\]{1,250}$")
    title: str | None = None
    body: Annotated[str | None, BeforeValidator(_as_shown)] = None
    # The branch's head, which GitHub may be slow to show after a push.
    commit: Commit | None = None
