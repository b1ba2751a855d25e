import pytest

from app.core.model.change import Conflict
from app.core.model.inputs import IssueKey
from app.core.runs.links import give_up_pull_request
from tests.support.scenes import link, running
from tests.support.world import World, replace

PULL = IssueKey(7, 57)


def finished():
    world = running("plan")
    link(world, PULL.number)
    assert world.next() == "done"
    return world


def give_up(world, pull_request=PULL):
    world.apply(lambda change: give_up_pull_request(change, pull_request))


def test_a_finished_run_gives_up_its_own_pull_request_and_no_other():
    world = finished()
    give_up(world, IssueKey(7, 58))
    assert world.state.run.pull_request == PULL
    give_up(world)
    assert (world.state.run.pull_request, world.events[-1].kind) == (None, "unlinked")


@pytest.mark.parametrize(
    ("redo", "code"), [("obeyed", "already-linked"), ("undecided", "syncing"), ("unread", "syncing")]
)
def test_a_run_that_is_or_may_be_going_again_keeps_it(redo, code):
    world = finished()
    if redo == "unread":
        world.context.unprocessed = True
    else:
        world.deliver(replace(world.write("/redo plan"), review=7 if redo == "undecided" else None))
    with pytest.raises(Conflict) as refusal:
        give_up(world)
    assert refusal.value.code == code


def test_an_issue_with_no_run_keeps_it_only_while_a_stop_stands():
    world = World()
    give_up(world)
    world.say("/pause")
    with pytest.raises(Conflict):
        give_up(world)
