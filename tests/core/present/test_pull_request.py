import pytest

from app.core.model.inputs import IssueText, TaskRead, Titled
from app.core.present import pull_request
from app.core.present.pull_request import changes, sealed
from tests.support.scenes import at_first_gate, running


def test_the_title_is_the_agents_or_else_the_tasks_and_never_empty():
    world = running()

    def title(given=None):
        return pull_request.title(given, world.state, world.state.run, world.context)

    assert "42" in title()
    world.deliver(Titled(title="Slow search", at=1))
    assert title(" ") == "Slow search"
    world.deliver(TaskRead(run=1, issue=IssueText(title="As asked for", author="eve", at=2)))
    world.deliver(Titled(title="Edited since", at=3))
    assert [title(), title("Add an\nindex")] == ["As asked for", "Add an index"]


def body(given, summary):
    world = at_first_gate(summary=summary)
    world.say("/approve")
    return pull_request.body(given, world.state.run, world.context)


@pytest.mark.parametrize(
    ("given", "summary", "sections"),
    [("Done", "Plan", 2), ("Plan", "Plan", 1), (None, "Plan", 1), (None, None, 0)],
)
def test_the_body_gives_each_text_once(given, summary, sections):
    shown = body(given, summary)
    assert (shown.count("## "), shown.count("Plan")) == (sections, bool(summary))


def test_long_texts_share_the_room_of_one_body():
    shown = body("done " * 11_000, "plan " * 11_000)
    assert len(shown) < 65_536 and min(shown.count("done"), shown.count("plan")) > 5000


def test_an_update_replaces_our_part_and_keeps_what_people_added_around_it():
    shown = f"Above\n{sealed('Old', 'Title')}\nBelow".replace("\n", "\r\n")
    assert changes("Title", shown, "Better", "New") == {
        "title": "Better",
        "body": f"Above\n{sealed('New', 'Better')}\nBelow",
    }


@pytest.mark.parametrize(
    ("shown_title", "shown", "title", "new"),
    [
        ("Title", sealed("Old", "Title"), "Title", "Old"),
        ("Title", sealed("Old", "Title"), None, "Old"),
        ("Theirs", sealed("Old", "Title"), "Better", "Old"),
        ("Title", sealed("Old", "Title").replace("Old", "Own"), None, "New"),
        ("Title", "With no seal", "Better", "New"),
        ("Title", "x" * 40_000 + sealed("Old", "Title"), None, "y" * 40_000),
    ],
    ids=["the same", "no title", "their title", "their words", "their body", "too long"],
)
def test_nothing_is_written_that_is_there_or_would_cost_peoples_words(shown_title, shown, title, new):
    assert changes(shown_title, shown, title, new) == {}


def test_a_seal_that_our_own_text_quotes_is_not_taken_for_ours():
    assert changes("Title", sealed(sealed("Quoted", "Other"), "Title"), None, "New") == {
        "body": sealed("New", "Title")
    }
