import pytest

from app.core.model.change import Conflict, Invalid
from app.core.model.ids import question_id
from app.core.present import api_models
from app.core.requests.questions import LONGEST_TTL, MOST_IN_A_RUN, MOST_OPEN, form_named
from app.core.text.tokens import take_id
from tests.support.world import World


@pytest.fixture
def world():
    world = World().start("plan", "build", "review")
    world.next()
    return world


def value(world, id_):
    answer = world.question(id_).answer
    return answer and answer.value


@pytest.mark.parametrize(
    "asked",
    [
        {"question": "\x1b" * 2500 + "?", "reason": "\x1b" * 2500 + "!", "default": "x" * 20_000},
        {"question": "Which?", "type": "choice", "options": ["a" * 25_000, "b" * 25_000]},
        {"question": "Which?", "type": "object", "schema": {"description": "x" * 46_000}},
    ],
)
def test_every_part_of_a_question_counts_towards_the_size_of_its_comment(asked):
    with pytest.raises(Invalid, match="fit one comment"):
        World().ask(**asked)


def test_a_questions_hash_covers_its_words_its_deadline_and_its_issue():
    hashes = []
    for number, asked in ((42, {}), (43, {}), (42, {"reason": "why"}), (42, {"ttl": 5})):
        world = World()
        world.context.number = number
        question = world.question(world.ask("Which?", **asked))
        assert question.reason == asked.get("reason")
        hashes.append(question.hash)
    assert len(set(hashes)) == 4


def test_a_question_that_was_never_asked_is_not_found():
    assert (World().question("q-2222"), World().start().question("q-2222")) == (None, None)


def test_each_question_meets_its_own_deadline():
    world = World()
    ids = [world.ask("Later?", ttl=60), world.ask("Sooner?", ttl=5)]
    assert world.outcome.due == world.now + 5
    world.wait(5)
    assert [world.question(id_).state for id_ in ids] == ["pending", "timed_out"]
    assert world.outcome.due == world.now + 55


def test_an_answer_in_the_last_second_counts_and_asking_again_delivers_it():
    world = World()
    id_ = world.ask("Which?", ttl=5)
    world.context.now += 5
    world.say("/answer postgres")
    assert world.ask("Which?") == id_
    assert world.reactions(world.last) == ["+1", "rocket"]


def test_an_answer_releases_the_run_and_reaches_every_later_step(world):
    id_ = world.ask("Which database?", type="choice", options=["postgres", "sqlite"])
    assert world.next() == "question"
    assert world.decision.clears == f"/answer {id_} <1-2>"

    assert world.say("/answer 2") == "+1"

    for _ in range(2):
        world.next()
        assert "Which database?" in world.decision.guidance and "sqlite" in world.decision.guidance
    (answer,) = api_models.answers(world.state)
    assert (answer.value, answer.respondent, answer.surface, answer.default) == (
        "sqlite",
        "maya",
        "github",
        False,
    )
    assert world.reactions(world.last) == ["+1", "rocket"]


def test_a_wrong_value_gets_an_example_and_leaves_the_question_open(world):
    id_ = world.ask("How many?", type="number")
    assert world.say("/answer lots") == "confused"
    example = world.replies[0].rsplit("`", 2)[1]
    assert world.say(example) == "+1"
    assert example.startswith(f"/answer {id_} ")
    assert (world.shown.run.answers_accepted, world.shown.run.answers_rejected) == (1, 1)


@pytest.mark.parametrize("named", [True, False])
def test_the_first_answer_wins_and_the_next_is_told_whose(world, named):
    id_ = world.ask("Which?")
    earlier = world.write(f"/answer {id_ * named} red", by="sam")
    world.say("/answer blue")
    world.deliver(earlier)
    assert world.say(f"/answer {id_ * named} green", by="noor") == world.reaction(earlier) == "-1"
    assert world.replies == [f"`maya` already answered `{id_}`, from GitHub."] * 2
    assert value(world, id_) == "blue"


def test_a_bare_answer_needs_exactly_one_question_open_when_it_was_written(world):
    first, second = world.ask("One?"), world.ask("Two?")
    ambiguous = world.write("/answer red")
    world.say(f"/answer {first.upper()} blue")
    world.deliver(ambiguous)
    assert world.reaction(ambiguous) == "confused"
    assert world.say("/answer green") == "+1"
    assert value(world, second) == "green"


def test_an_answer_never_lands_on_a_question_asked_after_it_was_written(world):
    bare, guessed = world.write("/answer yes"), world.write(f"/answer {question_id(1002)} yes")
    world.wait(60)
    assert world.ask("Drop the table?") == question_id(1002)
    world.deliver(bare, guessed)
    assert (world.reaction(bare), world.reaction(guessed), world.next()) == ("-1", "-1", "question")


