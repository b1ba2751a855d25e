"""The runner dies, or the disk fills, at the worst moments."""

import shutil
from pathlib import Path

import pytest

from tests.support.waiting import eventually


def with_git_that(project, command, does):
    """A PATH on which that git command, once the file `armed` exists, does something else, once."""
    (folder := project.home / "bin").mkdir()
    (folder / "git").write_text(
        f'#!/bin/sh\ngit() {{ {shutil.which("git")} "$@"; }}\n'
        f'case " $* " in *" {command} "*) if rm ~/armed 2>/dev/null; then {does}; fi;; esac\ngit "$@"\n'
    )
    (folder / "git").chmod(0o755)
    return f"{folder}:{project.shell.env['PATH']}"


@pytest.mark.parametrize("command", ["add", "commit-tree", "update-ref", "symbolic-ref", "push"])
def test_a_crash_in_mid_commit_repeats_no_work_and_loses_none(project, shell, command):
    leaves_a_lock = f"touch {project.checkout}/.git/worktrees/{project.number}/index.lock"
    path = with_git_that(project, command, f'git "$@"; {leaves_a_lock}; kill -9 $PPID; exit')
    project.pipeline(build="echo x >> work; steersman report --summary Done; touch ~/armed")
    project.run(-9, PATH=path)
    project.run()
    assert (shell.ran, project.subjects, project.read("work")) == (["build"], ["build: Done"], "x")
    assert project.workspaces == []


@pytest.mark.parametrize("command", ["worktree", "read-tree"])
def test_a_crash_while_the_workspace_is_made_is_mended(project, shell, command):
    path = with_git_that(project, command, 'git "$@"; rm -f doomed.none; kill -9 $PPID; exit')
    project.pipeline(build="touch work")
    shell.touch("armed")
    project.run(-9, PATH=path)
    project.run()
    assert project.files() == {"code", "doomed", "work"}


def test_a_crash_in_mid_undo_is_mended(project, shell):
    path = with_git_that(project, "read-tree", "rm a; kill -9 $PPID; exit")
    project.pipeline(plan="ls > ~/seen", build=("touch a b", "gate = true"))
    project.run(10)
    project.issue.comment("/redo plan")
    shell.touch("armed")
    project.run(-9, PATH=path)
    project.run(10)
    assert shell.read("seen").split() == ["code", "doomed"]
    assert project.subjects == ["build: step 2", "Undo build, to go back to plan", "build: step 4"]


def test_a_set_up_that_outlives_its_runner_does_not_pass_for_the_step(project, shell):
    project.pipeline(
        "setup = 'trap \"\" TERM; echo > ~/began; until [ -e ~/go ]; do sleep 0.02; done'", build=""
    )
    running = project.start()
    shell.waits_for("began")
    running.send_signal(19)
    shell.touch("go")
    eventually(lambda: list(project.home.glob(".local/state/steersman/*/attempt/status")))
    running.kill()
    running.wait()
    project.run()
    assert shell.ran == ["build"]


def test_a_failed_set_up_escalates_and_runs_again(project, shell):
    project.pipeline("setup = 'touch junk; test -e ~/mended'", build="touch work")
    project.run(10)
    assert "could not start, as `setup` exited with status 1" in project.escalation()
    shell.touch("mended")
    project.resume()
    project.run()
    assert (shell.ran, project.files()) == (["build"], {"code", "doomed", "work"})


def test_a_deleted_workspace_is_made_again_with_its_unpushed_commits(project):
    project.hook("exit 1")
    project.pipeline(build="touch work")
    project.run(10)
    shutil.rmtree(project.workspaces[0])
    project.hook("")
    project.resume()
    project.run()
    assert project.subjects == ["build: step 1"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It stands in for the disk.")
def test_a_full_disk_escalates_and_the_work_is_kept(project, shell):
    project.pipeline(build=f"touch work; [ -e ~/room ] || ln -s /dev/full ../{project.number}.draft")
    project.run(1)
    assert "disk is full" in project.escalation()
    project.workspaces[0].with_suffix(".draft").unlink()
    shell.touch("room")
    project.resume()
    project.run()
    assert (shell.ran, "work" in project.files()) == (["build"], True)
