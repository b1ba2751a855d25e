from app.core.model.change import REPLIES_PER_HOUR
from app.core.model.inputs import Source
from tests.support.scenes import running
from tests.support.world import World, replace


def test_an_issue_has_its_share_of_replies_anew_each_hour():
    world = World()
    for hours in (1, 2):
        world.apply(lambda change: [change.reply(str(n), "Hello") for n in range(REPLIES_PER_HOUR + 1)])
        assert len(world.replies) == hours * REPLIES_PER_HOUR
        world.wait(3600)


def test_a_review_gets_no_rocket_since_it_takes_no_reactions():
    world = running()
    comment = world.write("/steer be brief")
    review = replace(comment, source=Source("review", comment.source.id, comment.source.thread))
    world.deliver(review)
    assert (world.next(), world.reactions(review)) == ("build", [])
