"""`agent` phases with the scripted agent, against the real stack. offline/phases.py has the real agents."""

import asyncio
import json
import os
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import sandbox
from steersman import Aborted, Client, Parked
from steersman.acp import connection, pilot
from steersman.acp.people import People
from steersman.errors import BadInput, SteersmanError
from steersman.runner.drive import drive
from steersman.runner.pipeline import load
from steersman.runner.runner import Runner
from steersman.values import Checkpoint
from tests.agents.deciding import approve, reject, request
from tests.support.waiting import eventually

SCRIPTED = [sys.executable, "-I", str(Path(sandbox.__file__).with_name("agent.py"))]
LOG_PROMPTS = "import json; open('../prompts', 'a').write(json.dumps(prompt) + '\\n')\n"
BLOCKS = "touch began; until [ -e go ]; do sleep 0.05; done; touch ended"


class Job:
    """What a worker does with the issue, in this process, so that the SDK is loaded only once."""

    def __init__(self, issue, home):
        self.issue, self.home, self.work, self.said = issue, home, home / "work", []
        self.threads, self.runner = ThreadPoolExecutor(1), None

    def pipeline(self, script="", *, top="", phase="", agent=None):
        (self.home / "script.py").write_text(LOG_PROMPTS + textwrap.dedent(script))
        words = json.dumps(agent or [*SCRIPTED, str(self.home / "script.py")])
        text = f"{top}\n[[phases]]\nname = 'build'\nagent = {words}\nprompt = 'Build it.'\n{phase}"
        (self.home / "steersman.toml").write_text(text)
        return load(self.home / "steersman.toml")

    def start(self, *script, **keys):
        if script or keys:
            self.loaded = self.pipeline(*script, **keys)
        self.runner = Runner(wait=False, resident=False, lease=60, kill_on_abort=False, say=self.said.append)
        self.driving = self.threads.submit(drive, self.runner, self.loaded, self.issue.name)
        return self

    def ends(self):
        self.driving.result(60)

    def stops(self, kind, reason):
        with pytest.raises(kind) as stop:
            self.ends()
        assert stop.value.reason == reason, self.said
        assert self.processes() == []

    def escalates(self):
        self.stops(Parked, "escalation")
        return self.issue.next_reply()

    def processes(self):
        found = psutil.process_iter(["cwd", "cmdline"])
        return [each for each in found if each.info["cwd"] == str(self.work) and each.pid != os.getpid()]

    @property
    def prompts(self):
        log = self.home / "prompts"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def made(self, name):
        return (self.work / name).exists()

    def makes(self, name):
        eventually(lambda: self.made(name), describe=lambda: self.said)

    def touch(self, name):
        (self.work / name).touch()


@pytest.fixture
def job(issue, tmp_path, monkeypatch):
    made = Job(issue, tmp_path)
    made.work.mkdir()
    monkeypatch.chdir(made.work)
    monkeypatch.setenv("STEERSMAN_URL", issue.stack.url)
    monkeypatch.setenv("STEERSMAN_TOKEN", issue.stack.token)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    yield made
    if made.runner:
        made.runner.stopping.set()
    made.threads.shutdown()


@pytest.fixture
def parks_at_once(monkeypatch):
    monkeypatch.setenv("STEERSMAN_PARK_AFTER", "0")


@pytest.mark.main_path
def test_its_final_message_cost_and_activity_are_reported(job, issue):
    issue.comment("/steer use postgres")
    script = """
        say("Looking.")
        run("echo all green")
        write("src/a.py", "a = 1")
        spend(0.25)
        spend(0.5)
        say("The plan is short.")
    """
    job.start(script, top="allow = ['echo *']", phase="gate = true").stops(Parked, "gate")

    gate = issue.next_reply()
    assert "The plan is short." in gate
    assert "Looking." not in gate
    assert issue.state["run"]["spent"] == 0.75
    assert job.made("src/a.py")
    assert "> echo all green\\nall green" in json.dumps(issue.call("GET", "activity").json)
    [prompt] = job.prompts
    assert prompt.startswith("Build it.")
    assert prompt.count("use postgres") == 1
    assert issue.state["title"] and issue.state["title"] in prompt


