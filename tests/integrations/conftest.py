import pytest

from tests.integrations.actions_runner import PERMISSIONS, WAKES
from tests.support.stack import Stack


@pytest.fixture(scope="session")
def waking_stack(tmp_path_factory):
    """Shared like `stack`, and set to dispatch a workflow."""
    with Stack(tmp_path_factory.mktemp("waking"), rules=WAKES) as shared:
        shared.github.configure_app(permissions=PERMISSIONS)
        yield shared.start()
