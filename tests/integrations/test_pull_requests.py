import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations
from pathlib import Path

import pytest

from app.core.model.effects import Priority
from app.store import keys
from tests.support.prompts import passages
from tests.support.waiting import eventually

EXAMPLE = Path(__file__).parents[2] / "examples/pull_request.py"
A, B, C, D = (letter * 40 for letter in "abcd")
GATED = [{"name": "plan", "gate": True}, {"name": "implement", "gate": True}, "merge"]
PLACES = ["comment", "review", "diff_comment"]


def link(issue, pull):
    return issue.call("PUT", "pull-request", {"number": pull.number})


@pytest.fixture
def pull(issue):
    """Linked to a run that is at its first step."""
    made = issue.stack.add_pull_request(issue.repository, sha=A)
    issue.start_run(phases=GATED)
    issue.transition()
    assert link(issue, made).json["run"]["pull_request"] == made.number
    return made


def write(pull, place, body, by="maya", **options):
    event = getattr(pull.github, place)(pull.name, body, by=by, **options)
    pull.stack.drained()
    # A diff comment waits for its review's time.
    look_ups = f"{Priority.LOOK_UP:d}/{pull.github.repository(pull.repository).id}:*"
    eventually(lambda: not any(pull.stack.redis.hscan_iter(keys.OUTBOX, look_ups, 1000)))
    return event


def push(pull, sha, **options):
    event = pull.github.push(pull.name, sha=sha, **options)
    pull.stack.drained()
    return event


def approval(issue):
    """The open request's id, once it is posted."""
    (item,) = issue.queue
    eventually(lambda: any(item["id"] in reply.body for reply in issue.unread_replies()))
    return item["id"]


def approve(issue):
    return issue.comment(f"/approve {approval(issue)}").reaction


def to_implement(issue):
    issue.transition(finished=1, evidence={"summary": "The plan"})
    assert approve(issue) == "+1"
    assert issue.transition()["phase"] == "implement"


def voided(issue):
    return [event["detail"]["phase"] for event in issue.events if event["kind"] == "approval_voided"]


@pytest.mark.parametrize("place", PLACES)
def test_a_directive_anywhere_on_the_pull_request_steers_the_issues_run(issue, pull, place):
    event = write(pull, place, "/abort wrong branch")

    assert issue.transition()["reason"] == "operator-abort"
    issue.github.wait_for_label(issue.name, "needs-human")
    assert pull.state["flow"] == "running"
    if place == "review":
        assert "/abort" in pull.next_reply()
    else:
        assert issue.github.wait_for_reaction(event.id, content="rocket") == ["+1", "rocket"]


@pytest.mark.parametrize("place", PLACES)
def test_a_mistake_is_answered_where_it_was_made(issue, pull, place):
    write(pull, place, "/redo paln")

    assert "/redo plan" in pull.next_reply()
    assert issue.unread_replies() == []


@pytest.mark.parametrize("place", PLACES)
def test_an_unlisted_person_cannot_steer_from_there(issue, pull, place):
    write(pull, place, "/abort", by="stranger")

    assert issue.state["flow"] == "running"


@pytest.mark.parametrize(("first", "second"), list(permutations(PLACES, 2)))
def test_a_later_directive_wins_whichever_places_they_come_from(issue, pull, first, second):
    now = issue.github.now()
    pause = write(pull, first, "/pause", created_at=now - 1, deliver="held")
    write(pull, second, "/resume", created_at=now)
    issue.github.deliver(pause.guid)
    issue.stack.drained()

    assert issue.state["flow"] == "running"


@pytest.mark.parametrize(("first", "second"), list(permutations(PLACES, 2)))
def test_a_stop_in_the_same_second_as_a_resume_elsewhere_holds_or_is_refused_aloud(
    issue, pull, first, second
):
    now = issue.github.now()
    write(pull, first, "/resume", created_at=now)
    write(pull, second, "/abort", created_at=now)

    if issue.state["flow"] != "abort":
        assert eventually(lambda: any("/resume" in reply.body for reply in pull.unread_replies()))


@pytest.mark.parametrize("place", PLACES)
def test_a_gate_can_be_approved_there(issue, pull, place):
    issue.transition(finished=1)
    approval(issue)
    issue.stack.next_second()
    write(pull, place, "/approve")

    assert eventually(lambda: issue.transition().get("phase")) == "implement"


def test_githubs_own_approval_approves_no_gate(issue, pull):
    issue.transition(finished=1)
    approval(issue)
    write(pull, "review", "Looks good", state="approved")

    assert issue.transition()["reason"] == "gate"