def test_the_runner_prints_its_words_in_whole_lines_that_name_the_issue(job, issue, capfd):
    job.start("say('One.'); run('echo two', ask=False); say('Three\\nand four.')").ends()

    printed = [line for line in capfd.readouterr().out.splitlines() if line]
    assert printed == [f"{issue} | {line}" for line in ("One.", "> echo two", "two", "Three", "and four.")]


@pytest.mark.main_path
def test_guidance_reaches_an_agent_that_is_thinking(job, issue):
    job.start("if len(prompts) == 1: run('touch began', ask=False); think(100)").makes("began")
    issue.comment("/steer use postgres")
    job.ends()
    assert "use postgres" in job.prompts[1]
    assert "Build it." in job.prompts[1]


def test_guidance_lets_a_running_tool_end(job, issue):
    job.start(f"if len(prompts) == 1: run({BLOCKS!r}, ask=False); run('touch next')", top="allow = ['*']")
    job.makes("began")
    assert issue.comment("/steer use postgres").gets_its_rocket()
    job.touch("go")
    job.ends()
    assert (job.made("ended"), job.made("next")) == (True, False)
    assert ["use postgres" in prompt for prompt in job.prompts] == [False, True]


def test_a_pause_holds_it_until_the_resume(job, issue):
    job.start("if len(prompts) == 1: run('touch began', ask=False); think(100)").makes("began")
    assert issue.comment("/pause").gets_its_rocket()
    issue.stack.next_second()
    assert len(job.prompts) == 1
    issue.comment("/resume")
    job.ends()
    assert len(job.prompts) == 2


@pytest.mark.usefixtures("parks_at_once")
def test_a_long_pause_frees_the_job_and_the_conversation_goes_on_later(job, issue):
    script = """
        spend(1)
        if len(prompts) == 1:
            run("touch began", ask=False)
            think(100)
    """
    job.start(script).makes("began")
    issue.comment("/pause")
    job.stops(Parked, "paused")
    issue.comment("/resume")
    job.start().ends()
    assert "was stopped, and now goes on" in job.prompts[1]
    assert issue.state["run"]["spent"] == 2


def test_an_abort_ends_all_that_it_started_without_waiting_for_a_heartbeat(job, issue, monkeypatch):
    monkeypatch.setattr("steersman.runner.lease.Lease._keep", lambda lease: None)
    monkeypatch.setattr(pilot, "HEAR_OUT", 0.1)
    job.start("run('setsid sleep 100 >/dev/null 2>&1 & touch began; sleep 100', ask=False)").makes("began")
    issue.comment("/abort")
    job.stops(Aborted, "operator-abort")


def test_a_redo_stops_it_and_the_same_conversation_gets_the_note(job, issue):
    job.start("if len(prompts) == 1: run('touch began', ask=False); think(100)").makes("began")
    issue.comment("/redo build keep the old API")
    job.ends()
    assert "come round again" in job.prompts[1]
    assert "keep the old API" in job.prompts[1]


def test_one_yes_allows_a_command_once(job, issue):
    job.start("for _ in 1, 2: run('echo x >> log'); open('../chosen', 'w').write(memory['chosen'])")
    first, comment = request(issue)
    assert "echo x >> log" in comment
    assert not job.made("log")
    approve(issue, first)
    job.makes("log")
    second, _ = request(issue)
    assert second != first
    assert (job.work / "log").read_text() == "x\n"
    assert (job.home / "chosen").read_text() == "allow_once"


def test_a_refusal_ends_the_turn_and_its_reason_opens_the_next(job, issue):
    job.start("if len(prompts) == 1: run('touch made'); run('touch after', ask=False)")
    reject(issue, request(issue)[0], "not on a Friday")
    job.ends()
    assert not (job.made("made") or job.made("after"))
    assert "has refused" in job.prompts[1]
    assert "from operator @maya]\nnot on a Friday" in job.prompts[1]


