"""The server as a user installs it, run outside the checkout and beside an `app` package of theirs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from app.cli.private_store import find_program

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

CHECKOUT = Path(__file__).parents[2]
UV = (sys.executable, "-m", "uv")


def run(*words, cwd, status=0, **options):
    result = subprocess.run(
        words, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def from_a_wheel(folder):
    # By way of the source distribution, as a release is built.
    run(*UV, "build", "--python", sys.executable, "--out-dir", folder / "dist", cwd=CHECKOUT)
    (wheel,) = folder.glob("dist/*.whl")
    return wheel.as_uri()


def from_a_git_url(folder):
    """A repository of the working tree, so that uncommitted work is what gets tested."""
    ignored = [line.strip("/") for line in (CHECKOUT / ".gitignore").read_text().split()]
    source = shutil.copytree(CHECKOUT, folder / "source", ignore=shutil.ignore_patterns(".git", *ignored))
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for words in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        run(*git, *words, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("source", [from_a_wheel, from_a_git_url])
def test_the_installed_server_runs_the_demo_and_the_doctor(tmp_path, source, new_stack):
    home, programs = tmp_path / "home", tmp_path / "env/bin"
    (home / "app").mkdir(parents=True)
    (home / "app/__init__.py").write_text("raise SystemExit('the user\\'s own app was imported')")
    run(*UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    # As the docs install it: with no constraints file, so with the newest libraries that pyproject.toml allows.
    wanted = f"steersman-server[channels,acp] @ {source(tmp_path)}"
    run(*UV, "pip", "install", "--python", programs / "python", wanted, cwd=tmp_path)
    store = Path(find_program())
    (programs / store.name).symlink_to(store)
    user = {"cwd": home, "env": {"PATH": os.defpath, "HOME": str(home)}}

    demo = run(programs / "steersman-server", "demo", **user)

    assert "step 2: plan" in demo and "opens pull request" in demo
    assert "queue" in run(programs / "steersman", "--help", **user)
    # Listing the commands imports each of them, with only the declared dependencies at hand.
    assert "restore" in run(programs / "steersman-server", "--help", **user)
    user["env"] |= new_stack().github.environment()
    assert "has all of app.yml's" in run(programs / "steersman-server", "doctor", status=1, **user)
