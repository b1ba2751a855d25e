import os
import shutil
import subprocess

import pytest

from app.service.startup import prepare
from app.store.store import Store
from tests.support.faults import catch_up_once, decision, stop_server
from tests.support.waiting import eventually


@pytest.mark.parametrize("command", [pytest.param("web", marks=pytest.mark.slow), "worker"])
def test_a_store_that_may_evict_is_refused(new_stack, command):
    stack = new_stack()
    stack.store.start()
    stack.redis.config_set("maxmemory-policy", "allkeys-lru")

    refused = stack.command(command)

    assert refused.returncode != 0
    assert "Set it to noeviction" in refused.stderr


def test_a_store_of_a_later_format_is_refused(new_stack):
    stack = new_stack()
    stack.store.start()
    stack.redis.hset("steersman:meta", "format", 99)

    assert "Upgrade Steersman" in stack.command("worker").stderr


@pytest.mark.slow
def test_a_process_that_starts_while_the_store_is_loading_waits_for_it(new_stack):
    stack = new_stack()
    stack.store.start()
    for n in range(20):
        stack.redis.set(f"filler{n}", os.urandom(2000))
    stack.redis.save()
    stack.store.kill()
    shutil.rmtree(stack.store.directory / "appendonlydir")
    slowly = [
        "--appendonly",
        "no",
        "--key-load-delay",
        "100000",
        "--loading-process-events-interval-bytes",
        "1024",
    ]
    stack.store.process = subprocess.Popen([*stack.store.prepare(), *slowly])

    prepare(stack.steering.settings)

    assert stack.redis.exists("filler19", "steersman:meta") == 2


@pytest.mark.slow
def test_a_store_that_may_forget_puts_every_run_on_hold_when_it_restarts(new_stack):
    stack = new_stack()
    stack.store.start()
    stack.redis.config_set("appendfsync", "everysec")
    issue = stack.start().add_issue()
    assert "may forget what it acknowledged" in stack.log
    assert decision(issue) == ("run", "discover")
    stack.redis.config_set("appendonly", "no")
    assert issue.comment("/steer use postgres").reaction == "+1"

    stack.store.kill()
    stack.start()

    assert decision(issue) == ("wait", "hold")
    assert issue.state["guidance"] == "use postgres"
    stack.stored.server.release()
    assert decision(issue) == ("run", "discover")


@pytest.mark.parametrize("server", ["running", pytest.param("stopped", marks=pytest.mark.slow)])
def test_an_emptied_store_never_reads_as_nobody_paused_anything(new_stack, server):
    stack = new_stack().start()
    issue = stack.add_issue()
    issue.comment("/pause")

    if server == "running":
        stack.redis.flushall()
    else:
        stack.kill()
        shutil.rmtree(stack.store.directory)
        stack.start()

    assert decision(issue) == ("wait", "hold")
    catch_up_once(stack)
    stack.stored.server.release()
    assert decision(issue) == ("wait", "paused")
    assert issue.comment("/resume").reaction == "+1"
    assert decision(issue) == ("run", "discover")


def test_an_emptied_store_is_noticed_even_if_a_new_process_greets_it_first_and_is_held_once(new_stack):
    stack = new_stack()
    stack.store.start()
    first, second, newcomer = (Store(stack.settings).server for _ in range(3))
    assert first.progress().hold is second.progress().hold is None
    stack.redis.flushall()
    newcomer.progress()

    assert first.progress().hold == "emptied"
    first.release()
    assert second.progress().hold is None


def test_a_full_store_turns_deliveries_away_and_loses_none(new_stack):
    stack = new_stack().start()
    issue = stack.add_issue()
    issue.transition()
    stack.redis.config_set("maxmemory", 1)

    abort = issue.post("/abort")
    assert abort.event.status == 503
    assert issue.call("POST", "transition", {"finished": 1}).status == 503

    stack.redis.config_set("maxmemory", 0)
    assert decision(issue, finished=1) == ("abort", "operator-abort")


def test_logs_hold_ids_and_no_text_token_or_key(new_stack):
    stack = new_stack(STEERSMAN_CATCH_UP_SECONDS="0.2").start()
    github, issue = stack.github, stack.add_issue()
    github.fail(502, method="POST", path="comments", times=2)
    steer = issue.comment("/steer private-guidance", deliver="dropped")
    step = issue.transition()
    question = issue.ask("private-question", reason="private-reason")
    issue.comment(f"/answer {question['id']} private-answer")
    issue.comment("/redo private-phase")
    stack.workers[0].kill()
    issue.post("/abort private-note")
    (inbox,) = stack.redis.keys("steersman:inbox:*")
    stack.redis.lset(inbox, 0, stack.redis.lindex(inbox, 0)[:-2])
    stack.start()
    eventually(stack.stored.intake.set_aside)
    stop_server(stack)

    secrets = [stack.token, step["token"], stack.environment["STEERSMAN_WEBHOOK_SECRET"]]
    assert [text for text in ("private-", "ghs_", "eyJ", "PRIVATE KEY", *secrets) if text in stack.log] == []
    assert steer.event.guid in stack.log
    assert "an effect failed" in stack.log
    assert all(line.startswith("{") for line in stack.log.splitlines())
