import time

import pytest

from app.store import activity, keys
from app.store.backup import take_backup
from tests.support.waiting import eventually


@pytest.fixture
def key(stack, issue):
    issue.transition()
    return stack.steering.find_named(issue.repository, issue.number).key


@pytest.fixture
def post(stack, key):
    def post(text, step=1, at=None):
        options = {"tool": None, "key": None, "at": at or time.time(), "quiet_after": 1800}
        return stack.stored.activity.post(key, step, text, **options)

    return post


def test_a_post_leaves_the_state_alone_and_writes_nothing_to_github(stack, issue, key):
    stack.drained()
    before, calls = stack.steering.load(key), len(stack.github.calls())
    path = f"/v1/repos/{issue.repository}/issues/{issue.number}/activity"
    for number in range(20):
        assert stack.call("POST", path, {"text": "line\n", "tool": f"tool {number}"}).status == 200
    stack.drained()
    after = stack.steering.load(key)
    assert (after.version, after.stored, after.activity.tool) == (before.version, before.stored, "tool 19")
    assert [each for each in stack.github.calls()[calls:] if each.method != "GET"] == []


@pytest.mark.parametrize("size", [7_001, 200_000])
def test_a_reader_gets_the_end_and_is_told_how_much_it_missed(stack, key, post, size):
    texts = [f"{number}" + "€" * size for number in range(30)]
    cursors, whole = [post(text) for text in texts], "".join(texts)
    log = stack.stored.activity.read(key)
    assert whole.endswith(log.text) and log.cursor == cursors[-1] == len(whole.encode())
    assert log.cursor - log.skipped == len(log.text.encode()) > activity.BYTES_A_STEP - 3
    assert stack.redis.strlen(f"{keys.ACTIVITY}{key}:1") <= activity.BYTES_A_STEP * 1.25
    post("more")
    news = stack.stored.activity.read(key, 1, after=log.cursor)
    assert (news.text, news.skipped) == ("more", 0)


def test_the_oldest_logs_go_first(stack, key, post, monkeypatch):
    for step in range(1, 26):
        post("x" * 1000, step)
    assert stack.stored.activity.read(key).steps == list(range(6, 26))
    monkeypatch.setattr(activity, "BYTES_IN_ALL", 4000)
    post("", 25)
    assert stack.stored.activity.read(key).steps == [23, 24, 25]
    assert int(stack.redis.get(keys.ACTIVITY_BYTES)) == 3 * 1300


def test_a_worker_is_due_when_the_step_would_turn_quiet_and_at_once_when_it_no_longer_is(stack, key, post):
    stack.drained()
    post("first", at=time.time() - 1800)
    assert stack.redis.zscore(keys.DUE, str(key)) == pytest.approx(time.time() + 1800, abs=30)
    version = stack.steering.load(key).version
    post("second")
    eventually(lambda: stack.steering.load(key).version > version)


def test_logs_are_not_backed_up(stack, post):
    post("output")
    assert not [
        name for name in take_backup(stack.stored.connection.url).records if name.startswith(keys.ACTIVITY)
    ]
