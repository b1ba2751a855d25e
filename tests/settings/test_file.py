import json
import re

import pytest

from app.core.model.policy import Gate, Policy
from app.settings import SettingsError, load_settings
from tests.cli.shell import CHECKOUT

MANUAL = (CHECKOUT / "docs/settings.md").read_text()
EXAMPLE = re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1]


@pytest.fixture
def load(variables, tmp_path):
    def load(text, encoding="utf-8", **more):
        (tmp_path / "steersman.toml").write_bytes(text.encode(encoding))
        return load_settings(variables | more)

    return load


def test_the_more_specific_section_wins_and_gates_add_up(load):
    settings = load(EXAMPLE)
    api, elsewhere = settings.policy_for(("acme/api",)), settings.policy_for(("other/api",))
    assert (api.authorized_users, api.require_mention) == ({"maya", "sam"}, True)
    assert {phase: gate.approvals for phase, gate in api.gates.items()} == {"review": 1, "deploy": 2}
    assert (elsewhere.authorized_users, elsewhere.gates) == ({"maya"}, {})
    assert settings.everyone_listed == {"maya", "sam"}


def test_the_variables_are_the_defaults(load):
    settings = load(
        '[repositories."acme/api"]\nauthorized_users = []',
        STEERSMAN_AUTHORIZED_USERS="lee",
        STEERSMAN_DIRECTIVES_PER_MINUTE="7",
    )
    assert settings.policy_for(("acme/web",)) == Policy(authorized_users={"lee"}, directives_per_minute=7)
    assert settings.policy_for(("acme/api",)) == Policy(directives_per_minute=7)


def test_a_rename_drops_no_gate_and_no_allowlist(load):
    settings = load("""
        [repositories."old/*"]
        gates.review = { approvals = 2 }
        [repositories."Old/API"]
        authorized_users = ["maya"]
        question_rounds = 5
        [repositories."new/*"]
        authorized_users = ["maya", "sam"]
        [repositories."new/api"]
        gates.review = { approvals = 1, exclude = ["sam"] }
        question_rounds = 9
    """)
    rules = settings.policy_for(("new/api", "old/api"))
    assert (rules.authorized_users, rules.question_rounds) == ({"maya"}, 9)
    assert rules.gates == {"review": Gate(approvals=2, exclude=["sam"])}


def test_the_file_is_read_as_windows_saves_it(load):
    saved = load("# café\r\n" + EXAMPLE.replace("\n", " \r\n").replace('"sam"', '" @Sam "'), "utf-8-sig")
    assert saved.policy_for(("acme/api",)) == load(EXAMPLE).policy_for(("acme/api",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[default]", "Did you mean defaults?"),
        ("require_mention = true", "Put it under [defaults]."),
        ("[defaults]\nauthorised_users = []", "Did you mean authorized_users?"),
        ('[repositories."a/b".gates.review]\napproval = 2', "Did you mean approvals?"),
        ('[defaults]\nauthorized_users = "maya"', "defaults.authorized_users is not a list."),
        ('[defaults]\nauthorized_users = ["maïa"]', "'maïa', which is not a valid name."),
        ("[defaults]\ngates.review = false", "defaults.gates.review is not a table."),
        ("[repositories.acme]", 'Write "acme/api" or "acme/*".'),
        ('[repositories."a/b"]\n[repositories."A/B"]', "two sections"),
        ("[defaults]\nauthorized_users = [“maya”]", "line 2"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_mistake_is_named_with_its_fix(load, text, message):
    with pytest.raises(SettingsError, match=rf"steersman\.toml.*{re.escape(message)}"):
        load(text)


def test_a_pipeline_file_is_told_from_a_settings_file(load):
    with pytest.raises(SettingsError, match="this is a pipeline file"):
        load('budget = 5\n[[phases]]\nname = "plan"\nrun = "true"\n')


def test_a_file_that_is_named_must_exist(variables, tmp_path):
    with pytest.raises(SettingsError, match=r"absent\.toml cannot be read"):
        load_settings(variables | {"STEERSMAN_SETTINGS_FILE": str(tmp_path / "absent.toml")})


def test_the_manual_lists_every_key_with_its_default():
    rows = dict(re.findall(r"^\| `([a-z_]+)` \| (?:`(.+?)` )?\|", MANUAL, re.M))
    defaults = Policy().model_dump(mode="json") | Gate().model_dump(mode="json") | {"authorized_users": None}
    assert {key: json.loads(shown or "null") for key, shown in rows.items()} == defaults
