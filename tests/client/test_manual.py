"""The manual's first steps, taken from its pages as they stand."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def first_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


@pytest.fixture
def my_agent(shell):
    program = shell.folder / "my-agent"
    program.write_text('#!/bin/sh\necho "${1:-$STEERSMAN_PHASE}" >> ran\ncat >> told\n')
    program.chmod(0o755)
    shell.env["PATH"] += f":{shell.folder}"


@pytest.mark.usefixtures("my_agent")
def test_the_readmes_pipeline_is_gated_and_redone(shell, issue):
    (shell.folder / "steersman.toml").write_text(first_block("README.md", "toml"))
    runner = shell.start("run", issue)
    assert "/approve" in issue.next_reply()
    issue.comment("/redo plan keep v1")
    assert "/approve" in issue.next_reply()
    issue.comment("/approve")
    runner.ends(0)
    assert shell.ran == ["plan", "plan", "implement"]
    assert "keep v1" in shell.read("told")
    assert issue.state["title"] in shell.read("told")


@pytest.mark.skipif(not shutil.which("jq"), reason="The loop needs jq.")
@pytest.mark.usefixtures("my_agent")
def test_the_shell_loop_waits_out_a_pause_and_passes_guidance_on(shell, issue):
    issue.comment("/steer keep 100% of C:\\new $(touch hacked)")
    pause = issue.comment("/pause")
    loop = first_block("docs/client.md", "sh").replace("acme/api#42", issue.name)
    looping = shell.start("-c", loop, program="/bin/sh")
    assert pause.gets_its_rocket()
    assert shell.ran == []
    issue.comment("/resume")
    looping.ends(0)
    assert (shell.ran, issue.state["run"]["status"]) == (["plan", "implement"], "done")
    assert shell.read("told").count("keep 100% of C:\\new $(touch hacked)") == 2
