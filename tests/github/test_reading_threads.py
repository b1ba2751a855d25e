"""The thread is the truth: a stop that is on it is obeyed, whatever became of its delivery."""

import time

import pytest

from sandbox import Draft
from tests.support.faults import DAY, catch_up_once, decision, events, last_caught_up, owner, stop_server
from tests.support.waiting import eventually

GRAPHQL = "^/graphql$"
STOPPED = ("abort", "operator-abort")


def polled(issue, times=2):
    """Wait until its repository's comments have been read, beginning after now."""
    path = f"^/repos/{issue.repository}/issues/comments$"
    issue.github.wait_for_calls(issue.github.call_count("GET", path) + times + 1, "GET", path)
    issue.stack.drained()


def test_an_abort_that_github_never_delivers_stops_the_run(issue):
    assert decision(issue) == ("run", "discover")

    abort = issue.post("/abort", deliver="never")

    assert abort.reaction == "+1"
    assert decision(issue, finished=1) == STOPPED
    polled(issue)
    assert len(events(issue, "directive")) == 1


def test_so_does_one_in_a_diff_comment_on_its_pull_request(stack, github, issue):
    issue.transition()
    pull = stack.add_pull_request(issue.repository)
    issue.call("PUT", "pull-request", {"number": pull.number})

    abort = github.diff_comment(pull.name, "/abort", by="maya", deliver="never")

    assert github.wait_for_reaction(abort.id) == ["+1"]
    assert decision(issue, finished=1) == STOPPED


def test_a_start_that_was_never_delivered_takes_no_later_edit_but_its_authors(stack, github, issue):
    issue.transition()
    retitled, rewritten, own, earlier = others = [stack.add_issue(issue.repository) for _ in range(4)]
    github.edit_issue(earlier.name, body="Other words", by="eve")
    starts = [each.post("/start", deliver="never") for each in others]
    stack.next_second()
    github.edit_issue(retitled.name, title="Other words", by="eve")
    github.edit_issue(rewritten.name, body="Other words", by="eve")
    github.edit_issue(own.name, body="Other words", by="maya")
    assert [start.reaction for start in starts] == ["+1"] * 4

    for each in others:
        each.start_run(phases=["plan"], fresh="requested")

    for each in (own, earlier):
        assert "Other words" in each.transition(wait=10)["task"]
    for each in (retitled, rewritten):
        assert each.transition(wait=10)["reason"] == "cancelled"
        github.wait_for_replies(each.name, containing="@maya Someone else edited this issue")


def test_the_first_transition_waits_for_the_thread_to_be_read_and_later_ones_read_nothing(github, new_issue):
    stopped, quiet = new_issue(), new_issue()
    stopped.post("/pause", deliver="never")

    assert stopped.transition()["reason"] == "paused"
    assert [quiet.transition()["step"], quiet.transition(finished=1)["step"]] == [1, 2]
    polled(quiet)
    read = github.call_count("GET", f"^/repos/{quiet.repository}/issues/1")
    assert quiet.transition(finished=2)["step"] == 3
    assert github.call_count("GET", f"^/repos/{quiet.repository}/issues/1") == read


def test_a_redo_of_a_finished_run_does_not_pass_a_stop_that_followed_it_unheard(issue):
    issue.start_run(phases=["only"])
    issue.transition()
    assert decision(issue, finished=1) == ("done", None)
    redo = issue.post("/redo only", deliver="held")
    issue.post("/pause", deliver="never")

    issue.github.deliver(redo.event.guid)

    assert decision(issue) == ("wait", "paused")


@pytest.mark.parametrize(("age", "acts"), [(2 * DAY, True), (4 * DAY, False)])
def test_before_the_first_step_only_the_last_three_days_count(stack, github, new_issue, age, acts):
    github.set_clock_offset(-5 * DAY)
    issue = new_issue()
    github.set_clock_offset(0)
    issue.post("/pause", created_at=time.time() - age, deliver="never")

    assert decision(issue) == (("wait", "paused") if acts else ("run", "discover"))


