import json

from tests.sandbox.clients import as_app, as_installation

MEMBERS = "/orgs/acme/teams/backend/members"


def test_a_team_lists_its_active_members_and_those_of_its_children(github):
    github.allow_teams()
    github.add_team("acme/backend", ["maya"], invited=["ivy"])
    github.add_team("acme/db", ["sam", "maya"], parent="acme/backend")
    api = as_installation(github)

    assert [each["login"] for each in api("GET", MEMBERS).json] == ["maya", "sam"]
    github.delete_team("acme/backend")
    assert api("GET", "/orgs/acme/teams/db/members").status == 404


def test_a_team_is_read_only_with_its_organisations_token_and_the_permission(github):
    github.add_team("acme/backend", ["maya"])
    github.add_repo("other/api")
    earlier = as_installation(github)
    github.allow_teams()

    assert earlier("GET", MEMBERS).status == 403
    assert as_installation(github, "other/api")("GET", MEMBERS).status == 403
    assert as_installation(github)("GET", MEMBERS).status == 200
    assert as_app(github)("GET", "/orgs/acme/installation").json["permissions"]["members"] == "read"
    assert as_app(github)("GET", "/orgs/maya/installation").status == 404


def test_only_an_app_with_the_permission_hears_of_changes(github, receiver):
    github.add_team("acme/backend", ["maya"])
    github.join_team("acme/backend", "sam")
    github.allow_teams()
    github.leave_team("acme/backend", "sam")

    ((_, headers, body),) = receiver.received
    assert (headers["X-GitHub-Event"], json.loads(body)["action"]) == ("membership", "removed")
