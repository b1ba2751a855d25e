import pytest

from app.core.model.pipeline import Evidence
from app.core.runs import summaries
from tests.support.world import World, gated


def planned(*summaries, **evidence):
    world = World().start(gated("plan"), "build")
    for number, summary in enumerate(summaries):
        if number:
            world.wait(1)
            world.say("/redo plan")
        assert world.again() == "plan"
        assert world.next(evidence={"summary": summary, **evidence}) == "gate"
    return world


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("\ufeff# Plan\r\n\r\n- one\r\n", "# Plan\n\n- one"),
        ("safe\U000e0064 \u202eelbat", "safe\\U000e0064 \\u202eelbat"),
        ("x" * 60_000, "x" * 60_000),
        (" \n", None),
    ],
    ids=["as Windows saves it", "hidden characters", "the longest", "blank"],
)
def test_what_is_kept_is_what_people_are_shown(written, kept):
    assert Evidence(summary=written).summary == kept


def test_a_summary_past_the_limit_finishes_its_step_and_says_that_it_was_cut():
    shown = planned("word " * 20_000).queue[0].body.prose
    assert len(shown) == 60_000 and shown.endswith("[Cut here: the text was longer than 60,000 characters.]")


def test_a_later_version_knows_the_one_before():
    first, second = planned("one").queue[0].body, planned("one", "two").queue[0].body
    assert (first.earlier, second.earlier.text, second.prose) == (None, "one", "two")
    assert second.headline == "`plan`, version 2, has finished, and needs approval."


@pytest.mark.parametrize(("size", "kept"), [(10, [3, 4, 5, 6, 7]), (60_000, [4, 5, 6, 7])])
def test_the_oldest_versions_give_way(size, kept):
    world = planned(*(letter * size for letter in "abcdefg"))
    assert [each.version for each in world.state.run.summaries["plan"]] == kept


def test_an_approval_does_not_pass_to_another_text():
    world = planned("Add an index.")
    shown = world.queue[0].id
    world.transition(1, evidence={"summary": "Drop the table."})

    assert world.say(f"/approve {shown}") == "-1"
    assert world.again() == "gate"


def test_under_the_orchestrators_own_digest_the_text_that_was_shown_stands():
    world = planned("Add an index.", digest="d1")
    world.transition(1, evidence={"summary": "Drop the table.", "digest": "d1"})

    assert world.say("/approve") == "+1"
    assert world.state.run.finished["plan"].summary == "Add an index."
    assert [each.text for each in world.state.run.summaries["plan"]] == ["Add an index."]


def test_the_same_summary_with_another_link_is_no_new_version():
    world = planned("One", "Two")
    world.again(finished=2, evidence={"summary": "Two", "url": "https://example.com"})
    assert [(each.version, each.step) for each in world.state.run.summaries["plan"]] == [(1, 1), (2, 2)]


def test_a_version_with_no_summary_is_compared_with_none():
    world = planned("One", "Two", None)
    assert world.queue[0].body.earlier is None


def test_the_oldest_earlier_version_of_any_phase_gives_way_but_never_a_phases_latest(monkeypatch):
    monkeypatch.setattr(summaries, "MOST_EARLIER_CHARACTERS", 3)
    world = World().start("shape", "plan", "build")
    world.next()
    for then in ("plan", "plan", "build", "build", None):
        world.wait(1)
        world.next(evidence={"summary": "abc"}, next=then)
    kept = {
        phase: [each.version for each in versions] for phase, versions in world.state.run.summaries.items()
    }
    assert kept == {"shape": [1], "plan": [2], "build": [1, 2]}
