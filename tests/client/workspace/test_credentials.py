"""What a phase can reach, and what its work can make the runner or CI do."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steersman.runner.workspace import message

WORKFLOW = "mkdir -p .github/workflows; echo 'run: env `````' > .github/workflows/ci.yml; touch work"
SECRETS = {
    "GH_TOKEN": "one-secret",
    "HOMEBREW_GITHUB_API_TOKEN": "two-secret",
    "SSH_AUTH_SOCK": "three-secret",
    "GIT_ASKPASS": "four-secret",
    "ANY_NAME": "ghp_" + "a" * 29 + "-secret",
}
LOOKS = (
    "env > ~/$STEERSMAN_PHASE.env\n"
    "printf 'protocol=https\\nhost=example.test\\n' | git credential fill >> ~/$STEERSMAN_PHASE.env || true\n"
    "git config --get-urlmatch http.extraheader https://example.test/ >> ~/$STEERSMAN_PHASE.env\n"
    "git push origin HEAD:refs/heads/by-$STEERSMAN_PHASE || true"
)


def test_a_phase_has_no_credentials_unless_it_asks(project, shell):
    helper = "!f() { echo username=u; echo password=five-secret; }; f"
    project.git("config", "--global", "credential.https://example.test.helper", helper)
    project.git("config", "http.https://example.test/.extraheader", "X: six-secret", cwd=project.checkout)
    project.pipeline("setup = 'env > ~/setup.env'", build=LOOKS, ship=(LOOKS, "credentials = true"))
    project.run(ANTHROPIC_API_KEY="kept", **SECRETS)
    assert "-secret" not in shell.read("build.env") + shell.read("setup.env")
    assert {"ANTHROPIC_API_KEY=kept"} <= set(shell.read("build.env").split())
    assert "GH_CONFIG_DIR=" in shell.read("build.env")
    assert shell.read("ship.env").count("-secret") == 7
    assert project.branches == ["by-ship", "trunk"]


def test_the_runner_runs_no_hook(project, shell):
    plant = (
        "mkdir hooks; printf '#!/bin/sh\\ntouch ~/hooked' > hooks/h; chmod +x hooks/h\n"
        "for name in pre-commit post-commit pre-push post-checkout reference-transaction post-index-change\n"
        "do cp hooks/h hooks/$name; cp hooks/h $(git rev-parse --git-common-dir)/hooks/$name; done\n"
        "git config core.hooksPath $PWD/hooks; git config core.fsmonitor $PWD/hooks/h"
    )
    project.pipeline(build=plant, docs="touch page")
    project.run()
    assert "page" in project.files()
    assert not (shell.folder / "hooked").exists()


def test_a_change_to_ci_is_pushed_only_with_leave_and_once_given_is_not_asked_again(project, shell):
    project.pipeline(build=f"{WORKFLOW}; echo '* binary' > .gitattributes", docs="touch page")
    project.run(10)
    assert project.branches == ["trunk"]
    assert "+run: env `````" in project.issue.next_reply()
    project.settle("action", "/approve")
    project.run()
    assert shell.ran == ["build", "docs"]
    assert {".github/workflows/ci.yml", "page"} <= project.files()


def test_a_secret_in_a_change_to_ci_is_masked_in_any_alphabet(project):
    project.pipeline(build=f'{WORKFLOW}; echo "$MAIL_PASSWORD" >> .github/workflows/ci.yml')
    project.run(10, MAIL_PASSWORD="pässword-of-ours")
    assert "> +${MAIL_PASSWORD}\n" in project.issue.next_reply()


def test_a_refused_change_to_ci_is_in_no_commit_and_the_rest_stands(project):
    project.pipeline(build=WORKFLOW)
    project.run(10)
    project.settle("action", "/reject")
    project.run(10)
    assert "`maya` refused that" in project.escalation()
    assert "work" in project.files()
    project.does("build", "test ! -e .github")
    project.resume()
    project.run()
    assert project.git("log", project.branch, "--", ".github") == ""


def test_a_failed_steps_change_to_ci_is_not_pushed_until_a_later_attempt_gets_leave(project):
    project.pipeline(build=f"{WORKFLOW}; exit 1", docs="touch page")
    project.run(10)
    project.does("build", "")
    project.resume()
    project.run(10)
    project.waits_for("action")
    assert project.branches == ["trunk"]


def test_in_the_action_the_job_waits_for_leave_since_its_files_end_with_it(project):
    project.pipeline(build=WORKFLOW)
    job = project.start(GITHUB_ACTIONS="true")
    project.settle("action", "/approve")
    job.ends(0)
    assert ".github/workflows/ci.yml" in project.files()


PIECES = [
    *("Fixes ", "closes: ", "#7", "GH-7", "a/b#7", "https://github.com/a/b/issues/7", "@maya", "[skip ci]"),
    *("\n", "\n\n", "\r", "\x00", "Steersman-Step: 9", "Steersman-Undoes: 1", "This reverts commit 1234567"),
    *("Co-authored-by: x", "# Title", "\u200b", "é"),
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_an_agents_words_in_a_commit_do_nothing(summary):
    author = message.Author("steersman/42 1 now", 3, "build")
    text = message.of_work(author, summary)
    assert not re.search(r"#\d|GH-\d|/issues/\d|@\w|\[skip ci|Co-authored-by|\x00", text)
    assert (message.author_of(text), message.trailer(text, "Undoes"), message.reverted_by(text)) == (
        author,
        "",
        [],
    )


@pytest.mark.parametrize("summary", ["# Plan\n\n- Fixes #7\n\n      code\n- Ask @maya", ""])
def test_a_summary_comes_back_from_its_commit(summary):
    assert message.summary_of(message.of_work(message.Author("run", 1, "build"), summary)) == summary


def test_what_setup_made_is_not_pushed_even_if_the_agent_commits_it(project, shell):
    build = "touch work; git add -A; git commit -qm All; echo ${VIRTUAL_ENV-none} > ~/active"
    project.pipeline(
        "setup = 'echo secret > .env; mkdir deps; touch deps/a'", build=build, check="test -e .env"
    )
    project.run(VIRTUAL_ENV="/the/checkouts/venv")
    assert (project.files(), shell.read("active")) == ({"code", "doomed", "work"}, "none\n")


SETUP = "setup = 'sed -i 1s/.*/local/ code; rm doomed'"


def test_what_setup_changed_stays_in_the_files_and_out_of_every_commit(project, shell):
    project.pipeline(
        SETUP,
        plan=("", "gate = true"),
        build="sed -i 10s/.*/ours/ code; git commit -qam All",
        check="cp code ~/code; test ! -e doomed",
    )
    project.run(10)
    assert project.branches == ["trunk"]
    project.pushes("git reset -q --hard origin/trunk; sed -i 20s/.*/theirs/ code")
    project.approve()
    project.run()
    assert shell.read("code").split("\n")[:20:9] == ["local", "ours", "line 19"]
    assert shell.read("code").endswith("theirs\n")
    assert project.read("code") == shell.read("code").replace("local", "line 1").strip()
    assert (project.files(), project.workspaces) == ({"code", "doomed"}, [])


@pytest.mark.parametrize(
    ("pushed", "build", "first"),
    [
        ("touch a", "sed -i 1s/.*/ours/ code", "ours"),
        ("sed -i 1s/.*/local/ code", "touch b", "local"),
        ("sed -i 1s/.*/theirs/ code", "touch b", "theirs"),
    ],
)
def test_a_line_that_setup_changed_is_still_a_steps_or_a_persons_to_change(
    project, shell, pushed, build, first
):
    project.pipeline(SETUP, plan=("touch plan", "gate = true"), build=build, check="cp code ~/code")
    project.run(10)
    project.pushes(pushed)
    project.approve()
    project.run()
    assert project.read("code") == shell.read("code").strip()
    assert project.read("code").startswith(f"{first}\nline 2\n") and "doomed" in project.files()
