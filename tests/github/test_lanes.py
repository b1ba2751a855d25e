"""How many calls an installation gets at once, under default pacing."""

import pytest

from app.store.outbox import SendResult
from tests.github.test_pacing import DEFAULTS, by_hand, drain
from tests.support.by_hand import claim_effects, record
from tests.support.faults import hurry, installation
from tests.support.waiting import eventually


def claim(stack):
    return [each for each in claim_effects(stack, 90) if not each.id.endswith("/title")]


def kinds(claims):
    effects = [each.entry().effect for each in claims]
    return [getattr(effect, "content", effect.__struct_config__.tag) for effect in effects]


def pause_many(stack, repository, count):
    for _ in range(count):
        stack.add_issue(repository).post("/pause")
    drain(stack)


def test_posts_that_hang_do_not_keep_an_abort_from_its_reaction(new_stack):
    stack = new_stack(**DEFAULTS).start()
    repository = stack.add_repository()
    issues = [stack.add_issue(repository) for _ in range(8)]
    stack.github.fail("hang", method="POST", path=r"/issues/\d+/comments", times=1000)
    for issue in issues:
        issue.transition()
        issue.ask("Which database?")
    stack.github.wait_for_calls(1, "POST", r"/issues/\d+/comments")

    assert stack.github.wait_for_reaction(issues[0].post("/abort").id, timeout=10) == ["+1"]
    assert stack.github.call_count("POST", r"/issues/\d+/comments") == 1


@pytest.mark.parametrize(("private", "kind"), [(True, "+1"), (False, "permission")])
def test_look_ups_and_first_reactions_go_twenty_at_a_time(new_stack, private, kind):
    stack = by_hand(new_stack, **DEFAULTS)
    pause_many(stack, stack.add_repository(private=private), 23)

    claims = claim(stack)
    assert kinds(claims) == [kind] * 20
    assert claim(stack) == []

    record(stack, [SendResult(each, "done") for each in claims[:2]])
    assert kinds(claim(stack)) == [kind] * 2


def test_reactions_that_go_together_stop_at_the_budget(new_stack):
    stack = by_hand(new_stack, STEERSMAN_GITHUB_WRITES_PER_MINUTE="7")
    pause_many(stack, stack.add_repository(), 12)

    assert kinds(claim(stack)) == ["+1"] * 7


def test_a_secondary_limit_narrows_the_lane_to_one_call_for_a_while_and_reactions_go_first(new_stack):
    stack = new_stack(**DEFAULTS).start()
    issue = stack.add_issue()
    stack.github.fail("secondary", path="/reactions", seconds=1)
    assert issue.comment("/steer use postgres").reaction == "+1"
    narrow = f"steersman:lane:{installation(issue)}:narrow"
    assert 500 < stack.redis.ttl(narrow) <= 601
    eventually(lambda: not stack.stored.outbox.size())
    stack.workers[0].kill()
    pause_many(stack, issue.repository, 5)
    issue.start_run()
    issue.ask("Which database?")

    assert kinds(claim(stack)) == ["+1"]
    assert claim(stack) == []

    stack.redis.delete(narrow)
    hurry(issue)
    assert kinds(claim(stack)) == ["announce", "+1", "+1", "+1", "+1"]


def test_posts_that_keep_failing_let_a_reply_go_first(new_stack):
    stack = by_hand(new_stack, **DEFAULTS)
    issue = stack.add_issue()
    issue.start_run()
    issue.ask("Which database?")
    for _ in range(2):
        (request,) = claim(stack)
        record(stack, [SendResult(request, "retry")])
    stack.add_issue(issue.repository).post("/help")
    drain(stack)

    claims = claim(stack)

    assert (kinds([request]), kinds(claims)) == (["announce"], ["+1", "reply"])
