import re
import time

import pytest

from app.cli.local_stack import free_port
from app.cli.manifest import load_manifest
from app.core.model.inputs import IssueKey
from app.store import keys
from tests.cli.invoking import invoke
from tests.support.waiting import eventually

MANIFEST = load_manifest()


class Report:
    def __init__(self, stack, *arguments, **variables):
        result = invoke(stack, "doctor", *arguments, **variables)
        self.status, self.text = result.exit_code, result.stdout
        self._lines = re.findall(
            r"^(ok|note|warn|FAIL) +(.{15})(.*)(?:\n +Fix: (.+))?", self.text, re.MULTILINE
        )
        assert all(fix for level, _, _, fix in self._lines if level in ("warn", "FAIL")), self.text
        assert self.status == (1 if self.lines("FAIL") else 0), self.text

    def lines(self, wanted):
        found = {}
        for level, topic, text, fix in self._lines:
            if level == wanted:
                found[topic.strip()] = f"{found.get(topic.strip(), '')}{text} {fix} ".lstrip()
        return found


@pytest.fixture(scope="module")
def running(own_stack):
    with own_stack() as stack:
        stack.start().add_issue(stack.add_repository("acme/api")).comment("/pause")
        yield stack


@pytest.mark.main_path
def test_a_sound_installation_passes_every_check(running):
    report = Report(running)

    assert (report.lines("FAIL"), report.lines("warn")) == ({}, {})
    assert list(report.lines("ok")) == [
        "allowlist", "store", "persistence", "workers", "transitions", "backlog", "set aside", "API token",
        "clock", "key", "permissions", "events", "installations", "hook URL", "last delivery", "signatures",
    ]  # fmt: skip
    assert report.lines("note")["notices"].strip() == running.reach.describe()


def test_mistakes_in_the_settings_are_each_named(running):
    report = Report(
        running,
        "--test-notice",
        STEERSMAN_AUTHORIZED_USERS="",
        STEERSMAN_API_TOKEN="",
        STEERSMAN_APP_ID="999",
        STEERSMAN_ENABLED="false",
    )

    assert set(report.lines("FAIL")) == {"allowlist", "API token", "key", "test notice"}
    assert set(report.lines("warn")) == {"kill switch"}


def test_without_github_the_store_is_still_checked(running):
    report = Report(running, STEERSMAN_GITHUB_API_URL=f"http://127.0.0.1:{free_port()}/api/v3")

    assert set(report.lines("FAIL")) == {"GitHub"}
    assert "workers" in report.lines("ok")


def test_without_the_store_github_is_still_checked(new_stack):
    stack = new_stack()
    stack.github.configure_app(permissions={"issues": "read", "metadata": "read"}, events=["issues"])

    failures = Report(stack).lines("FAIL")

    assert set(failures) == {"store", "permissions", "events", "installations", "hook URL"}
    assert "steersman-server up" in failures["store"]
    assert "issues: write, pull_requests: write" in failures["permissions"]
    assert "issue_comment" in failures["events"]
    assert "/apps/steersman/installations/new" in failures["installations"]


def test_a_clock_that_is_far_off_is_named_and_the_key_works_all_the_same(new_stack):
    stack = new_stack()
    stack.github.set_clock_offset(3600)

    failures = Report(stack).lines("FAIL")

    assert "60 minutes behind" in failures["clock"]
    assert "key" not in failures


def test_only_installations_with_a_workflow_to_wake_need_the_actions_permission(new_stack):
    stack = new_stack(rules='[repositories."acme/api"]\nwake = { workflow = "agent.yml" }')
    for name in ("acme/api", "other/site", "idle/thing"):
        stack.add_repository(name)
    stack.github.suspend("idle")
    assert "actions: write" in Report(stack).lines("FAIL")["permissions"]

    stack.github.configure_app(
        permissions=MANIFEST["default_permissions"] | {"actions": "write"}, accepted=False
    )
    report = Report(stack)

    assert "may wake workflows" in report.lines("ok")["permissions"]
    assert "acme has not granted actions: write" in report.lines("FAIL")["installations"]
    assert "idle has suspended it" in report.lines("FAIL")["installations"]
    assert report.lines("ok")["installations"].startswith("other, with 1 repository")


def test_rejected_signatures_fail_until_one_is_accepted(new_stack):
    stack = new_stack(workers=0).start(synced=False)
    issue = stack.add_issue()
    stack.github.configure_app(webhook_secret="another")
    assert issue.post("/pause").event.status == 401
    report = Report(stack)
    assert "STEERSMAN_WEBHOOK_SECRET" in report.lines("FAIL")["signatures"]
    assert "see the line on signatures" in report.lines("warn")["last delivery"]

    stack.github.configure_app(webhook_secret=stack.environment["STEERSMAN_WEBHOOK_SECRET"])
    issue.post("/pause")
    report = Report(stack, STEERSMAN_PUBLIC_URL="https://steersman.example")

    assert "1 of the last 2" in report.lines("warn")["signatures"]
    assert "https://steersman.example/webhook" in report.lines("warn")["hook URL"]


def test_everything_that_keeps_transitions_waiting_is_explained(new_stack):
    stack = new_stack()
    stack.github.fail(502, path="/app/hook/deliveries", times=10_000)
    issue = stack.start(synced=False).add_issue()
    issue.comment("/pause")
    key = IssueKey(stack.github.repository(issue.repository).id, issue.number)
    stack.redis.rpush(f"{keys.INTAKE}{key}", "0 0 not an input")
    stack.redis.zadd(keys.DUE, {str(key): 0})
    eventually(stack.stored.intake.set_aside)
    eventually(lambda: stack.stored.server.progress().failure)
    stack.workers[0].stop()
    issue.post("/resume")
    stack.redis.zadd(keys.BACKLOG, {str(key): time.time() - 600})
    stack.stored.server.hold("emptied")
    stack.redis.config_set("appendfsync", "everysec")

    report = Report(stack)

    failures = report.lines("FAIL")
    assert set(failures) == {"workers", "transitions", "backlog", "set aside", "deliveries"}
    assert re.search(r"`hold`: .*emptied.*`syncing`.*502", failures["transitions"])
    assert "10 minutes" in failures["backlog"]
    assert issue.name in failures["set aside"]
    assert "appendfsync always" in report.lines("warn")["persistence"]


def test_a_channel_that_can_never_work_is_a_warning(running, tmp_path):
    (tmp_path / "rules.toml").write_text(
        '[channels.team]\nurl = "nosuchservice://127.0.0.1/x"\nrepositories = ["*"]\n'
    )

    report = Report(running, STEERSMAN_SETTINGS_FILE=str(tmp_path / "rules.toml"))

    assert "settings file: team." in report.lines("warn")["notices"]


def test_an_issue_that_waits_for_a_throttled_permission_check_is_named(new_stack):
    stack = new_stack().start()
    issue = stack.add_issue(stack.add_repository("acme/open", private=False))
    stack.github.fail("secondary_bare", path="/permission$")
    issue.post("/pause")

    eventually(lambda: stack.redis.keys(f"{keys.LANE}*:blocked"))

    assert issue.transition()["reason"] == "syncing"
    assert "`syncing` holds acme/open#1" in Report(stack).lines("warn")["outbox"]
