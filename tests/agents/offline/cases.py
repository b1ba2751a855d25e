"""The real programs against the real stack. Not collected by itself: see ../test_real_programs.py."""

import json
import re

import pytest

from app.cli.local_stack import free_port
from tests.agents import programs
from tests.agents.offline.agent import EXAMPLES, Agent
from tests.support.waiting import eventually

programs.raise_loopback()

both = pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)
only_claude = pytest.mark.parametrize("agent", ["claude"], indirect=True)
only_codex = pytest.mark.parametrize("agent", ["codex"], indirect=True)


@pytest.fixture
def agent(request, tmp_path, issue):
    made = Agent(request.param, tmp_path, issue)
    yield made
    made.close()


def pause_before(agent, *tools):
    """The rocket shows that a hook has met the pause."""
    request = agent.asks()
    pause = agent.issue.comment("/pause")
    request.call(*tools)
    assert pause.gets_its_rocket()


@both
def test_guidance_given_while_a_tool_runs_is_in_the_next_model_request(agent, issue):
    agent.start(*["--allowedTools", "Bash"] * (agent.name == "claude"))
    agent.asks().call(agent.shell("touch began; until [ -e go ]; do sleep 0.05; done"))
    eventually(lambda: agent.made("began"))
    issue.comment("/steer use postgres")
    (agent.work / "go").touch()

    request = agent.asks()
    assert re.search(r"from operator @maya\]\\nuse postgres\\n\[END", request.text)
    request.call(agent.shell("touch next"))
    request = agent.asks()
    assert request.text.count("use postgres") == 1
    assert agent.made("next")

    issue.comment("/steer + and add a test")
    request.say()
    request = agent.asks()
    assert "and add a test" in request.text
    request.say()
    assert agent.ends() == 0


@both
def test_a_paused_tool_runs_only_after_the_resume(agent, issue):
    agent.start()
    pause_before(agent, agent.shell("touch made"))
    issue.stack.next_second()
    assert not agent.made("made")
    assert agent.model.requests.empty()

    issue.comment("/resume")
    agent.asks().say()
    assert agent.ends() == 0
    assert agent.made("made")


@both
def test_guidance_given_during_a_pause_is_read_before_the_held_tool_can_run(agent, issue):
    agent.start()
    pause_before(agent, agent.shell("touch made"))
    issue.comment("/steer touch nothing")
    issue.comment("/resume")

    request = agent.asks()
    assert "touch nothing" in request.text
    assert not agent.made("made")
    request.call(agent.shell("touch other"))
    agent.asks().say()
    assert agent.ends() == 0
    assert agent.made("other")


def is_blocked(agent, reason):
    """Claude Code ends at once. Codex is told why, and its model has to end the turn."""
    if agent.name == "codex":
        request = agent.asks()
        assert reason in request.text
        request.say()
    agent.ends()
    return not agent.made("made")


@both
def test_a_pause_outlasts_the_hooks_wait(agent):
    agent.install("--hold", "1")
    agent.start()
    pause_before(agent, agent.shell("touch made"))
    assert is_blocked(agent, "on hold (paused)")


@both
def test_a_pause_outlasts_the_agents_own_timeout(agent):
    settings = json.loads(agent.settings.read_text())
    settings["hooks"] = {"PreToolUse": settings["hooks"]["PreToolUse"]}
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = 3
    agent.settings.write_text(json.dumps(settings))
    agent.start()
    request = agent.asks()
    agent.issue.comment("/pause")
    request.call(agent.shell("touch made"))
    agent.asks()
    assert not agent.made("made")


@both
def test_an_abort_stops_it(agent, issue):
    agent.start()
    request = agent.asks()
    issue.comment("/abort")
    request.call(agent.shell("touch made"))
    assert is_blocked(agent, "stopped (operator-abort)")


@both
def test_a_redo_stops_it_at_its_next_tool(agent, issue):
    agent.start()
    request = agent.asks()
    assert issue.comment(f"/redo {issue.state['run']['phase']}").reaction == "+1"
    request.call(agent.shell("touch made"))
    assert is_blocked(agent, "stopped (redo)")


@both
def test_without_the_server_it_never_reaches_the_model(agent):
    agent.install("--hold", "0")
    agent.start(STEERSMAN_URL=f"http://127.0.0.1:{free_port()}")
    agent.ends()
    assert {"claude": "Cannot reach Steersman", "codex": "Stopped"}[agent.name] in agent.log


@both
@pytest.mark.parametrize("steered", [True, False])
def test_a_missing_program_blocks_tools_in_a_steered_run_only(agent, steered):
    agent.settings.write_text(agent.settings.read_text().replace("/steersman hook", "/gone/steersman hook"))
    agent.start(**{} if steered else {"STEERSMAN_ISSUE": ""})
    agent.asks().call(agent.shell("touch made"))
    agent.asks().say()
    agent.ends()
    assert agent.made("made") != steered


@both
def test_long_guidance_can_be_read_to_its_end(agent, issue):
    issue.comment("/steer " + "Keep the tests green.\n" * 700 + "The last word.")
    agent.start()
    request = agent.asks()
    if agent.name == "claude":
        request.call(("Read", {"file_path": re.search(r"anything else, in (\S+?\.txt)", request.text)[1]}))
        request = agent.asks()
    text = request.text
    assert text.count("Keep the tests green.") == 700
    assert "The last word." in text


