import itertools

import pytest

from tests.inbox.visitor import Visitor
from tests.support.stack import Stack

CREW = [f"crew{number}" for number in range(120)]
RULES = """
[repositories."acme/not-for-crew"]
authorized_users = ["sam"]
"""
_crew = itertools.count()


@pytest.fixture(scope="package")
def stack(tmp_path_factory):
    """The inbox spans repositories, so each test gets a person of its own, who can read only that test's."""
    listed = ",".join(["maya", "sam", "noor", *CREW])
    shared = Stack(tmp_path_factory.mktemp("inbox"), rules=RULES, STEERSMAN_AUTHORIZED_USERS=listed)
    try:
        yield shared.start()
    finally:
        shared.close()


@pytest.fixture
def me(stack):
    login = CREW[next(_crew)]
    stack.github.add_user(login)
    return login


@pytest.fixture
def issue(stack, me):
    made = stack.add_issue()
    stack.github.set_role(made.repository, me, "write")
    return made


@pytest.fixture
def visitor(stack, me):
    signed_in = Visitor(stack)
    assert signed_in.sign_in(me).status == 200
    yield signed_in
    signed_in.http.close()
