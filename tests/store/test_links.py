"""What happens between a link's checks and its commit."""

import pytest
from redis import Redis

from app import core
from app.core.model.change import Conflict
from app.core.model.inputs import Author, Closed, Reading
from app.store import keys
from app.store.intake import Entry, write_entry
from tests.store.bare import REPOSITORY, key, steering_on

PULL = 57


@pytest.fixture
def steering(new_stack):
    return steering_on(new_stack())


def say(steering, number, verb, text=""):
    act = core.Act(surface="web", reading=Reading(verb=verb, text=text))
    assert steering.act(steering.load(key(number)), Author(login="maya", id=1), act).accepted


def link(steering, number):
    return steering.link(steering.load(key(number)), PULL)


def just_before_the_commit(steering, monkeypatch, happen):
    issues = steering._issues

    def commit(commits):
        monkeypatch.undo()
        happen()
        return issues.commit(commits)

    monkeypatch.setattr(issues, "commit", commit)


def refusal(steering, number):
    with pytest.raises(Conflict) as refused:
        link(steering, number)
    assert steering.load(key(number)).state().run is None
    return refused.value.code


@pytest.mark.parametrize("has_an_owner", [False, True])
def test_another_link_gets_there_first(steering, monkeypatch, has_an_owner):
    if has_an_owner:
        link(steering, 3)
        say(steering, 3, "cancel")
    just_before_the_commit(steering, monkeypatch, lambda: link(steering, 2))

    assert refusal(steering, 1) == "already-linked"
    assert steering.find_steered(REPOSITORY.name, PULL).key == key(2)


def test_the_pull_request_is_paused_first(steering, monkeypatch):
    just_before_the_commit(steering, monkeypatch, lambda: say(steering, PULL, "pause"))

    assert refusal(steering, 1) == "already-linked"


@pytest.mark.parametrize("number", [PULL, 2], ids=["on the pull request", "on its finished owner"])
def test_an_input_is_stored_first(steering, monkeypatch, number):
    link(steering, 2)
    say(steering, 2, "cancel")
    entry = write_entry(Entry(delivery="d", received_at=0, input=Closed(at=1)))
    redis = Redis.from_url(steering.settings.redis_url)
    just_before_the_commit(steering, monkeypatch, lambda: redis.rpush(f"{keys.INTAKE}{key(number)}", entry))

    assert refusal(steering, 1) == "syncing"