@both
def test_guidance_just_under_the_cap_arrives_whole(agent, issue):
    issue.comment("/steer " + "né " * 2200)
    agent.start()
    assert agent.asks().text.count("né") == 2200


@both
def test_standing_guidance_comes_back_after_compaction(agent, issue):
    issue.comment("/steer use postgres")
    agent.start()
    agent.asks().call(agent.shell("echo before compaction"))
    agent.asks().call(agent.shell("touch one"))
    request = agent.asks()
    request.tokens = 990_000
    request.call(agent.shell("touch two"))
    agent.asks().say("<summary>Made some files.</summary>")

    request = agent.asks()
    assert "Made some files." in request.text
    assert "echo before compaction" not in request.text
    assert "use postgres" in request.text


@only_claude
def test_guidance_that_a_subagent_met_first_also_reaches_the_main_agent(agent, issue):
    agent.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    agent.start()
    agent.asks().call(
        ("Agent", {"description": "Look", "prompt": "Look around.", "subagent_type": "general-purpose"})
    )
    request = agent.asks()
    issue.comment("/steer use postgres")
    request.call(agent.shell("touch one"), agent.shell("touch two"))

    request = agent.asks()
    assert "use postgres" in request.text
    assert "Work." not in request.text
    assert not (agent.made("one") or agent.made("two"))
    request.say("Looked.")
    request = agent.asks()
    assert "Work." in request.text
    assert "use postgres" in request.text


@only_claude
def test_its_own_question_is_answered_on_the_issue(agent, issue):
    options = [{"label": "postgres", "description": "A server"}, {"label": "sqlite", "description": "A file"}]
    question = {"question": "Which database?", "header": "Database", "options": options, "multiSelect": False}
    agent.run_example()
    request = agent.asks()
    assert "AskUserQuestion" in [tool["name"] for tool in request.body["tools"]]
    request.call(("AskUserQuestion", {"questions": [question]}))
    assert "Which database?" in issue.next_reply()
    issue.comment("/answer 2")
    request = agent.asks()
    assert r"\"Which database?\"=\"sqlite\"" in request.text

    request.call(agent.shell("python3 -c \"open('made', 'w')\""))
    agent.asks()
    assert not agent.made("made"), "the example's options must not grant permissions"


@only_codex
def test_guidance_reaches_a_spawned_agent_and_the_main_one(agent, issue):
    agent.start()
    agent.asks().call(("spawn_agent", {"message": "Look around."}, "multi_agent_v1"))
    spawned, main = sorted((agent.asks(), agent.asks()), key=lambda request: '"Work."' in request.text)
    issue.comment("/steer use postgres")
    for request in (spawned, main):
        request.call(agent.shell("touch made"))
        assert "use postgres" in agent.asks().text
    assert not agent.made("made")


@only_codex
def test_it_gets_no_terminal_to_type_into_past_the_hooks(agent):
    agent.start()
    agent.asks().call(("exec_command", {"cmd": "touch made", "tty": True}))
    request = agent.asks()
    assert "can be run without `tty`" in request.text
    assert not agent.made("made")
    request.call(agent.shell("touch made"))
    agent.asks()
    assert agent.made("made")


@only_codex
def test_hooks_that_nobody_trusted_are_skipped_as_the_installer_warns(agent, issue):
    agent.put_on_path(trusted=False)
    issue.comment("/steer use postgres")
    agent.start()
    assert "use postgres" not in agent.asks().text


@both
def test_the_example_is_gated_aborted_and_resumed(agent, issue):
    agent.run_example()
    request = agent.asks()
    assert "write a plan" in request.text
    request.say()
    assert "/approve" in issue.next_reply()
    issue.comment("/approve")

    request = agent.asks()
    assert "Carry out PLAN.md." in request.text
    issue.comment("/abort")
    request.call(agent.shell("touch made"))
    if agent.name == "codex":  # A model that will not end its turn is ended by the runner.
        for _ in range(2):
            agent.asks().call(agent.shell("touch made"))
        eventually(lambda: agent.process.poll() is not None, timeout=60)
        agent.model.requests.queue.clear()
    assert agent.ends() == 11
    assert not agent.made("made")

    issue.comment("/resume")
    agent.run_example()
    request = agent.asks()
    assert "Carry out PLAN.md." in request.text
    request.say()
    assert agent.ends() == 0
    assert issue.state["run"]["status"] == "done"


@both
def test_the_mcp_example_settings_connect_it(agent, issue):
    arguments = {"reason": "The schema looks odd"}
    if agent.name == "claude":
        agent.start("--mcp-config", EXAMPLES / "mcp/mcp.json", "--allowedTools", "mcp__steersman")
        agent.asks().call(("mcp__steersman__flag", arguments))
    else:
        with (agent.home / ".codex/config.toml").open("a") as settings:
            settings.write((EXAMPLES / "mcp/codex.toml").read_text())
        agent.start()
        agent.asks().call(("flag", arguments, "mcp__steersman"))
    assert "Flagging does not stop the work." in agent.asks().text
    assert "The schema looks odd" in issue.next_reply()
