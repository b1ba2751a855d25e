"""What the server's settings say about one repository."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from app.core.model.teams import Teams, teams_in

Surface = Literal["github", "web", "telegram"]
SURFACES: tuple[Surface, ...] = get_args(Surface)


def _plain_login(typed: object) -> object:
    return typed.strip().removeprefix("@").lower() if isinstance(typed, str) else typed


def _plain_name(typed: object) -> object:
    name = _plain_login(typed)
    return f"@{name}" if isinstance(name, str) and "/" in name else name


def _no_truth(typed: object) -> object:
    if isinstance(typed, bool):
        raise ValueError("is a number, not true or false")
    return typed


# pydantic would take true for 1.
_Number = BeforeValidator(_no_truth)
_LOGIN = "[a-z0-9][a-z0-9_-]{0,63}"
Login = Annotated[str, StringConstraints(pattern=f"^{_LOGIN}$"), BeforeValidator(_plain_login)]
LoginOrTeam = Annotated[
    str,
    StringConstraints(pattern=f"^(?:{_LOGIN}|@{_LOGIN}/[a-z0-9_-]{{1,255}})$"),
    BeforeValidator(_plain_name),
]
Label = Annotated[str, StringConstraints(to_lower=True, strip_whitespace=True)]
PhaseName = Annotated[str, StringConstraints(pattern=r"^\w(?:[\w.-]{0,62}\w)?$")]


class Strict(BaseModel):
    """Written by a person or an orchestrator, so an unknown key is a mistake worth naming."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Gate(Strict):
    approvals: int = Field(1, ge=1, le=20, strict=True)
    approvers: tuple[LoginOrTeam, ...] | None = Field(None, max_length=100)
    exclude: tuple[LoginOrTeam, ...] = Field((), max_length=100)
    surfaces: tuple[Surface, ...] = Field(SURFACES, min_length=1, max_length=len(SURFACES))

    @property
    def approver_lists(self) -> tuple[tuple[str, ...], ...]:
        """An approver is in every one."""
        return () if self.approvers is None else (self.approvers,)

    @property
    def teams(self) -> frozenset[str]:
        return teams_in(self.exclude).union(*map(teams_in, self.approver_lists))

    def eligible(self, allowed: frozenset[str], teams: Teams) -> frozenset[str]:
        return teams.without(allowed.intersection(*map(teams.spell_out, self.approver_lists)), self.exclude)

    def stricter(self, other: "Gate") -> "Gate":
        """The gate that satisfies both."""
        lists = (*self.approver_lists, *other.approver_lists)
        both = Gate.model_construct(
            approvals=max(self.approvals, other.approvals),
            approvers=tuple(sorted(set.intersection(*map(set, lists)))) if lists else None,
            exclude=tuple(sorted({*self.exclude, *other.exclude})),
            surfaces=tuple(surface for surface in self.surfaces if surface in other.surfaces),
        )
        return _CombinedGate.model_construct(**dict(both), lists=lists) if any(map(teams_in, lists)) else both


class _CombinedGate(Gate):
    """It keeps the lists apart, because who is in two teams at once changes."""

    lists: tuple[tuple[str, ...], ...]

    @property
    def approver_lists(self) -> tuple[tuple[str, ...], ...]:
        return self.lists


class Wake(Strict):
    """The GitHub Actions workflow to dispatch when a parked run can move again."""

    workflow: str = Field(pattern=r"^[\w.-]+$")
    # Left out, it is the repository's default branch at the time of sending.
    ref: str = Field("", min_length=1)


class Policy(Strict):
    authorized_users: frozenset[LoginOrTeam] = frozenset()
    require_mention: bool = False
    trusted_apps: frozenset[Login] = frozenset()
    gates: dict[PhaseName, Annotated[Gate, BeforeValidator(lambda gate: {} if gate is True else gate)]] = {}
    question_rounds: Annotated[int, _Number] = Field(3, ge=1)
    start_labels: frozenset[Label] = frozenset({"steersman"})
    wake: Wake | None = None
    directives_per_minute: Annotated[int, _Number] = Field(30, ge=0)
    retention_days: Annotated[float, _Number] = Field(90, gt=0, le=36500)

    @property
    def teams(self) -> frozenset[str]:
        return teams_in(self.authorized_users).union(*(gate.teams for gate in self.gates.values()))
