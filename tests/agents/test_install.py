import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steersman.agents.install import merged
from steersman.agents.settings_file import SettingsFile
from steersman.cli import main
from steersman.errors import BadInput

THEIRS = {
    "model": "café",
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}],
        "Stop": [{"hooks": [{"type": "command", "command": "notify && steersman hook claude"}]}],
    },
    "env": {"A": "1"},
}
TEXT = json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n"


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.delenv("CODEX_HOME", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "settings.json"


def hook(*words):
    return main(["hook", *words])


def ours(file, event="PreToolUse"):
    return json.loads(file.read_text())["hooks"][event][-1]["hooks"][0]


@pytest.mark.parametrize(
    "text", [TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("  ", "\t")], ids=["plain", "CRLF", "tabs"]
)
def test_installing_twice_and_uninstalling_gives_back_the_same_bytes(file, text):
    file.write_bytes(text.encode())
    assert hook("install", "claude") == 0
    first = file.stat().st_ino
    assert "steersman hook claude" in ours(file)["command"]
    assert hook("install", "claude") == 0
    assert file.stat().st_ino == first
    assert hook("uninstall", "claude") == 0
    assert file.read_bytes() == text.encode()


@pytest.mark.parametrize("text", ["", " \r\n", "\ufeff{}", '{"hooks": null}'])
def test_an_empty_file_in_any_form_is_filled(file, text):
    file.write_text(text)
    assert hook("install", "claude") == 0
    assert ours(file)["onFailure"] == "block"


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b'{\n// mine\n"a": 1}', "line 2"),
        (b'{"a": 1,}', "trailing commas"),
        ("{}".encode("utf-16"), "Save it as UTF-8"),
        (b'{"a": 1, "a": 2}', "'a' twice"),
        (b"[]", "JSON object"),
        (b'{"hooks": {"Stop": {}}}', "'Stop' must be a list"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_file_that_cannot_be_understood_is_left_alone(file, capsys, saved, cause):
    file.write_bytes(saved)
    assert hook("install", "claude") == 2
    assert cause in capsys.readouterr().err
    assert file.read_bytes() == saved


def test_a_link_and_its_files_permissions_are_kept(file, tmp_path):
    (real := tmp_path / "dotfile").write_text(TEXT)
    real.chmod(0o600)
    file.symlink_to(real)
    hook("install", "claude")
    assert (file.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
    assert "steersman hook" in ours(real)["command"]


def test_a_full_disk_loses_nothing(file, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    file.write_text(TEXT)
    monkeypatch.setattr(os, "fsync", full)
    assert hook("install", "claude") == 2
    assert (file.read_text(), list(tmp_path.iterdir())) == (TEXT, [file])


def test_a_change_made_meanwhile_is_not_overwritten(file):
    opened = SettingsFile(file)
    file.write_text(TEXT)
    with pytest.raises(BadInput, match="just changed"):
        opened.save({"a": 1})
    assert file.read_text() == TEXT


def test_another_hold_replaces_the_first_and_the_agent_outwaits_it(file):
    hook("install", "claude")
    hook("install", "claude", "--hold", "5m")
    assert len(json.loads(file.read_text())["hooks"]["PreToolUse"]) == 1
    assert "--hold 300 " in ours(file)["command"]
    assert ours(file)["timeout"] > 300
    assert hook("install", "claude", "--hold", "forever") == 2


def test_a_projects_settings_name_no_path(tmp_path):
    hook("install", "claude", "--project")
    assert "/" not in ours(tmp_path / ".claude/settings.json")["command"]


def test_codex_users_are_told_to_trust_the_hooks(tmp_path, capsys):
    hook("install", "codex")
    assert "/hooks" in capsys.readouterr().err
    assert "hook codex" in ours(tmp_path / ".codex/hooks.json")["command"]


def test_uninstalling_creates_nothing(tmp_path):
    assert hook("uninstall", "codex") == 0
    assert list(tmp_path.iterdir()) == []


COMMANDS = [
    "lint",
    "steersman hook codex",
    "steersman hook claude",
    "'/my bin/steersman' hook claude --hold 5",
]
HANDLERS = st.lists(st.fixed_dictionaries({"command": st.sampled_from(COMMANDS)}), max_size=3)
GROUPS = st.lists(st.fixed_dictionaries({"hooks": HANDLERS}), max_size=3)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(st.sampled_from(["Stop", "PreToolUse", "Other"]), GROUPS))
def test_a_merge_leaves_one_of_ours_and_all_of_theirs(hooks):
    def commands(settings, *, our):
        return [
            (event, handler["command"])
            for event, groups in settings.get("hooks", {}).items()
            for group in groups
            for handler in group["hooks"]
            if ("claude" in handler["command"]) == our
        ]

    before, wanted = {"hooks": hooks}, {"Stop": {"command": "steersman hook claude --hold 9"}}
    after = merged(before, "claude", wanted)
    assert commands(after, our=True) == [("Stop", wanted["Stop"]["command"])]
    assert commands(after, our=False) == commands(before, our=False)
    assert merged(after, "claude", wanted) == after
    assert commands(merged(after, "claude", {}), our=True) == []
