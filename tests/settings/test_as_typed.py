"""Settings and pipelines as people type them give the clean file's result, or a message that says why not."""

import pytest

from app.settings import SettingsError, load_settings
from steersman.errors import BadInput
from steersman.runner.pipeline import load

AGENT = '[[phases]]\nname = "plan"\nagent = "claude"\nprompt = "Plan."\n'


@pytest.fixture
def read(variables, tmp_path):
    def read(name, text):
        (tmp_path / name).write_text(text, newline="")
        if name == "pipeline.toml":
            return load(tmp_path / name)
        return load_settings({key: value for key, value in variables.items() if "USERS" not in key})

    return read


@pytest.mark.parametrize("name", ["steersman.toml", "pipeline.toml"])
@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("```toml\na = 1\n```", "code fence"),
        ("# “ours”\na = True", "in lower case"),
        ("a = yes", "true or false"),
        ("a = “hush”", "curly quotes"),
        ("a =\xa01", "no-break"),
        ("a: hush", "key = value"),
        ("a = hush", '"quotes"'),
        ("a = [hush]", '"quotes"'),
        ("a = 1h", '"quotes"'),
        ("a = 10,5", "no comma"),
        ('a = "hush\nhush"', "several lines"),
        ('a = "docs\\hush"', "backslash"),
        ("a = {\n b = 1\n}", "on one line"),
        ("a = { b = 1, }", "no comma at its end"),
        ('a = "hush"\r\na = "hush"\r\n', "twice"),
        ("[repositories.acme/api]", "name in quotes"),
        ("[phases]\n[phases]", "double brackets"),
        ("a\x00=\x001\x00", "as UTF-8"),
    ],
)
def test_what_is_not_toml_is_told_why(read, name, text, hint):
    with pytest.raises((SettingsError, BadInput), match=hint) as refused:
        read(name, text)
    assert "hush" not in str(refused.value)


@pytest.mark.parametrize(
    "typed", ["acme/api.git", "https://github.com/Acme/api/", "git@github.com:acme/api.git", " acme/api "]
)
def test_a_repositorys_gates_hold_however_its_name_was_copied(read, typed):
    channel = f'[channels.all]\nurl = "json://127.0.0.1:1"\nrepositories = ["{typed}"]'
    settings = read("steersman.toml", f'[repositories."{typed}"]\ngates = {{ deploy = true }}\n{channel}')
    assert list(settings.policy_for(("acme/api",)).gates) == ["deploy"]
    assert settings.rulebook.channels["all"].repositories == {"acme/api"}


@pytest.mark.parametrize("key", ["retention_days", "question_rounds", "directives_per_minute"])
@pytest.mark.parametrize(("typed", "cause"), [("true", "is a number, not true"), ("1.000", "in two ways")])
def test_a_number_that_would_be_read_as_one_is_refused(read, key, typed, cause):
    with pytest.raises(SettingsError, match=cause):
        read("steersman.toml", f"[defaults]\n{key} = {typed}")


def test_a_start_label_needs_no_exact_spacing(read):
    assert read("steersman.toml", '[defaults]\nstart_labels = ["Agent "]').policy_for(()).start_labels == {
        "agent"
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("$env:STEERSMAN_ENABLED=false", "line 1, has STEERSMAN_ENABLED where it is not read"),
        ('Environment="STEERSMAN_ENABLED=false"', "where it is not read"),
        ("\nSTEERSMAN_CLIENT_ID=hushSTEERSMAN_ENABLED=false", "line 2, has STEERSMAN_ENABLED"),
        ("STEERSMAN_CLIENT_ID=hush STEERSMAN_ENABLED=false", "where it is not read"),
        ("# The botSTEERSMAN_ENABLED=false", "where it is not read"),
        ("A=1 # The bot.STEERSMAN_ENABLED=false", "where it is not read"),
        ("\u200bSTEERSMAN_ENABLED=false", r"\\u200bSTEERSMAN_ENABLED is not a setting"),
        ("```sh\nA=1\n```", "line 1, is a Markdown code fence"),
        ("\x00" * 20, "not UTF-8"),
        ("STEERSMAN_AUTHORIZED_USERS=sam, Maya Patel", r"\(number 2\) that is not one login"),
        ("STEERSMAN_GITHUB_WRITES_PER_HOUR=5.000", "in two ways"),
        ("STEERSMAN_WEBHOOK_SECRET_OLD=<your secret>", "placeholder"),
        ("STEERSMAN_WEBHOOK_SECRET_OLD=${SECRET}", "placeholder"),
        ("STEERSMAN_WEBHOOK_SECRET_OLD=$SECRET", "placeholder"),
        ("STEERSMAN_WEBHOOK_SECRET_OLD=${SECRET:-hush}", "placeholder"),
        ("STEERSMAN_WEBHOOK_SECRET_OLD=$(cat hush)", "placeholder"),
        ("STEERSMAN_SETTINGS_FILE=$HOME/rules.toml", "placeholder"),
        ("STEERSMAN_WEBHOOK_SECRET_OLD=“hush”", "curly quotes"),
    ],
)
def test_a_variable_that_would_be_misread_is_refused(read, text, cause):
    with pytest.raises(SettingsError, match=cause) as refused:
        read("app.env", text)
    assert "hush" not in str(refused.value)


def test_comments_and_other_programs_variables_may_name_ours(read):
    settings = read(
        "app.env",
        "# STEERSMAN_ENABLED=false\n#STEERSMAN_ENABLED=false\n# To stop, set STEERSMAN_ENABLED=false\n"
        'OLD_STEERSMAN_ENABLED=false\nRUN="STEERSMAN_ENABLED=false up"\nA=1 # or STEERSMAN_ENABLED=false\n'
        "STEERSMAN_AUTHORIZED_USERS=@maya @sam",
    )
    assert (settings.enabled, settings.authorized_users) == (True, {"maya", "sam"})


@pytest.mark.parametrize("typed", ["1.5h", "1h30m", "1 hour 30 min", "90 Minutes", "5400", "5400 secs"])
def test_a_timeout_is_read_in_words_too(read, typed):
    assert read("pipeline.toml", f'{AGENT}timeout = "{typed}"').ways["plan"].timeout == 5400


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'ask_before = ["Bash(git push:*)"]\n{AGENT}', "would never match"),
        (f'ask_before = ["git push*, rm *"]\n{AGENT}', "would never match"),
        *(
            (f'ask_before = ["{pattern}"]\n{AGENT}', "would never match")
            for pattern in ("git push, rm", "^git push", "`git push`", "git push|rm")
        ),
        (f'workspace = true\nsetup = ["npm ci", "npm run build"]\n{AGENT}', "'npm ci' as a program's name"),
        (AGENT.replace('"claude"', '["qwen --acp"]'), "as a program's name"),
        (AGENT.replace('"claude"', '["gemini", "-m", "x"]'), r'Write \["gemini", "--acp", "-m", "x"\]'),
        (f'budget = "10"\n{AGENT}', "with no quotes"),
        (f'{AGENT}timeout = "1h30"', "cannot be '1h30'"),
        (f'{AGENT}timeout = "500ms"', "cannot be '500ms'"),
    ],
)
def test_a_pipeline_that_would_be_misread_is_refused(read, text, cause):
    with pytest.raises(BadInput, match=cause):
        read("pipeline.toml", text)


def test_a_program_may_have_a_space_in_its_path(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my tools").mkdir()
    (tmp_path / "my tools/build").touch(mode=0o755)

    pipeline = read("pipeline.toml", '[[phases]]\nname = "build"\ncommand = ["my tools/build"]')

    assert list(pipeline.ways) == ["build"]
