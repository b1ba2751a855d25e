"""Input that is as hard to read as GitHub allows."""

import time
from collections.abc import Iterator
from functools import partial

from app.cli.local_stack import PEOPLE
from app.store import keys
from bench import wire
from bench.figures import Plan, Row, at_most, interleave
from bench.processes import wait_until
from bench.sides import Arena, Steersman, call_with, path_of
from bench.traffic import Traffic
from sandbox.records import Draft

_LONGEST = 65_536
_QUICK_ENOUGH = at_most(250)
# What a comment is filled with: its first half, and its second.
_FILLINGS = {
    "deep quotes": (">", "> "),
    "nested lists": ("- ", "1. "),
    "nested brackets": ("[", "]"),
    "unclosed links": ("[a](", "![["),
    "one mark: *": ("*", "*"),
    "one mark: `": ("`", "`"),
    "nested emphasis": ("*a **b ", "b** a*"),
    "open HTML": ("<a ", "<!--"),
    "a wide table": ("|a", "\n|-"),
    "many directives": ("x /pause ", "\n> /abort"),
}
# Not on the first line, so that only reading all the Markdown can tell whether it counts.
_ENDING = "\n/pause"


def _comment(halves: tuple[str, str], length: int) -> str:
    half = (length - len(_ENDING)) // 2
    return "".join((unit * half)[:half] for unit in halves).ljust(length - len(_ENDING)) + _ENDING


def worst_case(plan: Plan) -> Iterator[Row]:
    """From a delivery until a worker has read it, or from a call to its answer."""
    with Arena() as arena:
        side = Steersman(arena)
        traffic, issue, port = Traffic(side), arena.github.add_issue(side.repository), side.ports[0]

        def read(body: str) -> float:
            requests = traffic.write([Draft(issue, body, PEOPLE[0])]).requests
            began = time.perf_counter()
            wire.round_trip(port, requests, expect=(200, 202))
            wait_until(lambda: not side.redis.exists(keys.BACKLOG), "the comment to be read", every=0.001)
            return 1000 * (time.perf_counter() - began)

        for name, halves in _FILLINGS.items():
            lengths = (_LONGEST, _LONGEST // 10)
            trials = {f"{length:,} characters": partial(read, _comment(halves, length)) for length in lengths}
            yield Row(f"A comment of {name}", "ms", interleave(plan, trials), _QUICK_ENOUGH)

        routes = {
            "webhook": partial(traffic.signed, Draft(issue, "", PEOPLE[0])),
            "API": partial(call_with, "POST", f"{path_of(issue)}/questions"),
        }
        for name, request in routes.items():
            bodies = {
                f"{depth:,} deep": b'{"a":[' * (depth // 2) + b"]}" * (depth // 2)
                for depth in (100_000, 10_000)
            }
            trials = {
                depth: partial(wire.round_trip, port, [request(body)], expect=[400])
                for depth, body in bodies.items()
            }
            yield Row(
                f"Nested JSON to the {name}, until its 400", "ms", interleave(plan, trials), _QUICK_ENOUGH
            )
