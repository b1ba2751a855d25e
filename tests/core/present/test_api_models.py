from app.core.present import api_models
from tests.support.scenes import link, running
from tests.support.world import World


def test_a_run_shows_its_open_step_and_its_pull_request():
    world = running("plan")
    link(world, 57)
    assert (world.shown.title, world.shown.run.step_open, world.shown.run.pull_request) == (None, True, 57)
    world.next()
    assert not world.shown.run.step_open


def test_only_answered_questions_are_listed_each_with_all_of_its_note():
    world = running()
    first, second, _ = (world.ask(text, type="boolean") for text in ("One?", "Two?", "Three?"))
    world.say(f"I looked.\n\n/answer {first} yes, for now")
    world.say(f"/answer {second} no")
    listed = [(each.id, each.note, each.surface) for each in api_models.answers(world.state)]
    assert listed == [(first, "I looked.\n\nfor now", "github"), (second, None, "github")]
    assert api_models.answers(World().state) == []


def test_a_run_that_can_move_is_offered_before_a_start_that_waits():
    world = running("plan")
    world.next()
    world.say("/start")
    assert api_models.feed_item(world.state, world.context).kind == "start"
    world.say("/redo plan")
    assert api_models.feed_item(world.state, world.context).kind == "run"
