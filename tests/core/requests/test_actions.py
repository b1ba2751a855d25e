from itertools import permutations

import pytest

from app.core.model.change import Conflict
from app.core.model.effects import ShowOutcome
from app.core.model.inputs import Tampered
from app.core.requests import actions
from tests.support.world import World, gated, postings, replace


def working(*phases, **options):
    world = World(**options).start(*(phases or ("implement", "review")))
    world.next()
    return world


def test_a_teammate_allows_one_action_and_the_agent_learns_who_and_why():
    world = working()
    id_ = world.confirm()
    assert [(card.kind, card.body.prose) for card in world.queue] == [
        ("action", "Run `alembic upgrade head`")
    ]
    assert world.approval(id_).state == "pending"
    assert world.checkpoint() == ""

    assert world.say("/approve: staging only", "sam") == "+1"

    assert world.reactions(world.last) == ["+1"]
    told = world.approval(id_)
    assert (told.state, told.said.by, told.said.text) == ("approved", "sam", "staging only")
    assert world.reactions(world.last) == ["+1", "rocket"]
    assert world.effects_of(ShowOutcome)[-1].outcome == "Approved by sam, from GitHub."
    assert world.queue == []


def test_one_yes_serves_one_request():
    world = working()
    first = world.confirm(key="call-1")
    world.say("/approve")

    assert world.confirm(key="call-1") == first
    assert first not in (world.confirm(), world.confirm(key="call-2"))
    world.next()
    assert world.confirm(key="call-1") != first
    assert world.approval(first, step=2).state == "abandoned"


def test_a_key_cannot_borrow_the_yes_to_another_action():
    world = working()
    world.confirm("Run `ls`", key="k")
    world.say("/approve")

    with pytest.raises(Conflict, match="something else"):
        world.confirm("Run `rm -rf .`", key="k")


def test_a_refusal_pauses_nothing_and_its_reason_reaches_the_step_with_the_action():
    world = working()
    id_ = world.confirm()

    assert world.say("/reject use the test database") == "+1"

    assert world.approval(id_).state == "rejected"
    assert world.state.flow == "running"
    told = world.checkpoint()
    assert told.index("alembic upgrade head") < told.index(f"/reject {id_}") < told.index("the test database")


def test_a_parked_step_waits_for_the_decision_and_then_reads_it():
    world = working()
    id_ = world.confirm()
    assert (world.again(), world.decision.clears) == ("action", f"/approve {id_}")
    assert not world.outcome.in_feed

    world.say("/approve")

    assert world.outcome.in_feed
    assert (world.again(), world.decision.step.number) == ("implement", 1)
    assert world.approval(id_, step=1).state == "approved"


def test_with_several_open_each_is_named():
    world = working()
    first, second = world.confirm("Run `a`"), world.confirm("Run `b`")

    assert world.say("/approve") == "confused"
    assert f"`/approve {first}` or `/approve {second}`" in world.replies[-1]
    world.say(f"/approve {second} go ahead")
    assert first not in world.replies[-1]
    assert world.say(f"/approve {second}\n/reject {first}") == "+1"
    assert [world.approval(each).state for each in (first, second)] == ["rejected", "approved"]


def test_a_second_yes_to_one_action_does_not_fall_to_the_next():
    world = working()
    first = world.confirm("Run `a`")
    world.say("/approve")
    assert world.say("/approve", "sam") == "-1"
    assert f"`maya` already approved `{first}`" in world.replies[-1]
    second = world.confirm("Run `b`")

    assert world.say("/approve", "noor") == "-1"
    assert world.approval(second).state == "pending"
    world.wait(61)
    assert world.say("/approve", "noor") == "+1"


def test_a_yes_that_was_written_before_the_request_allows_nothing():
    world = working()
    early = world.write("/approve")
    world.wait(10)
    id_ = world.confirm()

    world.deliver(early)

    assert (world.reaction(early), world.approval(id_).state) == ("-1", "pending")


def test_the_phases_gate_says_who_may_and_is_not_confirmed_by_it():
    world = working(gated("implement", approvers=["sam", "noor"], approvals=2, surfaces=["web"]), "review")
    id_ = world.confirm()

    assert not world.act(f"/approve {id_}", "maya").accepted
    assert world.say(f"/approve {id_}", "sam") == "-1"
    assert not world.act("/approve implement", "sam").accepted
    assert world.act(f"/approve {id_}", "sam").accepted
    assert world.approval(id_).state == "approved"
    assert world.next() == "gate"
    assert world.state.run.approval.votes == []


@pytest.mark.parametrize("hold", ["pause", "unread comment"])
def test_a_yes_is_withheld_while_the_agent_must_hold(hold):
    world = working()
    id_ = world.confirm(key="k")
    world.say("/approve")
    if hold == "pause":
        world.say("/pause")
    else:
        world.context = replace(world.context, unprocessed=True)

    assert (world.approval(id_).state, world.approval(id_).said) == ("pending", None)
    world.context = replace(world.context, unprocessed=False)
    world.say("/resume")
    assert world.approval(id_).state == "approved"


