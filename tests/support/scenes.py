"""Where many tests of the core begin."""

from app.core import link_pull_request
from tests.support.world import World, gated, replace


def running(*phases, world=None, **declaration):
    """A run in its first step."""
    world = (world or World()).start(*(phases or ("plan", "build", "review")), **declaration)
    world.next()
    return world


def parked(evidence=None, **gate):
    world = World().start(gated("plan", **gate), "build", gated("review"))
    world.next()
    assert world.next(evidence=evidence) == "gate"
    return world


def at_first_gate(*, announces=True, **evidence):
    world = World(announces=announces).start(gated("plan"), "build")
    world.next()
    assert world.next(evidence=evidence) == "gate"
    return world


def skewed(comment, seconds):
    return replace(comment, position=comment.position._replace(at=comment.position.at + seconds))


def at(phase):
    world = World().start("plan", {"name": "build", "aliases": ["implement"]}, "review")
    while world.next() != phase:
        pass
    return world


def link(world, number):
    world.apply(lambda change: link_pull_request(change, change.context.key._replace(number=number)))
