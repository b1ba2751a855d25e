"""Fixtures for tests that break things. A folder takes them by importing them in its conftest."""

import itertools

import pytest

_owners = itertools.count(1)


@pytest.fixture(scope="module")
def module_stack(own_stack):
    with own_stack(STEERSMAN_CATCH_UP_SECONDS="0.2") as shared:
        yield shared


@pytest.fixture
def stack(module_stack):
    """Catches up all the time. A test may break anything, since it is mended before the next."""
    module_stack.github.heal()
    return module_stack.start()


@pytest.fixture
def github(stack):
    return stack.github


@pytest.fixture
def new_issue(stack):
    """Each is in an installation of its own, so that one test's rate limit is no other's."""
    return lambda **options: stack.add_issue(stack.add_repository(f"org{next(_owners)}/api", **options))


@pytest.fixture
def issue(new_issue):
    return new_issue()
