import pytest

from app.settings import SettingsError, load_settings


@pytest.fixture
def load(variables, tmp_path):
    def load(text="", **more):
        (path := tmp_path / "rules.toml").write_text(text)
        return load_settings(variables | {"STEERSMAN_SETTINGS_FILE": str(path)} | more)

    return load


def test_without_owners_everyone_is_served(load):
    assert load().owners is None
    assert load().serves(7)


@pytest.mark.parametrize("typed", ["acme:12,maya:5", "@Acme = 12; maya: 5,", "acme:12 maya:5"])
def test_the_variable_as_people_type_it(load, typed):
    assert load(STEERSMAN_OWNERS=typed).owners == {"acme": 12, "maya": 5}


def test_the_file_overrides_the_variable_and_only_ids_count(load):
    settings = load('[owners]\nAcme = 12\n"@sam" = "9"', STEERSMAN_OWNERS="maya:5")
    assert settings.owners == {"acme": 12, "sam": 9}
    assert [settings.serves(account) for account in (12, 9, 5, None)] == [True, True, False, False]


@pytest.mark.parametrize("typed", ["acme", "acme:", "acme:0", "12", "acme:12,maya", ",", "acme:1:2"])
def test_a_login_without_its_id_is_refused(load, typed):
    with pytest.raises(SettingsError, match=r"STEERSMAN_OWNERS is not a list of accounts.*gh api"):
        load(STEERSMAN_OWNERS=typed)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[owners]", "owners names nobody"),
        ("[owners]\nacme = true", "owners.acme is not an account's id"),
        ("[owners]\nacme = -1", "owners.acme is not an account's id"),
        ('owners = ["acme"]', r"Write \[owners\], then"),
        ("[defaults]\nowners = { acme = 1 }", "a section of its own"),
    ],
)
def test_a_mistake_in_the_section_is_named(load, text, complaint):
    with pytest.raises(SettingsError, match=complaint):
        load(text)