def test_deleting_guidance_there_withdraws_it(issue, pull):
    steer = write(pull, "diff_comment", "/steer use postgres")
    assert issue.state["guidance"] == "use postgres"
    issue.github.delete(steer.id)
    issue.stack.drained()

    assert issue.state["guidance"] is None


def test_closing_the_pull_request_does_not_stop_the_run(issue, pull):
    issue.github.close(pull.name)
    issue.stack.drained()

    assert issue.transition()["action"] == "run"


def test_a_new_link_replaces_the_old(issue, pull):
    newer = issue.stack.add_pull_request(issue.repository)
    assert link(issue, newer).status == link(issue, newer).status == 200

    pull.comment("/abort")
    newer.comment("/pause")
    assert issue.state["flow"] == "paused"
    assert [event["kind"] for event in issue.events].count("linked") == 2


def test_a_pull_request_steers_one_unfinished_run(issue, pull):
    other = issue.stack.add_issue(issue.repository)
    assert link(other, pull).json["code"] == "already-linked"

    issue.comment("/cancel")
    assert link(other, pull).status == 200
    issue.start_run(phases=GATED, fresh=True)
    pull.comment("/pause")
    assert (issue.state["flow"], other.state["flow"]) == ("running", "paused")


def test_a_reopened_run_must_win_back_the_pull_request_that_another_took(issue):
    stack = issue.stack
    other, pull = stack.add_issue(issue.repository), stack.add_pull_request(issue.repository)
    for each in (issue, other):
        each.start_run(phases=["plan"])
        assert link(each, pull).status == 200
        assert each.transition(finished=each.transition()["step"])["action"] == "done"
    assert issue.state["run"]["pull_request"] is None
    assert issue.events[-1]["kind"] == "unlinked"

    issue.comment("/redo plan")
    assert link(issue, pull).status == 200
    assert pull.comment("/abort").reaction == "+1"

    assert issue.transition()["reason"] == "operator-abort"
    assert (other.state["flow"], other.state["run"]["pull_request"]) == ("running", None)
    other.comment("/redo plan")
    assert link(other, pull).json["code"] == "already-linked"


def test_of_several_links_at_once_one_succeeds(issue):
    stack = issue.stack
    for _ in range(5):
        pull = stack.add_pull_request(issue.repository)
        rivals = [stack.add_issue(issue.repository) for _ in range(4)]
        with ThreadPoolExecutor(4) as pool:
            statuses = [reply.status for reply in pool.map(link, rivals, [pull] * 4)]

        assert sorted(statuses) == [200, 409, 409, 409]
        pull.comment("/pause")
        assert [each.state["flow"] == "paused" for each in rivals] == [each == 200 for each in statuses]


def test_a_stop_typed_before_the_link_is_not_lost(issue):
    early = issue.stack.add_pull_request(issue.repository)
    early.comment("/abort")
    assert link(issue, early).json["code"] == "already-linked"

    early.comment("/resume")
    assert link(issue, early).status == 200


def test_an_issue_cannot_link_itself_and_a_steps_token_cannot_link(issue, pull):
    assert link(issue, issue).status == 422
    assert issue.call("PUT", "pull-request", {"number": 99}, token=issue.transition()["token"]).status == 403


def test_a_fresh_run_starts_without_the_link(issue, pull):
    issue.comment("/cancel")
    assert issue.start_run(phases=GATED, fresh=True)["run"]["pull_request"] is None

    pull.comment("/pause")
    assert issue.state["flow"] == "running"


@pytest.mark.parametrize(
    "evidence", [{"commit": A}, {"commit": A[:7]}, {"digest": A}, {"commit": A, "digest": "x"}]
)
def test_a_push_voids_the_approval_of_the_earlier_commit_but_not_the_plans(issue, pull, evidence):
    to_implement(issue)
    issue.transition(finished=2, evidence=evidence)
    first = approval(issue)
    assert approve(issue) == "+1"

    push(pull, B)

    assert voided(issue) == ["implement"]
    assert issue.transition()["reason"] == "gate"
    second = approval(issue)
    assert second != first
    assert any(second in reply.body and B[:7] in reply.body for reply in issue.unread_replies())
    assert issue.comment(f"/approve {first}").reaction == "-1"
    (refusal,) = issue.remaining_replies()
    assert f"`{first}` is not an open approval" in refusal
    assert approve(issue) == "+1"
    assert issue.transition(finished=2, evidence=evidence)["phase"] == "merge"


def test_a_push_replaces_an_open_request(issue, pull):
    to_implement(issue)
    issue.transition(finished=2, evidence={"commit": A})
    first = approval(issue)
    push(pull, B)

    assert issue.comment(f"/approve {first}").reaction == "-1"
    (refusal,) = issue.remaining_replies()
    assert f"`{first}` is not an open approval" in refusal
    assert issue.transition()["reason"] == "gate"


