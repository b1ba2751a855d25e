"""The branch only moves forward: real git, a real bare origin, and the real stack."""

import shutil

import pytest

from tests.support.waiting import eventually

GATE = "gate = true"


def test_each_step_that_changes_files_is_pushed_and_the_users_checkout_is_left_alone(project, shell):
    (project.checkout / "code").write_text("half done")
    (project.checkout / "notes").write_text("mine")
    project.git("add", "code", cwd=project.checkout)
    project.pushes("touch fresh", to="trunk")
    before = project.git("status", "--porcelain=v2", cwd=project.checkout)
    project.pipeline(
        'setup = \'echo x >> ~/set-up; mkdir "my [deps]"; touch "my [deps]/a"\'',
        plan="git branch --show-current > ~/branch; test -e fresh -a -e 'my [deps]/a' -a ! -e notes",
        build="rm doomed; touch 'é *' a.log 'my [deps]/b'; steersman report --summary 'Add a file.'",
        docs="mkdir doomed; touch doomed/page",
    )
    project.run()
    assert project.subjects == ["build: Add a file", "docs: step 3"]
    assert project.files() == {"code", "fresh", '"\\303\\251 *"', "doomed/page"}
    assert (shell.read("branch").strip(), shell.read("set-up")) == (project.branch, "x\n")
    assert project.git("status", "--porcelain=v2", cwd=project.checkout) == before
    assert project.branches == [project.branch, "trunk"]
    assert project.workspaces == []
    assert "steersman" not in project.git(
        "for-each-ref", "refs/heads", "refs/steersman", cwd=project.checkout
    )

    project.start("run", project.issue, "--fresh").ends(0)
    assert f"{project.branch}-2" in project.branches


@pytest.mark.parametrize("machine", ["the same", "another"])
def test_a_redo_puts_the_files_back_and_keeps_its_own_phases_work_and_peoples(project, shell, machine):
    project.pipeline(
        plan="ls > ~/seen; cp code ~/code; echo plan >> PLAN.md",
        build="sed -i 1s/.*/ours/ code; rm doomed; mkdir new out; touch new/a out/b; echo out >> .gitignore",
        polish=("sed -i 1s/.*/polished/ code; chmod +x code", GATE),
    )
    project.run(10)
    project.pushes("sed -i 20s/.*/theirs/ code; touch hers")
    discarded = project.head
    project.issue.comment("/redo plan")
    project.does("build", "touch second")
    project.does("polish", "")
    project.run(10, **project.elsewhere("b", "--depth=1") if machine == "another" else {})

    assert shell.read("seen").split() == ["PLAN.md", "code", "doomed", "hers"]
    assert shell.read("code").split("\n")[::19] == ["line 1", "theirs"]
    assert (project.files(), project.read("PLAN.md")) == (
        {"PLAN.md", "code", "doomed", "hers", "second"},
        "plan\nplan",
    )
    assert project.git("ls-tree", project.branch, "code").startswith("100644")
    assert project.subjects[3:] == [
        "By hand",
        "Undo build and polish, to go back to plan",
        "plan: step 4",
        "build: step 5",
    ]
    project.git("merge-base", "--is-ancestor", discarded, project.branch)

    project.issue.comment("/redo plan")
    project.does("build", "")
    project.run(10)
    assert (project.files(), project.read("PLAN.md")) == (
        {"PLAN.md", "code", "doomed", "hers"},
        "plan\nplan\nplan",
    )


@pytest.mark.parametrize(("phase", "found"), [("plan", []), ("build", ["half"])])
def test_work_that_a_redo_stopped_is_never_pushed_and_only_its_own_phase_finds_it(
    project, shell, phase, found
):
    project.pipeline(plan="", build="touch half; echo > ~/began; until [ -e ~/go ]; do sleep 0.02; done")
    running = project.start()
    shell.waits_for("began")
    project.does("build", "ls > ~/seen; rm -f half; touch whole")
    project.issue.comment(f"/redo {phase}")
    shell.touch("go")
    running.ends(0)
    assert shell.read("seen").split() == ["code", "doomed", *found]
    assert project.git("log", "--name-only", "--format=", f"trunk..{project.branch}") == "whole"
    kept = project.git("for-each-ref", "--format=%(refname)", "refs/steersman/kept", cwd=project.checkout)
    assert project.git("show", "--name-only", "--format=", kept, cwd=project.checkout) == "half"


