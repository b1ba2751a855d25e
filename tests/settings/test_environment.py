import os
import re
from pathlib import Path

import pytest
import redis

from app.cli.private_store import PrivateStore
from app.settings import NoAppYet, Settings, SettingsError, load_settings
from app.settings.loading import VARIABLES
from tests.cli.shell import CHECKOUT


def complaint(variables):
    with pytest.raises(SettingsError) as caught:
        load_settings(variables)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_the_defaults_are_private_and_honour_nobody(variables):
    settings = load_settings(variables)
    assert (settings.host, settings.port, settings.api_token) == ("127.0.0.1", 8080, None)
    assert settings.has_private_store
    assert settings.everyone_listed == frozenset()


def test_a_heroku_like_host_can_reach_the_server(variables):
    assert load_settings(variables | {"DYNO": "web.1"}).host == "0.0.0.0"


def test_with_no_app_the_way_leads_to_setup(tmp_path):
    with pytest.raises(NoAppYet, match="steersman-server setup"):
        load_settings({"HOME": str(tmp_path)})


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", "\\r\\n"])
def test_the_key_may_have_any_line_ends(variables, pem, line_end):
    key = load_settings(variables | {"STEERSMAN_PRIVATE_KEY": pem.replace("\n", line_end)}).private_key
    assert key.private_numbers() == load_settings(variables).private_key.private_numbers()


def test_a_key_path_overrides_a_saved_key(variables, tmp_path):
    (tmp_path / "app.env").write_text("STEERSMAN_PRIVATE_KEY=stale")
    (tmp_path / "clé.pem").write_text(variables.pop("STEERSMAN_PRIVATE_KEY"), "utf-8-sig", newline="\r\n")
    variables["STEERSMAN_PRIVATE_KEY_PATH"] = str(tmp_path / "clé.pem")
    assert load_settings(variables).private_key.key_size == 2048


def test_a_key_pasted_as_its_path_is_not_shown(variables, pem):
    variables["STEERSMAN_PRIVATE_KEY_PATH"] = variables.pop("STEERSMAN_PRIVATE_KEY")
    assert complaint(variables).startswith("STEERSMAN_PRIVATE_KEY_PATH does not name a readable")
    assert pem.splitlines()[1] not in complaint(variables)


def test_both_secrets_are_valid_during_rotation(variables):
    settings = load_settings(variables | {"STEERSMAN_WEBHOOK_SECRET_OLD": "former"})
    assert settings.webhook_secrets == ("hush-hush", "former")


def test_printing_the_settings_shows_no_secret(variables):
    names = ["WEBHOOK_SECRET_OLD", "API_TOKEN", "CLIENT_SECRET", "TELEGRAM_TOKEN"]
    variables |= {f"STEERSMAN_{name}": "1:hush" for name in names} | {"REDIS_URL": "redis://:hush@127.0.0.1"}
    settings = load_settings(variables)
    assert "hush" in settings.redis_url + settings.webhook_secrets[0]
    assert "hush" not in repr(settings)


@pytest.mark.parametrize(
    ("name", "value", "fix"),
    [
        ("STEERSMAN_WEBHOOK_SECRET", " ", "Set it"),
        ("STEERSMAN_APP_ID", "hush", "Copy the App ID"),
        ("STEERSMAN_PRIVATE_KEY", "hush", "whole .pem file"),
        ("STEERSMAN_PRIVATE_KEY", "hush.2027-01-02.private-key.pem", "in STEERSMAN_PRIVATE_KEY_PATH"),
        ("STEERSMAN_PRIVATE_KEY", "/run/secrets/hush", "in STEERSMAN_PRIVATE_KEY_PATH"),
        ("STEERSMAN_PRIVATE_KEY", "~/hush", "in STEERSMAN_PRIVATE_KEY_PATH"),
        ("STEERSMAN_API_TOKEN", "hush hush", "Copy it again"),
        ("STEERSMAN_AUTHORIZED_USERS", "maya, acme/hush/hush", "one by one"),
        ("STEERSMAN_ENABLED", "hush", "true or false"),
        ("STEERSMAN_PUBLIC_URL", "hush.example.com", "https://"),
        ("STEERSMAN_GITHUB_API_URL", "https://github.com", "Leave it unset"),
        ("STEERSMAN_GITHUB_WRITES_PER_HOUR", "-1", "greater than or equal to 0"),
        ("STEERSMAN_CATCH_UP_SECONDS", "nan", "should be"),
        ("REDIS_URL", "redis://:hush@127.0.0.1:port", "redis://HOST:PORT"),
        ("PORT", "hush", "integer"),
    ],
)
def test_a_bad_value_is_named_with_its_fix_and_never_shown(variables, name, value, fix):
    message = complaint(variables | {name: value})
    assert message.startswith(f"{name} ")
    assert fix in message
    assert "hush" not in message


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("STEERSMAN_AUTHORISED_USERS", "STEERSMAN_AUTHORIZED_USERS"),
        ("STEERSMAN_ENABLE", "STEERSMAN_ENABLED"),
        ("steersman_enabled", "STEERSMAN_ENABLED"),
        ("STEERSMAN_REDIS_URL", "REDIS_URL"),
        ("STEERSMAN_PORT", "PORT"),
        ("STEERMAN_ENABLED", "STEERSMAN_ENABLED"),
        ("STEERSMNA_ENABLED", "STEERSMAN_ENABLED"),
        ("STEERSMAN-ENABLED", "STEERSMAN_ENABLED"),
    ],
)
def test_a_mistyped_variable_gets_a_suggestion(variables, typed, meant):
    assert complaint(variables | {typed: "1"}) == f"{typed} is not a setting. Did you mean {meant}?"


