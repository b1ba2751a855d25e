import pytest

from sandbox.telegram import serving
from tests.notify.chat import UNPACED, Chat, settled
from tests.support.stack import PEOPLE


@pytest.fixture(scope="module")
def bot_stack(own_stack):
    """For one module, since all of them together would spend the calls that lists may make in a minute."""
    with (
        serving() as telegram,
        own_stack(**telegram.environment(), **UNPACED) as shared,
    ):
        shared.configure(STEERSMAN_PUBLIC_URL=shared.url)
        yield shared.start(), telegram


@pytest.fixture
def chat(bot_stack):
    """Makes a linked chat for a login, or a stranger's. The test's repositories go when it ends."""
    stack, telegram = bot_stack
    yield lambda login=None: Chat(stack, telegram, login).link() if login else Chat(stack, telegram)
    for login in PEOPLE:
        stack.links.unlink(login)
    settled(stack)
    assert telegram.token not in stack.log
    assert '"level": "error"' not in stack.log


@pytest.fixture
def maya(chat):
    return chat("maya")


@pytest.fixture
def run(bot_stack):
    """An issue in its first step. Nobody can read its repository afterwards, so later tests hear nothing of it."""
    stack, _ = bot_stack
    issue = stack.add_issue()
    issue.start_run(phases=["plan", {"name": "build", "gate": True}, "ship"])
    issue.transition()
    yield issue
    for login in PEOPLE:
        stack.github.set_role(issue.repository, login, "none")


@pytest.fixture
def telegram():
    with serving() as own:
        yield own
