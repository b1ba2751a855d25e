"""Edits to the files that hold settings, one look at a time."""

import os

import pytest

from app.settings import load_settings
from app.settings.watch import LOOKS_TO_SETTLE, Watch

GATED = '[defaults]\nauthorized_users = ["maya"]\ngates = { deploy = true }\n'
WITH_SAM = GATED.replace('"maya"', '"maya", "sam"')


class Watched:
    def __init__(self, environment, folder):
        self.path, self.saved = folder / "steersman.toml", folder / "app.env"
        self.path.write_text(GATED)
        self.saved.write_text("STEERSMAN_DIRECTIVES_PER_MINUTE=5\n")
        self.settings = load_settings(environment)
        self.watch = Watch(self.settings, environment)

    def look(self, times=LOOKS_TO_SETTLE + 1):
        for _ in range(times):
            if edited := self.watch.look():
                self.settings.adopt(edited)
        return self.settings.policy_for(("acme/api",))


@pytest.fixture
def watched(variables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = Watched(variables | {"STEERSMAN_DATA_DIR": str(tmp_path)}, tmp_path)
    made.look()
    return made


def in_place(path):
    before = path.stat()
    path.write_text(WITH_SAM)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def by_rename(path):
    path.with_name("new").write_text(WITH_SAM)
    path.with_name("new").replace(path)


def by_link(path):
    path.with_name("target").write_text(WITH_SAM)
    path.with_name("link").symlink_to("target")
    path.with_name("link").replace(path)


def link_to_nothing(path):
    path.unlink()
    path.symlink_to("nowhere")


@pytest.mark.parametrize("save", [in_place, by_rename, by_link])
def test_an_edit_is_taken_however_it_is_saved(watched, save):
    save(watched.path)
    assert watched.watch.is_settling()

    assert watched.look().authorized_users == {"maya", "sam"}
    assert (watched.watch.problem, watched.watch.needs_restart, watched.watch.is_settling()) == (
        None,
        (),
        False,
    )


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda path: path.write_text(WITH_SAM[:40]), "is not valid TOML"),
        (lambda path: path.write_text(WITH_SAM.replace("gates", "gatse")), "Did you mean gates?"),
        (lambda path: path.write_bytes(WITH_SAM.encode("utf-16")), "is not UTF-8"),
        (lambda path: path.write_text(""), "is empty or gone"),
        (lambda path: path.write_text("# Our rules\n\n"), "is empty or gone"),
        (lambda path: path.unlink(), "is empty or gone"),
        (link_to_nothing, "is empty or gone"),
    ],
)
def test_a_broken_edit_changes_nothing_until_it_is_mended(watched, spoil, complaint):
    before = watched.look()
    spoil(watched.path)

    assert watched.look(25) == before
    assert complaint in watched.watch.problem and str(watched.path) in watched.watch.problem
    assert not watched.watch.is_settling()

    by_rename(watched.path)
    assert watched.look().authorized_users == {"maya", "sam"}
    assert watched.watch.problem is None


def test_rules_are_dropped_on_purpose_and_then_the_file_may_go(watched):
    watched.path.write_text("[defaults]\n")
    assert watched.look().gates == {}

    watched.path.unlink()
    watched.look()
    assert watched.watch.problem is None


def test_a_file_that_is_still_being_written_is_never_taken(watched):
    for length in range(len(WITH_SAM) - 1):
        watched.path.write_text(WITH_SAM[:length])
        assert "deploy" in watched.look(LOOKS_TO_SETTLE).gates
    assert watched.watch.problem is None


def test_an_edit_before_the_first_look_is_not_missed(variables, tmp_path):
    environment = variables | {"STEERSMAN_DATA_DIR": str(tmp_path)}
    watched = Watched(environment, tmp_path)
    watched.path.write_text(WITH_SAM)
    watched.watch = Watch(watched.settings, environment)

    assert "sam" in watched.look().authorized_users


def test_variables_are_followed_or_else_named(watched):
    watched.saved.write_text(
        "STEERSMAN_DIRECTIVES_PER_MINUTE=7\nSTEERSMAN_OWNERS=acme:1\nSTEERSMAN_ENABLED=false"
    )

    assert watched.look().directives_per_minute == 7
    assert (watched.settings.owners, watched.settings.enabled) == ({"acme": 1}, True)
    assert watched.watch.needs_restart == ("STEERSMAN_ENABLED",)


def test_an_emptied_file_of_variables_changes_nothing(watched):
    watched.saved.write_text("")

    assert watched.look().directives_per_minute == 5
    assert "app.env is empty or gone" in watched.watch.problem


def test_another_settings_file_takes_a_restart(watched):
    (other := watched.path.with_name("other.toml")).write_text(WITH_SAM)
    watched.saved.write_text(f"STEERSMAN_SETTINGS_FILE={other}")

    assert watched.look().authorized_users == {"maya"}
    assert "takes a restart" in watched.watch.problem