def test_other_programs_variables_are_left_alone(variables):
    assert load_settings(variables | {"STREAM_ENABLED": "0", "STEERING_ENABLED": "0", "ENABLED": "0"}).enabled


def test_the_webhooks_address_serves_as_the_public_url(variables):
    typed = {"STEERSMAN_PUBLIC_URL": "https://example.com/webhook/"}
    assert load_settings(variables | typed).public_url == "https://example.com"


def test_the_clients_variables_are_not_mistakes(variables):
    source = "".join(path.read_text() for path in (CHECKOUT / "client/steersman").rglob("*.py"))
    names = set(re.findall(r"STEERSMAN_[A-Z_]+", source)) - VARIABLES
    assert "STEERSMAN_TOKEN" in names
    assert load_settings(variables | dict.fromkeys(names, "x")).api_token is None


def test_an_allowlist_is_read_as_people_type_it(variables):
    settings = load_settings(variables | {"STEERSMAN_AUTHORIZED_USERS": " @Maya ,\u00a0sam; lee_acme,"})
    assert settings.authorized_users == {"maya", "sam", "lee_acme"}


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com/", "https://github.com"),
        ("https://api.example.com/api/v3/", "https://api.example.com"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
        ("http://127.0.0.1:9000", "http://127.0.0.1:9000"),
    ],
)
def test_the_website_follows_from_the_api(variables, api, web):
    settings = load_settings(variables | {"STEERSMAN_GITHUB_API_URL": api})
    assert (settings.github_api_url, settings.github_web_url) == (api.rstrip("/"), web)


def test_the_environment_beats_dotenv_which_beats_what_was_saved(variables, tmp_path, monkeypatch):
    (tmp_path / "app.env").write_text("PORT=1\nSTEERSMAN_CLIENT_ID=saved\nSTEERSMAN_HOST=saved")
    (tmp_path / ".env").write_text("PORT=2\nSTEERSMAN_CLIENT_ID=dotenv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", variables | {"PORT": "3"})
    settings = load_settings()
    assert (settings.port, settings.client_id, settings.host) == (3, "dotenv", "saved")
    assert load_settings(variables).client_id == "saved"


def test_an_emptied_allowlist_does_not_fall_back_on_the_saved_one(variables, tmp_path):
    (tmp_path / "app.env").write_text("STEERSMAN_AUTHORIZED_USERS=maya")
    assert load_settings(variables | {"STEERSMAN_AUTHORIZED_USERS": ""}).authorized_users == frozenset()


def test_variables_are_read_as_windows_saves_them(variables, tmp_path):
    text = " STEERSMAN_ENABLED = false \n# café\nexport STEERSMAN_WEBHOOK_SECRET_OLD='é${HOME}'\n"
    (tmp_path / "app.env").write_text(text, "utf-8-sig", newline="\r\n")
    settings = load_settings(variables)
    assert (settings.enabled, settings.webhook_secrets[1]) == (False, "é${HOME}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PORT=1\n\nSTEERSMAN_ENABLED: false\n", "line 3, is not NAME=value"),
        ("PORT=1".encode("utf-16"), "Save it again as UTF-8"),
        (b"#" * 1_000_001, "over 1 MB"),
    ],
    ids=["colon", "utf-16", "huge"],
)
def test_a_broken_file_is_never_skipped(variables, tmp_path, content, cause):
    (tmp_path / "app.env").write_bytes(content)
    assert cause in complaint(variables)


@pytest.mark.parametrize("folder", ["données #1?", "deep" * 30])
def test_the_private_store_is_found_whatever_the_folder_is_called(variables, tmp_path, folder):
    settings = load_settings(variables | {"STEERSMAN_DATA_DIR": str(tmp_path / folder)})
    with PrivateStore(settings.data_dir) as store, redis.from_url(settings.redis_url) as client:
        assert Path(client.config_get("dir")["dir"]) == store.directory
    if store.socket.parent != store.directory:
        store.socket.parent.rmdir()


def test_the_manual_lists_every_variable_with_its_default():
    rows = re.findall(
        r"^\| `([A-Z_]+)` \| (?:`(.+?)` )?\|", (CHECKOUT / "docs/settings.md").read_text(), re.M
    )
    defaults = {
        field.alias: str(field.default).lower()
        for field in Settings.model_fields.values()
        if isinstance(field.default, str | int)
    }
    assert dict(rows) == dict.fromkeys(VARIABLES, "") | defaults
