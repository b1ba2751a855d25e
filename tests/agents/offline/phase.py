"""A pipeline of one `agent` phase with a real agent, which has a home of its own and a scripted model."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import psutil

from tests.agents import programs
from tests.agents.offline.agent import BIN, CODEX_SETTINGS
from tests.agents.offline.model import Model
from tests.support.waiting import eventually

PIPELINE = """
allow = ["touch *", "./block", "./detach"]
ask_before = ["touch precious", "ls precious"]

[[phases]]
name = "build"
agent = "{name}"
prompt = "Build it."
gate = true
"""
SCRIPTS = {
    "block": "touch began; until [ -e go ]; do sleep 0.05; done; touch ended",
    "count": "echo >> counted",
    "detach": "setsid sleep 100 >/dev/null 2>&1 & sleep 100 & sleep 0.2; touch began; wait",
}


def _is_aside(request):
    return not request.body.get("tools") or "generate a very short title" in request.text


class Phase:
    def __init__(self, name, home, issue):
        self.name, self.home, self.issue, self.work = name, home, issue, home / "work"
        self.model, self.process, self.has_hooks = Model(_is_aside), None, name in ("claude", "codex")
        for folder in ("bin", "work", ".codex", ".gemini"):
            (home / folder).mkdir()
        for program in ("claude-agent-acp", "codex-acp", "gemini", "opencode"):
            (home / "bin" / program).symlink_to(programs.program(program))
        self.env = {
            "PATH": f"{home}/bin:{BIN}:{Path(shutil.which('node')).parent}:/usr/bin:/bin",
            "HOME": str(home),
            "STEERSMAN_URL": issue.stack.url,
            "STEERSMAN_TOKEN": issue.stack.token,
        } | getattr(self, f"_set_up_{name}")(self.model.url)
        subprocess.run(["git", "init", "-q"], cwd=self.work, env=self.env, check=True)
        (self.work / "steersman.toml").write_text(PIPELINE.format(name=name))
        for script, text in SCRIPTS.items():
            (self.work / script).write_text(f"#!/bin/sh\n{text}\n")
            (self.work / script).chmod(0o755)

    def _set_up_claude(self, url):
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return quiet | {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": url}

    def _set_up_codex(self, url):
        (self.home / ".codex/config.toml").write_text(CODEX_SETTINGS.format(url=url))
        return {"OPENAI_API_KEY": "dummy"}

    def _set_up_gemini(self, url):
        settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        (self.home / ".gemini/settings.json").write_text(json.dumps(settings))
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_MODEL": "gemini-2.5-pro"}

    def _set_up_opencode(self, url):
        provider = {"anthropic": {"options": {"baseURL": f"{url}/v1"}}}
        return {
            "ANTHROPIC_API_KEY": "dummy",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_CONFIG_CONTENT": json.dumps(
                {"model": "anthropic/claude-sonnet-4-5", "provider": provider}
            ),
        }

    def log_out(self):
        self.env = {name: value for name, value in self.env.items() if not name.endswith("_API_KEY")}
        (self.home / ".codex/config.toml").unlink(missing_ok=True)

    def install_hooks(self):
        """As a user may have done for their commands."""
        if self.has_hooks:
            subprocess.run(["steersman", "hook", "install", self.name], env=self.env, check=True)
        self._settings = self._read_settings()

    def _read_settings(self):
        files = [
            self.home / ".codex/config.toml",
            *self.home.glob(".claude/settings*"),
            *self.work.glob(".*/set*"),
        ]
        return {file: file.read_text() for file in files if file.exists()}

    def settings_are_untouched(self):
        return self._read_settings() == self._settings

    def start(self, *words, **variables):
        with (self.home / "log").open("a") as log:
            self.process = subprocess.Popen(
                ["steersman", *words],
                env=self.env | variables,
                cwd=self.work,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def run(self, **variables):
        self.start("run", self.issue.name, "--no-wait", **variables)

    @property
    def log(self):
        return (self.home / "log").read_text()

    def describe(self):
        waiting = [request.text[-1500:] for request in self.model.requests.queue]
        return "\n".join(
            [self.log, *waiting, *(log.read_text()[-1500:] for log in self.home.rglob("agent.log"))]
        )

    def _moves(self):
        eventually(
            lambda: not self.model.requests.empty() or self.process.poll() is not None, 90, self.describe
        )

    def asks(self):
        """Its next request to the model."""
        self._moves()
        assert not self.model.requests.empty(), self.describe()
        return self.model.requests.get()

    def ends(self):
        """The runner's exit status, which must come with no further request, and leave no process."""
        self._moves()
        assert self.model.requests.empty(), self.describe()
        assert self.processes() == []
        return self.process.returncode

    def processes(self):
        """Those that work in its home. The namespace hides all others."""
        found = psutil.process_iter(["cwd"])
        return [each for each in found if (each.info["cwd"] or "").startswith(f"{self.home}{os.sep}")]

    def made(self, name):
        return (self.work / name).exists()

    def makes(self, name):
        eventually(lambda: self.made(name), 60, self.describe)

    @property
    def count(self):
        return len((self.work / "counted").read_text()) if self.made("counted") else 0

    # Each agent's own tools.

    def shell(self, line, *, outside_sandbox=False):
        if self.name == "codex":
            escalated = {"sandbox_permissions": "require_escalated", "justification": "It needs the network."}
            return "exec_command", {"cmd": line, "yield_time_ms": 30_000} | (
                escalated if outside_sandbox else {}
            )
        tool = {"claude": "Bash", "gemini": "run_shell_command", "opencode": "bash"}[self.name]
        return tool, {"command": line, "description": f"Step {os.urandom(2).hex()}"}

    def write(self, name):
        if self.name == "codex":
            return self.shell(
                f"apply_patch <<'E'\n*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch\nE"
            )
        tool, field = {
            "claude": ("Write", "file_path"),
            "gemini": ("write_file", "file_path"),
            "opencode": ("write", "filePath"),
        }[self.name]
        return tool, {field: str(self.work / name), "content": "x"}

    def subagent(self, task):
        if self.name == "codex":
            return "spawn_agent", {"message": task}, "multi_agent_v1"
        return "Agent", {"description": "Look", "prompt": task, "subagent_type": "general-purpose"}

    def question(self, text, options):
        if self.name == "claude":
            labelled = [{"label": label, "description": f"Use {label}"} for label in options]
            asked = {"question": text, "header": "Choice", "options": labelled, "multiSelect": False}
            return "AskUserQuestion", {"questions": [asked]}
        given = {"question": text, "options": options}
        if self.name == "codex":
            return "ask_human", given, "mcp__steersman"
        return {"gemini": "mcp_steersman_ask_human", "opencode": "steersman_ask_human"}[self.name], given

    def close(self):
        if self.process:
            self.process.terminate()
            self.process.wait()
            print(self.log)
        self.model.shutdown()
        self.model.server_close()
