"""Samples, targets and verdicts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, Literal, TypeVar

T = TypeVar("T")
Samples = dict[str, list[float]]


class WorkNotDone(Exception):
    """A round's figures mean nothing, because its work was wrong or incomplete."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise WorkNotDone(otherwise)


@dataclass(frozen=True)
class Plan:
    rounds: int
    quick: bool

    def size(self, full: int) -> int:
        return max(4, full // 25) if self.quick else full

    def sizes(self, large: int) -> tuple[int, int]:
        """A small input and one ten times larger."""
        small = max(1, self.size(large) // 10)
        return small, 10 * small

    def turns(self, contenders: Sequence[T], *, most_rounds: int = 1000) -> Iterator[T]:
        """Everyone once a round, with a different one first each time, so that drift favours nobody."""
        for number in range(min(self.rounds, most_rounds)):
            first = number % len(contenders)
            yield from (*contenders[first:], *contenders[:first])


@dataclass(frozen=True)
class Target:
    """`better` and `within` compare a row's first series with its second. `at most` binds every series."""

    kind: Literal["better", "within", "at most"]
    bound: float


def better(times: float) -> Target:
    return Target("better", times)


def within(times: float) -> Target:
    return Target("within", times)


def at_most(value: float) -> Target:
    return Target("at most", value)


# Two timings of the same work differ by about this much.
_NOISE = 1.2
NO_SLOWER = within(_NOISE)
LINEAR = within(10 * _NOISE)


@dataclass(frozen=True)
class Row:
    name: str
    unit: str
    samples: Mapping[str, Sequence[float]]
    target: Target | None = None

    @property
    def reached(self) -> float | None:
        """The number to hold against the target's bound."""
        medians = [median(values) for values in self.samples.values() if values]
        if self.target is None:
            return None
        if self.target.kind == "at most":
            return max(medians)
        if len(medians) < 2:
            return None
        less_is_better = self.target.kind == "better" and not self.unit.endswith("/s")
        above, below = (medians[1], medians[0]) if less_is_better else medians[:2]
        return above / below if below else None

    @property
    def met(self) -> bool | None:
        if self.target is None or (reached := self.reached) is None:
            return None
        return reached >= self.target.bound if self.target.kind == "better" else reached <= self.target.bound

    def as_json(self) -> dict[str, Any]:
        series = [
            {
                "name": name,
                "median": median(values),
                "min": min(values),
                "max": max(values),
                "samples": values,
            }
            for name, values in self.samples.items()
            if values
        ]
        verdict = {"target": self.target and vars(self.target), "reached": self.reached, "met": self.met}
        return {"name": self.name, "unit": self.unit, "series": series, **verdict}


def interleave(plan: Plan, trials: Mapping[str, Callable[[], float]], *, most_rounds: int = 1000) -> Samples:
    samples: Samples = {name: [] for name in trials}
    for name in plan.turns(list(trials), most_rounds=most_rounds):
        samples[name].append(trials[name]())
    return samples


def median_of(count: int, trial: Callable[[], float]) -> Callable[[], float]:
    return lambda: median(trial() for _ in range(count))


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[round(share * (len(values) - 1))]
