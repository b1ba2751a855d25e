import gzip
import json
import random
import shutil
import stat
import threading

import pytest
from redis import Redis

from app.cli.private_store import PrivateStore
from app.store import keys
from app.store.backup import restore, take_backup, write_records
from app.store.backup_file import BadBackup, read_backup, write_backup
from app.store.connection import Connection
from tests.cli.invoking import refuses, succeeds
from tests.store.stored_fixture import FOLDER
from tests.support.waiting import eventually

SAMPLE = FOLDER / "format-1.backup"


@pytest.fixture
def store(tmp_path):
    with PrivateStore(tmp_path) as running:
        yield running


@pytest.mark.main_path
def test_after_losing_the_store_a_restore_holds_every_run_and_fetches_what_was_said_since(new_stack):
    stack = new_stack().start()
    issue, asker = stack.add_issue(), stack.add_issue()
    issue.start_run(phases=["plan", "build", "ship"])
    issue.comment("/steer use small commits")
    issue.transition(), asker.transition()
    succeeds(stack, "backup", "nightly")
    assert stat.S_IMODE((stack.directory / "nightly").stat().st_mode) == 0o600
    used_step, used_question = issue.transition(finished=1)["step"], asker.ask("Which region?")["id"]
    issue.comment("/pause")
    newcomer = stack.add_issue()
    newcomers_step = newcomer.transition()["step"]
    newcomer.comment("/help"), newcomer.next_reply()
    stack.kill()
    shutil.rmtree(stack.store.directory)

    assert "Restored 2 issues" in succeeds(stack, "restore", "nightly")
    stack.start()

    assert asker.transition()["reason"] == "hold"
    succeeds(stack, "release")
    eventually(lambda: issue.state["flow"] == "paused")
    assert issue.transition()["reason"] == "paused"
    issue.comment("/resume")
    again = issue.transition()
    assert (again["step"], again["phase"]) == (1, "plan") and "use small commits" in again["guidance"]
    assert issue.transition(finished=1)["step"] > used_step
    assert asker.ask("Which database?")["id"] != used_question
    assert newcomer.transition()["step"] > newcomers_step
    newcomer.comment("/status")
    assert "Run 1" in newcomer.next_reply()
    eventually(lambda: not any(b"/reply." in id_ for id_ in stack.redis.hkeys(keys.OUTBOX)))
    assert newcomer.unread_replies() == []


def test_a_live_store_is_replaced_only_when_told_and_its_comments_are_not_posted_twice(new_stack):
    stack = new_stack().start()
    issue = stack.add_issue()
    stack.workers[0].stop()
    issue.transition()
    question = issue.ask("Which region?")
    succeeds(stack, "backup", "unsent")
    stack.start()
    assert question["id"] in issue.next_reply()
    issue.comment("/pause")

    assert "--replace" in refuses(stack, "restore", "unsent")
    assert issue.state["flow"] == "paused" and stack.stored.server.progress().hold is None

    succeeds(stack, "restore", "unsent", "--replace")
    assert stack.stored.server.progress().hold == "restored"
    succeeds(stack, "release")
    eventually(lambda: issue.state["flow"] == "paused")
    eventually(lambda: not any(question["id"].encode() in id_ for id_ in stack.redis.hkeys(keys.OUTBOX)))
    assert issue.unread_replies() == []
    assert issue.comment("/answer eu-west").reaction == "+1"
    assert stack.call("GET", "/readyz").json["on_hold"] is False


def test_every_kind_of_value_comes_back_exactly(store, tmp_path):
    redis, key = Redis.from_url(store.url), keys.PREFIX.encode()
    redis.set(key + b"bytes\xff", bytes(range(256)), ex=3600)
    redis.rpush(key + b"list", *range(9000), "", "é\n\u2028")
    redis.zadd(key + b"zset", {"tiny": 5e-324, "time": 1798865763.123456, "never": "inf", "7": -1})
    redis.sadd(key + b"set", "a", "b")
    redis.hset(key + b"hash", mapping={"": "", "field": b"\x00"})
    redis.set("another-program", "untouched")

    def contents():
        return (
            redis.get(key + b"bytes\xff"),
            redis.pexpiretime(key + b"bytes\xff"),
            redis.lrange(key + b"list", 0, -1),
            redis.zrange(key + b"zset", 0, -1, withscores=True),
            redis.smembers(key + b"set"),
            redis.hgetall(key + b"hash"),
        )

    before = contents()
    write_backup(take_backup(store.url), tmp_path / "file")
    redis.delete(key + b"bytes\xff", key + b"zset", key + b"hash")
    redis.sadd(key + b"set", "later")
    redis.set("another-program", "still untouched")
    restore(store.url, read_backup(tmp_path / "file"), replace=True)

    assert contents() == before
    assert redis.get("another-program") == b"still untouched"


