import pytest

from tests.cli.test_doctor import MANIFEST, Report


@pytest.fixture
def stack(new_stack):
    """Not started: these checks need only GitHub. maya, sam and noor are listed."""
    own = new_stack()
    own.github.add_repo("acme/api")
    return own


def test_a_public_app_fails_until_it_has_owners_and_strangers_cost_no_call(stack):
    github = stack.github
    github.configure_app(public=True)
    stranger = github.add_repo("stranger/thing").installation_id
    acme, other = (f"{login}:{github.add_user(login)}" for login in ("acme", "stranger"))

    report = Report(stack, STEERSMAN_OWNERS=acme)
    assert "only acme will be served" in report.lines("ok")["owners"]
    assert f"ignored: {other}." in report.lines("note")["installations"]
    assert "stranger" not in report.lines("ok")["installations"]
    assert github.call_count("POST", f"/{stranger}/") == 0

    failure = Report(stack).lines("FAIL")["owners"]
    assert f"Set STEERSMAN_OWNERS={acme}" in failure and other in failure
    failure = Report(stack, STEERSMAN_OWNERS="acme:1").lines("FAIL")["installations"]
    assert "for none of the owners" in failure and "to STEERSMAN_OWNERS" in failure


def test_if_github_will_not_say_only_another_accounts_installation_shows_it_public(stack):
    stack.github.fail("primary", path="/apps/", times=2)
    assert "was not checked" in Report(stack).lines("note")["owners"]

    stack.github.add_repo("stranger/thing")
    assert "owners" in Report(stack).lines("FAIL")


def test_people_outside_a_private_apps_organisation_are_named(stack):
    github = stack.github
    github.set_members("acme", [*(f"member{number}" for number in range(120)), "Maya"])
    assert "members: read" in Report(stack).lines("note")["sign-in"]

    github.configure_app(permissions=MANIFEST["default_permissions"] | {"members": "read"})
    warning = Report(stack).lines("warn")["sign-in"]
    assert warning.startswith("noor, sam can steer by comment, but cannot sign in")
    assert f"{github.url}/organizations/acme/settings/apps/steersman/advanced" in warning

    github.set_members("acme", ["maya", "sam", "noor"])
    assert "admits everyone listed" in Report(stack).lines("ok")["sign-in"]


def test_a_persons_private_app_locks_out_everyone_else_if_there_is_an_inbox(stack):
    stack.github.configure_app(owner="Maya")

    assert Report(stack).lines("warn")["sign-in"].startswith("noor, sam can steer")
    assert "sign-in" in Report(stack, STEERSMAN_AUTHORIZED_USERS="maya").lines("ok")
    assert "sign-in" not in Report(stack, STEERSMAN_CLIENT_SECRET="").text
