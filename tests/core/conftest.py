import pytest

from tests.support.scenes import running


@pytest.fixture
def world():
    """A run of plan, build and review, in its first step."""
    return running()
