import json
import time

import pytest

from tests.support.by_hand import read_before_its_first_step
from tests.support.faults import DAY, all_sent, decision, hurried, installation, unsent
from tests.support.waiting import eventually


def reactions_of(issue):
    return f"{issue.repository}/issues/comments/.*/reactions"


def comments_of(issue):
    return f"{issue.repository}/issues/1/comments"


@pytest.mark.parametrize("fault", [500, 502, 503, "hang", "lose"])
def test_a_reaction_and_a_reply_get_through_a_fault_once_each(github, issue, fault):
    github.fail(fault, path=reactions_of(issue), times=2, seconds=0.05)
    github.fail(fault, method="POST", path=comments_of(issue), seconds=0.05)

    asked = issue.post("/help")

    issue.stack.drained()
    hurried(issue, lambda: not unsent(issue))
    assert asked.reactions == ["+1"]
    assert len(issue.unread_replies()) == 1


def test_a_comment_whose_call_was_cut_off_is_not_tried_again_while_github_may_be_at_it(stack, github, issue):
    github.fail("hang", method="POST", path=comments_of(issue), seconds=0.05)
    waiting = f"steersman:lane:{installation(issue)}:3"
    asked_at = time.time()
    issue.post("/help")
    github.wait_for_calls(1, "POST", comments_of(issue))

    ((_, due),) = eventually(lambda: stack.redis.zrange(waiting, 0, -1, withscores=True))

    assert due > asked_at + 10


def test_a_review_is_never_reacted_to_as_if_it_were_a_comment(stack, github, issue):
    pull = stack.add_pull_request(issue.repository)
    github.review(pull.name, "/steer use postgres", by="maya")
    pull.next_reply()

    assert "use postgres" in pull.transition()["guidance"]

    all_sent(pull)
    assert github.call_count("POST", reactions_of(issue)) == 0


@pytest.mark.slow
def test_a_call_that_is_never_answered_is_given_up_and_made_again(github, issue):
    github.fail("hang", path=reactions_of(issue))

    assert github.wait_for_reaction(issue.post("/pause").id, timeout=60) == ["+1"]
    assert [call.status for call in github.calls("POST", reactions_of(issue))] == [0, 201]


@pytest.mark.slow
def test_retries_back_off(github, issue):
    github.fail(502, path=reactions_of(issue), times=2)

    issue.comment("/pause")

    first, second, third = (call.arrived_at for call in github.calls("POST", reactions_of(issue)))
    assert second - first >= 0.4
    assert third - second >= 0.8


def test_a_stale_token_is_replaced(github, issue):
    issue.comment("/pause")
    all_sent(issue)
    github.expire_tokens()

    assert issue.comment("/resume").reaction == "+1"
    assert [call.status for call in github.calls("POST", reactions_of(issue))] == [201, 401, 201]


def test_a_write_follows_a_redirect(github, issue):
    asked = issue.post("/help", deliver="held")
    github.rename_repo(issue.repository, "renamed", deliver="held")

    github.deliver(asked.event.guid)

    assert asked.reaction == "+1"
    assert "/redo" in issue.next_reply()
    assert {call.status for call in github.calls("POST", f"^/repos/{issue.repository}/")} == {307}


@pytest.mark.parametrize(
    "limit",
    [pytest.param("primary", marks=pytest.mark.slow), "secondary", pytest.param(429, marks=pytest.mark.slow)],
)
def test_a_rate_limit_is_waited_out(github, issue, limit):
    github.fail(limit, path=reactions_of(issue), seconds=1)

    assert issue.comment("/pause").reaction == "+1"

    refused, accepted = github.calls("POST", reactions_of(issue))
    assert accepted.arrived_at - refused.arrived_at >= 1


def test_a_throttled_installation_waits_a_minute_if_not_told_how_long_and_delays_no_other(
    stack, github, new_issue
):
    throttled, other = new_issue(), new_issue()
    github.fail("secondary_bare", path=reactions_of(throttled))
    throttled.post("/pause")
    blocked = f"steersman:lane:{installation(throttled)}:blocked"
    assert eventually(lambda: max(0, stack.redis.ttl(blocked))) > 30

    for _ in range(3):
        throttled.post("/pause")

    assert other.comment("/pause").reaction == "+1"
    assert github.call_count("POST", reactions_of(throttled)) == 1
    assert len(unsent(throttled)) == 4


def test_the_state_never_waits_for_github(github, issue):
    issue.transition()
    github.fail("hang", installation_id=installation(issue), times=1000, seconds=5)

    abort = issue.post("/abort")

    assert decision(issue) == ("abort", "operator-abort")
    assert github.get_comment(abort.id).reactions == []


@pytest.mark.parametrize(
    "end", ["locked", "archived", "comment deleted", "issue deleted", "repository deleted"]
)
def test_effects_on_a_target_that_takes_none_end_quietly(stack, github, issue, end):
    asked = issue.post("/redo nonsense", deliver="held")
    {
        "locked": lambda: github.lock(issue.name),
        "archived": lambda: github.archive_repo(issue.repository),
        "comment deleted": lambda: github.delete(asked.id, deliver="held"),
        "issue deleted": lambda: github.delete_issue(issue.name, deliver="held"),
        "repository deleted": lambda: github.delete_repo(issue.repository, deliver="held"),
    }[end]()
    logged = len(stack.log)

    github.deliver(asked.event.guid)

    calls = eventually(lambda: github.calls("POST", reactions_of(issue)))
    eventually(
        lambda: not any(str(asked.id).encode() in id_ for id_ in stack.redis.hkeys("steersman:outbox"))
    )
    assert calls[0].status in (403, 404, 410)
    assert github.call_count("POST", reactions_of(issue)) == 1
    assert '"level": "error"' not in stack.log[logged:]


