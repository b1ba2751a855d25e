"""Scripts, and the pooled connections that carry them."""

import asyncio
import signal
from contextlib import closing

import pytest
import redis

from app.cli.private_store import PrivateStore
from app.core.model.inputs import Closed, IssueKey, Repository
from app.store import keys
from app.store.connection import Connection, LoopConnection, ScriptCall
from app.store.intake import Arrival, Entry, Intake
from app.store.issues import Issues

LOOK_UP = ScriptCall("load", {"question": "q-none"})


@pytest.fixture
def store(tmp_path):
    store = PrivateStore(tmp_path)
    store.start()
    yield store
    store.kill()


@pytest.fixture
def connection(store):
    with closing(Connection(store.url)) as opened:
        yield opened


def look_up(connection, patience=0):
    return connection.run_when_woken("test", patience, "load", question="q-none")


@pytest.mark.parametrize("patience", [0, 0.01])
def test_a_script_that_the_store_has_lost_is_sent_again(connection, patience):
    look_up(connection)
    connection.redis.script_flush()

    assert look_up(connection, patience) is None
    assert connection.redis.echo("mine") == b"mine"


def test_a_wait_that_fails_leaves_no_reply_for_the_next_caller(connection):
    connection.redis.set(keys.WAKE + "test", "not a list")

    with pytest.raises(redis.ResponseError):
        look_up(connection, 0.01)
    assert connection.redis.echo("mine") == b"mine"


def test_a_wait_that_is_interrupted_leaves_no_reply_for_the_next_caller(connection, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    look_up(connection)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(redis.connection.AbstractConnection, "read_response", interrupt)
        look_up(connection, 1)
    assert connection.redis.echo("mine") == b"mine"


def test_a_miss_during_another_greeting_is_still_reported(connection, monkeypatch):
    def refuse(*_, **__):
        raise redis.ConnectionError

    def run_then_miss(script, **arguments):
        reply = Connection.run(connection, script, **arguments)
        patch.setattr(connection, "run", refuse)
        connection.missed_something()
        return reply

    before = int(connection.redis.hget(keys.META, "gaps"))
    with monkeypatch.context() as patch:
        patch.setattr(connection, "run", run_then_miss)
        connection.greet()
    assert int(connection.redis.hget(keys.META, "gaps")) == before + 1


def test_the_last_delivery_of_a_batch_says_whether_a_repository_is_private(connection):
    entry = Entry(delivery="d", received_at=0, input=Closed(at=1))
    sightings = [
        Repository(id=1, name="acme/api", installation=1, private=each) for each in (False, True, False)
    ]

    Intake(connection).add([Arrival(each, 1, str(place), entry) for place, each in enumerate(sightings)])

    assert not Issues(connection, notices=lambda: False).load(IssueKey(1, 1)).repository.private


def test_an_event_loop_sends_a_lost_script_again(connection):
    async def twice():
        async with LoopConnection(connection) as line:
            await line.run_together(LOOK_UP)
            connection.redis.script_flush()
            return await line.run_together(LOOK_UP, LOOK_UP)

    assert asyncio.run(twice()) == [None, None]


def test_an_event_loop_notes_a_restart_before_it_writes_again(store, connection):
    async def gaps_before_and_after(outsider):
        async with LoopConnection(connection) as line:
            await line.run_together(LOOK_UP)
            before = int(outsider.hget(keys.META, "gaps"))
            await asyncio.to_thread(lambda: (store.kill(), store.start()))
            await line.run_together(LOOK_UP)
            return before, int(outsider.hget(keys.META, "gaps"))

    with redis.Redis.from_url(store.url) as outsider:
        before, after = asyncio.run(gaps_before_and_after(outsider))

    assert after == before + 1


def test_an_event_loop_gives_up_on_a_frozen_store_and_reads_no_late_reply(store, connection):
    async def around_a_freeze():
        async with LoopConnection(connection) as line:
            await line.run_together(ScriptCall("progress", {}), LOOK_UP)
            store.process.send_signal(signal.SIGSTOP)
            connection.timeout, usual = 0.05, connection.timeout
            with pytest.raises(redis.TimeoutError):
                await line.run_together(ScriptCall("progress", {}))
            connection.timeout = usual
            store.process.send_signal(signal.SIGCONT)
            return await line.run_together(LOOK_UP)

    assert asyncio.run(around_a_freeze()) == [None]
