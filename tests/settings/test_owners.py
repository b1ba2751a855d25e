import pytest

from app.settings import SettingsError, load_settings


@pytest.fixture
def load(variables):
    return lambda **more: load_settings(variables | more)


def test_without_owners_everyone_is_served(load):
    assert load().owners is None
    assert load().serves(7)


@pytest.mark.parametrize("typed", ["acme:12,maya:5", "@Acme = 12; maya: 5,", "acme:12 maya:5"])
def test_the_variable_as_people_type_it(load, typed):
    assert load(STEERSMAN_OWNERS=typed).owners == {"acme": 12, "maya": 5}


def test_only_ids_count(load):
    settings = load(STEERSMAN_OWNERS="acme:12,sam:9")
    assert [settings.serves(account) for account in (12, 9, 5, None)] == [True, True, False, False]


@pytest.mark.parametrize("typed", ["acme", "acme:", "acme:0", "12", "acme:12,maya", ",", "acme:1:2"])
def test_a_login_without_its_id_is_refused(load, typed):
    with pytest.raises(SettingsError, match=r"STEERSMAN_OWNERS is not a list of accounts.*gh api"):
        load(STEERSMAN_OWNERS=typed)
