from datetime import datetime

PHASES = ["plan", {"name": "implement", "aliases": ["build"]}, "review"]


def at_review(issue):
    issue.start_run(phases=PHASES)
    issue.transition()
    issue.transition(finished=1)
    assert issue.transition(finished=2)["phase"] == "review"


def test_redo_plan_runs_plan_again_exactly_once(issue):
    at_review(issue)

    redo = issue.comment("/redo plan wrong table")
    assert redo.reactions == ["+1"]
    assert issue.state["redo_phase"] == "plan"

    again = issue.transition(finished=3)
    assert (again["step"], again["phase"], again["redo"]) == (4, "plan", True)
    assert "wrong table" in again["guidance"]
    assert redo.gets_its_rocket()
    assert (again["state"]["redo_phase"], again["state"]["redo_count"]) == (None, 1)
    assert datetime.fromisoformat(again["state"]["last_applied_ts"]).timestamp() == redo.event.created_at

    assert issue.transition(finished=3) == issue.transition() == again
    assert [issue.transition(finished=n).get("phase") for n in (4, 5, 6)] == ["implement", "review", None]
    assert issue.unread_replies() == []


def test_a_mistyped_phase_leaves_the_run_paused(issue):
    issue.start_run(phases=PHASES)
    assert issue.comment("/pause").reactions == ["+1"]

    assert issue.comment("/redo paln").reactions == ["confused"]
    assert issue.next_reply() == "No phase is called `paln`. Try `/redo plan`."
    assert issue.state["flow"] == "paused"


def test_a_redo_before_any_run_is_dropped_with_a_reply_if_the_run_lacks_its_phase(issue):
    assert issue.comment("/redo shape").reactions == ["+1"]

    assert issue.start_run(phases=PHASES)["redo_phase"] is None
    assert "no phase `shape`" in issue.next_reply()


def test_a_redelivered_redo_does_not_fire_again(issue):
    at_review(issue)
    redo = issue.comment("/redo BUILD")
    assert issue.transition(finished=3)["phase"] == "implement"

    issue.github.deliver(redo.event.guid)

    assert issue.transition(finished=4)["phase"] == "review"
    assert issue.state["redo_count"] == 1
