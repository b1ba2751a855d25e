"""Packages from npm, installed on first use: among them, GitHub's published descriptions and sample payloads."""

import fcntl
import shutil
import subprocess
from functools import cache
from pathlib import Path

CONTRACT = Path(__file__).parents[1] / "contract"


@cache
def install(folder: Path) -> Path:
    """What the folder's lock file names, with no install script run. Returns its `node_modules`."""
    modules = folder / "node_modules"
    stamp = modules / ".installed"
    with (folder / "package-lock.json").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # parallel test workers take turns
        wanted = lock.read()
        if not (stamp.exists() and stamp.read_text() == wanted):
            assert shutil.which("npm"), "This test needs npm. Install Node.js, or pass -m 'not slow'."
            subprocess.run(
                ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=folder, check=True
            )
            stamp.write_text(wanted)
    return modules


def package(name: str) -> Path:
    return install(CONTRACT) / name


def rest_description() -> Path:
    return package("@octokit/openapi") / "generated/api.github.com.json"


def webhook_description() -> Path:
    return package("@octokit/openapi-webhooks") / "generated/api.github.com.json"


def webhook_examples() -> Path:
    """A JSON list of events, each with a `name` and its `examples`."""
    return package("@octokit/webhooks-examples") / "api.github.com/index.json"
