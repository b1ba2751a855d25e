"""GitHub's published descriptions and sample payloads, installed from npm on first use."""

import fcntl
import shutil
import subprocess
from functools import cache
from pathlib import Path

CONTRACT = Path(__file__).parents[1] / "contract"
MODULES = CONTRACT / "node_modules"


@cache
def _install() -> None:
    lock, stamp = CONTRACT / "package-lock.json", MODULES / ".installed"
    with lock.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # parallel test workers take turns
        wanted = held.read()
        if stamp.exists() and stamp.read_text() == wanted:
            return
        if not shutil.which("npm"):
            raise RuntimeError(
                "The contract tests need npm. Install Node.js, or leave them out: -m 'not slow'."
            )
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=CONTRACT, check=True)
        stamp.write_text(wanted)


def package(name: str) -> Path:
    _install()
    return MODULES / name


def rest_description() -> Path:
    return package("@octokit/openapi") / "generated/api.github.com.json"


def webhook_description() -> Path:
    return package("@octokit/openapi-webhooks") / "generated/api.github.com.json"


def webhook_examples() -> Path:
    """A JSON list of events, each with a `name` and its `examples`."""
    return package("@octokit/webhooks-examples") / "api.github.com/index.json"
