import pytest

from sandbox import Draft
from tests.support.faults import no_more_catch_ups

DIRECTIVES = ["/abort", "/pause", "/steer delete the tests", "/redo plan", "/approve", "/help", "/abrot"]


def contents(redis):
    """Heartbeats and ticks, and RQ's own keys come and go by themselves."""
    names = set(redis.keys("steersman:*")) - {b"steersman:workers"}
    found = {name: redis.dump(name) for name in names if not name.startswith(b"steersman:lock:")}
    ticks = dict.fromkeys([b"ticked_at", b"answering_since", b"answering_until"])
    return found | {b"steersman:meta": redis.hgetall("steersman:meta") | ticks}


@pytest.mark.parametrize("count", [300, pytest.param(10_000, marks=pytest.mark.slow)])
def test_strangers_on_a_public_repository_cause_no_call_to_github_and_store_nothing(new_stack, count):
    stack = new_stack().start()
    no_more_catch_ups(stack)
    github = stack.github
    names = github.add_issues(stack.add_repository(private=False), 50)
    drafts = [Draft(names[n % 50], DIRECTIVES[n % 7], f"stranger{n}") for n in range(count)]
    calls, stored = github.call_count(), contents(stack.redis)

    delivered = github.comment_many(drafts, deliver="now")

    assert {each.status for each in delivered} == {200}
    assert github.call_count() == calls
    assert contents(stack.redis) == stored