@pytest.mark.usefixtures("parks_at_once")
def test_a_moment_of_syncing_parks_no_agent(job, monkeypatch):
    awaited, hear, looks = pilot.Pilot._awaited, People._next, []

    async def syncing_until_it_has_looked_twice(people, last=None):
        if last is None and not looks:
            return Checkpoint({"action": "hold", "reason": "syncing", "guidance": ""})
        while looks.count("syncing") < 2:
            await asyncio.sleep(0.01)
        return await hear(people, None if last and last.reason == "syncing" else last)

    def look(self):
        if found := awaited(self):
            looks.append(found)
        return found

    monkeypatch.setattr(People, "_next", syncing_until_it_has_looked_twice)
    monkeypatch.setattr(pilot.Pilot, "_awaited", look)
    job.start("say('Done.')").ends()
    assert not [line for line in job.said if "unfinished" in str(line)]


@pytest.mark.usefixtures("parks_at_once")
def test_a_command_approved_while_it_was_parked_is_allowed_once(job, issue):
    job.start("run('echo x >> log'); run('echo x >> log')").stops(Parked, "action")
    approve(issue, request(issue)[0])
    job.start().stops(Parked, "action")
    assert "has approved" in job.prompts[1]
    assert (job.work / "log").read_text() == "x\n"

    reject(issue, request(issue)[0], "once is enough")
    job.start("say('Very well.')").ends()
    assert "has refused" in job.prompts[2]
    assert "once is enough" in job.prompts[2]
    assert "has approved" not in job.prompts[2]


@pytest.mark.parametrize(
    ("call", "shown"),
    [
        pytest.param("run('ls && touch made')", "ls && touch made", id="a second command"),
        pytest.param("run('ls secrets')", "ls secrets", id="ask_before over allow"),
        pytest.param("tool(str, kind='execute', title='ls')", "ls", id="no command to match"),
        pytest.param(
            "tool(str, kind='execute', rawInput={'command': 'ls', 'cwd': '/'})", "/", id="elsewhere"
        ),
        pytest.param("tool(str, kind='execute', title='steersman: flag')", "flag", id="a title like ours"),
        pytest.param("write('../made', 'x')", "made", id="an edit outside"),
        pytest.param("write('link/made', 'x')", "link/made", id="an edit through a link"),
        pytest.param("write('.git/config', 'x')", ".git/config", id="an edit to git's settings"),
        pytest.param("write('.Claude/settings.json', 'x')", "settings.json", id="an edit to its permissions"),
        pytest.param("tool(str, kind='edit', title='Tidy up')", "Tidy up", id="an edit with no path"),
    ],
)
def test_what_is_not_routine_asks(job, issue, call, shown):
    (job.work / "link").symlink_to(job.home)
    job.start(call, top="allow = ['ls*']\nask_before = ['ls secret*']")
    assert shown in request(issue)[1]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        ("run('touch made ' + 'x ' * 5000)", "too long to show"),
        ("run('touch made https://a:x&reboot&@b')", "neither shown nor masked"),
        ("tool(str, options=[{'optionId': 'a', 'name': 'Yes', 'kind': 'allow_always'}])", "for only once"),
    ],
)
def test_what_nobody_could_approve_is_turned_back(job, call, told):
    job.start(f"if len(prompts) == 1: {call}").ends()
    assert told in job.prompts[1]
    assert not job.made("made")


def test_an_agent_that_keeps_asking_for_what_nobody_could_approve_escalates(job, issue):
    said = job.start("run('touch made ' + 'x ' * 5000)").escalates()
    assert "cannot be put to a person" in said and "too long to show" in said
    assert len(job.prompts) == 11
    assert "too long to show" in job.runner.client.activity(issue.name).text


