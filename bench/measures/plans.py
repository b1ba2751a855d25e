"""An agent's longest text: drawn for each surface, and compared with its last version."""

import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pyromark

from app.core.present import prose
from app.runtime import ease_garbage_collection
from bench import wire
from bench.figures import LINEAR, Plan, Row, Samples, at_most, interleave, within
from bench.measures.busy import transition_times
from bench.seed import Seeder
from bench.sides import Arena, Steersman, page_of
from bench.texts import long_plan, revised

_LONGEST, _COMMENT_ROOM, _MESSAGE_ROOM = 60_000, 64_000, 3000
_PARSER = "the parser alone"
_OPTIONS = (
    pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
)
# What a hard text repeats.
_FILLINGS = {
    "short list items": "- a\n",
    "short paragraphs": "a\n\n",
    "emphasis": "*a* **b** ",
    "mentions": "@a #1 ",
    "links": "[a](https://a.example) ",
    "code spans": "`a` ",
    "table cells": "|a|b|c|\n|-|-|-|\n" + "|1|2|3|\n" * 50 + "\n",
    "nested quotes": "> > > > > > > a\n\n",
    "unclosed brackets": "[a](",
    "hidden characters": "\u202ea",
    "one word": "a",
}


def _for_github(old: str, new: str) -> object:
    return prose.to_github(new, _COMMENT_ROOM), prose.changes_to_github(old, new, _COMMENT_ROOM)


def _for_the_inbox(old: str, new: str) -> object:
    return prose.to_html(new), prose.changes_to_html(old, new)


def _for_telegram(old: str, new: str) -> object:
    return prose.to_telegram(new, _MESSAGE_ROOM), prose.changes_to_telegram(old, new, _MESSAGE_ROOM)


_SURFACES = {"GitHub": _for_github, "the inbox": _for_the_inbox, "Telegram": _for_telegram}


def _cpu_time(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return 1000 * (time.process_time() - began)


def _times(
    plan: Plan, draw: Callable[[str, str], object], text: Callable[[int], str], name: str = ""
) -> Samples:
    """For the longest text, for a tenth of it, and for the parser with the longest."""

    def drawing(length: int) -> Callable[[], object]:
        old = revised(new := text(length), random.Random(7))
        return lambda: (draw(old, new), prose.changes_in_words(old, new))

    small, large = plan.sizes(_LONGEST)
    longest, parser = text(large), pyromark.Markdown(options=_OPTIONS)
    works = {f"{length:,} {name or 'characters'}": drawing(length) for length in (large, small)}
    works[_PARSER] = lambda: list(parser.events_with_range(longest, merge_text=True))
    return interleave(plan, {name: partial(_cpu_time, work) for name, work in works.items()})


def _filled(unit: str, length: int) -> str:
    return (unit * length)[:length]


def _beside(text: str, count: int) -> list[float]:
    """Another issue's transitions, while that many gates show two versions of the text on GitHub and in the inbox."""
    with Arena() as arena, ThreadPoolExecutor(1) as pool:
        side = Steersman(arena)
        (other,), gated = Seeder(side).open_runs(1), arena.github.add_issues(side.repository, count)
        side.start_runs(gated, [{"name": "plan", "gate": True}, "build"])
        signed_in = side.sign_in()

        def report() -> None:
            for number, issue in enumerate(gated):
                for version in range(2):
                    summary = f"Version {number}.{version}\n\n{text}"[:_LONGEST]
                    side.decision(issue, finished=1, evidence={"summary": summary})
                    side.github.wait_for_replies(issue, containing=f"Version {number}.{version}", timeout=120)
                    wire.round_trip(
                        side.ports[0], [wire.request("GET", page_of(issue), signed_in)], holding=b"Approve"
                    )

        reporting = pool.submit(report)
        times = transition_times(side, other, lambda: not reporting.done())
        reporting.result()
    return times


def plans(plan: Plan) -> Iterator[Row]:
    """CPU time to draw a 60,000-character plan and what changed in it, and the same for the hardest texts."""
    texts: dict[str, Callable[[int], str]] = {
        name: partial(_filled, unit) for name, unit in _FILLINGS.items()
    }
    slowest = {}
    ease_garbage_collection()  # as the server does
    for surface, draw in _SURFACES.items():
        hard = {name: _times(plan, draw, text, f"of {name}") for name, text in texts.items()}
        worst = max(hard, key=lambda name: min(next(iter(hard[name].values()))))
        slowest[surface] = worst
        for name, samples in (("A plan", _times(plan, draw, long_plan)), ("The slowest text", hard[worst])):
            large, small, _ = samples
            label = f"{name}, for {surface}"
            yield Row(label, "ms", {large: samples[large], _PARSER: samples[_PARSER]}, within(5))
            yield Row(f"{label}: growth", "ms", {large: samples[large], small: samples[small]}, LINEAR)
    times = _beside(texts[slowest["GitHub"]](plan.size(_LONGEST)), 1 if plan.quick else plan.rounds)
    yield Row("Another issue's slowest transition meanwhile", "ms", {"Steersman": [max(times)]}, at_most(250))
