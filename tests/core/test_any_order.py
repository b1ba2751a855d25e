"""Deliveries come late, twice and out of order, and responses get lost. None of that may show."""

import copy
import random
from collections import Counter, defaultdict

import pytest

from app.core.model.inputs import Closed, Deleted
from app.core.steps.transition import Go
from tests.support.prompts import without_earlier_notes
from tests.support.world import PEOPLE, World, replace

PHASES = ("plan", "build", "review")
BODIES = [
    *["/pause", "/pause why{n}", "/resume", "/resume note{n}", "/abort", "/abort why{n}"] * 2,
    *[
        "/steer text{n}",
        "/steer + more{n}",
        "/steer + more{n}",
        "/unsteer",
        "/status",
        "/redo nothing",
        "/puase",
    ],
    *[f"/redo {phase} note{{n}}" for phase in PHASES],
]


def comment_of(rng, n):
    """One directive, or several with the context that people put around them."""
    count = rng.choice([1, 1, 2, 3])
    lines = [rng.choice(BODIES).format(n=f"{n}_{line}") for line in range(count)]
    return "\n".join([*rng.choice([[], [], [f"prose{n}"], [f"> quoted{n}", ""]]), *lines])


def written(world, rng, count):
    inputs = []
    for n in range(count):
        world.context = replace(world.context, now=world.now + rng.choice([0, 0, 0, 1]))
        body = "/cancel" if rng.random() < 0.01 else comment_of(rng, n)
        inputs.append(comment := world.write(body, rng.choice(list(PEOPLE))))
        if rng.random() < 0.15:
            inputs.append(Deleted(position=comment.position))
        if rng.random() < 0.05:
            inputs.append(Closed(at=int(world.now), reopened=rng.random() < 0.5))
    return inputs


def without_bookkeeping(state):
    """How much was said about the deliveries may differ; what they did may not."""
    return replace(
        state, events=0, replies=0, replies_hour=0, touched_at=0, offered_at=state.offered_at and 0
    )


@pytest.mark.parametrize("seed", range(60))
def test_any_order_and_repetition_between_two_transitions_gives_the_same_state(seed):
    rng, world = random.Random(seed), World()
    if seed % 4:
        world.start(*PHASES)
    for _ in range(3):
        inputs = written(world, rng, rng.randint(1, 14))
        in_order = copy.copy(world)
        for given in inputs:
            in_order.deliver(given)
        for _ in range(3):
            shuffled = copy.copy(world)
            repeated = [*inputs, *rng.choices(inputs, k=rng.randint(0, 5))]
            rng.shuffle(repeated)
            while repeated:
                size = rng.randint(1, 4)
                shuffled.deliver(*repeated[:size])
                del repeated[:size]
            assert without_bookkeeping(shuffled.state) == without_bookkeeping(in_order.state)
        world = in_order
        for _ in range(rng.randint(0, 3)):
            world.next()


@pytest.mark.parametrize("seed", range(100))
def test_each_accepted_redo_fires_once_and_no_other_does(seed):
    rng, world = random.Random(seed), World().start(*PHASES)
    redos, in_flight, completed, finished = {}, [], [], None

    def orchestrate(*, loses_the_response):
        nonlocal finished
        decision = world.transition(finished)
        if loses_the_response:
            assert world.transition(rng.choice([finished, None])) == decision
        elif isinstance(decision, Go):
            completed.append(
                (decision.step.number, decision.step.phase, without_earlier_notes(decision.guidance))
            )
            finished = decision.step.number
        return decision

    for n in range(60):
        roll = rng.random()
        if roll < 0.25:
            notes = {f"note{n}_{line}x": rng.choice(PHASES) for line in range(rng.choice([1, 1, 2, 3]))}
            comment = world.write("\n".join(f"/redo {phase}: {note}" for note, phase in notes.items()))
            redos |= {note: (phase, comment) for note, phase in notes.items()}
            in_flight.append(comment)
        elif roll < 0.5 and in_flight:
            world.deliver(in_flight.pop(rng.randrange(len(in_flight))))
        elif roll < 0.6:
            world.wait(1)
        elif orchestrate(loses_the_response=rng.random() < 0.3) is None and rng.random() < 0.5:
            world.wait(1)
            world.start(*PHASES, fresh=True)
            finished = None
    world.deliver(*in_flight)
    while orchestrate(loses_the_response=False):
        pass

    assert max(Counter(number for number, _, _ in completed).values()) == 1
    fired = defaultdict(list)
    for note, (phase, comment) in redos.items():
        fired_in = [each for _, each, guidance in completed if note in guidance]
        assert fired_in in ([], [phase])
        fired[comment.position].append(bool(fired_in))
    for _, comment in redos.values():
        each = fired[comment.position]
        # Only a newer redo of its phase keeps one from firing, and then the comment gets no 👍.
        assert world.reactions(comment) == ["+1" if all(each) else "-1", *["rocket"] * sum(each)]
