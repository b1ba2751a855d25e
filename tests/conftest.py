from contextlib import ExitStack

import pytest

from tests.support.stack import Stack


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """Shared, with no rate limits: a test keeps to its own repository, and leaves the processes alone."""
    with Stack(tmp_path_factory.mktemp("stack")) as shared:
        yield shared.start()


@pytest.fixture
def new_stack(tmp_path_factory):
    """Makes a stack of the test's own, not yet started, for other settings or for breaking things."""
    with ExitStack() as made:
        yield lambda **options: made.enter_context(Stack(tmp_path_factory.mktemp("own"), **options))


@pytest.fixture
def issue(stack):
    """An untouched issue in a new private repository, which maya, sam and noor may steer.

    The test fails if it leaves a reply to a comment unread. What timers post may come at any time, so is let be.
    """
    added = stack.add_issue()
    yield added
    assert added.remaining_replies() == []
