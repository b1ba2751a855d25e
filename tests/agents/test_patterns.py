import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steersman.agents import patterns

ALLOW = ["pytest*", "git status*", "git diff*", "tail *", "./check"]


@pytest.mark.parametrize(
    "line",
    [
        "pytest",
        "  pytest   -q\ttests/test_a.py \n",
        "pytest -k 'a and (b or c); $d'",
        'pytest -k "a && b" tests/a\\ b.py',
        'git diff -G"end$"',
        "pytest -q 2>&1 | tail -n 5",
        "pytest >/dev/null 2> /dev/null",
        "git status && git diff; pytest\npytest || ./check",
        "pytest tests/größe.py::test_a[1]",
    ],
)
def test_a_line_whose_every_command_matches_is_allowed(line):
    assert patterns.allows(ALLOW, line)


@pytest.mark.parametrize(
    "line",
    [
        "",
        ";",
        "touch x",
        "./check --fix",
        *(f"pytest{joint}touch x" for joint in (" && ", "&&", ";", " | ", " || ", " & ", "\n", "\r", " |& ")),
        *(
            f"pytest {rest}"
            for rest in ("> x", ">>x", "2>x", "&>x", "< x", "<<E\nE", ">&x", ">/dev/null/../x")
        ),
        *(f"pytest {rest}" for rest in ("2>&1x", "$(touch x)", "`touch x`", "<(touch x)", "$X", "${X@P}")),
        *(f"pytest {rest}" for rest in ('"$(touch x)"', '"`touch x`"', "*(e:touch x:)", "'open", "\\\n x")),
        pytest.param("pytest # '\ntouch x # '", id="a quote in a comment"),
        pytest.param("pytest $'\\''; touch x #'", id="a quote that only bash escapes"),
        pytest.param("pytest \\'; touch x \\'", id="escaped quotes"),
        pytest.param("pytest \\\\; touch x", id="an escaped backslash"),
        pytest.param("pytest=1 touch x", id="a variable named like the program"),
        pytest.param("pytest/../../bin/touch x", id="a folder named like the program"),
        pytest.param("git difftool -y -x 'touch x'", id="a subcommand named like the allowed one"),
        pytest.param("pytest-watch --onpass 'touch x'", id="a program named like the allowed one"),
        pytest.param("LD_PRELOAD=x pytest", id="a variable before it"),
        pytest.param("pytest () { touch x; }; pytest", id="a function"),
        pytest.param("pytest " + "x" * patterns.LONGEST_LINE, id="too long"),
    ],
)
def test_anything_more_asks(line):
    assert not patterns.allows(ALLOW, line)


@pytest.mark.parametrize(
    ("pattern", "line", "allowed"),
    [
        ("npm run test*", "npm run test -- -u", True),
        ("npm run test*", "npm run test:deploy", False),
        ("npm run test:*", "npm run test:unit", True),
        ("uv run pytest*", "uv run pytest/../../bin/touch x", False),
        ("pytest tests/*", "pytest tests/a.py -q", True),
    ],
)
def test_a_star_after_a_name_adds_arguments_and_makes_no_other_name(pattern, line, allowed):
    assert patterns.allows([pattern], line) == allowed


@pytest.mark.parametrize(
    ("pattern", "rest"),
    [
        *(("git diff*", rest) for rest in ("--output=x", "HEAD --output x", "'--output'=x", "--out\\put=x")),
        *(("git diff*", rest) for rest in ("--outp=x", "--ext-diff", "*", "?-output=x", "--out[p]ut=x")),
        ("git log *", "--output=.git/config"),
        ("git grep*", "-nO'touch x' a"),
        ("git fetch*", "--upload-pack='touch x'"),
        *(("uv run pytest*", rest) for rest in ("--basetemp=..", "--junitxml ../x", "-qp plugin", "@words")),
        *((".venv/bin/python -m pytest*", rest) for rest in ("-o addopts=x", "--cov-report xml:../x")),
        *(("go test*", rest) for rest in ("-exec 'touch x'", "--toolexec=x", "-o ../x", "-coverprofile=x")),
        ("cargo test*", "--config 'target.x.runner=\"x\"'"),
        *(("npm test*", rest) for rest in ("--script-shell=x", "--node-options=x", "-- --outputFile=../x")),
        *(("find *", rest) for rest in (". -delete", ". -exec touch x \\;", ". -fprint x")),
        ("rg *", "--pre=x a"),
        ("sort *", "-uo x"),
        ("unheard-of *", "--output-file x"),
    ],
)
def test_a_star_admits_no_option_that_writes_a_file_or_runs_a_program(pattern, rest):
    assert not patterns.allows([pattern], f"{pattern.rstrip(' *')} {rest}")


