"""A public App serves the installations of the listed owners, and no others."""

import pytest

from app.store import keys
from sandbox import Sandbox
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def public(own_stack):
    with Sandbox.start() as github:
        owners = (
            f"acme:{github.add_user('acme', 'Organization')},old:{github.add_user('old', 'Organization')}"
        )
        with own_stack(
            github=github,
            STEERSMAN_OWNERS=owners,
            STEERSMAN_CATCH_UP_SECONDS="0.2",
        ) as stack:
            yield stack.start()


def traces_of(stack, repository):
    """What the store knows of it, and the calls made for its installation."""
    it = stack.github.repository(repository)
    calls = [
        call
        for call in stack.github.calls()
        if it.installation_id == call.installation_id or f"/installations/{it.installation_id}" in call.path
    ]
    return [*stack.redis.keys(f"*:{it.id}"), *stack.redis.keys(f"*:{it.id}:*"), *calls]


def test_a_strangers_deliveries_are_neither_stored_nor_answered(public):
    github = public.github
    github.add_repo("stranger/app", installed=False, collaborators={"maya": "write"})
    events = [github.install("stranger/app")]
    theirs = public.add_issue("stranger/app")
    events += [theirs.post("/pause").event, github.rename_repo("stranger/app", "web")]
    events.append(github.suspend("stranger"))

    assert public.add_issue().comment("/pause").reaction == "+1"
    assert [event.status for event in events] == [200] * 4
    assert traces_of(public, "stranger/web") == []
    assert public.stored.directory.suspended_installations() == []


def test_catch_up_fetches_only_the_owners_missed_deliveries(public):
    theirs = public.add_issue(public.add_repository("other/app"))
    before = public.github.call_count("GET", r"/app/hook/deliveries/\d+")
    theirs.post("/pause", deliver="dropped")

    assert public.add_issue().comment("/pause", deliver="dropped").reaction == "+1"
    assert public.github.call_count("GET", r"/app/hook/deliveries/\d+") == before + 1
    assert traces_of(public, "other/app") == []


def test_an_orchestrator_cannot_begin_in_a_strangers_repository(public):
    refused = public.add_issue(public.add_repository("third/app")).call("POST", "transition", {})

    assert (refused.status, refused.json["code"]) == (404, "not-installed")
    assert "STEERSMAN_OWNERS" in refused.json["detail"]
    assert traces_of(public, "third/app") == []


def test_a_renamed_owner_is_served_and_whoever_takes_its_login_is_not(public):
    public.github.rename_user("old", "new")

    renamed, usurper = (public.add_issue(public.add_repository(name)) for name in ("new/app", "old/app"))
    usurper.post("/pause")

    assert renamed.comment("/pause").reaction == "+1"
    assert traces_of(public, "old/app") == []


def test_a_run_waits_once_its_repository_has_gone_to_a_stranger(public):
    issue = public.add_issue()
    step = issue.transition()["step"]
    issue.ask("Which?")

    public.github.transfer_repo(issue.repository, "buyer")

    eventually(lambda: "STEERSMAN_OWNERS" in issue.checkpoint(step=step).get("detail", ""))
    assert issue.transition(finished=step)["reason"] == "hold"
    assert not [item for item in public.queue()["items"] if item["issue"].startswith("buyer/")]
    assert not public.call("GET", "/readyz").json["on_hold"]


def test_a_repository_stored_without_its_owner_starts_no_step_unless_that_is_served(new_stack):
    stack = new_stack().start()
    ours, theirs = stack.add_issue(), stack.add_issue(stack.add_repository("stranger/app"))
    for issue in (ours, theirs):
        issue.transition()
    for process in stack.processes:
        process.kill()
    for key in stack.redis.keys(f"{keys.REPOSITORY}*"):
        assert stack.redis.hdel(key, "owner")
    stack.configure(STEERSMAN_OWNERS=f"acme:{stack.github.add_user('acme', 'Organization')}")
    stack.start()

    assert ours.transition(finished=1, wait=20)["action"] == "run"
    assert theirs.transition(finished=1)["reason"] == "hold"