@pytest.mark.parametrize("has_installation", [False, True])
def test_what_was_said_before_the_app_was_installed_does_not_act(stack, github, has_installation):
    account = f"newcomer{int(has_installation)}"
    if has_installation:
        github.add_repo(f"{account}/first")
    github.add_repo(f"{account}/api", installed=False)
    issue = stack.add_issue(f"{account}/api")
    stack.next_second()
    issue.post("/abort")
    stack.next_second()
    github.install(issue.repository)

    assert decision(issue) == ("run", "discover")
    polled(issue)
    assert events(issue, "directive") == []


def test_a_comment_whose_two_times_differ_acts_if_it_was_never_edited(stack, github, issue):
    issue.transition()
    stop_server(stack)
    abort = issue.post("/abort", deliver="never")
    github.touch(abort.id)

    stack.start(synced=False)

    assert decision(issue, finished=1) == STOPPED


def test_an_edited_comment_does_not_act_but_its_own_delivery_still_does(stack, github, issue):
    issue.transition()
    stop_server(stack)
    steer = issue.post("/steer use postgres", deliver="held")
    github.edit(steer.id, "/steer drop the database", by="mallory", deliver="never")
    pause = issue.post("/pause for lunhc", deliver="held")
    github.edit(pause.id, "/pause for lunch", deliver="never")

    stack.start()

    assert "Post the directive as a new comment" in issue.next_reply()
    polled(issue)
    assert (issue.state["flow"], issue.state["guidance"], issue.remaining_replies()) == ("running", None, [])
    github.deliver_many([steer.event.guid, pause.event.guid])
    assert (steer.reaction, pause.reaction) == ("+1", "+1")
    assert (issue.state["flow"], issue.state["guidance"]) == ("paused", "use postgres")


def test_while_github_cannot_say_whether_a_comment_was_edited_only_its_issue_waits(stack, github, issue):
    other = stack.add_issue(issue.repository)
    assert [decision(each) for each in (issue, other)] == [("run", "discover")] * 2
    github.fail(403, path=GRAPHQL, times=10_000)

    abort = issue.post("/abort", deliver="never")

    eventually(lambda: any(each.failure for each in stack.stored.reads.all() if each.name == issue.name))
    assert issue.checkpoint()["reason"] == "syncing"
    assert decision(other, finished=1) == ("run", "shape")
    github.heal()
    assert abort.reaction == "+1"
    assert decision(issue, finished=1) == STOPPED


def test_where_a_repositorys_comments_cannot_be_listed_each_thread_is_read_after_a_gap(stack, github, issue):
    issue.transition()
    github.fail(404, method="GET", path=f"^/repos/{issue.repository}/issues/comments$", times=10_000)
    issue.post("/abort", deliver="never")

    catch_up_once(stack)

    assert decision(issue, finished=1) == STOPPED


def test_an_old_comment_does_not_come_to_life_when_its_time_moves(github, issue):
    old = issue.post("/abort", created_at=time.time() - 10 * DAY, deliver="never")
    issue.transition()

    github.touch(old.id)

    polled(issue)
    assert events(issue, "directive") == []


def test_a_comment_is_not_taken_again_when_its_pull_request_is_linked_or_changes_hands(stack, github, issue):
    second, pull = stack.add_issue(issue.repository), stack.add_pull_request(issue.repository)
    pull.comment("/status")
    issue.start_run(phases=["only"])
    issue.transition()
    second.transition()
    assert issue.call("PUT", "pull-request", {"number": pull.number}).status == 200
    pull.comment("/steer for the first run")
    assert decision(issue, finished=1) == ("done", None)

    assert second.call("PUT", "pull-request", {"number": pull.number}).status == 200
    pull.post("Something new")
    polled(issue)

    assert [each["detail"]["verb"] for each in events(issue, "directive")] == ["steer"]
    assert events(second, "directive") == []