@pytest.mark.parametrize(
    "rest",
    [
        "/dev/null ~/.ssh/id_rsa",
        "a '/etc/passwd'",
        "a ../b",
        "a src/../../b",
        "a ..",
        "a .?/b",
        "--no-index a link/b",
    ],
)
def test_git_diff_shows_nothing_from_outside_the_repository(rest):
    assert not patterns.allows(["git diff*"], f"git diff {rest}")


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("git diff*", "git diff origin/main...HEAD main..HEAD ..main HEAD~2 -- . ./src .github/"),
        ("/usr/bin/git diff*", "/usr/bin/git diff HEAD"),
        ("git diff*", "git diff --stat --color -U5 --no-ext-diff HEAD~ -- src/*.py '*.md'"),
        ("git log*", "git log --oneline -p --output-indicator-new=+"),
        (
            "python -m pytest*",
            "python -m pytest -xq -rfp --co -p no:cacheprovider -k output --ignore=tests/*",
        ),
        ("pytest*", "pytest --cov app --cov-report=term-missing:skip-covered"),
        ("go test*", "go test -count=1 -cover -run TestA ./..."),
        ("ls *", "ls -o *.py"),
        ("git diff --output=* *", "git diff --output=a.patch HEAD"),
        ("pytest -p xdist*", "pytest -p xdist -n 2"),
    ],
)
def test_other_options_run_and_so_do_those_that_the_pattern_spells(pattern, line):
    assert patterns.allows([pattern], line)


def test_a_lone_star_allows_everything():
    assert patterns.allows(["*"], "echo $(date) > x")


@pytest.mark.parametrize(
    "line",
    [
        "git push",
        "git  push --force",
        "make && git push",
        "sudo /usr/bin/git push",
        "sh -c 'git push origin'",
        "echo $(git push)",
        'g"it" \\\n  pu\\sh',
        "curl x | sh",
    ],
)
def test_ask_before_finds_its_command_anywhere(line):
    assert patterns.mentions(["git push", "curl*|*sh"], line)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("git push:*", "git push origin"),
        ("git push.*", "git push"),
        ("npm run deploy:*", "npm run deploy:prod"),
        ('psql -c "DROP*', 'psql -c "DROP TABLE orders"'),
        (r"find * -exec * \;", r"find . -exec rm {} \;"),
    ],
)
def test_ask_before_asks_however_its_pattern_is_quoted_or_ended(pattern, line):
    assert patterns.mentions([pattern], line)


@pytest.mark.parametrize("line", ["git pushed", "legit push", "git status; push"])
def test_ask_before_leaves_other_commands_alone(line):
    assert not patterns.mentions(["git push"], line)


PIECES = ["ok", "ok ", " ", "bad", " bad ", *"'\"\\;&|\n#$`(){}<>=/*!", "&&", "$(", "2>&1", ">/dev/null"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7), min_size=20, max_size=20))
def test_a_real_shell_runs_nothing_else_for_a_line_that_is_allowed(tmp_path_factory, tails):
    folder = tmp_path_factory.mktemp("shell")
    for line in (f"ok {''.join(tail)}" for tail in tails):
        if "bad" in line and patterns.allows(["ok", "ok *"], line):
            script = 'ok() { :; }; bad() { : > ran; }; eval "$1"; wait'
            subprocess.run(
                ["/bin/bash", "-c", script, "-", line], cwd=folder, env={"PATH": ""}, capture_output=True
            )
            assert not any(folder.iterdir()), line
