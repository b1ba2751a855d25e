import pytest

from app.core.directives import dispatch
from app.core.model.effects import CheckPermission, ListReviewComments, ReadReview
from tests.support.world import World, gated, replace


@pytest.mark.parametrize(
    ("body", "reaction", "told"),
    [
        ("/cancel", "-1", "no run to cancel"),
        ("/skip plan", "-1", "no run in progress"),
        ("/answer yes", "-1", "No question is open"),
        ("/approve", "-1", "Nothing is waiting for approval"),
        ("/approve a-2222", "-1", "`a-2222` is not an open approval"),
        ("/resume e-2222", "-1", "`e-2222` is not an open escalation"),
        ("/dismiss f-2222", "-1", "`f-2222` is not an open flag"),
        ("/dismiss", "confused", "Nothing is flagged"),
        ("/steer", "confused", "Say what the guidance is"),
        ("/redo plna", "confused", "`plna`. Try `/redo plan`"),
        ("/puase", "confused", "Nothing changed. That looks like a typo. To act, post `/pause`"),
        ("/status", "+1", "run"),
        ("/help", "+1", "`/pause`"),
    ],
)
def test_before_any_run_a_directive_is_told_where_things_stand(body, reaction, told):
    world = World()
    assert (world.say(body), told in world.replies[-1]) == (reaction, True)


def test_at_a_gate_each_reply_names_the_request_and_the_way_on():
    world = World().start(gated("plan", approvals=2, exclude=["noor"]), "build")
    world.next()
    early = world.write("/approve")
    world.next()
    id_ = world.state.run.approval.id
    world.deliver(early)
    assert f"comment `/approve {id_}`" in world.replies[-1]
    for body, by, told in (
        ("/approve a-2222", "maya", f"open one takes `/approve {id_}`"),
        ("/approve", "noor", f"`{id_}` is for `maya`, `sam`"),
        ("/reject", "maya", f"`/reject {id_} "),
        ("/skip plan", "maya", "`plan` cannot be skipped: it has a gate"),
        ("/approve", "maya", f"`{id_}` needs 1 more"),
        ("/approve", "maya", f"You have already approved `{id_}`"),
    ):
        world.say(body, by)
        assert told in world.replies[-1]
    world.say("/approve", "sam")
    for body, told in ((f"/approve {id_}", "already approved"), ("/approve a-2222", "not an open approval")):
        world.say(body)
        assert told in world.replies[-1]


def test_a_reply_about_a_question_names_the_one_that_is_meant():
    world = World()
    early = world.write("/answer yes")
    first = world.ask("First?", respondents=["sam"])
    world.deliver(early)
    assert f"comment `/answer {first} " in world.replies[-1]
    second = world.ask("Second?")
    for body, told in (
        ("/answer yes", f"`/answer {second} "),
        ("/answer q-2222 yes", "`q-2222` is not an open question"),
        (f"/answer {first} yes", f"`{first}` is for `sam`"),
    ):
        world.say(body)
        assert told in world.replies[-1]
    for body in (f"/answer {first} yes", f"/answer {second} yes", "/answer no"):
        world.say(body, "sam")
    assert f"already answered `{second}`" in world.replies[-1]
    assert (world.state.run.answers_accepted, world.state.run.answers_rejected) == (2, 5)


@pytest.mark.parametrize("body", ["/abort", "/unsteer", "/skip build", "/cancel"])
def test_a_note_reaches_the_next_step_whichever_directive_carried_it(body):
    world = World().start("plan", "build")
    world.say(f"{body}: mind the index")
    world.say("/resume")
    world.start(fresh=body == "/cancel")
    assert "mind the index" in world.transition().guidance


def test_a_comment_from_before_the_first_run_applies_to_it():
    world = World()
    cancel = world.write("/cancel")
    world.wait(5)
    world.start("plan").deliver(cancel)
    assert (world.next(), world.shown.run.status) == ("cancelled", "cancelled")


def test_only_so_many_directives_wait_for_github_but_a_stop_always_may(monkeypatch):
    monkeypatch.setattr(dispatch, "MOST_UNDECIDED", 2)
    world = World(private=False)
    assert [world.say(body) for body in ("/steer a", "/steer b", "/steer c")] == [None, None, "-1"]
    assert "Too many" in world.replies[0]
    stop = world.write("/pause")
    world.deliver(stop)
    assert (world.reaction(stop), len(world.state.undecided)) == (None, 3)


@pytest.mark.parametrize(("slug", "flow"), [("steersman", "paused"), ("other", "running")])
def test_a_mention_waits_until_the_apps_name_is_known(slug, flow):
    world = World()
    world.context.slug = None
    assert (world.say("/steer be brief"), world.say("/status\n@steersman /pause")) == ("+1", None)
    assert (world.state.flow, world.outcome.due) == ("running", world.now + 5)
    world.context.slug = slug
    world.wait(5)
    assert (world.state.flow, world.state.undecided) == (flow, [])


def test_a_stop_may_wait_past_the_limit_whatever_stands_beside_it(monkeypatch):
    monkeypatch.setattr(dispatch, "MOST_UNDECIDED", 0)
    world = World(private=False)
    assert (world.say("/steer be brief\n/pause"), len(world.state.undecided)) == (None, 1)


def test_a_deletion_withdraws_no_other_comment():
    world = World()
    world.delete(world.write("/steer deleted"))
    assert (world.say("/steer kept"), world.shown.guidance) == ("+1", "kept")


@pytest.mark.parametrize(
    ("private", "body", "author", "review", "look_ups"),
    [
        (False, "/pause", {}, None, [CheckPermission]),
        (True, "/pause", {}, 7, [ReadReview]),
        (False, "/pause", {"can_write": True}, 7, [ReadReview]),
        (True, "/puase", {}, 7, []),
        (True, "/pause\n/stauts", {}, 7, [ReadReview]),
    ],
)
def test_github_is_asked_only_what_a_directive_has_to_wait_for(private, body, author, review, look_ups):
    world = World(private=private)
    world.deliver(replace(world.write(body, **author), review=review))
    asked = world.effects_of(CheckPermission | ReadReview | ListReviewComments)
    assert [type(effect) for effect in asked] == look_ups


@pytest.mark.parametrize(
    ("body", "verb", "outcome", "words", "phases"),
    [
        ("/redo PLAN wrong table", "redo", "accepted", "wrong table", ("plan",)),
        ("Wrong table.\n\n/redo plan", "redo", "accepted", "Wrong table.", ("plan",)),
        ("/pause all: down", "pause all", "accepted", "down", ()),
        ("/pause all of them", "pause", "accepted", "all of them", ()),
        ("/skip plan: a secret", "skip", "refused", "", ()),
        ("/redo nothing a secret", "redo", "not_understood", "", ()),
    ],
)
def test_a_directive_goes_on_record_with_its_words_unless_it_was_refused(body, verb, outcome, words, phases):
    world = World().start("plan", "build")
    world.next()
    world.say(body)
    (event,) = [each for each in world.events if each.kind == "directive"]
    assert event.detail == {"verb": verb, "outcome": outcome, "comment": world.last.source.id}
    assert (event.words.text, event.words.phases) == (words, phases)