def test_idle_runs_cost_no_read_that_counts_until_the_token_is_renewed(stack, github, issue):
    issue.transition()
    issue.comment("/steer something")
    eventually(issue.status_comments)
    lane = github.repository(issue.repository).installation_id

    def counted_while_polling():
        before = github.call_count("GET")
        polled(issue, 3)
        return [call.status for call in github.calls("GET")[before:] if call.installation_id == lane]

    eventually(lambda: set(counted_while_polling()) == {304})
    assert set(counted_while_polling()) == {304}
    github.expire_tokens()
    eventually(lambda: set(counted_while_polling()) == {304})


@pytest.fixture
def at_the_gate(stack, github, issue):
    """A run whose `build` waits for approval, bound to the head of its pull request."""
    pull = stack.add_pull_request(issue.repository, sha="a" * 40)
    issue.start_run(phases=[{"name": "build", "gate": True}, "ship"])
    issue.transition()
    issue.call("PUT", "pull-request", {"number": pull.number})
    assert decision(issue, finished=1, evidence={"commit": "a" * 40}) == ("wait", "gate")
    issue.next_reply()
    stack.drained()
    eventually(lambda: not any(b"/announce" in each for each in stack.redis.hkeys("steersman:outbox")))
    stack.next_second()
    return pull


MISSED = {
    "nothing": (lambda github, issue, pull: None, ("run", "ship")),
    "a push": (lambda github, issue, pull: github.push(pull.name, deliver="never"), ("wait", "gate")),
    "a review": (
        lambda github, issue, pull: github.review(pull.name, "/abort", by="sam", deliver="never"),
        STOPPED,
    ),
    "a closing": (
        lambda github, issue, pull: github.close(issue.name, deliver="never"),
        ("abort", "issue-closed"),
    ),
    "a deletion": (
        lambda github, issue, pull: github.delete_issue(issue.name, deliver="never"),
        ("abort", "issue-closed"),
    ),
}


@pytest.mark.parametrize("missed", MISSED)
def test_after_a_gap_a_run_waits_for_its_issue_and_its_pull_request(
    stack, github, issue, at_the_gate, missed
):
    happen, expected = MISSED[missed]
    assert issue.comment("/approve").reaction == "+1"
    happen(github, issue, at_the_gate)

    catch_up_once(stack)

    assert decision(issue) == expected


def test_an_approval_of_a_request_that_someone_edited_unheard_does_not_pass(
    stack, github, issue, at_the_gate
):
    stop_server(stack)
    github.edit(issue.last_reply.id, "It only fixes a typo.", by="mallory", deliver="never")
    issue.post("/approve", deliver="never")

    stack.start(synced=False)

    assert decision(issue) == ("wait", "gate")


def test_a_reopening_that_was_never_delivered_is_found_after_a_gap(stack, github, issue):
    issue.transition()
    github.close(issue.name)
    assert decision(issue, finished=1) == ("abort", "issue-closed")
    stack.next_second()
    github.reopen(issue.name, deliver="never")

    catch_up_once(stack)

    assert decision(issue) == ("run", "shape")


@pytest.mark.parametrize("how", ["deleted", "moved out of sight"])
def test_a_run_stops_when_its_issue_has_gone_unheard(stack, github, issue, how):
    assert decision(issue) == ("run", "discover")
    github.close(issue.name)
    stack.next_second()
    github.reopen(issue.name)
    stack.drained()
    if how == "deleted":
        github.delete_issue(issue.name, deliver="never")
    else:
        github.add_repo(f"{owner(issue)}/secret", installed=False)
        github.transfer_issue(issue.name, f"{owner(issue)}/secret", deliver="never")

    catch_up_once(stack)

    assert decision(issue, finished=1) == ("abort", "issue-closed")


def test_a_directive_does_not_act_again_when_a_transfer_gives_it_a_new_id(stack, github, issue):
    assert decision(issue) == ("run", "discover")
    issue.comment("/redo discover")
    assert [decision(issue, finished=step) for step in (1, 2)] == [("run", "discover"), ("run", "shape")]

    github.transfer_issue(issue.name, stack.add_repository(f"{owner(issue)}/web"), new_ids=True)

    assert decision(issue, finished=3) == ("run", "plan")
    assert len(events(issue, "directive")) == 1


