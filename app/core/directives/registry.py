"""A directive is declared once, beside its rule. The reader, `/help` and the reference all use the declaration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypedDict

from app.core.model.change import Change, Verdict
from app.core.model.inputs import DiffLine, Directive, Position, Source

# None means that the directive cannot be decided yet; it is kept and tried again.
Rule = Callable[[Change, Directive], Verdict | None]


@dataclass(frozen=True, kw_only=True)
class DirectiveSpec:
    usage: str
    example: str
    summary: str
    rule: Rule
    # Stopping is always safe, so it is never rate-limited and other Apps may do it for a person.
    only_stops: bool


DECLARED: dict[str, DirectiveSpec] = {}


def directive(usage: str, *, example: str, summary: str, only_stops: bool = False) -> Callable[[Rule], Rule]:
    def declare(rule: Rule) -> Rule:
        verb = usage.split()[0].strip("/[:")
        DECLARED[verb] = DirectiveSpec(
            usage=usage, example=example, summary=summary, rule=rule, only_stops=only_stops
        )
        return rule

    return declare


class Spoken(TypedDict):
    position: Position
    by: str
    source: Source | None


def spoken(given: Directive) -> Spoken:
    """The fields that every `Said` takes from its directive."""
    return {"position": given.position, "by": given.author.login, "source": given.source}


class Told(Spoken):
    prose: str
    quotation: str
    diff: DiffLine | None


def told(given: Directive) -> Told:
    """The same for words that reach a step, which take their context along."""
    reading = given.reading
    return {**spoken(given), "prose": reading.prose, "quotation": reading.quotation, "diff": given.diff}