@pytest.mark.parametrize("stop", ["/abort", "/cancel", "/redo implement"])
@pytest.mark.parametrize("approved", [False, True])
def test_a_stop_abandons_it_and_a_yes_that_the_agent_has_not_read(stop, approved):
    world = working()
    id_ = world.confirm()
    if approved:
        world.say("/approve")

    world.say(stop)

    assert world.approval(id_).state == "abandoned"
    assert "action" not in [card.kind for card in world.queue]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_an_abort_that_was_lifted_abandons_it_in_any_order_and_the_step_asks_anew(order):
    world = working()
    id_ = world.confirm(key="k")
    comments = [world.write(each) for each in (f"/approve {id_}", "/abort", "/resume")]

    for index in order:
        world.deliver(comments[index])

    assert world.approval(id_).state == "abandoned"
    assert world.approval(world.confirm(key="k")).state == "pending"


def test_the_steps_end_abandons_it_and_holds_up_nothing():
    world = working()
    id_ = world.confirm()

    assert world.next() == "review"

    assert world.approval(id_).state == "abandoned"
    assert "Abandoned" in world.effects_of(ShowOutcome)[-1].outcome
    assert world.say(f"/approve {id_}") == "-1"


def test_a_day_abandons_it_for_good():
    world = working()
    id_ = world.confirm(key="k")

    world.wait(actions.LIFETIME)

    assert (world.approval(id_).state, world.approval(id_).expired) == ("abandoned", True)
    assert world.confirm(key="k") == id_


@pytest.mark.parametrize("edit_comes_first", [True, False])
def test_a_yes_to_a_comment_that_someone_changed_does_not_count(edit_comes_first):
    world = working()
    id_ = world.confirm()
    world.wait(1)
    edit = Tampered(comment_id=postings(world)[0].comment_id, at=int(world.now))
    misled = world.write(f"/approve {id_}", "sam")

    for given in (edit, misled) if edit_comes_first else (misled, edit):
        world.deliver(given)

    assert (world.approval(id_).state, postings(world)[0].posting) == ("pending", 2)
    assert world.say(f"/approve {id_}", "sam") == "+1"


def test_it_needs_an_open_step_and_has_limits():
    world = World().start("implement")
    with pytest.raises(Conflict, match="inside a step"):
        world.confirm()
    world.next()
    for _ in range(actions.MOST_OPEN):
        world.confirm()
    with pytest.raises(Conflict, match="already wait"):
        world.confirm()


def test_while_an_action_and_an_approval_are_both_open_a_bare_yes_decides_neither():
    world = World().start("plan", budget=1)
    world.next()
    action = world.confirm()
    world.again(cost=1, attempt="first")
    budget = world.state.run.approval.id
    assert world.say("/approve") == "confused"
    assert action in world.replies[-1] and budget in world.replies[-1]
    assert world.say("/approve plan") == "+1"
    assert (world.state.run.approval, world.approval(action).state) == (None, "pending")


def test_naming_a_phase_approves_no_action():
    world = working()
    id_ = world.confirm()
    assert (world.say("/approve implement"), world.approval(id_).state) == ("confused", "pending")


def test_an_unknown_id_is_not_taken_for_the_open_action():
    world = working()
    id_ = world.confirm()
    assert (world.say("/approve a-2222"), world.approval(id_).state) == ("-1", "pending")


@pytest.mark.parametrize(
    ("body", "later", "state"),
    [("/approve", 59, "pending"), ("/approve", 60, "approved"), ("/reject no", 0, "rejected")],
)
def test_for_a_minute_after_one_action_was_settled_only_a_no_may_go_without_its_id(body, later, state):
    world = working()
    first, second = world.confirm("One"), world.confirm("Two")
    world.say(f"/approve {second}")
    world.wait(later)
    world.say(body, "sam")
    assert world.approval(first).state == state


@pytest.mark.parametrize(("expired", "guidance"), [(False, "be brief"), (True, None)])
def test_a_yes_that_someone_else_had_given_holds_nothing_back_but_one_to_a_lost_action_does(
    expired, guidance
):
    world = working()
    id_ = world.confirm()
    world.wait(actions.LIFETIME) if expired else world.say("/approve")
    world.wait(100)
    assert (world.say(f"/approve {id_}\n/steer be brief", "sam"), world.shown.guidance) == ("-1", guidance)


@pytest.mark.parametrize(("named", "reaction"), [(True, "+1"), (False, None)])
def test_only_a_bare_yes_waits_to_learn_where_our_comment_stands(named, reaction):
    world = working(announces=False)
    id_ = world.confirm()
    assert world.say(f"/approve {id_}" if named else "/approve") == reaction


