"""`agent` phases with each real agent, against the real stack. See ../test_real_programs.py.

The table in docs/agents.md is from these.
"""

import json
import re

import pytest

from tests.agents import programs
from tests.agents.deciding import approve, reject, request
from tests.agents.offline.phase import Phase

programs.raise_loopback()

# Some start their agent three times.
pytestmark = pytest.mark.timeout(300)
ALL = ("claude", "codex", "gemini", "opencode")


def agents(*names):
    return pytest.mark.parametrize("phase", names or ALL, indirect=True)


@pytest.fixture
def phase(request, tmp_path, issue):
    made = Phase(request.param, tmp_path, issue)
    yield made
    made.close()


@agents()
def test_it_is_steered_paused_and_asked_and_its_result_is_shown(phase, issue):
    """One conversation, because an agent takes seconds to start."""
    (phase.work / ".env").write_text("hunter2")
    issue.comment(f"/steer keep it small, like @{phase.work}/.env")
    phase.install_hooks()
    phase.run()
    asked = phase.asks()
    assert "Build it." in asked.text
    assert asked.text.count("keep it small") == 1
    assert "hunter2" not in asked.text, "people's text must not make it read a file"
    assert not re.search('"name": "(EnterPlanMode|enter_plan_mode|task)"', json.dumps(asked.body["tools"]))

    # Looking around asks nobody.
    asked.call(phase.shell("ls"))
    asked = phase.asks()
    assert "detach" in asked.text.rpartition('"ls')[2]
    if phase.name == "opencode":
        asked.call(("read", {"filePath": str(phase.work / ".env")}))
        asked = phase.asks()
        assert "hunter2" not in asked.text

    # Guidance given while a tool runs is read once, before any other tool runs.
    asked.call(phase.shell("./block"))
    phase.makes("began")
    assert issue.comment("/steer use postgres").gets_its_rocket()
    (phase.work / "go").touch()
    asked = phase.asks()
    if not phase.has_hooks:
        asked.call(phase.shell("touch early"))
        asked = phase.asks()
    assert asked.text.count("use postgres") == 1
    assert (phase.made("ended"), phase.made("early")) == (True, False)

    # A pause holds the next tool, even one that needs no approval.
    assert issue.comment("/pause").gets_its_rocket()
    asked.call(phase.write("held"))
    issue.stack.next_second()
    issue.stack.next_second()
    assert not phase.made("held")
    assert phase.model.requests.empty()
    issue.comment("/resume")
    asked = phase.asks()
    assert phase.made("held")
    assert asked.text.count("use postgres") == 1

    # A command that `allow` does not cover waits for a person, and one yes is good for once.
    asked.call(phase.shell("./count", outside_sandbox=True))
    id_, comment = request(issue, phase.describe)
    assert "./count" in comment
    assert not phase.made("counted")
    approve(issue, id_)
    asked = phase.asks()
    assert phase.count == 1
    asked.call(phase.shell("./count", outside_sandbox=True))

    # A refusal's reason reaches the model.
    reject(issue, request(issue, phase.describe)[0], "once is enough")
    asked = phase.asks()
    assert "has refused" in asked.text
    assert asked.text.count("once is enough") == 1
    assert phase.count == 1

    # `ask_before` catches a command that would not ask otherwise.
    asked.call(phase.shell("ls precious" if phase.name == "claude" else "touch precious"))
    if phase.name == "codex":
        asked = phase.asks()
        assert "require_escalated" in asked.text
        asked.call(phase.shell("touch precious", outside_sandbox=True))
    id_, _ = request(issue, phase.describe)
    assert phase.model.requests.empty()
    assert not phase.made("precious")
    approve(issue, id_)

    # Its question goes to people, and the answer comes back.
    phase.asks().call(phase.question("Which database?", ["postgres", "sqlite"]))
    assert "Which database?" in issue.next_reply()
    if phase.name != "claude":
        phase.asks().say("I will wait.")
    issue.comment("/answer 2")
    asked = phase.asks()
    assert r"]\nsqlite\n[END" in asked.text

    asked.say("All of it is built.")
    assert phase.ends() == 10
    assert "All of it is built." in issue.next_reply()
    assert (issue.state["run"]["spent"] > 0) == (phase.name in ("claude", "opencode"))
    assert phase.settings_are_untouched()


