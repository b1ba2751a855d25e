"""Lists and notices leave an installation's last calls to stops."""

import pytest

from tests.notify.chat import UNPACED, Chat, settled
from tests.support.faults import decision
from tests.support.waiting import eventually


@pytest.fixture
def maya(new_stack, telegram):
    return Chat(new_stack(**telegram.environment(), **UNPACED).start(), telegram, "maya").link()


def runs(stack, count):
    issues = [stack.add_issue(private=False) for _ in range(count)]
    for issue in issues:
        issue.start_run()
    return issues


def test_lists_stop_before_notices_and_notices_before_stops(maya):
    github, issues = maya.stack.github, runs(maya.stack, 20)
    github.enforce_limits(calls_per_hour=300, writes_per_minute=1000)

    def ask(text, times):
        answers = len(maya.messages) + times
        for _ in range(times):
            maya.send(text)
        eventually(lambda: len(maya.messages) >= answers, timeout=60)
        assert "kept for directives" in maya.messages[-1].text

    ask("/status", 16)
    issues[0].escalate("Stuck since noon")
    maya.hears("Stuck since noon")
    ask(f"/status {issues[0]}", 100)
    spent = github.call_count("GET", "/permission")
    issues[1].escalate("Stuck since one")
    settled(maya.stack)

    assert github.call_count("GET", "/permission") == spent
    issues[2].post("/abort")
    assert decision(issues[2]) == ("abort", "operator-abort")
    assert github.refusals() == {}


def test_a_list_asks_about_no_more_repositories_than_fill_it(maya):
    github, issues = maya.stack.github, runs(maya.stack, 61)

    maya.send("/status")

    listed = maya.hears("There are at least 20 older runs.").text
    assert str(issues[-1]) in listed and str(issues[31]) in listed and str(issues[30]) not in listed
    assert github.call_count("GET", "/permission") == 50
