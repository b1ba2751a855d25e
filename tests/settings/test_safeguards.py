"""A restart loosens nothing by accident: not the kill switch, the owners or the allowlist."""

import os

import pytest
from redis import Redis

from app.cli.private_store import PrivateStore
from app.service.startup import prepare
from app.settings import SettingsError, load_settings

each_safeguard = pytest.mark.parametrize(
    ("name", "strict", "loose"),
    [
        ("STEERSMAN_ENABLED", "false", "true"),
        ("STEERSMAN_OWNERS", "acme:1", "*"),
        ("STEERSMAN_AUTHORIZED_USERS", "maya", "maya,sam"),
    ],
)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    private = PrivateStore(tmp_path_factory.mktemp("store"))
    private.start()
    yield private
    private.stop()


@pytest.fixture
def start(store, variables, tmp_path, monkeypatch):
    """Does what each process does first, in a folder whose `app.env` lists maya and sam."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app.env").write_text("STEERSMAN_AUTHORIZED_USERS=maya,sam")
    with Redis.from_url(store.url) as redis:
        redis.flushall()
    given = variables | {"STEERSMAN_DATA_DIR": str(tmp_path), "REDIS_URL": store.url}
    given.pop("STEERSMAN_AUTHORIZED_USERS", None)

    def start(**more):
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", given | more)
            settings = load_settings()
        prepare(settings)
        return settings

    return start


@each_safeguard
@pytest.mark.parametrize("left", ["", "# Ours\n", None])
def test_an_emptied_file_stops_every_start_until_it_is_put_back(start, tmp_path, name, strict, loose, left):
    (file := tmp_path / ".env").write_text(f"{name}={strict}")
    start()

    file.unlink() if left is None else file.write_text(left)

    for _ in range(2):
        with pytest.raises(SettingsError, match=rf"{name} in {file}, which is now empty.*set {name}="):
            start()
    file.write_text(f"{name}={strict}")
    start()


@each_safeguard
def test_a_start_in_another_folder_is_refused(start, tmp_path, monkeypatch, name, strict, loose):
    (tmp_path / ".env").write_text(f"{name}={strict}")
    start()

    (other := tmp_path / "other").mkdir()
    (other / ".env").write_text("DEBUG=1")
    monkeypatch.chdir(other)

    with pytest.raises(SettingsError, match="in another folder"):
        start()


@each_safeguard
def test_one_that_left_the_environment_is_lifted_as_the_message_says(start, name, strict, loose):
    """Docker Compose and systemd hand a file's variables over so."""
    start(**{name: strict})

    with pytest.raises(SettingsError, match=f"{name} in the environment") as refused:
        start()

    assert f"set {name}={loose} in the environment" in str(refused.value)
    start(**{name: loose})
    settings = start()
    assert (settings.enabled, settings.owners, settings.authorized_users) == (True, None, {"maya", "sam"})


@each_safeguard
def test_a_line_may_be_removed_or_moved(start, tmp_path, name, strict, loose):
    (file := tmp_path / ".env").write_text(f"{name}={strict}")
    start()
    file.unlink()
    (tmp_path / "app.env").write_text(f"{name}={strict}")
    start()

    (tmp_path / "app.env").write_text("PORT=9000")
    settings = start()

    assert (settings.enabled, settings.owners, settings.safeguards.in_force()) == (True, None, {})
