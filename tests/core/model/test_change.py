from app.core.model.change import REPLIES_PER_HOUR
from app.core.model.effects import Announce, React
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


def test_the_share_of_replies_lasts_the_whole_hour():
    world = World()
    for _ in range(REPLIES_PER_HOUR + 1):
        world.wait(60)
        world.say("/help")
    assert len(world.replies) == REPLIES_PER_HOUR


def test_a_command_is_shown_with_the_mention_only_where_that_is_required():
    shown = [World(require_mention=required).context.command("/resume") for required in (True, False)]
    assert shown == ["@steersman /resume", "/resume"]


def test_what_tells_a_person_something_is_sent_before_a_rocket_or_a_flag():
    world = World()
    world.say("/steer keep the API")
    world.next(), world.flag(), world.escalate()
    (accepted, received), (flag, escalation) = world.effects_of(React), world.effects_of(Announce)
    assert (accepted.content, received.content) == ("+1", "rocket")
    assert max(accepted.priority, escalation.priority) < min(received.priority, flag.priority)
