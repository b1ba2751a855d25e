"""A running server, whose settings file is edited."""

import os
import threading
from pathlib import Path

import pytest

from app.cli.local_stack import free_port
from app.service.startup import prepare
from app.settings import load_settings
from app.store import keys
from app.store.roll_call import RollCall
from sandbox.telegram import serving
from tests.cli.test_commands import scrape
from tests.cli.test_doctor import Report
from tests.notify.chat import UNPACED, Chat, settled
from tests.notify.test_channels import Listener
from tests.support.waiting import eventually
from tests.web.inbox.visitor import Visitor

MAYA = '[defaults]\nauthorized_users = ["maya"]\n'


@pytest.fixture(scope="module")
def live(own_stack):
    """With no destination for notices at first."""
    with own_stack(rules=MAYA) as stack:
        yield stack.start()


def edit(stack, text, **variables):
    """Returns once every process goes by it."""
    (stack.directory / "steersman.toml").write_text(text)
    if variables:
        (stack.directory / ".env").write_text("\n".join(map("=".join, variables.items())))
    digest = load_settings(stack.environment | variables).digest
    roll_call = RollCall(stack.stored.connection, stack.settings.app_id)
    eventually(lambda: [(it.digest, it.problem) for it in roll_call.ask().answers] == [(digest, None)] * 2)


@pytest.mark.main_path
def test_a_person_is_let_in_and_another_put_out(live):
    issue = live.add_issue()

    edit(live, MAYA.replace("maya", "sam"))

    assert Report(live).lines("ok")["allowlist"].strip() == "sam may steer."
    issue.post("/abort", by="maya")
    assert issue.comment("/pause", by="sam").reaction == "+1"
    assert issue.state["flow"] == "paused"


def test_a_removed_person_is_out_of_the_inbox_and_telegram_and_a_new_one_hears_what_waits(new_stack):
    with serving() as telegram:
        stack = new_stack(rules=MAYA, **telegram.environment(), **UNPACED).start()
        issue, visitor = stack.add_issue(), Visitor(stack)
        maya, sam = (Chat(stack, telegram, login) for login in ("maya", "sam"))
        maya.link()
        issue.ask("Which cache?")
        maya.hears("Which cache?")
        assert "Which cache?" in visitor.sign_in("maya").text

        edit(stack, MAYA.replace("maya", "sam"))

        assert visitor.get("/").status == 403
        maya.send(f"/pause {issue}")
        sam.link().hears("Which cache?")
        settled(stack)
        assert issue.state["flow"] == "running"
        sam.send(f"/pause {issue}")
        eventually(lambda: issue.state["flow"] == "paused")


def test_an_emptied_file_changes_nothing_and_is_reported(live):
    edit(live, MAYA)
    earlier = len(live.log)

    (live.directory / "steersman.toml").write_text("")

    eventually(lambda: live.log[earlier:].count("is empty or gone") == 2)
    failures = Report(live).lines("FAIL")
    assert "refuses noor, sam" in failures["allowlist"]
    assert "is empty or gone" in failures["settings"]
    assert scrape(live)["settings_refused",] == 1
    issue = live.add_issue()
    issue.post("/abort", by="sam")
    assert issue.comment("/pause").reaction == "+1"
    assert issue.state["flow"] == "paused"


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_text("")], ids=["gone", "empty"])
def test_no_process_starts_without_the_rules_that_were_in_force(live, lose):
    edit(live, f"{MAYA}gates = {{ deploy = true }}")
    eventually(live.stored.server.had_rules)

    lose(live.directory / "steersman.toml")

    for role in ("web", "worker"):
        refused = live.command(role, env=live.environment | {"PORT": str(free_port())})
        assert (refused.returncode, "is empty or gone" in refused.stderr) == (os.EX_CONFIG, True)
    assert "No process can start" in Report(live).text


def test_once_the_rules_are_dropped_on_purpose_a_process_starts_without_the_file(live):
    edit(live, "[defaults]")
    eventually(lambda: not live.stored.server.had_rules())

    (live.directory / "steersman.toml").unlink()

    prepare(load_settings(live.environment))
    assert "No process can start" not in Report(live).text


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

    edit(live, MAYA, STEERSMAN_OWNERS="someone:1")

    held = issue.transition(finished=step)
    assert held["reason"] == "hold" and "STEERSMAN_OWNERS" in held["detail"]
    assert "STEERSMAN_OWNERS" in Report(live).lines("warn")["catch-up"]
    assert issue.post("/pause").event.status == 200
    issue.flag("Look at this")
    tried = f"*/{live.github.repository(issue.repository).id}:{issue.number}/*"
    eventually(lambda: [id_ for id_, _ in live.redis.hscan_iter(keys.TRIES, tried) if b"status" not in id_])
    assert (issue.queue, issue.unread_replies()) == ([], [])
    assert live.add_issue(issue.repository).call("POST", "transition", {}).status == 404

    edit(live, MAYA, STEERSMAN_OWNERS="*")

    assert (
        eventually(lambda: (said := issue.transition())["reason"] != "syncing" and said)["reason"] == "paused"
    )


def test_a_new_channel_hears_of_what_waits_and_a_removed_one_of_nothing_more(live):
    edit(live, MAYA)
    earlier, later = live.add_issue(), live.add_issue()
    earlier.ask("Which?")
    with Listener() as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        url = f"json://127.0.0.1:{listener.server_port}"

        for name in ("first", "second"):
            edit(live, f'{MAYA}[channels.{name}]\nrepositories = ["*"]\nurl = "{url}/{name}"')
            eventually(lambda name=name: listener.about(name, earlier))
        later.ask("And which?")

        eventually(lambda: listener.about("second", later))
        assert not listener.about("first", later)
        listener.shutdown()


def test_owners_that_were_set_while_it_ran_are_not_lost_with_their_file(live):
    edit(live, MAYA)
    (file := live.directory / ".env").write_text(f"STEERSMAN_OWNERS=acme:{live.github.add_user('acme')}")
    eventually(lambda: "STEERSMAN_OWNERS" in live.stored.server.safeguards())

    file.write_text("")

    refused = live.command("worker")
    assert (refused.returncode, "by STEERSMAN_OWNERS" in refused.stderr) == (os.EX_CONFIG, True)
    file.write_text("STEERSMAN_OWNERS=*")
    eventually(lambda: "STEERSMAN_OWNERS" not in live.stored.server.safeguards())