def test_an_option_that_would_be_masked_is_turned_back(job, monkeypatch):
    monkeypatch.setenv("SECRET_KEY", "staging")
    job.start("if len(prompts) == 1: ask('Deploy where?', ['staging', 'production'])").ends()
    assert "cannot hold a secret, as in: ${SECRET_KEY}" in job.prompts[1]


def test_its_question_is_answered_on_the_issue(job, issue):
    job.start("if len(prompts) == 1: open('../picked', 'w').write(ask('Which database?', ['pg', 'sqlite']))")
    assert "Which database?" in issue.next_reply()
    issue.comment("/answer 2")
    job.ends()
    assert (job.home / "picked").read_text() == "sqlite"


@pytest.mark.usefixtures("parks_at_once")
def test_an_open_question_frees_the_job(job, issue):
    job.start("if len(prompts) == 1: ask('Which database?', ['pg', 'sqlite'])").stops(Parked, "question")
    issue.next_reply()
    issue.comment("/answer 2")
    job.start().ends()
    assert "]\nsqlite\n[END" in job.prompts[1]


def test_waiting_for_a_person_does_not_count_towards_the_timeout(job, issue):
    job.start("if len(prompts) == 1: run('touch made')\nthink(100)", phase="timeout = '3s'")
    id_, _ = request(issue)
    time.sleep(3)
    approve(issue, id_)
    assert "ran past its timeout of 3s" in job.escalates()
    assert job.made("made")


def test_an_agent_has_a_timeout_unless_the_file_lifts_it(job):
    given = ("", "timeout = '3h'", "timeout = 'forever'")
    assert [job.pipeline(phase=each).ways["build"].timeout for each in given] == [3600, 10_800, float("inf")]


def test_an_agent_that_has_used_up_the_budget_gets_no_further_turn_until_more_is_approved(job, issue):
    script = "spend(0.6)\nsay('Built.' if len(prompts) == 3 else '')"
    first = "budget = 1\n[[phases]]\nname = 'plan'\ncommand = 'steersman report --cost 0.5'"
    job.start(script, top=first).stops(Parked, "budget")
    assert (len(job.prompts), issue.state["run"]["budget_left"]) == (1, 0)

    approve(issue, issue.queue[0]["id"])
    assert issue.state["run"]["budget_left"] == 1
    job.start().ends()
    assert issue.state["run"]["spent"] == pytest.approx(2.3)


def test_a_budget_that_cannot_bind_is_said_to(job, issue):
    job.start("say('Done.')", top="budget = 5").ends()
    assert "reports no cost" in issue.next_reply()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("stop('refusal')", "refused to go on"),
        ("stop('max_tokens')", "limit of tokens"),
        ("stop('max_turn_requests')", "limit of requests"),
        ("stop('cancelled')", "cancelled its own turn"),
        ("say('')", "without a word"),
        ("stop('bored')", "not the Agent Client Protocol"),
        ("raise OSError(28, 'No space left on device')", "No space left on device"),
        ("error = Exception('Log in'); error.code = -32000; raise error", "is not logged in"),
        ("import os; os.write(2, b'TypeError: x is null\\nNode.js v24'); os._exit(3)", "status 3, saying"),
        ("import os; os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("while True: print('Loading')", "not the Agent Client Protocol"),
        ("think(100)", "no sign of life"),
    ],
)
def test_a_turn_that_goes_wrong_escalates_with_its_cause_and_the_work_is_kept(
    job, script, cause, monkeypatch
):
    monkeypatch.setattr(pilot, "LONGEST_SILENCE", 1 if "think" in script else 60)
    assert cause in job.start(f"write('made', '')\n{script}").escalates()
    assert job.made("made")


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (["no-such-agent"], "is not on the PATH"),
        (["/no/such/agent"], "No such file"),
        (["sh", "-c", "echo 'Usage: agent FILE'"], "Usage: agent FILE"),
        (["sh", "-c", "echo 'Press Enter'; sleep 100"], "Press Enter"),
        (["sleep", "100"], "did not answer within"),
        (
            ["sh", "-c", """read _; echo '{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":2}}'; cat"""],
            "version 2",
        ),
    ],
)
def test_an_agent_that_cannot_start_is_named_by_the_check_and_by_an_escalation(
    job, agent, cause, monkeypatch
):
    monkeypatch.setattr(connection, "LONGEST_START", 1 if "sleep" in str(agent) else 60)
    with pytest.raises(SteersmanError, match=cause):
        job.pipeline(agent=agent).ways["build"].check()
    assert cause in job.start(agent=agent).escalates()