def test_a_gate_on_a_locked_issue_can_still_be_approved(github, issue):
    issue.start_run(phases=[{"name": "plan", "gate": True}, "build"])
    issue.transition()
    github.lock(issue.name)
    assert decision(issue, finished=1) == ("wait", "gate")
    all_sent(issue)

    issue.post(issue.queue[0]["command"])

    assert decision(issue) == ("run", "build")


@pytest.mark.parametrize("fault", [502, "lose", "hang"])
def test_the_label_ends_as_the_run_does_however_late_an_earlier_call_is(github, issue, fault):
    labels = f"{issue.repository}/issues/1/labels"
    github.fail(fault, method="POST", path=labels, seconds=0.3)
    issue.post("/abort")
    github.wait_for_calls(1, "POST", labels)

    issue.comment("/resume")

    hurried(issue, lambda: not unsent(issue))
    assert github.labels(issue.name) == []
    issue.comment("/abort")
    github.wait_for_label(issue.name, "needs-human")


def test_a_run_has_one_status_comment_and_changes_close_together_share_an_edit(stack, github, issue):
    issue.start_run(phases=["plan", "build", "review"])
    (first,) = hurried(issue, issue.status_comments)
    assert "Ready to begin." in first.body

    stack.workers[0].kill()
    read_before_its_first_step(issue)
    for finished in (None, 1, 2):
        issue.transition(finished=finished)
    stack.start()

    hurried(issue, lambda: "▶ **`review`**" in issue.status_comments()[0].body)
    assert [(each.id, each.edits) for each in issue.status_comments()] == [(first.id, 1)]


def test_a_status_comment_that_would_not_change_is_not_edited(stack, github, issue):
    issue.start_run()
    hurried(issue, issue.status_comments)
    issue.comment("/help")

    status = f"/{github.repository(issue.repository).id}:1/status".encode()
    hurried(issue, lambda: not any(id_.endswith(status) for id_ in stack.redis.hkeys("steersman:outbox")))
    assert github.call_count("PATCH", issue.repository) == 0


def test_a_deleted_status_comment_is_posted_again_at_the_next_change(github, issue):
    issue.start_run()
    (first,) = hurried(issue, issue.status_comments)
    github.delete(first.id, by="sam")

    issue.comment("/pause")

    (second,) = hurried(issue, issue.status_comments)
    assert "Paused" in second.body


def test_a_status_comment_whose_answer_was_lost_is_found_again(github, issue):
    github.fail("lose", method="POST", path=comments_of(issue))
    issue.start_run()
    hurried(issue, issue.status_comments)

    issue.comment("/pause")

    hurried(issue, lambda: "Paused" in issue.status_comments()[0].body)
    assert len(issue.status_comments()) == 1


def test_a_fresh_run_gets_a_status_comment_of_its_own(issue):
    issue.start_run()
    issue.comment("/cancel")
    hurried(issue, lambda: any("Cancelled" in each.body for each in issue.status_comments()))

    issue.start_run(fresh=True)

    hurried(issue, lambda: len(issue.status_comments()) == 2)
    assert [each.body[:14] for each in issue.status_comments()] == ["**Run 1:** Can", "**Run 2:** Rea"]


def test_a_run_that_is_replaced_before_its_last_edit_is_not_left_looking_alive(stack, issue):
    issue.start_run()
    hurried(issue, issue.status_comments)
    issue.comment("/cancel")

    issue.start_run(fresh=True)

    hurried(issue, lambda: len(issue.status_comments()) == 2)
    old, new = (each.body for each in issue.status_comments())
    assert old.startswith(("**Run 1:** Ended.", "**Run 1:** Cancelled.")) and new.startswith("**Run 2:**")


def fail_for_over_a_week(issue, path):
    """Age the issue's one effect, and see it fail again."""
    github, redis = issue.github, issue.stack.redis
    github.wait_for_calls(1, path=path)
    (id_,) = (each for each in unsent(issue) if not each.endswith("/title"))
    entry = json.loads(redis.hget("steersman:outbox", id_))
    redis.hset("steersman:outbox", id_, json.dumps(entry | {"since": entry["since"] - 8 * DAY}))

    def tries():
        return int(redis.hget("steersman:outbox-tries", id_) or 0)

    before = tries()
    hurried(issue, lambda: not unsent(issue) or tries() >= before + 2)
    github.heal()


def test_a_permission_look_up_is_never_given_up(github, new_issue):
    issue = new_issue(private=False)
    issue.start_run()
    github.fail(500, path=(path := f"{issue.repository}/collaborators/"), times=10_000)
    issue.post("/abort")

    fail_for_over_a_week(issue, path)

    hurried(issue, lambda: not unsent(issue))
    assert decision(issue) == ("abort", "operator-abort")


def test_a_requests_comment_is_never_given_up(github, issue):
    issue.transition()
    github.fail(500, path=comments_of(issue), times=10_000)
    issue.ask("Which database?")

    fail_for_over_a_week(issue, comments_of(issue))

    hurried(issue, lambda: not unsent(issue))
    assert "Which database?" in "".join(reply.body for reply in issue.unread_replies())


def test_a_reaction_is_given_up_after_a_week(github, issue):
    github.fail(500, path=reactions_of(issue), times=10_000)
    pause = issue.post("/pause")

    fail_for_over_a_week(issue, reactions_of(issue))

    assert (unsent(issue), github.get_comment(pause.id).reactions) == ([], [])
