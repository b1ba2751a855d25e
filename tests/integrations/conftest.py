import pytest

from tests.support.stack import Stack

WAKES = '[defaults]\nwake = { workflow = "agent.yml", ref = "release" }\n'


@pytest.fixture(scope="session")
def waking_stack(tmp_path_factory):
    """Shared like `stack`, and set to dispatch a workflow."""
    shared = Stack(tmp_path_factory.mktemp("waking"), rules=WAKES)
    try:
        permissions = {"issues": "write", "pull_requests": "write", "metadata": "read", "actions": "write"}
        shared.github.configure_app(permissions=permissions)
        yield shared.start()
    finally:
        shared.close()