def test_a_backup_holds_nobodys_sign_in(store):
    Redis.from_url(store.url).set(f"{keys.SESSION}abc", "maya", ex=3600)

    assert list(take_backup(store.url).records) == [keys.META]


def test_a_backup_taken_during_writes_is_of_one_moment(store):
    redis, stop = Redis.from_url(store.url), threading.Event()

    def commit(issues):
        pipeline = redis.pipeline()
        for issue in issues:
            pipeline.hincrby(f"{keys.ISSUE}1:{issue}", "version").rpush(f"{keys.EVENTS}1:{issue}", "event")
            pipeline.hincrby(keys.META, "commits")
        pipeline.execute()

    def keep_writing():
        dice = random.Random(1)
        while not stop.is_set():
            commit(dice.sample(range(1200), 5))

    commit(range(1000))
    writer = threading.Thread(target=keep_writing)
    writer.start()
    moments = set()

    def check_one():
        backup = take_backup(store.url)
        versions = [int(backup.hash(key)["version"]) for key in backup.records if key.startswith(keys.ISSUE)]
        events = [len(each.items) for key, each in backup.records.items() if key.startswith(keys.EVENTS)]
        assert sum(versions) == sum(events) == int(backup.hash(keys.META)["commits"])
        moments.add(sum(versions))
        return len(moments) == 4

    try:
        eventually(check_one)
    finally:
        stop.set()
        writer.join()


def test_no_reader_sees_restored_issues_without_the_hold(store):
    backup, reader, seen = read_backup(SAMPLE), Redis.from_url(store.url), set()
    Connection(store.url).greet()
    restoring = threading.Thread(target=restore, args=(store.url, backup), kwargs={"replace": False})

    restoring.start()
    running = True
    while running:
        running = restoring.is_alive()
        issues, hold = reader.pipeline().keys(f"{keys.ISSUE}*").hget(keys.META, "hold").execute()
        seen.add((len(issues), hold))

    assert seen - {(0, None)} == {(backup.issues, b"restored")}


def test_a_change_decided_before_a_restore_cannot_be_committed_after_it(store):
    backup = read_backup(SAMPLE)
    write_records(store.url, backup.records.values(), replace=False)
    key = next(key for key in backup.records if key.startswith(keys.ISSUE))

    restore(store.url, backup, replace=True)

    stale = {"issue": key.removeprefix(keys.ISSUE), "version": backup.hash(key)["version"]}
    assert Connection(store.url).run("commit", commits=[stale]) == [0]


def test_a_backup_cut_or_changed_anywhere_is_refused(tmp_path):
    whole, dice = SAMPLE.read_bytes(), random.Random(1)
    cuts = [whole[:size] for size in (0, 1, len(whole) - 1, *dice.sample(range(len(whole)), 30))]
    places = dice.sample(range(10, len(whole) - 9), 30)
    flips = [whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :] for at in places]
    for content in (*cuts, *flips, whole + whole):
        (tmp_path / "file").write_bytes(content)
        with pytest.raises(BadBackup):
            read_backup(tmp_path / "file")


def edited(change):
    lines = [json.loads(line) for line in gzip.decompress(SAMPLE.read_bytes()).splitlines()]
    change(lines)
    return gzip.compress("\n".join(map(json.dumps, lines)).encode())


@pytest.mark.parametrize(
    ("content", "why"),
    [
        pytest.param(lambda: b"REDIS0011", "not a Steersman backup", id="a Redis dump"),
        pytest.param(lambda: gzip.compress(b"[1]\n"), "not a Steersman backup", id="other JSON"),
        pytest.param(lambda: edited(lambda lines: lines.pop()), "cut short", id="a key missing"),
        pytest.param(lambda: edited(lambda lines: lines[0].update(steersman_backup=2)), "newer", id="newer"),
        pytest.param(
            lambda: edited(lambda lines: lines[1].__setitem__(0, "other:key")), "damaged", id="a key not ours"
        ),
    ],
)
def test_a_file_that_cannot_be_restored_says_why(tmp_path, content, why):
    (tmp_path / "file").write_bytes(content())
    with pytest.raises(BadBackup, match=why):
        read_backup(tmp_path / "file")


def test_a_bad_file_is_refused_before_any_store_is_touched(new_stack):
    stack = new_stack()
    (stack.directory / "half").write_bytes(SAMPLE.read_bytes()[:1000])

    assert "cut short" in refuses(stack, "restore", "half", "--replace")
    assert not stack.store.directory.exists()


def test_a_failed_backup_leaves_the_earlier_one_and_nothing_else(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "nightly").write_text("earlier")
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        write_backup(read_backup(SAMPLE), tmp_path / "nightly")

    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("nightly", "earlier")]
