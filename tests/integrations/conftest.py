import pytest

from tests.integrations.actions_runner import PERMISSIONS, WAKES


@pytest.fixture(scope="session")
def waking_stack(own_stack):
    """Shared like `stack`, and set to dispatch a workflow."""
    with own_stack(rules=WAKES) as shared:
        shared.github.configure_app(permissions=PERMISSIONS)
        yield shared.start()
