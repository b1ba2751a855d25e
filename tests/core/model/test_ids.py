from app.core.model import ids
from app.core.model.change import Change
from app.core.model.state import Stop
from tests.support.scenes import running


def test_a_digest_does_not_depend_on_the_order_of_keys():
    assert ids.digest({"a": 1, "b": 2}) == ids.digest({"b": 2, "a": 1})


def test_an_actions_id_grows_rather_than_repeats():
    short = 8 * 31**4
    assert [len(ids.action_id(serial)) for serial in (0, short - 1, short)] == [7, 7, 8]


def test_a_new_id_is_none_that_the_run_has():
    world = running()
    change = Change(world.state, world.context)
    first = ids.new_id(change, "s")
    change.run.stops.append(Stop(id=first, opened_at=0, kind="skipped", reason=""))
    assert ids.new_id(change, "s") != first
