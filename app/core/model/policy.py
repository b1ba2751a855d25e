"""What the server's settings say about one repository."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

Surface = Literal["github", "web", "telegram"]
SURFACES: tuple[Surface, ...] = get_args(Surface)


def _plain_login(typed: object) -> object:
    return typed.strip().removeprefix("@").lower() if isinstance(typed, str) else typed


Login = Annotated[
    str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$"), BeforeValidator(_plain_login)
]
PhaseName = Annotated[str, StringConstraints(pattern=r"^\w(?:[\w.-]{0,62}\w)?$")]


class Strict(BaseModel):
    """Written by a person or an orchestrator, so an unknown key is a mistake worth naming."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Gate(Strict):
    approvals: int = Field(1, ge=1, le=20, strict=True)
    approvers: tuple[Login, ...] | None = Field(None, max_length=100)
    exclude: tuple[Login, ...] = Field((), max_length=100)
    surfaces: tuple[Surface, ...] = Field(SURFACES, min_length=1, max_length=len(SURFACES))

    def eligible(self, allowed: frozenset[str]) -> frozenset[str]:
        named = allowed if self.approvers is None else allowed.intersection(self.approvers)
        return named.difference(self.exclude)

    def stricter(self, other: "Gate") -> "Gate":
        """The gate that satisfies both."""
        lists = [set(gate.approvers) for gate in (self, other) if gate.approvers is not None]
        return Gate.model_construct(
            approvals=max(self.approvals, other.approvals),
            approvers=tuple(sorted(set.intersection(*lists))) if lists else None,
            exclude=tuple(sorted({*self.exclude, *other.exclude})),
            surfaces=tuple(surface for surface in self.surfaces if surface in other.surfaces),
        )


class Wake(Strict):
    """The GitHub Actions workflow to dispatch when a parked run can move again."""

    workflow: str = Field(pattern=r"^[\w.-]+$")
    # Left out, it is the repository's default branch at the time of sending.
    ref: str = Field("", min_length=1)


class Policy(Strict):
    authorized_users: frozenset[Login] = frozenset()
    require_mention: bool = False
    trusted_apps: frozenset[Login] = frozenset()
    gates: dict[PhaseName, Annotated[Gate, BeforeValidator(lambda gate: {} if gate is True else gate)]] = {}
    question_rounds: int = Field(3, ge=1)
    start_labels: frozenset[Annotated[str, StringConstraints(to_lower=True)]] = frozenset({"steersman"})
    wake: Wake | None = None
    directives_per_minute: int = Field(30, ge=0)
    retention_days: float = Field(90, gt=0, le=36500)
