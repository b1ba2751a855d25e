"""Runs the cases in offline/ where there is only loopback. The stack and the model start in there too."""

import os
import subprocess
import sys

import pytest

from tests.agents import programs
from tests.support import npm


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("file", "agent"),
    [
        *(("cases", agent) for agent in ("claude", "codex")),
        *(("phases", agent) for agent in ("claude", "codex", "gemini", "opencode")),
        ("story", "claude"),
    ],
)
def test_the_real_program_is_steered(file, agent, tmp_path_factory):
    if why := programs.why_no_namespace():
        pytest.skip(f"This machine cannot make a network namespace with only loopback: {why}")
    npm.install(programs.HERE)
    home = tmp_path_factory.mktemp("net")
    cases = [sys.executable, "-m", "pytest", programs.HERE / f"offline/{file}.py", "-k", agent, "-q"]
    ran = subprocess.run(
        [*programs.UNSHARE, *cases, f"--basetemp={home}/t", "-p", "no:cacheprovider"],
        cwd=programs.HERE.parents[1],
        env={"PATH": os.environ["PATH"], "HOME": str(home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stdout