@pytest.mark.parametrize(("comment_first", "reaction"), [(True, "+1"), (False, "-1")])
def test_a_bare_answer_waits_to_learn_where_our_comment_stands(comment_first, reaction):
    world = World(announces=False)
    world.ask("Which?")
    world.context.now += 2 * comment_first
    world.say("/answer red")
    world.context.now -= 2 * comment_first
    assert world.reaction(world.last) is None
    world.announce()
    assert world.reaction(world.last) == reaction


def test_an_unknown_id_is_never_read_as_a_value(world):
    id_ = world.ask("Which?")
    assert world.say("/answer q-zzzz red") == world.say("/answer a-3xp9") == "-1"
    assert value(world, id_) is None


def test_only_respondents_answer_and_they_must_be_listed(world):
    with pytest.raises(Invalid, match="mallory may not steer"):
        world.ask("Which?", respondents=["mallory"])
    world.ask("Which?", respondents=["@Sam"])
    assert world.queue[0].people == {"sam"}
    assert [world.say("/answer red", by=login) for login in ("maya", "sam")] == ["-1", "+1"]


def test_the_default_is_used_at_the_deadline_and_is_marked_as_the_agents(world):
    id_ = world.ask("Go on?", type="boolean", default=False, ttl=60)
    assert world.outcome.due == world.now + 60
    world.wait(60)
    (answer,) = api_models.answers(world.state)
    assert (answer.value, answer.default, answer.respondent) == (False, True, None)
    assert world.next() == "build" and f"default used for {id_}" in world.decision.guidance
    assert world.say("/answer yes") == "-1"


def test_without_a_default_the_run_waits_for_a_resume_written_after_the_timeout(world):
    world.ask("Go on?", ttl=60)
    world.wait(30)
    early = world.write("/resume")
    world.wait(30)
    world.deliver(early)
    assert world.next() == "timed_out"
    world.say("/resume use your judgement")
    assert world.next() == "build"
    assert "timed out" in world.decision.guidance and "use your judgement" in world.decision.guidance


def test_a_deadline_waits_for_deliveries_that_may_hold_the_answer(world):
    id_ = world.ask("Which?", ttl=60, default="grey")
    in_time = world.write("/answer red")
    world.context.catching_up = True
    world.wait(600)
    assert world.say("/answer blue") == "-1"
    world.deliver(in_time)
    assert value(world, id_) == "red"


def test_the_deadline_is_clamped_and_both_are_reported(world):
    shown = api_models.question(world.question(world.ask("Which?", ttl=10**7)), world.state, world.context)
    assert (shown.ttl, shown.effective_ttl) == (10**7, LONGEST_TTL)
    assert shown.deadline.timestamp() == world.now + LONGEST_TTL


@pytest.mark.parametrize("abort_arrives_first", [True, False])
def test_an_abort_beats_an_answer_that_races_it(world, abort_arrives_first):
    id_ = world.ask("Which?")
    racing = [world.write("/abort"), world.write("/answer red")]
    for comment in racing if abort_arrives_first else reversed(racing):
        world.deliver(comment)
    assert (world.question(id_).state, value(world, id_)) == ("abandoned", None)
    with pytest.raises(Conflict, match="aborted"):
        world.ask("Which?")
    world.say("/resume")
    assert world.ask("Which?") != id_


def test_an_answer_that_the_agent_has_read_is_final(world):
    id_ = world.ask("Which?")
    abort = world.write("/abort")
    world.say("/answer red")
    assert value(world, id_) == "red"
    world.deliver(abort)
    assert value(world, id_) == "red"


def test_a_repeat_or_the_same_key_returns_the_first(world):
    id_ = world.ask("Which?", key="k")
    world.say("/answer red")
    assert world.ask("Which?", key="j") == world.ask("Which?") == world.ask("Reworded?", key="k") == id_
    assert world.ask("Reworded again?", key="j") == id_
    assert world.ask("Which?", type="number") != id_


def test_open_questions_and_rounds_are_limited(world):
    for round_ in range(3):
        ids = [world.ask(f"{round_}.{n}?") for n in range(MOST_OPEN)]
        with pytest.raises(Conflict, match="already open"):
            world.ask("One more?")
        for id_ in ids:
            world.say(f"/answer {id_} yes")
    with pytest.raises(Conflict, match="3 rounds"):
        world.ask("A fourth round?")


def test_keeping_one_question_open_does_not_allow_endless_others(world):
    world.ask("Left open?")
    for n in range(MOST_IN_A_RUN - 1):
        world.say(f"/answer {world.ask(f'{n}?')} yes")
    with pytest.raises(Conflict, match="may ask"):
        world.ask("More?")


def test_an_earlier_runs_questions_neither_hold_nor_answer_a_later_one(world):
    answered = world.ask("Which?")
    world.say("/answer red")
    world.ask("Left open?")
    world.say("/cancel")
    assert world.start(fresh=True).next() == "plan"
    assert world.decision.guidance == ""
    assert world.ask("Which?") != answered