def test_another_surface_may_decide_an_action_whose_comment_was_changed():
    world = working()
    id_ = world.confirm()
    world.deliver(Tampered(comment_id=postings(world)[0].comment_id, at=int(world.now)))
    assert world.act(f"/approve {id_}").accepted


@pytest.mark.parametrize(("late", "state"), [(0, "approved"), (1, "abandoned")])
def test_a_yes_counts_if_it_was_written_in_time_however_late_it_is_read(late, state):
    world = working()
    id_ = world.confirm()
    world.context.unprocessed = True
    world.wait(actions.LIFETIME + late)
    yes = world.write("/approve")
    world.wait(30)
    world.deliver(yes)
    world.context.unprocessed = False
    world.wait(0)
    assert world.approval(id_).state == state


def test_a_step_may_ask_for_only_so_many_actions(monkeypatch):
    monkeypatch.setattr(actions, "MOST_IN_A_STEP", 2)
    world = working()
    for _ in range(2):
        world.say(f"/approve {world.confirm()}")
    with pytest.raises(Conflict, match="A step may ask"):
        world.confirm()
    world.next()
    assert world.confirm()


def test_the_actions_of_a_step_may_be_only_so_long_in_all(monkeypatch):
    monkeypatch.setattr(actions, "MOST_CHARACTERS", 10)
    world = working()
    world.confirm("x" * 10), world.confirm("x")
    with pytest.raises(Conflict, match="A step may ask"):
        world.confirm("x")


def test_a_stopped_step_that_has_been_reported_may_ask_for_nothing():
    world = working()
    world.say("/abort")
    world.checkpoint()
    world.next()
    world.say("/resume")
    with pytest.raises(Conflict, match="none is open"):
        world.confirm()


@pytest.mark.parametrize(
    ("decision", "read", "state"), [("/approve", True, "approved"), ("/reject no", False, "rejected")]
)
def test_an_abort_takes_back_neither_a_no_nor_a_yes_that_the_agent_has_read(decision, read, state):
    world = working()
    id_ = world.confirm()
    world.say(decision)
    if read:
        world.approval(id_)
    world.say("/abort")
    world.say("/resume")
    assert world.approval(id_).state == state


@pytest.mark.parametrize("stop", ["/abort", "/redo implement"])
def test_a_yes_that_was_taken_back_shows_no_giver_and_stays_so(stop):
    world = working()
    id_ = world.confirm()
    world.say("/approve")
    yes = world.last
    world.say(stop)
    world.delete(world.last)
    world.say("/resume")
    record = world.approval(id_)
    assert (record.state, record.said, world.reactions(yes)) == ("abandoned", None, ["+1"])


def test_a_yes_that_was_read_does_not_count_once_the_agent_has_to_stop():
    world = working()
    id_ = world.confirm()
    world.say("/approve")
    world.approval(id_)
    world.say("/abort")
    assert world.approval(id_).state == "abandoned"


def test_a_yes_of_a_finished_step_stays_on_record_whatever_holds_the_run():
    world = working()
    id_ = world.confirm()
    world.say("/approve")
    world.next()
    world.say("/pause")
    assert world.approval(id_).state == "approved"


@pytest.mark.parametrize(
    ("other_comment", "edited_after", "read", "state"),
    [
        (0, 0, False, "pending"),
        (1, 0, False, "approved"),
        (0, 1, False, "approved"),
        (0, None, False, "approved"),
        (0, 0, True, "approved"),
    ],
)
def test_only_an_unread_yes_that_an_edit_could_have_misled_is_asked_again(
    other_comment, edited_after, read, state
):
    world = working()
    id_ = world.confirm()
    comment_id = postings(world)[0].comment_id + other_comment
    world.say("/approve")
    if read:
        world.approval(id_)
    world.deliver(
        Tampered(comment_id=comment_id, at=None if edited_after is None else int(world.now) + edited_after)
    )
    record, asked_again = world.approval(id_), state == "pending"
    assert (record.state, record.said is None, record.decided is None) == (state, asked_again, asked_again)
    assert ("request_tampered" in [event.kind for event in world.events]) is asked_again


def test_the_record_tells_what_was_asked_what_was_said_and_how_each_ended():
    world = working()
    first, *_ = (world.confirm(summary) for summary in ("One", "Two"))
    world.say(f"/reject {first} not now")
    world.wait(actions.LIFETIME)
    world.confirm("Three")
    world.say("/abort")
    assert [(each.kind, each.words and each.words.text) for each in world.events if "id" in each.detail] == [
        ("approval_requested", "One"),
        ("approval_requested", "Two"),
        ("rejected", "not now"),
        ("action_expired", None),
        ("approval_requested", "Three"),
        ("action_abandoned", None),
    ]


def test_an_action_that_was_never_asked_is_not_found():
    assert [working().approval("a-22222", step) for step in (None, 1)] == [None, None]