def test_an_undo_that_would_lose_a_persons_change_waits_for_their_revert(project, shell):
    project.pipeline(plan="", build=("sed -i 1s/.*/ours/ code", GATE))
    project.run(10)
    ours = project.head
    project.pushes("sed -i 1s/.*/theirs/ code")
    project.issue.comment("/redo plan")
    project.run(10)
    assert f"in `code`. On `{project.branch}`, run `git revert {ours[:12]}`" in project.escalation()
    project.pushes(f"git revert {ours} || git commit -qa --no-edit; git checkout HEAD~ code")
    project.resume()
    project.does("build", "")
    project.run(10)
    assert shell.ran == ["plan", "build", "plan", "build"]
    assert project.read("code").startswith("theirs")


def test_a_push_during_a_step_is_kept(project):
    project.pipeline(
        plan="touch plan", build=f"sed -i 1s/.*/ours/ code; {project.push_script('echo theirs >> code')}"
    )
    project.run()
    assert project.subjects == ["plan: step 1", "By hand", "build: step 2"]
    assert project.read("code").split("\n")[::20] == ["ours", "theirs"]


def test_what_a_person_force_pushed_away_does_not_come_back(project):
    project.pipeline(
        plan="touch leak", build=f"touch ours; git -C {project.origin} branch -f {project.branch} trunk"
    )
    project.run()
    assert (project.subjects, project.files()) == (["build: step 2"], {"code", "doomed", "ours"})


@pytest.mark.parametrize("way_out", ["merge", "redo"])
def test_a_conflict_escalates_and_both_ways_out_work(project, shell, way_out):
    theirs = project.push_script("echo theirs > code")
    project.pipeline(plan="touch plan", build=f"echo ours > code; {theirs}")
    project.run(10)
    assert "conflicts with what was pushed" in project.escalation()
    assert project.read("code") == "theirs"
    if way_out == "merge":
        resolve = f"git merge origin/{project.branch}; echo theirs > code; echo ours >> code"
        shell("-c", resolve, program="/bin/sh", cwd=project.workspaces[0])
        project.resume()
    else:
        project.does("build", "echo ours >> code")
        project.issue.comment("/redo build")
    project.run()
    assert project.read("code") == "theirs\nours"
    assert shell.ran.count("build") == {"merge": 1, "redo": 2}[way_out]


def test_a_refused_push_escalates_with_gits_words_and_only_the_push_is_repeated(project, shell):
    project.hook("echo 'GH013: Repository rule violations' >&2; exit 1")
    project.pipeline(build=("touch work; steersman report --cost 1 --summary 'Did the work'", GATE))
    project.run(10)
    assert "remote: GH013: Repository rule violations" in project.escalation()
    project.hook("")
    project.resume()
    project.run(10)
    assert (shell.ran, "work" in project.files(), project.issue.state["run"]["spent"]) == (["build"], True, 1)
    assert project.waits_for("gate")["text"] == "Did the work"


def test_whatever_an_agent_does_with_git_only_its_files_count(project):
    project.git("branch", "mine", cwd=project.checkout)
    project.pipeline(
        plan="touch a; git add a; git commit -qm 'Fixes #7'",
        build="git reset -q --soft HEAD~; git checkout -q mine; touch b; git init -q nested",
    )
    project.run()
    assert (project.subjects, project.files()) == (
        ["plan: step 1", "build: step 2"],
        {"a", "b", "code", "doomed"},
    )
    assert project.git("rev-parse", "mine", cwd=project.checkout) == project.git("rev-parse", "trunk")


def test_a_merge_of_the_default_branch_outlasts_a_redo(project):
    project.pipeline(plan=("echo x >> plan", GATE), build=("git merge -q origin/trunk; touch built", GATE))
    project.run(10)
    project.pushes("touch upstream", to="trunk")
    project.approve()
    project.run(10)
    project.issue.comment("/redo plan")
    project.run(10)
    assert project.files() == {"code", "doomed", "plan", "upstream"}
    assert project.git("diff", "--name-only", f"trunk...{project.branch}") == "plan"


def test_a_branch_that_the_user_has_checked_out_is_not_moved(project):
    project.pipeline(build="echo x >> work")
    project.run()
    project.git("switch", project.branch, cwd=project.checkout)
    reviewed = project.head
    project.issue.comment("/redo build")
    project.run()
    assert project.read("work") == "x\nx"
    assert project.git("rev-parse", "HEAD", cwd=project.checkout) == reviewed
    assert project.git("status", "--porcelain", cwd=project.checkout) == ""