@pytest.mark.parametrize(
    ("asked", "complaint"),
    [
        ({"type": "choice"}, "options"),
        ({"type": "number", "default": "many"}, "default"),
        ({"type": "object", "schema": {"$ref": "https://example.com/s.json"}}, "ref"),
        ({"default": "x" * 50_000}, "one comment"),
    ],
)
def test_a_question_that_cannot_work_is_refused(world, asked, complaint):
    with pytest.raises(Invalid, match=complaint):
        world.ask("Which?", **asked)


def test_question_ids_never_repeat_and_are_read_as_ids():
    serials = [*range(20_000), *range(238_000, 239_000), 10**7]
    ids = [question_id(serial) for serial in serials]
    assert len(set(ids)) == len(ids)
    assert all(take_id(id_) == (id_, "") for id_ in ids[::100])


def test_the_same_words_are_a_new_question_for_another_reason_call_or_step():
    world = World(question_rounds=4).start("plan", "build")
    world.next()
    ids = []
    for more in (
        {"reason": "3 temporary files"},
        {"reason": "the table"},
        {"key": "call-1"},
        {"key": "call-2"},
    ):
        ids.append(world.ask("Shall I go ahead?", **more))
        assert world.question(ids[-1]).state == "pending"
        world.say("/answer yes")
        assert world.question(ids[-1]).state == "answered"

    assert world.next() == "build"
    assert world.ask("Reworded?", key="call-1") == ids[2]
    assert world.ask("Shall I go ahead?", reason="the table") not in ids


def test_each_step_has_its_own_rounds():
    world = World(question_rounds=1).start("plan", "build")
    for _ in range(2):
        world.next()
        world.ask("Which?")
        world.say("/answer red")
        with pytest.raises(Conflict, match="This step has used its 1 rounds"):
            world.ask("And then?")


def test_an_answer_with_an_id_does_not_wait_for_our_comment(world):
    world.announces = False
    assert world.say(f"/answer {world.ask('Which?')} this") == "+1"


def test_a_second_answer_by_id_is_told_whose_counts_even_while_another_question_is_open(world):
    first, second = world.ask("Which?"), world.ask("Why?")
    world.say(f"/answer {first} this")
    assert (world.say(f"/answer {first} that", "sam"), "`maya`" in world.replies[-1]) == ("-1", True)
    assert world.question(second).state == "pending"


@pytest.mark.parametrize(
    ("ending", "guidance"),
    [("answered", "be brief"), ("aborted", "be brief"), ("read", None), ("timed out", None)],
)
def test_an_answer_that_only_lost_a_race_holds_nothing_back(world, ending, guidance):
    id_ = world.ask("Which?", ttl=5)
    if ending == "timed out":
        world.wait(6)
    else:
        world.say("/abort" if ending == "aborted" else "/answer this")
    if ending == "read":
        world.question(id_)
    assert (world.say(f"/answer {id_} that\n/steer be brief", "sam"), world.shown.guidance) == (
        "-1",
        guidance,
    )


@pytest.mark.parametrize("read", [False, True])
def test_a_bare_answer_is_pointed_to_what_waits_unless_it_only_lost_a_race(world, read):
    question = world.ask("Which?")
    world.say("/answer this")
    if read:
        world.question(question)
    escalation = world.escalate().id
    assert world.say("/answer that", "sam") == "-1"
    assert (question in world.replies[-1], escalation in world.replies[-1]) == (not read, read)


def test_looking_at_an_open_question_does_not_use_up_its_answer(world):
    id_ = world.ask("Which?", key="first call")
    world.question(id_)
    world.say("/answer this")
    assert world.ask("Which?", key="second call") == id_


def test_a_repeat_without_a_key_is_the_latest_question_with_those_words(world):
    first = world.ask("Which?", key="first call")
    world.say("/answer this")
    world.question(first)
    second = world.ask("Which?", key="second call")
    assert world.ask("Which?") == second != first


def test_a_default_can_be_read_and_no_later_bare_answer_is_taken_for_its_question(world):
    first = world.ask("Which?", default="this", ttl=5)
    world.wait(6)
    second = world.ask("Why?")
    assert (world.say("/answer because"), value(world, first), value(world, second)) == (
        "+1",
        "this",
        "because",
    )


def test_no_later_bare_answer_is_taken_for_an_abandoned_question(world):
    world.ask("Which?")
    world.say("/abort")
    world.say("/resume")
    id_ = world.ask("Why?")
    assert (world.say("/answer because"), value(world, id_)) == ("+1", "because")


def test_a_form_is_found_by_its_questions_id_even_once_that_is_answered(world):
    id_ = world.ask("How many?", type="number", default=3)
    world.say("/answer 5")
    assert (form_named(world.state, id_).default, form_named(world.state, "q-2222")) == (3, None)
