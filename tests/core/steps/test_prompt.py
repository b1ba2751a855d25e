"""Whose words a step is told that it has."""

import pytest

from app.core.model.inputs import DiffLine
from app.core.steps.fence import Passage, fence
from tests.support.prompts import passages
from tests.support.scenes import running
from tests.support.world import World, replace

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


def test_a_note_stays_with_its_phase_until_its_comment_is_deleted():
    world = World().start("plan", "build")
    world.next()
    world.say("/redo plan keep v1")
    first = world.last
    world.next()
    assert (world.next(), world.decision.guidance) == ("build", "")

    world.say("/redo plan add a cache", "sam")
    assert passages(world.transition().guidance) == [
        ("earlier note with /redo, from operator @maya", "keep v1"),
        ("note with /redo plan, from operator @sam", "add a cache"),
    ]
    world.next()
    world.delete(first)
    world.next(next="plan")
    assert passages(world.decision.guidance) == [
        ("earlier note with /redo, from operator @sam", "add a cache")
    ]


def test_each_decision_comes_with_the_escalation_that_it_settles():
    world = World().start("plan")
    world.next()
    drop, tidy = world.escalate("Drop the table?"), world.escalate("Delete the temporary files?")
    world.say(f"/resume {tidy.id} Yes, go ahead")
    world.say(f"/resume {drop.id} No, never", "sam")
    assert passages(world.transition().guidance) == [
        (f"escalation {tidy.id}, from the agent", "Delete the temporary files?"),
        (f"decision on {tidy.id}, from operator @maya", "Yes, go ahead"),
        (f"escalation {drop.id}, from the agent", "Drop the table?"),
        (f"decision on {drop.id}, from operator @sam", "No, never"),
    ]


@pytest.mark.parametrize("body", ["/resume", "/resume {id}"])
@pytest.mark.parametrize(
    ("reason", "asks"),
    [("Drop the table? It is full.", True), ("https://ci.example/log?step=2 failed.", False)],
)
def test_an_escalation_that_asks_something_is_never_settled_in_silence(body, reason, asks):
    world = World().start("plan")
    world.next()
    stop = world.escalate(reason)
    assert world.say(body.format(id=stop.id)) == "+1"
    assert ["you gave no decision" in reply for reply in world.replies] == [True] * asks
    assert ("neither a yes nor a no" in world.transition().guidance) == asks


def test_what_an_operator_only_quoted_and_what_has_its_own_source_get_no_other_frame():
    quoted = fence([Passage("maya", "quotation", "x", quoted=True)])
    sourced = fence([Passage(None, "title", "x", source="from the issue")])
    mixed = fence([Passage("maya", "guidance", "x"), Passage(None, "question", "x")])
    frames = ("from an operator state", "only quoted show", "from the agent repeat")
    assert [[frame in text for frame in frames] for text in (quoted, sourced, mixed)] == [
        [False, True, False],
        [False, False, False],
        [True, False, True],
    ]


@pytest.mark.parametrize(
    ("body", "diff", "whose"),
    [
        ("Mind the index\n\n/resume", None, "from operator @maya"),
        ("> Mind the index\n\n/resume", None, "only quoted by @maya"),
        ("/resume", DiffLine(path="Mind the index"), "only quoted by @maya"),
    ],
)
def test_what_stands_around_a_bare_directive_is_its_note_and_stays_with_the_phase(body, diff, whose):
    world = World().start("plan")
    world.deliver(replace(world.write(body), diff=diff))
    for _ in range(2):
        ((label, text),) = passages(world.transition().guidance)
        assert (label.endswith(whose), text) == (True, "Mind the index")
        assert world.next() == "done"
        world.say("/redo plan")


def test_a_resumes_note_comes_with_the_timed_out_question_that_it_settles_and_no_other():
    world = running()
    world.say(f"/resume {world.escalate('Stuck').id}")
    world.ask("Answered?")
    world.say("/answer yes")
    world.checkpoint()
    id_ = world.ask("Which?", ttl=1)
    world.wait(2)
    world.say(f"/resume {id_} take postgres")
    assert passages(world.checkpoint())[:2] == [
        (f"question {id_}, from the agent", "Which?"),
        (f"decision on {id_}, from operator @maya", "take postgres"),
    ]


def test_words_above_a_resume_are_its_decision():
    world = running()
    world.escalate("Which database?")
    world.say("Take postgres.\n\n/resume")
    assert [text for _, text in passages(world.checkpoint())] == ["Which database?", "Take postgres."]


def test_a_default_reaches_the_step_as_nobodys_word():
    world = running()
    world.ask("Which?", type="multi", options=OPTIONS, default=["café"], ttl=1)
    world.wait(1)
    label, text = passages(world.checkpoint())[-1]
    assert (label.endswith("from the agent"), text) == (True, '["café"]')


def test_a_run_that_ends_still_gives_its_last_approval_a_rocket():
    world = running({"name": "plan", "gate": True})
    world.next()
    world.say("/approve")
    assert (world.again(), world.reactions(world.last), world.state.receipts) == (
        "done",
        ["+1", "rocket"],
        [],
    )


def test_a_checkpoint_repeats_neither_feedback_nor_the_notes_of_an_earlier_step():
    world = running("build", "test")
    world.say("/redo build mind the cache")
    world.again(), world.next()
    world.next(next="build", feedback="AssertionError")
    assert all(words in world.decision.guidance for words in ("mind the cache", "AssertionError"))
    assert world.checkpoint() == ""


def test_a_note_comes_with_its_own_action_only(world):
    for summary in ("Drop the index", "Drop the table"):
        id_ = world.confirm(summary)
        world.say(f"/reject {id_} not {summary.split()[-1]}")
        told = world.checkpoint()
    assert ("Drop the table" in told, "Drop the index" in told) == (True, False)