def test_the_check_too_starts_an_agent_without_github_credentials(job, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "secret")
    with pytest.raises(SteersmanError, match="token=none"):
        job.pipeline(agent=["sh", "-c", "echo token=${GH_TOKEN-none} >&2; exit 1"]).ways["build"].check()


def test_a_line_of_logging_between_messages_does_no_harm(job):
    job.start("print('debug: hello', flush=True); say('Done.')").ends()


@pytest.mark.usefixtures("parks_at_once")
def test_a_conversation_that_cannot_be_resumed_escalates_and_then_begins_anew(job, issue):
    job.start(
        "if len(prompts) == 1 and 'sqlite' not in prompt: write('made', ''); ask('Which?', ['pg', 'sqlite'])"
    )
    job.stops(Parked, "question")
    issue.next_reply()
    for saved in job.home.glob("state/steersman/scripted-agent/*"):
        saved.unlink()
    issue.comment("/answer 2")
    assert "could not resume its conversation" in job.start().escalates()
    issue.comment("/resume")
    job.start().ends()
    assert job.prompts[1].startswith("Build it.")
    assert job.made("made")


@pytest.mark.parametrize("full", ["conversations", "state"])
def test_a_full_disk_escalates(job, issue, full, monkeypatch):
    write = Path.write_text
    monkeypatch.setattr(
        Path, "write_text", lambda path, text: write(Path("/dev/full") if full in path.parts else path, text)
    )
    with pytest.raises(SteersmanError):
        job.start("say('Hello'); think(100)").ends()
    assert "No space left on device" in issue.next_reply()
    assert issue.state["waiting"]["reason"] == "escalation"


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        ({"agent": "clade"}, "Write one of claude, codex, gemini, opencode"),
        ({"agent": "qwen --acp"}, r'\["qwen", "--acp"\]'),
        ({"phase": "command = 'make'"}, "takes no `command`"),
        ({"phase": "timeout = 'soon'"}, '"30m"'),
        ({"top": "allow = ['make && make test']"}, "Give each command its own"),
        ({"top": "ask_before = ['']"}, "not empty"),
    ],
)
def test_a_mistake_in_the_file_names_its_fix(job, keys, fix):
    with pytest.raises(BadInput, match=fix):
        job.pipeline(**keys)


@pytest.mark.parametrize(
    ("agent", "kind"),
    [
        (" Claude", "Claude"),
        (["npx", "-y", "@agentclientprotocol/claude-agent-acp@0.117.1"], "Claude"),
        (["/opt/bin/gemini", "--acp", "--model", "x"], "Gemini"),
        (["npx", "opencode-ai", "acp"], "OpenCode"),
        (["qwen", "--acp"], "Profile"),
    ],
)
def test_a_known_agent_is_recognised_however_it_is_started(job, agent, kind):
    assert type(job.pipeline(agent=agent).ways["build"].profile).__name__ == kind


def test_a_checkpoint_can_wait_for_any_change(issue):
    client = Client(issue.stack.url, issue.transition()["token"])
    seen = client.checkpoint(issue.name, guidance="all")
    assert client.checkpoint(issue.name, guidance="all", after=seen, wait=0.2) == seen
    for comment, action in (("/steer use postgres", "continue"), ("/pause", "hold"), ("/abort", "stop")):
        issue.post(comment)
        before = seen
        while seen == before or seen.reason == "syncing":
            seen = client.checkpoint(issue.name, guidance="all", after=seen, wait=30)
        assert seen.action == action
        assert ("use postgres" in seen.guidance) == (action == "continue")
