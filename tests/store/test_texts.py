"""Long texts live apart from the state, and go wherever it goes."""

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import json

from app import core
from app.core.model.pipeline import Ask, Heartbeat, Report
from app.service.steering import Steering
from app.store import keys, texts
from app.store.backup import restore, take_backup
from app.store.store import Store
from tests.store.bare import key, steering_on
from tests.support.conversation import Issue
from tests.support.faults import key as key_of
from tests.support.faults import owner
from tests.support.waiting import eventually

PIECES = st.sampled_from(['"', ",", ',"', "\\", "\0", "é", "😀", "x" * 300, "y" * 5000])
WORDS = st.lists(PIECES, max_size=5).map("".join)
VALUES = st.recursive(
    WORDS | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner), max_leaves=10
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(VALUES, max_size=3))
def test_the_hash_holds_the_last_state_and_nothing_of_earlier_ones(states):
    fields = {b"state": b""}
    for stored in map(json.encode, states):
        written, deleted = texts.changed_fields(stored, fields[b"state"])
        fields |= {name.encode(): value.encode() for name, value in written.items()}
        for name in deleted:
            del fields[name.encode()]

        assert texts.join(fields[b"state"], fields) == stored
        assert set(fields) == {b"state", *texts.digests(fields[b"state"])}


def question(number):
    return f'Question {number}, with "quotes", and more: ' + "é" * 3000


def with_long_questions(stack):
    steering = steering_on(stack)

    def change(rule):
        return steering.change(steering.load(key(1)), rule)

    change(lambda it: core.transition(it, Report(runner="host")))
    for number in range(3):
        change(lambda it, number=number: core.ask(it, Ask(question=question(number)), number))
    return change


def asked(steering):
    return [each.text for each in steering.load(key(1)).state().run.questions]


def test_a_heartbeat_neither_writes_nor_reads_them(new_stack):
    stack = new_stack()
    change = with_long_questions(stack)

    def beat():
        change(lambda it: core.heartbeat(it, Heartbeat(step=1, runner="host")))
        stats = stack.redis.info("stats")
        return stats["total_net_input_bytes"] + stats["total_net_output_bytes"]

    beat()
    size = len(stack.steering.load(key(1)).stored)
    before, after = beat(), beat()

    assert after - before < size / 2


def test_another_process_and_a_restored_backup_have_them(new_stack):
    stack = new_stack()
    with_long_questions(stack)
    backup = take_backup(stack.store.url)
    stack.redis.flushall()

    restore(stack.store.url, backup, replace=False)

    assert asked(Steering(stack.settings, Store(stack.settings))) == list(map(question, range(3)))
    (listed,) = stack.stored.listings.load([str(key(1))]).values()
    assert listed.state().run.questions[2].text == question(2)


def test_they_follow_a_transfer_and_go_with_their_run(issue):
    stack = issue.stack
    issue.transition()
    ids = [issue.ask(question(number))["id"] for number in range(2)]
    former = keys.ISSUE + key_of(issue)
    assert stack.redis.hstrlen(former, "state") < 2000

    issue.github.transfer_issue(issue.name, stack.add_repository(f"{owner(issue)}/long-texts"))
    moved = Issue(stack, issue.github.locate(issue.name))
    eventually(lambda: not stack.redis.exists(former))
    stack.drained()

    assert [moved.question(id_)["question"] for id_ in ids] == list(map(question, range(2)))
    moved.comment("/cancel")
    eventually(lambda: moved.call("PUT", "run", {"fresh": True}).status == 200)
    assert set(stack.redis.hkeys(keys.ISSUE + key_of(moved))) <= {
        b"version",
        b"state",
        b"status",
        b"moved_at",
    }
