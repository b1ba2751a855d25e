"""A real agent program with a home of its own, and nothing of the developer's environment."""

import shlex
import subprocess
import sys
from pathlib import Path

from tests.agents import programs
from tests.agents.offline.model import Model
from tests.support.waiting import eventually

BIN = Path(sys.executable).parent
EXAMPLES = programs.HERE.parents[1] / "examples"
CODEX_SETTINGS = """
model = "scripted"
model_provider = "scripted"
model_auto_compact_token_limit = 100000
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
"""


class Agent:
    def __init__(self, name, home, issue):
        self.name, self.home, self.issue = name, home, issue
        self.model, self.process, self.work = Model(), None, home / "work"
        self.env = {"PATH": f"{home}/bin:{BIN}:/usr/bin:/bin", "HOME": str(home)}
        for folder in ("bin", "work", ".codex"):
            (home / folder).mkdir()
        subprocess.run(["git", "init", "-q"], cwd=self.work, env=self.env, check=True)
        if name == "claude":
            self.env |= {
                "ANTHROPIC_API_KEY": "dummy",
                "ANTHROPIC_BASE_URL": self.model.url,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            }
        else:
            self.env["OPENAI_API_KEY"] = "dummy"
            (home / ".codex/config.toml").write_text(CODEX_SETTINGS.format(url=self.model.url))
        self.put_on_path(trusted=True)
        self.install()

    def put_on_path(self, *, trusted):
        # Codex's switch for automation takes the place of a person's /hooks.
        trust = "--dangerously-bypass-hook-trust" if trusted and self.name == "codex" else ""
        script = self.home / "bin" / self.name
        script.write_text(f'#!/bin/sh\nexec {shlex.quote(str(programs.program(self.name)))} "$@" {trust}\n')
        script.chmod(0o755)

    def install(self, *options):
        subprocess.run(["steersman", "hook", "install", self.name, *options], env=self.env, check=True)

    @property
    def settings(self):
        return self.home / {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}[self.name]

    def _start(self, command, **variables):
        with (self.home / "log").open("w") as log:
            self.process = subprocess.Popen(
                command,
                env=self.env | {"STEERSMAN_URL": self.issue.stack.url} | variables,
                cwd=self.work,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def start(self, *options, **variables):
        """The program alone, in a step that the test holds."""
        words = {"claude": "-p Work. --permission-mode acceptEdits", "codex": "exec -s workspace-write Work."}
        step = {"STEERSMAN_ISSUE": self.issue.name, "STEERSMAN_TOKEN": self.issue.transition()["token"]}
        self._start([self.name, *words[self.name].split(), *options], **step | variables)

    def run_example(self):
        file = EXAMPLES / {"claude": "claude-code", "codex": "codex"}[self.name] / "steersman.toml"
        self._start(
            ["steersman", "run", self.issue.name, "--file", file], STEERSMAN_TOKEN=self.issue.stack.token
        )

    @property
    def log(self):
        return (self.home / "log").read_text()

    def _moves(self):
        eventually(lambda: not self.model.requests.empty() or self.process.poll() is not None, timeout=60)

    def asks(self):
        """Its next request to the model."""
        self._moves()
        assert not self.model.requests.empty(), self.log
        return self.model.requests.get()

    def ends(self):
        """Its exit status, which must come with no further request."""
        self._moves()
        assert self.model.requests.empty(), self.model.requests.get().text[-2000:]
        return self.process.returncode

    def shell(self, line):
        if self.name == "claude":
            return "Bash", {"command": line}
        return "exec_command", {"cmd": line, "yield_time_ms": 30_000}

    def made(self, name):
        return (self.work / name).exists()

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            print(self.log)
        self.model.shutdown()
        self.model.server_close()
