import pytest

from app.core.model.inputs import Author, Described, IssueText, Labelled, Remark, TaskRead
from app.core.runs.task import MOST_DISCUSSION, as_seen, is_edited
from tests.support.world import EPOCH, World


def text(body, later=0):
    return IssueText(title="Slow search", body=body, author="eve", at=EPOCH + later)


def asked_for(body):
    world = World()
    world.deliver(
        Labelled(
            label="steersman", author=Author(login="maya", id=1), at=EPOCH, private=True, issue=text(body)
        )
    )
    return world.start("plan")


def edits(world):
    return [event.kind for event in world.events if event.kind.startswith("issue_edit")]


def test_what_is_hidden_is_taken_out_once():
    seen = as_seen(text("Keep &lt;!-- this --&gt;<!-- but not this -->"))
    assert as_seen(seen).body == seen.body == "Keep <!-- this -->"


def test_the_task_is_the_text_that_was_labelled_even_if_the_first_read_finds_another():
    world = asked_for("Add an index")
    world.deliver(TaskRead(run=1, issue=text("Drop the table", 5)))
    assert (world.state.run.task.issue.body, edits(world)) == ("Add an index", ["issue_edited"])


@pytest.mark.parametrize(
    ("editors", "taken"), [((), True), (("maya",), True), (("eve",), False), (("maya", "sam"), False)]
)
def test_a_start_that_brought_no_text_is_cancelled_if_someone_else_has_edited_the_issue_since(editors, taken):
    world = World()
    world.say("/start")
    asked_at = world.state.start.at
    world.wait(3600)
    assert world.start("plan").state.run.task.asked_at == asked_at

    world.deliver(TaskRead(run=1, issue=text("Drop the table", 5), edited_by=editors))

    assert (world.state.run.task.issue is not None) == taken
    assert world.next() == ("plan" if taken else "cancelled")
    assert sum("@maya Someone else edited" in reply for reply in world.replies) == (not taken)
    assert world.say("/start") == ("-1" if taken else "+1")


def test_a_start_that_brought_its_text_needs_no_word_on_edits():
    assert asked_for("Add an index").state.run.task.asked_at is None


def test_only_the_first_read_for_this_run_is_taken():
    world = World()
    world.deliver(TaskRead(run=1, issue=text("Before any run")))
    world.start("plan")
    for run, body in ((2, "Another run's"), (1, "First"), (1, "Second")):
        world.deliver(TaskRead(run=run, issue=text(body), discussion=(Remark(by="sam", text=body),)))
    task = world.state.run.task
    assert (task.issue.body, [each.text for each in task.discussion], task.lacks_earlier) == (
        "First",
        ["First"],
        False,
    )


def test_the_newest_edit_counts_and_only_a_difference_goes_on_record():
    world = asked_for("One")
    for body, later, edited in (
        ("Two", -1, False),
        ("Two", 0, True),
        ("Three", 2, True),
        ("One", 1, True),
        ("One", 2, False),
    ):
        world.deliver(Described(issue=text(body, later)))
        assert is_edited(world.state, world.state.run) is edited
    assert edits(world) == ["issue_edited", "issue_edit_undone"]


def test_an_edit_is_none_to_a_run_that_has_no_text_yet():
    world = World()
    world.deliver(Described(issue=text("One")))
    world.start("plan").deliver(Described(issue=text("Two", 1)))
    assert edits(world) == []


@pytest.mark.parametrize(("count", "kept"), [(2, "01"), (3, "12")])
def test_a_long_discussion_keeps_its_latest_comments_whole_and_in_order(count, kept):
    world, half = World().start("plan"), MOST_DISCUSSION // 2
    world.deliver(
        TaskRead(
            run=1,
            issue=text(""),
            discussion=tuple(Remark(by="sam", text=str(n) * half) for n in range(count)),
        )
    )
    task = world.state.run.task
    assert ([each.text for each in task.discussion], task.lacks_earlier) == (
        [n * half for n in kept],
        count > 2,
    )
