"""docs/tutorial.md, followed from its first block to its last.

The server, its set-up, the worker and git are real. The sandbox stands in for GitHub, folders for its git hosting,
and a scripted agent for what npm would install. The clone's packages are those of this environment.
"""

import contextlib
import os
import pty
import re
import shlex
import shutil
import signal
import sys
from pathlib import Path

import pytest

import sandbox.agent
from sandbox import Sandbox
from steersman.acp.profiles import Claude
from tests.cli.setup.visiting import Browser, link
from tests.cli.shell import Shell, eventually
from tests.manual.pages import ROOT, blocks, page

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

YOU, REPOSITORY = "maya", "maya/shop"
TIMEOUT = 90


class Tutorial:
    def __init__(self):
        self.text = page("tutorial")
        self.unread = blocks(self.text)

    def next(self, language):
        found, text = self.unread.pop(0)
        assert found == language, text
        return text.strip()

    def says(self, words):
        assert f"**{words}**" in self.text
        return words


class Computer(Shell):
    def __init__(self, home, github):
        super().__init__(
            home,
            STEERSMAN_GITHUB_API_URL=github.environment()["STEERSMAN_GITHUB_API_URL"],
            # As in the tutorial, no webhook arrives and the server fetches. Here it does so more often.
            STEERSMAN_CATCH_UP_SECONDS="1",
            GIT_ALLOW_PROTOCOL="file",
            GIT_CONFIG_NOSYSTEM="1",
        )
        self.variables["PATH"] = f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"
        (home / ".gitconfig").write_text(
            f"[user]\nname = {YOU}\nemail = {YOU}@example.com\n[init]\ndefaultBranch = main\n"
            f'[url "{home}/hosted/"]\ninsteadOf = https://github.com/\n'
        )
        self._add_clone()
        self._add_npm()

    def _add_program(self, path, script):
        (file := self.home / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!/bin/sh -e\n{script}\n")
        file.chmod(0o755)

    def _add_clone(self):
        """Not the checkout itself, whose .env may name a real App."""
        self._add_program("steersman/script/bootstrap", "true")
        shutil.copy(ROOT / "script/server", self.home / "steersman/script")
        (self.home / "steersman/.venv").symlink_to(sys.prefix)

    def _add_npm(self):
        script = Path(__file__).with_name("tutorial_agent.py")
        agent = shlex.join([sys.executable, "-I", sandbox.agent.__file__, str(script)])
        self._add_program("package", f"exec {agent}")
        self._add_program(
            "bin/npm",
            f'test "$*" = "install --global --prefix $HOME/.local {Claude.package}"\n'
            f"mkdir -p ~/.local/bin\ncp ~/package ~/.local/bin/{Claude.usual_words[0]}",
        )

    def leave_running(self, commands, **options):
        return self.start("sh", "-ec", commands, **options)

    def enter(self, commands):
        terminal = self.leave_running(commands)
        assert terminal.wait(TIMEOUT) == 0, terminal.output
        return terminal.output

    def close(self):
        """Each terminal is a process group, of which the shell is only the first."""
        for terminal in reversed(self._started):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(terminal.pid, signal.SIGTERM)
            terminal.wait(TIMEOUT)
        eventually(lambda: not self.is_ready())


@pytest.fixture
def github():
    with Sandbox.start() as started:
        yield started


@pytest.fixture
def computer(tmp_path, github):
    made = Computer(tmp_path, github)
    yield made
    made.close()


def make_the_repository(tutorial, computer, github):
    origin = computer.home / f"hosted/{REPOSITORY}.git"
    computer.enter(shlex.join(["git", "init", "--bare", str(origin)]))
    github.add_user(YOU)
    github.add_repo(REPOSITORY, installed=False, collaborators={YOU: "admin"})
    github.set_origin(REPOSITORY, str(origin))
    computer.enter(tutorial.next("sh"))


def start_the_server(tutorial, computer):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"\n\n")
    server = computer.leave_running(tutorial.next("sh"), stdin=terminal)
    browser = Browser(link(server))
    os.close(keyboard)
    os.close(terminal)

    browser.choose(tutorial.says("Only me")).submit(login=YOU)
    assert tutorial.says("Who may steer?") in browser.text
    assert browser.submit().url.endswith("/installations/new")
    assert browser.submit(repo=REPOSITORY).status == 200
    eventually(computer.is_ready, lambda: server.output)


def start_the_worker(tutorial, computer):
    computer.enter(tutorial.next("sh"))
    written = (computer.home / "shop/steersman.toml").read_text()
    assert written.strip().endswith(tutorial.next("toml"))
    assert "\nbudget = 10\n" in written
    worker = computer.leave_running(tutorial.next("sh"))
    worker.expect(REPOSITORY)
    return worker


def test_the_tutorial_leads_to_a_merged_pull_request(computer, github):
    tutorial = Tutorial()
    make_the_repository(tutorial, computer, github)
    start_the_server(tutorial, computer)
    worker = start_the_worker(tutorial, computer)

    def comment():
        given = github.comment(issue, tutorial.next("markdown"), by=YOU)
        assert github.wait_for_reaction(given.id, content="rocket", timeout=TIMEOUT) == ["+1", "rocket"]

    def request_with(words):
        def find():
            return [
                each.body for each in github.replies(issue) if words in each.body and "/reject" in each.body
            ]

        return eventually(find, lambda: worker.output)[-1]

    title = re.search(r'with the title "(.+?)"', tutorial.text)[1]
    issue = github.add_issue(REPOSITORY, title=title, body=tutorial.next("markdown"), by=YOU)
    comment()
    assert tutorial.next("text") in request_with("Sort them")
    comment()
    assert "What changed" in request_with("Keep their order")
    comment()

    (pull,) = eventually(
        lambda: [each for each in github.pull_requests(REPOSITORY) if each.reviewers], lambda: worker.output
    )
    assert pull.reviewers == [YOU]
    github.review(pull.name, tutorial.next("markdown"), by=YOU, state="changes_requested")
    github.wait_for_replies(pull.name, containing=tutorial.next("text"), timeout=TIMEOUT)
    github.merge(pull.name, by=YOU)
    github.wait_for_replies(issue, containing="Done, and merged", timeout=TIMEOUT)

    assert "Ran 3 tests" in computer.enter(tutorial.next("sh"))
    assert "dict.fromkeys" in (computer.home / "shop/orders.py").read_text()
    assert tutorial.unread == []
