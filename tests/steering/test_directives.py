import pytest

from app.core.comments.parse import read_comment
from app.core.directives.dispatch import VERBS
from app.core.directives.registry import DECLARED


@pytest.mark.parametrize("verb", sorted(VERBS))
def test_each_example_reads_as_its_directive(verb):
    (reading,) = read_comment(DECLARED[verb].example, VERBS)
    assert (reading.verb, reading.miss) == (verb, None)


def test_help_lists_every_directive(issue):
    assert issue.comment("/help").reactions == ["+1"]
    reply = issue.next_reply()
    assert all(f"`{declared.usage}`" in reply for declared in DECLARED.values())


def test_status_says_where_the_run_stands_and_what_clears_it(issue):
    issue.comment("/status")
    assert "No run yet" in issue.next_reply()

    issue.start_run(phases=["plan", "build"])
    issue.transition()
    for body in ("/steer ask @everyone", "/pause", "/redo plan", "/status"):
        issue.comment(body)

    assert issue.next_reply() == "The redo waits, because the run is paused. To go on, post `/resume`."
    reply = issue.next_reply()
    assert "**Run 1:** Paused." in reply and "▶ **`plan`** → `build`" in reply
    assert "Pending redo: `plan`" in reply and "Comment `/resume`" in reply
    assert "```" in reply.partition("ask @everyone")[0]


def test_an_abort_labels_the_issue_until_the_resume(issue):
    issue.comment("/abort")
    issue.github.wait_for_label(issue.name, "needs-human")
    assert issue.transition() | {"state": None} == {
        "action": "abort",
        "reason": "operator-abort",
        "clears": "/resume",
        "state": None,
    }
    issue.comment("/resume")
    issue.github.wait_for_label(issue.name, "needs-human", present=False)
    assert issue.transition()["action"] == "run"


def test_a_pull_request_is_steered_like_an_issue(stack):
    pull = stack.add_pull_request(stack.add_repository())
    assert pull.comment("/pause").reactions == ["+1"]
    assert pull.transition()["reason"] == "paused"


def test_an_edit_never_acts_and_its_author_gets_one_hint(issue):
    comment = issue.post("nothing yet")
    for body in ("/abort", "/pause"):
        issue.github.edit(comment.id, body, by="maya")

    assert issue.next_reply() == "Edits never act. Post the directive as a new comment."
    issue.comment("/unsteer")
    assert (issue.state["flow"], issue.unread_replies()) == ("running", [])
    assert issue.github.get_comment(comment.id).reactions == []


def test_someone_elses_edit_or_deletion_counts_for_nothing(issue):
    steer = issue.comment("/steer keep this")
    assert issue.github.edit(steer.id, "/abort", by="sam").status == 200
    assert issue.github.delete(steer.id, by="sam").status == 200
    assert (issue.state["flow"], issue.state["guidance"]) == ("running", "keep this")


@pytest.mark.parametrize("order", ["comment first", "deletion first", "edited away first"])
def test_deleting_your_own_comment_withdraws_it(issue, order):
    redo = issue.post("/redo plan", deliver="held" if order == "deletion first" else "now")
    if order == "edited away first":
        issue.stack.next_second()
        issue.github.edit(redo.id, "never mind", by="maya")
        assert issue.next_reply() == "Edits never act. Post the directive as a new comment."
    issue.github.delete(redo.id, by="maya")
    issue.github.deliver(redo.event.guid)
    issue.stack.drained()
    assert issue.state["redo_phase"] is None
