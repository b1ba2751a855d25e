"""From format 1 to format 2, on a store that version 0.1.0 filled."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import msgspec
import pytest
from redis import Redis, ResponseError

from app.cli.private_store import PrivateStore
from app.core.model.codec import Frozen, Stored, decoder
from app.core.model.effects import Effect
from app.core.model.state import decode
from app.store import keys, texts
from app.store.backup import restore, take_backup, write_records
from app.store.backup_file import read_backup
from app.store.connection import Connection
from app.store.intake import read_entry
from app.store.issues import Issues
from app.store.migration import migrate
from app.store.scripts import FORMAT
from app.store.snapshots import read_key
from tests.store.released import FULL, LONG_ANSWER
from tests.store.stored_fixture import PHASES, REPOSITORY
from tests.store.test_stored_fixture import MINUTE, Opened
from tests.support.by_hand import read_empty_threads

BACKUP = read_backup(FULL)
FACTS = json.loads(FULL.with_suffix(".json").read_text())
REPOSITORY_ID = BACKUP.hash(keys.NAMES)[REPOSITORY]


def key(name):
    return f"{REPOSITORY_ID}:{FACTS['numbers'][name]}"


@pytest.fixture
def url(tmp_path):
    with PrivateStore(tmp_path) as store:
        lay_out(store.url)
        yield store.url


@pytest.fixture
def old(new_stack, monkeypatch):
    return Opened(new_stack(), FULL, MINUTE, monkeypatch)


def lay_out(url):
    write_records(url, BACKUP.records.values(), replace=True)


def run(url):
    with closing(Connection(url)) as connection:
        return migrate(connection)


def contents(url):
    records = take_backup(url).records
    return {
        name: record.as_dict() if record.kind == "hash" else sorted(record.items)
        for name, record in records.items()
        if name != keys.META and record.expires_at < 0
    }


def stored(url, issue):
    fields = Redis.from_url(url).hgetall(keys.ISSUE + issue)
    return texts.join(fields[b"state"], fields)


def test_every_record_can_be_read_and_none_is_lost(url):
    assert run(url) and not run(url)

    records = take_backup(url).records
    for name, before in BACKUP.records.items():
        if name.startswith(keys.ISSUE) and "state" in before.as_dict():
            assert decode(stored(url, name.removeprefix(keys.ISSUE))).events
        elif name.startswith(keys.INTAKE):
            assert len([read_entry(entry.encode()) for entry in records[name].items]) == len(before.items)
        elif name.startswith((keys.EVENTS, keys.SEEN)):
            assert records[name] == before
    letters = records[keys.OUTBOX].as_dict()
    assert letters.keys() == BACKUP.hash(keys.OUTBOX).keys()
    assert all(decoder(Effect).decode(json.dumps(json.loads(each)["effect"])) for each in letters.values())


def test_what_format_1_left_to_defaults_is_spelled_out(url):
    assert '"gate":{}' in BACKUP.hash(keys.ISSUE + key("every_surface"))["state"]
    run(url)

    def phases(name):
        return json.loads(stored(url, key(name)))["run"]["declaration"]["phases"]

    assert phases("every_surface")[0]["gate"] == {"approvals": 1, "surfaces": ["github", "web", "telegram"]}
    assert phases("gated")[0]["gate"]["approvals"] == 2
    assert [phase["name"] for phase in phases("silent")] == FACTS["runs"]["silent"]["phases"]


def test_steps_get_their_states_and_a_skip_its_author(url):
    run(url)

    runs = {name: decode(stored(url, key(name))).run for name in ("working", "silent", "stopping", "stopped")}
    assert [each.step.state for each in runs.values()] == ["working", "unattended", "stopping", "stopped"]
    assert [stop.by for stop in runs["working"].stops if stop.kind == "skipped"] == ["maya"]


@pytest.mark.main_path
def test_runs_and_requests_read_as_they_did(old):
    for name in FACTS["runs"].keys() - {"public", "arriving"}:
        before = FACTS["runs"][name]
        if name == "former_owner":
            before = before | {"pull_request": None}
        now = old.call("GET", f"{old.path(name)}/state")["run"]
        assert (now and {field: now[field] for field in before}) == before, name
    queue = [[item["issue"], item["kind"], item["id"]] for item in old.call("GET", "/v1/queue")["items"]]
    in_transfer = f"{REPOSITORY}#{FACTS['numbers']['arriving']}"
    assert [item for item in FACTS["queue"] if item not in queue and item[0] != in_transfer] == []


def test_unread_inputs_apply_and_the_runs_go_on(old):
    # No GitHub remembers this store, so none can confirm where the transferred issues went.
    destination = old.stored.issues.load_named("acme/web", 1).repository
    old.stored.directory.note_repository(destination)
    read_empty_threads(old)
    old.run_timers(), old.run_timers()

    assert old.stored.intake.set_aside() == {} and old.stored.intake.backlog()[0] == 0
    guidance = old.clear("unread", "paused")["guidance"]
    assert "read me later" in guidance and "take this back" not in guidance
    assert old.call("GET", f"{old.path('closed')}/state")["run"]["status"] == "closed"
    for name, kind in (
        ("reviewed", "pushed"),
        ("asking", "request_tampered"),
        ("labelled", "start_requested"),
    ):
        assert kind in [event["kind"] for event in old.call("GET", f"{old.path(name)}/events")["events"]]
    assert old.call("GET", f"{old.path('leaving')}/state")["issue"] == "acme/web#2"
    arrived = old.transition("arriving", finished=1, runner="host-1")
    assert (arrived["phase"], arrived["state"]["issue"]) == ("ship", "acme/web#1")
    assert old.transition("long_answer")["answers"][0]["value"] == LONG_ANSWER
    assert old.clear("every_surface", "gate")["phase"] == "ship"
    assert old.clear("stepwise", "step_approval")["phase"] == "plan"
    assert old.clear("timed_out", "timed_out")["step"] == 1
    assert old.call("PUT", f"{old.path('escalated')}/run", phases=PHASES)["run"]["number"] == 1


def test_a_step_that_asks_again_is_told_how_its_question_ended(old):
    read_empty_threads(old)
    old.clear("timed_out", "timed_out")

    answered = old.call("POST", f"{old.path('long_answer')}/questions", question="Tell me everything.")
    missed = old.call("POST", f"{old.path('timed_out')}/questions", question="Too late?")

    assert (answered["value"], missed["state"]) == (LONG_ANSWER, "timed_out")


def test_a_run_that_no_worker_had_taken_is_looked_at_without_a_change(url):
    redis = Redis.from_url(url)
    could_move = redis.zrange(keys.FEED, 0, -1)
    assert None in redis.zmscore(f"{keys.PREFIX}due", could_move)

    run(url)

    assert redis.zmscore(keys.DUE, could_move) == [0] * len(could_move)


def test_it_may_be_interrupted_anywhere(url, monkeypatch):
    run(url)
    whole, real = contents(url), Connection.run
    monkeypatch.setattr("app.store.migration._KEYS_A_WRITE", 10)

    for survived in itertools.count(1):
        lay_out(url)
        calls = itertools.count(1)

        def run_then_die(*raw, calls=calls, survived=survived, **arguments):
            reply = real(*raw, **arguments)
            if next(calls) == survived:
                raise KeyboardInterrupt
            return reply

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Connection, "run", run_then_die)
            run(url)
        unfinished = run(url)
        assert contents(url) == whole
        if not unfinished:
            break
    assert survived > 4


def test_several_processes_may_run_it_at_once(url, monkeypatch):
    run(url)
    whole = contents(url)
    monkeypatch.setattr("app.store.migration._KEYS_A_WRITE", 1)
    lay_out(url)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, [url] * 4))

    assert contents(url) == whole


def test_what_cannot_be_read_stays_and_the_rest_is_migrated(url):
    redis = Redis.from_url(url)
    redis.hset(keys.ISSUE + key("done"), "state", b"\xff")
    redis.lpush(keys.INTAKE + key("unread"), b"\xff")

    run(url)

    assert (
        redis.hget(keys.ISSUE + key("done"), "state")
        == redis.lindex(keys.INTAKE + key("unread"), 0)
        == b"\xff"
    )
    assert decode(stored(url, key("unread"))).run.step.state == "working"


def test_a_restore_migrates(url):
    restore(url, BACKUP, replace=True)

    snapshot = Issues(Connection(url), notices=lambda: False).load(read_key(key("long_answer")))
    assert snapshot.server.hold == "restored" and snapshot.state().steps > 1000
    assert snapshot.state().run.questions[0].answer.value == LONG_ANSWER


@pytest.mark.parametrize(
    ("meta", "why"),
    [
        ({"format": 1}, "yet to be migrated"),
        ({"migrating": 1}, "yet to be migrated"),
        ({"format": FORMAT + 1}, "Upgrade"),
    ],
)
def test_a_running_process_stops_working_on_a_store_of_another_format(url, meta, why):
    run(url)
    issues = Issues(Connection(url), notices=lambda: False)
    assert issues.load(read_key(key("done")))

    Redis.from_url(url).hset(keys.META, mapping=meta)

    for use in (lambda: issues.load(read_key(key("done"))), lambda: issues.commit([])):
        with pytest.raises(ResponseError, match=why):
            use()


def test_a_default_that_is_left_out_of_the_store_never_changes():
    """Changing one would change what is already stored. Make a new field required, or its default empty."""

    def kinds(base):
        return [each for kind in base.__subclasses__() for each in (kind, *kinds(kind))]

    defaults = {
        (field.name, field.default)
        for kind in (*kinds(Stored), *kinds(Frozen))
        for field in msgspec.structs.fields(kind)
        if field.default is not msgspec.NODEFAULT and field.default
    }
    assert defaults <= {
        *(("newest", (0, 0, 0)), ("open", True), ("posting", 1), ("state", "pending")),
        *(("stops_the_run", True), ("surface", "github"), ("this_minute", 1), ("verb", "redo")),
    }