def test_a_stop_that_github_lists_before_it_can_say_more_of_it_is_waited_for(stack, github, issue):
    assert decision(issue) == ("run", "discover")
    github.set_graphql_lag(3600)

    issue.post("/abort", deliver="never")

    eventually(lambda: any(each.failure for each in stack.stored.reads.all() if each.name == issue.name))
    assert issue.checkpoint()["reason"] == "syncing"
    github.set_graphql_lag(0)
    assert decision(issue, finished=1) == STOPPED


def test_a_stop_on_an_issue_that_was_transferred_unheard_is_obeyed(stack, github, issue):
    issue.transition()
    github.transfer_issue(issue.name, stack.add_repository(f"{owner(issue)}/web"), deliver="never")
    github.comment(github.locate(issue.name), "/abort", by="maya", deliver="never")

    catch_up_once(stack)

    assert decision(issue, finished=1) == STOPPED


def test_a_repository_is_read_by_its_id_and_as_public_if_it_has_become_so(stack, github, issue):
    issue.transition()
    stop_server(stack)
    github.rename_repo(issue.repository, "core", deliver="never")
    renamed = f"{owner(issue)}/core"
    github.make_public(renamed, deliver="never")
    github.set_role(renamed, "sam", "read")
    namesake = stack.add_issue(stack.add_repository(issue.repository))
    namesake.post("/abort", deliver="never")
    github.comment(f"{renamed}#1", "/steer from a reader", by="sam", deliver="never")
    github.comment(f"{renamed}#1", "/pause", by="maya", deliver="never")

    stack.start(synced=False)

    assert decision(issue, finished=1) == ("wait", "paused")
    assert issue.state["guidance"] is None


@pytest.mark.parametrize("deliver", ["now", "never"])
@pytest.mark.parametrize("private", [True, False])
def test_a_run_stops_when_its_repository_is_left_out_of_a_selection(
    stack, github, new_issue, private, deliver
):
    issue = new_issue(private=private)
    kept = stack.add_issue(stack.add_repository(f"{owner(issue)}/kept"))
    assert [decision(each) for each in (issue, kept)] == [("run", "discover")] * 2

    github.select_repos(owner(issue), [kept.repository], deliver=deliver)

    if deliver == "now":
        answer = issue.call("POST", "transition", {"finished": 1})
        assert answer.status == 404 or answer.json["action"] == "wait"
    eventually(lambda: issue.call("GET", "state").status == 404)
    assert decision(kept, finished=1) == ("run", "shape")
    issue.post("/pause")
    github.install(issue.repository, deliver=deliver)
    eventually(lambda: issue.call("GET", "state").status == 200)
    assert decision(issue, finished=1) == ("wait", "paused")


@pytest.mark.slow
def test_a_backlog_is_read_whole_through_a_flaky_github_and_edits_that_shift_its_pages(stack, github, issue):
    issues = [issue, *(stack.add_issue(issue.repository) for _ in range(5))]
    for each in issues:
        each.transition()
    stop_server(stack)
    last_caught_up(stack, DAY)
    began = time.time() - DAY
    # The stops sit at the edges of pages, and 250 comments share one second.
    stops = dict(zip((99, 100, 200, 420, 799, 1199), issues, strict=True))
    drafts = [
        Draft(stops[n].name, "/abort", "maya", at)
        if n in stops
        else Draft(issue.name, "Any news?", "bob", at)
        for n in range(1200)
        for at in [began + 60 * (300 if 300 <= n < 550 else n)]
    ]
    written = github.comment_many(drafts, deliver="never")
    github.fail_randomly(seed=3, bad_gateway=0.1)

    stack.start(synced=False)
    for early in written[:60]:
        github.touch(early.id)

    assert [decision(each, finished=1) for each in issues] == [STOPPED] * 6