def test_an_abort_pushes_nothing_and_work_that_another_machine_then_did_is_set_aside(project, shell):
    project.pipeline(
        build=("touch first; echo > ~/began; until [ -e ~/go ]; do sleep 0.02; done", GATE),
        ship="ls > ~/seen",
    )
    running = project.start()
    shell.waits_for("began")
    project.issue.comment("/abort")
    shell.touch("go")
    running.ends(11)
    assert project.branches == ["trunk"]

    project.issue.comment("/resume")
    project.does("build", "touch second")
    project.run(10, **project.elsewhere("b"))
    project.approve()
    project.run()
    assert shell.read("seen").split() == ["code", "doomed", "second"]
    (kept,) = project.git(
        "for-each-ref", "--format=%(refname)", "refs/steersman", cwd=project.checkout
    ).split()
    assert "first" in project.git("ls-tree", kept, cwd=project.checkout)


def test_a_parked_steps_files_reach_another_machine(project):
    project.pipeline(build="echo x >> work; steersman ask Sure? --type boolean --key k --no-wait")
    project.run(10)
    project.settle("question", "/answer", " yes")
    project.run(**project.elsewhere("b"))
    assert project.read("work") == "x\nx"


@pytest.mark.parametrize("way_out", ["by hand", "/redo build", "/redo plan"])
def test_a_file_that_the_origin_refuses_can_be_taken_out(project, way_out):
    project.hook("read old new ref; ! git rev-list --objects $new | grep -q secret")
    project.pipeline(plan="echo $STEERSMAN_STEP > plan", build="echo a > work; echo b > secret")
    project.run(10)
    project.does("build", "echo a > work; rm -f secret")
    if way_out == "by hand":
        (project.workspaces[0] / "secret").unlink()
        project.resume()
    else:
        project.issue.next_reply()
        assert project.issue.comment(way_out).reaction == "+1"
    project.run()
    assert project.files() == {"code", "doomed", "plan", "work"}
    kept = project.git("for-each-ref", "--format=%(refname)", "refs/steersman/kept", cwd=project.checkout)
    assert project.git("log", kept, "--", "secret", cwd=project.checkout)


def test_a_branch_called_steersman_is_no_obstacle_here_and_is_named_if_on_the_origin(project):
    project.git("branch", "steersman", cwd=project.checkout)
    project.pipeline(build="touch work")
    project.git("branch", "steersman", "trunk")
    assert "has a branch `steersman`" in project.start("work", "--once").ends(1).err
    project.git("branch", "-D", "steersman")
    project.run()
    assert "work" in project.files()


def test_files_in_a_repository_of_their_own_are_not_silently_left_out(project, shell):
    project.pipeline(build="touch work; git init -q web; touch web/page")
    project.run(10)
    assert "`web/` has a `.git` of its own" in project.escalation()
    shutil.rmtree(project.workspaces[0] / "web/.git")
    project.resume()
    project.run()
    assert (project.files(), shell.ran) == ({"code", "doomed", "work", "web/page"}, ["build"])


def test_a_new_run_starts_from_the_default_branch_though_the_clone_remembers_another(project, shell):
    project.pushes("touch fresh", to="trunk")
    project.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/gone", cwd=project.checkout)
    project.pipeline(plan="test -e fresh")
    project.run()
    assert shell.read("ran") == "plan\n"


def test_a_new_runs_fetch_does_not_wait_for_the_origins_list_of_branches(project, shell, tmp_path):
    project.pushes("touch fresh", to="trunk")
    project.git("remote", "set-head", "origin", "trunk", cwd=project.checkout)
    # The origin answers nobody until two have asked.
    meeting = (
        f"touch {tmp_path}/asked.$$; until [ $(ls {tmp_path}/asked.* | wc -l) -gt 1 ]; do sleep 0.05; done"
    )
    project.git("config", "remote.origin.uploadpack", f"{meeting}; git-upload-pack", cwd=project.checkout)
    project.pipeline(plan="test -e fresh")
    project.run()
    assert (shell.read("ran"), len(list(tmp_path.glob("asked.*")))) == ("plan\n", 2)


def test_a_new_runs_origin_is_fetched_while_the_server_reads_its_issue(project, shell):
    github, tracking = project.issue.stack.github, ("rev-parse", "origin/trunk")
    project.pushes("touch fresh", to="trunk")
    project.pipeline(plan="test -e fresh")
    reading = f"{project.issue.repository}/issues/{project.number}$"
    github.fail(502, method="GET", path=reading, times=1000)
    running = project.start("run", project.issue)
    try:
        eventually(lambda: project.git(*tracking, cwd=project.checkout) == project.git("rev-parse", "trunk"))
        assert not project.issue.state["run"]["step_open"]
    finally:
        github.heal()
    running.ends(0)
    assert shell.read("ran") == "plan\n"
