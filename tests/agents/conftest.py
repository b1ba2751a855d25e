import json
import subprocess
import sys
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent


@pytest.fixture
def step(issue, tmp_path):
    """The variables that a command in an open step is given."""
    return {
        "PATH": f"{BIN}:/usr/bin:/bin",
        "HOME": str(tmp_path),
        "STEERSMAN_URL": issue.stack.url,
        "STEERSMAN_ISSUE": issue.name,
        "STEERSMAN_TOKEN": issue.transition()["token"],
    }


class Hook:
    def __init__(self, agent, env):
        self.agent, self.env = agent, env

    def start(self, event="PreToolUse", *, hold=0, **fields):
        fields = {
            "hook_event_name": event,
            "session_id": "s1",
            "tool_name": "Bash",
            "tool_input": {},
        } | fields
        process = subprocess.Popen(
            [BIN / "steersman", "hook", self.agent, "--hold", str(hold)],
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        with process.stdin:
            process.stdin.write(json.dumps(fields).encode())
        return process

    @staticmethod
    def output(process):
        """With `hookSpecificOutput` flattened."""
        with process:
            printed = json.loads(process.stdout.read() or "{}")
        assert process.returncode == 0
        return printed.pop("hookSpecificOutput", {}) | printed

    def __call__(self, *event, **fields):
        return self.output(self.start(*event, **fields))

    def after_tools(self, **fields):
        event = {"claude": "PostToolBatch", "codex": "PostToolUse"}[self.agent]
        return self(event, **fields).get("additionalContext", "")


@pytest.fixture(params=["claude", "codex"])
def hook(request, step):
    return Hook(request.param, step)