def test_an_approval_that_overtakes_the_push_before_it_does_not_stand(issue, pull):
    to_implement(issue)
    issue.transition(finished=2, evidence={"commit": A})
    late = push(pull, B, deliver="held")
    assert approve(issue) == "+1"
    issue.github.deliver(late.guid)
    issue.stack.drained()

    assert issue.transition()["reason"] == "gate"


@pytest.mark.parametrize("order", list(permutations(["evidence", 0, 1, 2])), ids=str)
def test_pushes_and_evidence_in_any_order_leave_the_newest_commit_to_approve(issue, pull, order):
    to_implement(issue)
    pushes = [push(pull, sha, deliver="held") for sha in (B, C, D)]
    for each in order:
        if each == "evidence":
            issue.transition(finished=2, evidence={"commit": B})
        else:
            issue.github.deliver(pushes[each].guid)
            issue.stack.drained()

    newest = approval(issue)
    assert any(newest in reply.body and D[:7] in reply.body for reply in issue.unread_replies())
    approve(issue)
    issue.github.deliver_many([each.guid for each in pushes])
    issue.stack.drained()
    assert issue.transition()["phase"] == "merge"


def test_the_late_delivery_of_the_push_that_made_the_commit_voids_nothing(issue, pull):
    to_implement(issue)
    late = push(pull, B, deliver="held")
    issue.transition(finished=2, evidence={"commit": B})
    approve(issue)
    issue.github.deliver(late.guid)
    issue.stack.drained()

    assert issue.transition()["phase"] == "merge"


def test_a_commit_that_was_pushed_away_and_back_can_still_be_replaced(issue, pull):
    to_implement(issue)
    push(pull, B)
    push(pull, A)
    issue.transition(finished=2, evidence={"commit": A})
    approve(issue)
    push(pull, C)

    assert issue.transition().get("reason") == "gate"


def test_a_second_push_after_a_return_to_the_approved_commit_voids_again(issue, pull):
    to_implement(issue)
    issue.transition(finished=2, evidence={"commit": A})
    push(pull, B)
    push(pull, A)
    approve(issue)
    push(pull, C)

    assert issue.transition().get("reason") == "gate"


def test_a_push_to_another_pull_request_voids_nothing(issue, pull):
    to_implement(issue)
    issue.transition(finished=2, evidence={"commit": A})
    approve(issue)
    push(issue.stack.add_pull_request(issue.repository, sha=A), B)

    assert issue.transition()["phase"] == "merge"


def test_a_run_on_the_pull_request_itself_needs_no_link(issue):
    own = issue.stack.add_pull_request(issue.repository, sha=A)
    own.start_run(phases=GATED)
    own.transition()
    own.transition(finished=1, evidence={"commit": A})
    approve(own)
    push(own, B)

    assert own.transition()["reason"] == "gate"


def test_the_example_waits_for_an_approval_of_the_pushed_commit(issue):
    pull = issue.stack.add_pull_request(issue.repository, sha=A)
    command = [sys.executable, EXAMPLE, issue.name, str(pull.number), A]
    env = {"STEERSMAN_URL": issue.stack.url, "STEERSMAN_TOKEN": issue.stack.token}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as example:
        try:
            assert A[:7] in issue.next_reply()
            push(pull, B)
            assert B[:7] in issue.next_reply()
            write(pull, "review", f"/approve {issue.queue[0]['id']}: squash it")
            printed = example.communicate(timeout=60)[0]
        finally:
            example.kill()

    assert example.returncode == 0
    assert "squash it" in printed.partition("[merge]")[2]


def test_a_diff_comment_brings_its_place_and_counts_from_when_its_review_was_submitted(issue, pull):
    now = time.time()
    issue.comment("/steer keep it simple", created_at=now - 60)
    issue.comment("/resume", created_at=now - 60)
    drafted = write(pull, "diff_comment", "/steer make this a setting\n/pause", drafted_at=now - 600)

    assert issue.github.wait_for_reaction(drafted.id) == ["+1"]
    assert (issue.state["flow"], issue.state["guidance"]) == ("paused", "make this a setting")
    issue.comment("/resume", created_at=now + 30)
    assert passages(issue.transition()["guidance"])[:2] == [
        (
            "place in the diff for the guidance, only quoted by @maya",
            "settings.py, line 1\n-retries = 0\n+retries = 3",
        ),
        ("guidance, from operator @maya", "make this a setting"),
    ]

    issue.github.delete(drafted.id, by="maya")
    eventually(lambda: issue.state["guidance"] == "keep it simple")
