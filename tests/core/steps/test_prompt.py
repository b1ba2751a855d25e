"""Whose words a step is told that it has."""

import re

import pytest

from app.core.steps.fence import Passage, fence
from tests.support.world import World


def passages(guidance):
    return re.findall(r"(?m)^\[BEGIN [\w-]+: (.*)\]\n(.*)\n\[END ", guidance)


OPTIONS = ["api", "café", "web"]


def test_guidance_and_notes_name_their_author_and_their_directive():
    world = World().start("plan")
    for body, by in (("/steer small", "maya"), ("/redo plan wrong table", "sam"), ("/resume go", "noor")):
        world.say(body, by)
    assert passages(world.transition().guidance) == [
        ("guidance, from operator @maya", "small"),
        ("note with /redo plan, from operator @sam", "wrong table"),
        ("note with /resume, from operator @noor", "go"),
    ]


def test_a_checkpoint_tells_all_of_a_replacement_and_no_note_twice():
    world = World().start("plan")
    world.say("/steer old")
    world.say("/resume a note")
    world.next()
    world.say("/steer new")
    assert [text for _, text in passages(world.checkpoint())] == ["new"]


@pytest.mark.parametrize(
    ("asked", "typed", "persons", "agents"),
    [
        ({}, "postgres", "postgres", None),
        ({"type": "boolean"}, "yes", "true", None),
        ({"type": "choice", "options": OPTIONS}, "web", "option 3", "web"),
        ({"type": "multi", "options": OPTIONS}, "café, api", "option 1, 2", '["api", "café"]'),
    ],
)
def test_the_words_of_a_question_and_its_options_are_never_given_as_the_persons(
    asked, typed, persons, agents
):
    world = World().start("plan")
    id_ = world.ask("Which?", **asked)
    world.say(f"/answer {typed}", "sam")
    assert passages(world.transition().guidance) == [
        (f"question {id_}, from the agent", "Which?"),
        (f"answer to {id_}, from operator @sam", persons),
        *([(f"wording of what was chosen for {id_}, from the agent", agents)] if agents else []),
    ]


@pytest.mark.parametrize("author", ["maya", None])
def test_the_frame_speaks_only_of_the_kinds_of_passage_that_it_holds(author):
    frame = fence([Passage(author, "guidance", "text")]).split("[BEGIN")[0]
    assert ("Passages from an operator" in frame, "Passages from the agent" in frame) == (
        author is not None,
        author is None,
    )
