"""A running server, whose settings file is edited."""

import pytest

from app.settings import load_settings
from app.store.roll_call import RollCall
from tests.cli.test_commands import scrape
from tests.cli.test_doctor import Report
from tests.support.stack import Stack
from tests.support.waiting import eventually

MAYA = '[defaults]\nauthorized_users = ["maya"]\n'


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("following"), rules=MAYA)
    try:
        yield stack.start()
    finally:
        stack.close()


def edit(stack, text):
    """Returns once every process goes by it."""
    (stack.directory / "steersman.toml").write_text(text)
    digest = load_settings(stack.environment).digest
    roll_call = RollCall(stack.stored.connection, stack.settings.app_id)
    eventually(lambda: [(it.digest, it.problem) for it in roll_call.ask().answers] == [(digest, None)] * 2)


def test_a_person_is_let_in_and_another_put_out(live):
    issue = live.add_issue()

    edit(live, MAYA.replace("maya", "sam"))

    assert Report(live).lines("ok")["allowlist"].strip() == "sam may steer."
    issue.post("/abort", by="maya")
    assert issue.comment("/pause", by="sam").reaction == "+1"
    assert issue.state["flow"] == "paused"


def test_an_emptied_file_changes_nothing_and_is_reported(live):
    edit(live, MAYA)

    (live.directory / "steersman.toml").write_text("")

    eventually(lambda: live.log.count("is empty or gone") == 2)
    failures = Report(live).lines("FAIL")
    assert "refuses noor, sam" in failures["allowlist"]
    assert "is empty or gone" in failures["settings"]
    assert scrape(live)["settings_refused",] == 1
    issue = live.add_issue()
    issue.post("/abort", by="sam")
    assert issue.comment("/pause").reaction == "+1"
    assert issue.state["flow"] == "paused"


def test_doctor_does_not_vouch_for_rules_that_only_it_has(live, tmp_path):
    edit(live, MAYA)
    (other := tmp_path / "other.toml").write_text(f"{MAYA}require_mention = true")

    report = Report(live, STEERSMAN_SETTINGS_FILE=str(other))

    assert "may steer" not in report.text
    assert "Other rules than these are in force in web" in report.lines("warn")["settings"]


def test_a_variable_that_takes_a_restart_is_named(live):
    edit(live, MAYA)

    (live.directory / ".env").write_text("STEERSMAN_REMIND_AFTER_MINUTES=5")

    eventually(lambda: live.log.count("STEERSMAN_REMIND_AFTER_MINUTES") == 2)
    assert "not yet in force: STEERSMAN_REMIND_AFTER_MINUTES" in Report(live).lines("warn")["settings"]
    assert scrape(live)["settings_awaiting_restart",] == 1


def test_a_removed_owners_run_waits_and_on_its_return_obeys_what_was_said_meanwhile(live):
    edit(live, MAYA)
    issue = live.add_issue()
    step = issue.transition()["step"]

    edit(live, f"{MAYA}[owners]\nsomeone = 1")

    held = issue.transition(finished=step)
    assert held["reason"] == "hold" and "`owners`" in held["detail"]
    assert "`owners`" in Report(live).lines("warn")["catch-up"]
    assert issue.post("/pause").event.status == 200
    assert live.add_issue(issue.repository).call("POST", "transition", {}).status == 404

    edit(live, MAYA)

    assert (
        eventually(lambda: (said := issue.transition())["reason"] != "syncing" and said)["reason"] == "paused"
    )
