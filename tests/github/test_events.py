"""Each event says whose installation it is for in its own way."""

import pytest

from app.github.deliveries import read_delivery
from app.settings import load_settings
from sandbox import Sandbox


@pytest.mark.parametrize(("organisation", "heard"), [("acme", "acme"), ("stranger", None)])
def test_a_change_to_a_team_is_heard_if_its_organisation_is_served(tmp_path, organisation, heard):
    with Sandbox.start() as github:
        owners = f"acme:{github.add_user('acme', 'Organization')}"
        github.add_repo(f"{organisation}/api")
        github.allow_teams()
        github.add_team(f"{organisation}/backend", ["maya"])
        events = [
            github.leave_team(f"{organisation}/backend", "maya", deliver="held"),
            github.delete_team(f"{organisation}/backend", deliver="held"),
        ]
        deliveries = [github.signed(event.guid) for event in events]
        settings = load_settings(
            {**github.environment(), "STEERSMAN_OWNERS": owners, "STEERSMAN_DATA_DIR": str(tmp_path)}
        )

    for delivery in deliveries:
        headers = {name.lower(): value for name, value in delivery.headers.items()}
        parsed = read_delivery(settings, headers, delivery.body)
        assert (parsed and parsed.teams_of) == heard
