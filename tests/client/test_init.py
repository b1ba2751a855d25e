"""The file that `init` writes, and what it leaves for a person to do."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from steersman import Client
from steersman.agents import patterns
from steersman.cli import main
from steersman.runner.pipeline import load

MANUAL = re.search(
    r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/workspaces.md").read_text(), re.S
)[1]
TESTED = {"tests/test_api.py": ""}
EXTRAS = '[project.optional-dependencies]\ntest = ["respx"]\ndocs = ["sphinx"]\n'
GROUPS = """[dependency-groups]\ntest = ['toml; python_version < "3.11"', {include-group = "dev"}]\ndev = ["ruff"]"""
SAVED = 'STEERSMAN_PRIVATE_KEY="a\\nb"\nSTEERSMAN_API_TOKEN=secret\nPORT=9123\n'


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "STEERSMAN_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("STEERSMAN_URL", "STEERSMAN_TOKEN", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    subprocess.run("git init -q; git remote add origin git@github.com:acme/api.git", shell=True, check=True)
    return tmp_path


def add(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    subprocess.run(["git", "add", "."], check=True)


@pytest.mark.parametrize(
    ("file", "test"), [("Makefile", "make test"), ("pom.xml", "mvn test"), ("gradlew", "./gradlew test")]
)
def test_init_allows_the_tests_and_no_further_task(checkout, file, test):
    (checkout / file).write_text("test:\n")
    assert main(["init", "claude"]) == 0
    allow = load(checkout / "steersman.toml").ways["implement"].allow
    assert (patterns.allows(allow, test), patterns.allows(allow, f"{test} deploy")) == (True, False)


def test_init_writes_the_manuals_file_and_never_over_another(checkout, capsys):
    add({"uv.lock": "", **TESTED})
    assert main(["init", "Claude"]) == 0
    assert "steersman work" in capsys.readouterr().out
    assert main(["init", "codex"]) == main(["init", "copilot"]) == 2
    assert (checkout / "steersman.toml").read_text() == MANUAL
    assert load(checkout / "steersman.toml").ends_on_merge


@pytest.mark.parametrize(
    ("files", "test"),
    [
        ({"package.json": '{"scripts": {"test": "jest"}}', "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": r'{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}'}, None),
        ({"requirements.txt": "", **TESTED}, ".venv/bin/python -m pytest -q"),
        ({"requirements.txt": "", "app.py": ""}, None),
        ({"pyproject.toml": "[tool.ruff]", "go.mod": ""}, "go test ./..."),
        ({"pyproject.toml": "[", "api_test.py": ""}, ".venv/bin/python -m pytest -q"),
        ({"go.mod": ""}, "go test ./..."),
        ({"Makefile": "all:\ntest: all\n"}, "make test"),
        ({}, None),
    ],
)
def test_init_finds_the_projects_tests(checkout, files, test):
    add(files)
    assert main(["init", "codex"]) == 0
    pipeline = load(checkout / "steersman.toml")
    assert (pipeline.ways["test"].arguments[-1] if "test" in pipeline.ways else None) == test
    assert pipeline.budget is None


@pytest.mark.parametrize(
    ("files", "ending"),
    [
        ({"pyproject.toml": EXTRAS}, "install -q -e '.[test]' pytest"),
        ({"pyproject.toml": GROUPS}, """install -q 'toml; python_version < "3.11"' ruff pytest"""),
        ({"requirements.txt": "", "requirements_test.txt": ""}, "-r requirements_test.txt pytest"),
        ({"pyproject.toml": EXTRAS + GROUPS, "uv.lock": ""}, "uv sync --extra test --group test"),
        ({"pyproject.toml": EXTRAS, "poetry.lock": ""}, "poetry install --extras test"),
    ],
)
def test_init_installs_what_the_tests_need(checkout, files, ending):
    add(files | TESTED)
    assert main(["init", "codex"]) == 0
    assert load(checkout / "steersman.toml").surroundings["test"].setup.command.arguments[-1].endswith(ending)


@pytest.mark.parametrize(
    ("programs", "said"),
    [
        (["codex"], "for codex: plan"),
        (["claude", "claude-agent-acp"], "for claude: plan"),
        (["claude", "opencode"], "Several agents are installed, so name one: claude or opencode"),
        ([], "No agent is installed yet, so name one: claude, codex, gemini or opencode"),
    ],
)
def test_init_takes_the_one_agent_that_is_installed(checkout, monkeypatch, capsys, programs, said):
    (checkout / "git").symlink_to(shutil.which("git"))
    for name in programs:
        (checkout / name).touch(0o755)
    monkeypatch.setenv("PATH", str(checkout))

    assert main(["init"]) == (2 if "name one" in said else 0)
    assert said in "".join(capsys.readouterr())


def test_init_asks_for_nothing_that_is_there_and_prints_a_command_that_works(checkout, monkeypatch, capsys):
    (checkout / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(checkout))
    main(["init", "claude", "--file", "first.toml"])
    before = capsys.readouterr().out
    (checkout / "app.env").write_text(SAVED)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")

    main(["init", "claude"])

    after = capsys.readouterr().out
    for name in ("STEERSMAN_TOKEN", "ANTHROPIC_API_KEY"):
        assert (name in before, name in after) == (True, False)
    assert f"`{Path(sys.executable).with_name('steersman')} work`" in after


def test_init_says_when_it_is_in_a_subfolder(checkout, monkeypatch, capsys):
    add({"tests/notes.md": ""})
    main(["init", "codex"])
    assert "will run in" not in capsys.readouterr().out
    monkeypatch.chdir("tests")

    main(["init", "codex"])

    assert "Its phases will run in tests/." in capsys.readouterr().out


def test_the_agent_is_installed_without_root_and_found_there(checkout, monkeypatch, capsys):
    (checkout / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(checkout))
    assert main(["init", "codex", "--file", "first.toml"]) == 0
    assert "npm install --global --prefix ~/.local @" in capsys.readouterr().out
    (checkout / ".local/bin").mkdir(parents=True)
    (checkout / ".local/bin/codex-acp").touch(0o755)

    assert main(["init"]) == 0
    assert "npm install" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("saved", "variables", "expected"),
    [
        (SAVED, {}, ("http://127.0.0.1:9123", "secret")),
        (
            "\ufeffexport PORT = '9123' # ours\r\nSTEERSMAN_API_TOKEN=\"secret\"",
            {},
            ("http://127.0.0.1:9123", "secret"),
        ),
        (SAVED, {"STEERSMAN_URL": "https://other.test"}, ("https://other.test", "")),
        (SAVED, {"STEERSMAN_TOKEN": "mine"}, ("http://127.0.0.1:8080", "mine")),
        (SAVED.replace("PORT", "# PORT"), {}, ("http://127.0.0.1:8080", "")),
    ],
)
def test_the_saved_token_goes_to_the_saved_server_and_no_other(
    checkout, monkeypatch, saved, variables, expected
):
    (checkout / "app.env").write_text(saved)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    assert (Client().url, Client().token) == expected
