import gc
from contextlib import ExitStack
from pathlib import Path

import pytest

from app.runtime import ease_garbage_collection
from tests.support.stack import Stack

# A test that needs one of these, even through another fixture, starts a server or a program of its own.
SLOW_FIXTURES = {"own_stack", "shell", "job", "hook", "launch"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session, items):
    """Whoever names a part of the suite is working on it, so then only tests that carry the mark are left out."""
    if not any(map(session.isinitpath, Path(__file__).parents)):
        return
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) and not item.get_closest_marker("main_path"):
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Collecting garbage among all the libraries that the tests import would take a fifth of the time."""
    gc.disable()
    try:
        return (yield)
    finally:
        ease_garbage_collection()
        gc.enable()


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests spend much of their time waiting."""
    return (yield) + 1


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """Shared, with no rate limits: a test keeps to its own repository, and leaves the processes alone."""
    with Stack(tmp_path_factory.mktemp("stack")) as shared:
        yield shared.start()


@pytest.fixture(scope="session")
def own_stack(tmp_path_factory):
    """For a fixture that several tests share: `with own_stack(...) as stack`. It is not yet started."""
    return lambda **options: Stack(tmp_path_factory.mktemp("own"), **options)


@pytest.fixture
def new_stack(own_stack):
    """Makes a stack of the test's own, not yet started, for other settings or for breaking things."""
    with ExitStack() as made:
        yield lambda **options: made.enter_context(own_stack(**options))


@pytest.fixture
def issue(stack):
    """An untouched issue in a new private repository, which maya, sam and noor may steer.

    The test fails if it leaves a reply to a comment unread. What timers post may come at any time, so is let be.
    """
    added = stack.add_issue()
    yield added
    assert added.remaining_replies() == []
