"""hold, release, tokens, replay, forget and /metrics."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.store import keys
from tests.cli.invoking import refuses, succeeds
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def own(own_stack):
    with own_stack(STEERSMAN_GITHUB_WRITES_PER_HOUR="500") as stack:
        yield stack.start()


def scrape(stack):
    reply = stack.call("GET", "/metrics")
    assert reply.status == 200, reply.body
    return {
        (sample.name.removeprefix("steersman_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(reply.body.decode())
        for sample in family.samples
    }


@pytest.mark.main_path
def test_a_hold_stops_every_run_until_it_is_released(own):
    issue = own.add_issue()
    step = issue.transition()["step"]

    succeeds(own, "hold")
    assert issue.transition(finished=step)["reason"] == "hold"
    assert scrape(own)["on_hold",] == 1

    assert succeeds(own, "release") == "The hold is lifted."
    assert issue.transition()["step"] == step + 1


def test_a_hold_given_while_the_server_is_down_is_not_lifted_past_unfetched_comments(new_stack):
    stack = new_stack()
    assert "no store" in refuses(stack, "hold")
    issue = stack.start().add_issue()
    issue.start_run()
    stack.kill()

    succeeds(stack, "hold")
    assert not stack.store.answers()
    stack.github.fail(502, path="/issues/comments$", times=10_000)
    stack.start(synced=False)

    assert f"Runs in {issue.repository} answer `syncing`" in succeeds(stack, "release")
    assert issue.transition()["reason"] == "syncing"
    stack.github.heal()
    assert issue.transition(wait=20)["action"] == "run"


@pytest.mark.main_path
def test_a_token_covers_its_repositories_by_id_until_it_is_revoked(own):
    covered, other = own.add_issue(own.add_repository("acme/api")), own.add_issue()

    token = succeeds(own, "tokens", "create", "ci", "--repository", " https://github.com/Acme/API.git")

    assert covered.call("GET", "state", token=token).status == 200
    assert other.call("GET", "state", token=token).status == 403
    assert own.call("GET", "/metrics", token=token).status == 403
    own.github.rename_repo("acme/api", "renamed")
    assert own.call("GET", "/v1/repos/acme/renamed/issues/1/state", token=token).status == 200
    listed = succeeds(own, "tokens", "list")
    assert listed.startswith("ci ") and listed.endswith("acme/api") and token not in listed
    assert "already called ci" in refuses(own, "tokens", "create", "ci")

    succeeds(own, "tokens", "revoke", "ci")
    assert covered.call("GET", "state", token=token).status == 401


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (["create", "x", "--repository", "acme/absent"], "not installed on acme/absent"),
        (["create", "x", "--repository", ""], "not a repository"),
        (["create", "two\nlines"], "letters"),
        (["revoke", "nobody"], "No token is called"),
    ],
)
def test_a_mistaken_token_command_says_why_and_changes_nothing(own, words, why):
    before = own.stored.tokens.all()
    assert why in refuses(own, "tokens", *words)
    assert own.stored.tokens.all() == before


def test_what_was_set_aside_holds_its_issue_until_it_is_discarded(own):
    issue, inbox = own.add_issue(), own.stored.intake
    issue.start_run()
    key = f"{own.github.repository(issue.repository).id}:{issue.number}"
    own.redis.rpush(keys.INTAKE + key, "0 0 not an input")
    own.redis.zadd(keys.DUE, {key: 0})
    eventually(inbox.set_aside)

    assert "1 input back" in succeeds(own, "replay")
    eventually(inbox.set_aside)
    assert issue.transition()["reason"] == "syncing"

    assert "Dropped 1 input" in succeeds(own, "replay", "--discard")
    assert issue.transition(wait=20)["action"] == "run"


def test_a_forgotten_login_passes_to_its_new_account(own):
    own.add_issue().comment("/pause", by="noor")
    own.github.rename_user("noor", "noor-before")
    issue = own.add_issue()
    assert issue.comment("/pause", by="noor").reaction == "-1"

    succeeds(own, "forget", "@Noor")

    assert issue.comment("/pause", by="noor").reaction == "+1"
    assert "tied to no account" in refuses(own, "forget", "nobody")


def test_metrics_count_deliveries_reactions_and_the_budget(own):
    issue = own.add_issue(own.add_repository("metered/api"))
    installation = str(own.github.repository("metered/api").installation_id)
    before = scrape(own)

    issue.comment("/pause")
    own.send("POST", "/webhook", b"{}")

    count = ("directive_latency_seconds_count",)
    after = eventually(lambda: (now := scrape(own))[count] > before[count] and now)
    assert after["deliveries_total", "stored"] == before["deliveries_total", "stored"] + 1
    assert after["deliveries_total", "bad-signature"] == 1
    assert after["directive_latency_seconds_bucket", "+Inf"] == after[count]
    assert after["github_writes_left", installation, "hour"] == 499
    assert (after["workers",], after["syncing",], after["github_throttled", installation]) == (1, 0, 0)


def test_metrics_are_not_for_strangers_or_steps(own):
    assert own.call("GET", "/metrics", token=None).status == 401
    assert own.call("GET", "/metrics", token=own.add_issue().transition()["token"]).status == 403


def test_metrics_show_a_backlog_and_outlive_the_store(new_stack):
    stack = new_stack(workers=0).start(synced=False)
    stack.add_issue().post("/pause")
    stalled = scrape(stack)
    assert (stalled["workers",], stalled["backlog_issues",], stalled["syncing",]) == (0, 1, 1)
    assert stalled["backlog_age_seconds",] > 0

    stack.store.kill()

    assert scrape(stack) == {
        ("deliveries_total", "ignored"): 0,
        ("deliveries_total", "stored"): 1,
        ("settings_refused",): 0,
        ("settings_awaiting_restart",): 0,
        ("store_up",): 0,
    }
