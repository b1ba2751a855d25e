"""The real agents from npm, and the network namespace outside which they are never started."""

import fcntl
import socket
import struct
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
MODULES = HERE / "node_modules"
# With its own process namespace, nothing outlives a test that is killed.
UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
_PROGRAMS = {
    "claude": "@anthropic-ai/claude-code-linux-*/claude",
    "codex": "@openai/codex-linux-*/vendor/*/bin/codex",
    "claude-agent-acp": ".bin/claude-agent-acp",
    "codex-acp": ".bin/codex-acp",
    "gemini": ".bin/gemini",
    "opencode": "opencode-linux-*/bin/opencode",
}


def why_no_namespace():
    try:
        tried = subprocess.run(
            [*UNSHARE, "cat", "/proc/net/dev"], capture_output=True, text=True, check=False
        )
    except OSError as error:
        return str(error)
    if tried.returncode:
        return tried.stderr.strip()
    return "a new one has more than loopback" if tried.stdout.count(":") > 1 else None


def _require_isolation():
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "Run these through tests/agents/test_real_programs.py, which isolates them."


def raise_loopback():
    _require_isolation()
    set_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def program(name):
    _require_isolation()
    return min(MODULES.glob(_PROGRAMS[name]), key=lambda path: len(str(path)))
