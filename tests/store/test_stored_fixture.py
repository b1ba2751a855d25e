"""Stores as earlier versions left them, opened as they are. The test sets the date, so any real one will do."""

import json
from types import SimpleNamespace

import pytest
from redis import Redis

from app.core.comments.parse import read_comment
from app.core.directives.dispatch import Act
from app.core.directives.registry import DECLARED
from app.core.model.inputs import Author
from app.service.startup import prepare
from app.settings import load_settings
from app.store import keys
from app.store.backup import write_records
from app.store.backup_file import read_backup
from app.store.scripts import FORMAT
from app.web.flask_app import create_app
from tests.store.stored_fixture import FOLDER, REPOSITORY
from tests.support.by_hand import claim_effects, drain_batch, read_empty_threads

MINUTE, DECADE = 60, 10 * 365 * 86_400


class Opened:
    def __init__(self, stack, path, later, monkeypatch):
        self.backup, self.facts = read_backup(path), json.loads(path.with_suffix(".json").read_text())
        clock = SimpleNamespace(time=lambda: self.backup.taken_at + later, sleep=lambda _: None)
        monkeypatch.setattr("app.service.steering.time", clock)
        monkeypatch.setattr("app.web.api._WAIT_FOR_A_READ", 0)
        stack.store.start()
        write_records(stack.store.url, self.backup.records.values(), replace=False)
        self.redis, settings = Redis.from_url(stack.store.url), load_settings(stack.environment)
        prepare(settings)
        app = create_app(settings)
        self.web, self.steering = app.test_client(), app.extensions["steersman"].steering
        self.stored = app.extensions["steersman"].store
        assert self.stored.server.progress().hold is None
        self.catch_up()

    def catch_up(self):
        """As a worker does on its return. Until then every run waits, however old the backup is."""
        self.stored.server.tick()
        read_empty_threads(self)

    def call(self, method, path, token="token", **body):
        headers = {"Authorization": f"Bearer {self.facts[token]}"}
        reply = self.web.open(path, method=method, headers=headers, json=body or None)
        assert reply.status_code == 200, reply.text
        return reply.json

    def path(self, name):
        return f"/v1/repos/{REPOSITORY}/issues/{self.facts['numbers'][name]}"

    def transition(self, name, **body):
        decision = self.call("POST", f"{self.path(name)}/transition", **body)
        if decision.get("reason") != "syncing":
            return decision
        self.catch_up()
        return self.call("POST", f"{self.path(name)}/transition", **body)

    def say(self, name, text, by="maya"):
        snapshot = self.stored.issues.load_named(REPOSITORY, self.facts["numbers"][name])
        shown = tuple(item["id"] for item in self.call("GET", "/v1/queue")["items"])
        author = Author(login=by, id=self.facts["people"][by])
        (reading,) = read_comment(text, frozenset(DECLARED))
        verdict = self.steering.act(snapshot, author, Act(surface="web", reading=reading, displayed=shown))
        assert verdict.accepted, verdict

    def clear(self, name, reason, by="maya", text=""):
        decision = self.transition(name)
        assert decision["reason"] == reason
        self.say(name, decision["clears"].partition(" <")[0].partition(" [")[0] + text, by)
        return self.transition(name)

    def run_timers(self):
        """The store keeps the real time, so everything is made due by hand."""
        self.redis.zadd(keys.DUE, dict.fromkeys(self.redis.zrange(keys.DUE, 0, -1), 0))
        drain_batch(self)


@pytest.fixture(params=sorted(FOLDER.glob("*.backup")), ids=lambda path: path.stem)
def open_store(request, new_stack, monkeypatch):
    return lambda later: Opened(new_stack(), request.param, later, monkeypatch)


def test_the_current_format_has_its_fixture():
    assert (FOLDER / f"format-{FORMAT}.backup").exists()


def test_everything_in_it_can_be_read(open_store):
    old = open_store(MINUTE)

    for name, kinds in old.facts["events"].items():
        assert old.call("GET", f"{old.path(name)}/state", "limited_token")["run"]["number"] == 1
        assert [event["kind"] for event in old.call("GET", f"{old.path(name)}/events")["events"]] == kinds
    assert {item["kind"] for item in old.call("GET", "/v1/queue")["items"]} == {
        "paused", "abort", "budget", "escalation", "question", "gate", "declared_wait", "flag", "skipped"
    }  # fmt: skip
    assert old.call("GET", f"{old.path('working')}/state", "step_token")["run"]["pull_request"]
    for lane in old.redis.scan_iter(f"{keys.LANE}*:*"):
        old.redis.zadd(lane, dict.fromkeys(old.redis.zrange(lane, 0, -1), 0))
    old.redis.zadd(keys.LANES, dict.fromkeys(old.redis.zrange(keys.LANES, 0, -1), 0))
    claims = claim_effects(old, 100)
    assert len(claims) == len(old.backup.hash(keys.OUTBOX))
    assert {claim.entry().effect.__struct_config__.tag for claim in claims} >= {
        "react",
        "reply",
        "announce",
        "status",
    }


@pytest.mark.parametrize("later", [MINUTE, DECADE], ids=["a minute later", "ten years later"])
def test_every_run_carries_on_from_where_it_was(open_store, later):
    old = open_store(later)
    assert old.transition("unread")["reason"] == "syncing"
    old.run_timers()
    assert old.stored.intake.set_aside() == {}

    assert "read me later" in old.clear("unread", "paused")["guidance"]
    redo = old.clear("steered", "paused")
    assert (redo["step"], redo["phase"], redo["redo"]) == (3, "plan", True)
    assert all(text in redo["guidance"] for text in ("café-sized", "keep the old API", "split the migration"))
    assert old.transition("working", finished=1, runner="host-1")["phase"] == "ship"
    assert old.clear("gated", "gate", by="sam")["phase"] == "ship"
    assert old.clear("escalated", "escalation")["step"] == 1
    assert old.clear("aborted", "operator-abort")["step"] == 1
    assert old.clear("overspent", "budget")["phase"] == "build"

    if later == MINUTE:
        answers = old.clear("asking", "question", text=' {"rate": 5}')["answers"]
        assert [answer["value"] for answer in answers] == ["postgres", {"rate": 5}]
        assert old.call("GET", f"/v1/questions/{old.facts['question']}")["respondent"] == "maya"
        assert old.transition("sleeping")["reason"] == "declared_wait"
        assert old.transition("done")["action"] == "done"
    else:
        assert old.clear("asking", "timed_out")["answers"][0]["value"] == "postgres"
        assert old.transition("sleeping")["action"] == "run"
        assert old.call("GET", f"{old.path('done')}/state")["run"] is None
        assert old.transition("done")["step"] == 2