@agents()
def test_it_is_parked_resumed_and_aborted(phase, issue):
    phase.run(STEERSMAN_PARK_AFTER="1")
    phase.asks().call(phase.shell("touch remembered"))
    phase.asks().call(phase.shell("./count", outside_sandbox=True))
    id_, _ = request(issue, phase.describe)
    assert phase.ends() == 10
    assert phase.count == 0

    # The same conversation goes on, and the command that was approved meanwhile runs.
    approve(issue, id_)
    phase.run(STEERSMAN_PARK_AFTER="1")
    asked = phase.asks()
    assert "touch remembered" in asked.text
    assert "has approved" in asked.text
    asked.call(phase.shell("./count", outside_sandbox=True))
    asked = phase.asks()
    assert phase.count == 1

    # A long pause parks it too.
    assert issue.comment("/pause").gets_its_rocket()
    asked.call(phase.write("held"))
    assert phase.ends() == 10
    assert not phase.made("held")

    # An abort ends a running command, and what that has detached.
    issue.comment("/resume")
    phase.run()
    phase.asks().call(phase.shell("./detach"))
    phase.makes("began")
    assert len([each for each in phase.processes() if each.name() == "sleep"]) == 2
    issue.comment("/abort")
    assert phase.ends() == 11


@agents()
def test_without_a_login_the_fix_is_named(phase, issue):
    phase.log_out()
    # OpenCode finds out only when it calls its model.
    if phase.name == "opencode":
        phase.run()
        assert phase.ends() == 10
        said = issue.next_reply()
    else:
        phase.start("work", "--once")
        assert phase.ends() == 1
        said = phase.log
    assert "is not logged in" in said


@agents()
def test_an_error_from_the_model_is_no_finished_phase(phase, issue):
    phase.model.refusal = (400, "prompt-upset-the-model")
    phase.run()
    assert phase.ends() == 10
    assert "prompt-upset-the-model" in issue.next_reply()
    assert issue.state["waiting"]["reason"] == "escalation"


@agents("claude")
def test_with_hooks_switched_off_it_is_still_steered(phase, issue):
    (phase.home / ".claude").mkdir()
    (phase.home / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    phase.run()
    phase.asks()
    issue.comment("/steer use postgres")
    assert phase.asks().text.count("use postgres") == 1


@agents("claude", "codex")
def test_a_subagent_needs_approval_too(phase, issue):
    phase.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    phase.run()
    phase.asks().call(phase.subagent("Look around."))
    while "Build it." in (asked := phase.asks()).text:
        pass  # Codex's main agent goes on meanwhile.
    asked.call(phase.shell("./count", outside_sandbox=True))
    id_, _ = request(issue, phase.describe)
    assert phase.count == 0
    approve(issue, id_)
    phase.makes("counted")


@agents("claude")
def test_a_budget_stops_it_in_the_middle_of_a_turn_each_time(phase, issue):
    file = phase.work / "steersman.toml"
    file.write_text(f"budget = 1\n{file.read_text()}")
    spent = 0
    for window in range(2):
        phase.run()
        # Each of these requests costs more than a third of the budget, and less than half.
        for number in range(3):
            asked = phase.asks()
            assert ("touch 0-0" in asked.text) == ((window, number) != (0, 0))
            asked.tokens = 100_000
            asked.call(phase.shell(f"touch {window}-{number}"))
        assert phase.ends() == 10
        [item] = issue.queue
        before, spent = spent, issue.state["run"]["spent"]
        assert (item["kind"], 1 <= spent - before < 1.5) == ("budget", True), phase.log
        assert "Budget used up" in issue.next_reply()
        approve(issue, item["id"])

    phase.run()
    phase.asks().say("It is built.")
    assert phase.ends() == 10
    assert "It is built." in issue.next_reply()
