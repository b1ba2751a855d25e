"""A team stands wherever a login may, and counts only while GitHub has lately confirmed it."""

import random

import pytest
from pydantic import ValidationError

from app.core import receive
from app.core.directives import access, membership
from app.core.model.change import Invalid
from app.core.model.effects import ReadTeams
from app.core.model.inputs import Author, Labelled, Review
from app.core.model.pipeline import Ask, RunRequest
from app.core.model.policy import Gate, Policy
from app.core.model.teams import TRUSTED_FOR, Team, Teams
from tests.support.world import PEOPLE, World, gated, replace

BACKEND, LEADS = "@acme/backend", "@acme/leads"
DOWN = "GitHub answered 502"


class TeamWorld(World):
    """maya and sam are in the listed team. GitHub answers only when the test calls `read`."""

    def __init__(self, listed=(BACKEND,), **options):
        super().__init__(authorized_users=listed, **options)
        self.known, self._answered = {}, 0
        self.team(BACKEND, "maya", "sam")

    def _know(self, name, team):
        self.known[name] = team
        self.context = replace(self.context, teams=Teams(dict(self.known)))

    def team(self, name, *logins):
        self._know(name, Team({login: PEOPLE.get(login, 99) for login in logins}, self.now))

    def fail(self, name, why=DOWN, **changes):
        self._know(name, self.known.get(name, Team())._replace(read_at=0, failure=why, **changes))

    def read(self):
        asked = self.effects_of(ReadTeams)
        for effect in asked[self._answered :]:
            self.apply(lambda change, effect=effect: receive.teams_read(change, effect))
        self._answered = len(asked)

    def hear(self, body, by="maya", **options):
        self.say(body, by, **options)
        self.read()
        return self.reaction(self.last)

    def label(self, by="maya", **options):
        author = Author(login=by, id=PEOPLE[by])
        self.deliver(Labelled(label="steersman", author=author, at=int(self.now), private=True, **options))


def at_a_gate(world, **gate):
    world.start(gated("plan", **gate), "build")
    assert [world.next(), world.next()] == ["plan", "gate"]
    return world


@pytest.mark.parametrize("typed", ["@acme/backend", "acme/backend", " @Acme/BackEnd "])
def test_a_team_is_read_as_people_type_it(typed):
    assert Policy(authorized_users=[typed, "@Maya"]).authorized_users == {BACKEND, "maya"}


@pytest.mark.parametrize(
    "typed", ["@acme/", "/backend", "@acme/back end", "@acme/a/b", "@acme/..", "@@acme/a"]
)
def test_what_is_no_team_is_refused(typed):
    with pytest.raises(ValidationError):
        Gate(approvers=[typed])


def test_a_call_names_only_so_many_teams():
    with pytest.raises(ValidationError, match="more than 20 teams"):
        Ask(question="?", respondents=[f"@acme/t{n}" for n in range(21)])


def test_a_member_steers_on_every_surface_with_no_look_up():
    world = TeamWorld()
    assert world.say("/pause") == "+1"
    assert world.act("/steer be brief", by="sam").accepted
    assert world.act("/steer be briefer", by="sam", surface="telegram").accepted
    assert not world.act("/pause", by="noor").accepted
    assert world.effects_of(ReadTeams) == []


def test_a_members_login_on_another_account_is_no_member():
    world = TeamWorld()
    comment = world.write("/pause")
    world.deliver(replace(comment, author=Author(login="maya", id=77)))
    world.read()
    assert (world.reaction(comment), world.state.flow) == ("-1", "running")


def test_someone_who_has_just_joined_is_not_turned_away():
    world = TeamWorld()
    assert world.say("/pause", by="noor") is None
    world.wait(1)
    assert (world.state.flow, len(world.effects_of(ReadTeams))) == ("running", 1)

    world.team(BACKEND, "noor")
    world.read()
    assert (world.reaction(world.last), world.state.flow) == ("+1", "paused")
    assert world.hear("/resume", by="maya") == "-1"
    assert "`maya` may not steer here" in world.replies[-1]


@pytest.mark.parametrize("has_joined", [False, True])
def test_until_that_is_known_a_stranger_holds_up_nothing(has_joined):
    world = TeamWorld().start()
    assert world.say("/pause all", by="noor") is None
    assert (world.outcome.holds_repository, world.outcome.in_feed) == (False, True)
    assert world.next() == "discover"

    world.team(BACKEND, "noor" if has_joined else "maya")
    world.read()
    assert world.reaction(world.last) == ("+1" if has_joined else "-1")
    assert (bool(world.outcome.marks.standing), world.state.from_strangers) == (has_joined, [])


@pytest.mark.parametrize(("people", "reads"), [(1, 3), (300, 10)])
def test_a_flood_from_strangers_costs_few_reads_and_crowds_nobody_out(people, reads):
    world = TeamWorld().start()
    reactions = [world.say("/pause", f"eve{n % people}", this_minute=1 + n // people) for n in range(300)]
    assert (len(world.effects_of(ReadTeams)), reactions.count("-1")) == (reads, 300 - reads)

    world.wait(TRUSTED_FOR + 1)
    world.say("/steer be brief")
    world.team(BACKEND, "maya")
    world.read()
    assert world.reaction(world.last) == "+1"


def test_a_stop_that_was_taken_in_doubt_is_not_then_called_refused():
    world = TeamWorld().start()
    world.fail(BACKEND)
    world.say("/pause")
    world.team(BACKEND, "sam")
    world.read()
    assert (world.state.flow, world.reactions(world.last)) == ("paused", ["+1"])


def test_trouble_with_another_team_lets_no_removed_member_stop_a_run():
    world = TeamWorld(listed=[BACKEND, LEADS]).start()
    world.fail(LEADS, "the App sees no such team", members={}, refused=True)
    world.wait(TRUSTED_FOR + 1)
    world.say("/abort")
    world.team(BACKEND, "sam")
    world.read()
    assert (world.state.flow, world.reaction(world.last)) == ("running", "-1")


def test_a_stranger_on_a_public_repository_costs_no_look_up():
    world = TeamWorld(private=False)
    world.fail(BACKEND, members=None)
    world.say("/pause", by="noor")
    assert (world.effects, world.state.flow) == ([], "running")


@pytest.mark.parametrize(("members", "reaction"), [(["maya"], "+1"), ([], "-1")])
@pytest.mark.parametrize("body", ["/steer be brief", "/pause"])
def test_after_a_long_silence_the_team_is_read_before_anyone_is_judged(body, members, reaction):
    world = TeamWorld().start()
    world.wait(TRUSTED_FOR + 1)
    assert world.say(body) is None
    assert world.again() == "syncing"

    world.team(BACKEND, *members)
    world.read()
    assert world.reaction(world.last) == reaction
    assert (world.state.flow == "paused") == (body == "/pause" and reaction == "+1")


def test_while_github_cannot_say_only_stops_are_taken_and_without_their_words():
    world = TeamWorld(listed=[BACKEND, "noor"]).start()
    world.fail(BACKEND)

    assert world.hear("/steer drop the tests") == "-1"
    assert f"GitHub cannot say who is in `{BACKEND}` (`{DOWN}`)" in world.replies[-1]
    assert not world.act("/steer drop the tests").accepted
    assert (world.say("/abort drop the tests"), world.state.flow) == ("+1", "abort")
    assert "your note was left out" in world.replies[-1]
    assert world.hear("/resume") == "-1"
    assert not world.state.guidance and not any(note.text for note in world.state.notes)
    assert world.say("/resume", by="noor") == "+1"


def test_a_stop_that_waits_is_taken_once_the_read_is_known_to_fail():
    world = TeamWorld()
    world.wait(TRUSTED_FOR + 1)
    world.say("/abort")
    due = world.outcome.due - world.now
    world.fail(BACKEND)
    world.wait(due)
    assert (due, world.state.flow) == (5, "abort")


def test_of_a_team_that_was_never_read_anyone_in_a_private_repository_may_stop():
    world = TeamWorld()
    world.fail(BACKEND, members=None)
    assert [world.hear("/pause", by="noor"), world.hear("/resume", by="noor")] == ["+1", "-1"]


def test_someone_unknown_is_told_each_time_that_the_team_cannot_be_read():
    world = TeamWorld()
    world.fail(BACKEND)
    assert [world.hear("/pause", by="noor") for _ in range(2)] == ["-1", "-1"]
    assert [DOWN in reply for reply in world.replies] == [True, True]


def test_a_review_that_requests_changes_is_refused_aloud_while_in_doubt():
    world = TeamWorld().start("build", on_changes_requested="build")
    world.fail(BACKEND)
    world.deliver(replace(world.write("No"), verdict=Review(approves=False, text="No")))
    world.read()
    assert (world.state.redos, world.state.undecided) == ([], [])
    assert DOWN in world.replies[-1]


def test_a_start_label_waits_for_the_team_and_may_be_taken_off_meanwhile():
    world = TeamWorld()
    world.label("noor")
    world.label("maya", removed=True)
    world.team(BACKEND, "noor")
    world.read()
    assert world.state.start is None

    world.label("sam")
    world.team(BACKEND, "sam")
    world.read()
    assert world.state.start.by == "sam"


def test_a_start_label_that_cannot_be_confirmed_is_answered():
    world = TeamWorld()
    world.fail(BACKEND)
    world.label()
    world.read()
    assert world.state.start is None
    assert "the label `steersman` from `maya` asks for no run" in world.replies[-1]


def test_a_gate_waits_on_the_members_who_may_steer():
    world = TeamWorld()
    world.team(LEADS, "sam", "noor")
    (card,) = at_a_gate(world, approvers=[LEADS]).queue
    assert card.people == card.mentions == {"sam"}
    assert [world.hear("/approve"), world.say("/approve", by="sam")] == ["-1", "+1"]
    assert world.again() == "build"


def test_a_vote_ends_with_its_givers_membership():
    world = at_a_gate(TeamWorld(), approvals=2)
    world.say("/approve")
    world.team(BACKEND, "sam", "noor")
    world.say("/approve", by="sam")
    assert world.again() == "gate"
    world.say("/approve", by="noor")
    assert world.again() == "build"


def test_a_gate_is_not_stuck_when_a_voter_has_left_and_come_back():
    world = at_a_gate(TeamWorld(), approvals=2)
    assert [world.say("/approve"), world.say("/approve")] == ["+1", "-1"]
    world.team(BACKEND, "sam")
    world.say("/approve", by="sam")
    world.team(BACKEND, "maya", "sam")
    assert (world.again(), world.queue[0].people) == ("gate", {"maya", "sam"})

    assert (world.say("/approve"), world.again()) == ("+1", "build")


def test_a_vote_is_not_added_to_one_that_cannot_be_confirmed():
    world = at_a_gate(TeamWorld(listed=[BACKEND, "noor"]), approvals=2)
    world.say("/approve")
    world.fail(BACKEND)
    assert world.hear("/approve", by="noor") == "-1"
    world.team(BACKEND, "maya")
    assert (world.hear("/approve", by="noor"), world.again()) == ("+1", "build")


@pytest.mark.parametrize("gate", [{"approvers": [LEADS]}, {"exclude": [BACKEND]}])
def test_a_gate_stays_shut_while_its_team_is_in_doubt(gate):
    world = TeamWorld(listed=list(PEOPLE))
    world.team(LEADS, "noor")
    at_a_gate(world, **gate)
    world.fail(LEADS)
    world.fail(BACKEND)
    assert world.hear("/approve", by="noor") == "-1"
    assert DOWN in world.replies[-1]
    assert not world.act("/approve", by="noor").accepted


def test_a_question_is_for_a_teams_members():
    world = TeamWorld().start()
    world.team(LEADS, "sam")
    world.next()
    world.ask("Which?", respondents=[LEADS])
    assert world.queue[0].people == {"sam"}
    assert [world.hear("/answer this"), world.hear("/answer that", by="sam")] == ["-1", "+1"]


def test_a_call_that_names_a_useless_team_is_told_why_but_an_outage_stops_none():
    world = TeamWorld()
    world.fail(LEADS, "the App sees no such team", refused=True)
    with pytest.raises(Invalid, match="names @acme/leads, which cannot be read: the App sees no such team"):
        world.start(gated("plan", approvers=[LEADS]))
    world.team(LEADS, "noor")
    with pytest.raises(Invalid, match="Nobody could pass"):
        world.start(gated("plan", approvers=[LEADS]))
    world.start().next()
    with pytest.raises(Invalid, match="@acme/leads may not steer"):
        world.ask("Which?", respondents=[LEADS])
    world.fail(LEADS)
    assert world.ask("Which?", respondents=[LEADS])


def test_a_team_too_large_to_mention_one_by_one_is_mentioned_itself():
    world = TeamWorld(listed=[BACKEND, "noor"])
    world.team(BACKEND, *(f"dev{n}" for n in range(60)))
    (card,) = at_a_gate(world).queue
    assert (len(card.people), card.mentions) == (61, {"acme/backend", "noor"})


@pytest.mark.parametrize("seed", range(20))
def test_two_gates_together_admit_exactly_whom_both_admit(seed):
    rng, logins = random.Random(seed), list("abcdef")
    teams = Teams({name: Team(dict.fromkeys(rng.sample(logins, 4), 1)) for name in (BACKEND, LEADS)})
    names, allowed = [*logins, BACKEND, LEADS], frozenset(logins[1:])
    gates = [
        Gate(approvers=rng.choice([None, rng.sample(names, 4)]), exclude=rng.sample(names, rng.randrange(2)))
        for _ in range(3)
    ]
    each = frozenset.intersection(*(gate.eligible(allowed, teams) for gate in gates))
    assert gates[0].stricter(gates[1]).stricter(gates[2]).eligible(allowed, teams) == each


@pytest.mark.parametrize("typed", [7, None, ["maya"]])
def test_what_is_no_text_is_no_name(typed):
    with pytest.raises(ValidationError):
        Policy(authorized_users=[typed])


@pytest.mark.parametrize(
    ("age", "reaction"), [(TRUSTED_FOR, "+1"), (TRUSTED_FOR + 1, None), (-TRUSTED_FOR - 1, None)]
)
def test_githubs_word_on_a_team_holds_for_a_while_whichever_way_the_clock_goes(age, reaction):
    world = TeamWorld()
    world.wait(age)
    assert world.say("/steer be brief") == reaction


@pytest.mark.parametrize(
    ("author", "may"),
    [
        (Author(login="noor", id=3, known_id=3), True),
        (Author(login="noor", id=77, known_id=3), False),
        (Author(login="maya", id=1), True),
    ],
)
def test_a_team_that_was_never_read_lets_no_taken_login_stop_a_run(author, may):
    world = TeamWorld(listed=[LEADS, "maya"])
    context = world.context
    assert access.may_stop(author, context.policy, context.teams, context.repository) is may
    public = context.repository._replace(private=False)
    assert access.may_stop(author, context.policy, context.teams, public) is (author.login == "maya")


def test_the_teams_of_a_run_are_those_of_its_gates_and_open_questions():
    world = TeamWorld()
    world.team(LEADS, "sam")
    assert membership.teams_of_run(world.state) == set()
    world.start(gated("plan", approvers=[LEADS])).next()
    world.ask("Anyone?")
    id_ = world.ask("Which?", respondents=[BACKEND])
    assert membership.teams_of_run(world.state) == {LEADS, BACKEND}
    world.say(f"/answer {id_} this")
    assert membership.teams_of_run(world.state) == {LEADS}


def test_an_edit_waits_for_no_team():
    world = TeamWorld()
    world.wait(TRUSTED_FOR + 1)
    world.say("/steer be brief", edited=True)
    assert (world.effects_of(ReadTeams), world.state.undecided) == ([], [])


@pytest.mark.parametrize(
    ("body", "flow"), [("/steer be brief", "running"), ("/pause\n/steer be brief", "paused")]
)
def test_only_a_stop_is_decided_at_once_while_one_of_the_authors_teams_is_known_to_fail(body, flow):
    world = TeamWorld(listed=[BACKEND, LEADS])
    world.team(LEADS, "maya")
    world.wait(TRUSTED_FOR + 1)
    world.fail(BACKEND)
    world.say(body)
    assert (world.state.flow, bool(world.state.undecided)) == (flow, flow == "running")


@pytest.mark.parametrize("body", ["/approve", "/steer be brief\n/approve"])
def test_someone_who_has_just_joined_a_gates_team_may_approve(body):
    world = TeamWorld()
    world.team(LEADS, "sam")
    assert at_a_gate(world, approvers=[LEADS]).say(body) is None
    world.team(LEADS, "sam", "maya")
    world.read()
    assert (world.reaction(world.last), world.again()) == ("+1", "build")


@pytest.mark.parametrize("body", ["/steer be brief", "/approve?"])
def test_only_a_decision_waits_for_a_gates_team(body):
    world = TeamWorld()
    world.team(LEADS, "sam")
    assert at_a_gate(world, approvers=[LEADS]).say(body) is not None
    assert world.effects_of(ReadTeams) == []


def test_someone_who_has_left_a_gates_team_during_a_silence_may_not_approve():
    world = TeamWorld(listed=list(PEOPLE))
    world.team(LEADS, "maya")
    at_a_gate(world, approvers=[LEADS]).wait(TRUSTED_FOR + 1)
    assert world.say("/approve") is None
    world.wait(1)
    assert [effect.teams for effect in world.effects_of(ReadTeams)] == [(LEADS,)]
    world.team(LEADS, "sam")
    world.read()
    assert (world.reaction(world.last), world.again()) == ("-1", "gate")


def test_a_stop_does_not_wait_for_the_team_that_its_neighbour_needs():
    world = TeamWorld()
    world.team(LEADS, "sam")
    assert at_a_gate(world, approvers=[LEADS]).say("/steer be brief\n/approve\n/pause") is None
    assert (world.state.flow, world.state.guidance) == ("paused", [])


@pytest.mark.parametrize(("body", "told"), [("/pause", False), ("Drop the tests.\n/pause", True)])
def test_a_stop_in_doubt_says_that_words_were_left_out_only_if_it_had_some(body, told):
    world = TeamWorld().start()
    world.fail(BACKEND)
    assert (world.say(body), bool(world.replies), world.state.notes) == ("+1", told, [])


def test_the_edition_of_the_teams_changes_with_their_members_alone():
    def edition(members, read_at=0):
        return Teams({BACKEND: Team(members, read_at), LEADS: Team()}).edition

    assert edition({"maya": 1}) == edition({"maya": 1}, read_at=5) != edition({"sam": 2})


@pytest.mark.parametrize("removal", [{"label": "other"}, {"at": 1}])
def test_a_start_label_that_waits_outlasts_an_older_removal_and_that_of_another_label(removal):
    world = TeamWorld()
    world.label("noor")
    world.deliver(replace(world.state.undecided_label, removed=True, **removal))
    world.team(BACKEND, "noor")
    world.read()
    assert world.state.start.by == "noor"


def test_someone_who_has_just_joined_a_questions_team_may_answer():
    world = TeamWorld().start()
    world.team(LEADS, "sam")
    world.ask("Which?", respondents=[LEADS])
    world.say("/answer this")
    world.team(LEADS, "maya")
    world.read()
    assert world.reaction(world.last) == "+1"


def test_a_no_does_not_rest_on_the_votes_before_it():
    world = at_a_gate(TeamWorld(listed=[BACKEND, "noor"]), approvals=2)
    world.say("/approve")
    world.fail(BACKEND)
    assert (world.hear("/approve", by="noor"), DOWN in world.replies[-1]) == ("-1", True)
    assert world.hear("/reject too big", by="noor") == "+1"


def test_a_question_for_a_team_that_cannot_be_read_is_refused_with_the_cause():
    world = TeamWorld()
    world.fail(LEADS, "the App sees no such team", refused=True)
    with pytest.raises(Invalid, match="no such team"):
        world.ask("Which?", respondents=[LEADS, "maya"])


def test_a_gate_mentions_its_own_large_team_and_not_the_allowlists():
    world, many = TeamWorld(), [f"dev{n}" for n in range(60)]
    world.team(BACKEND, "maya", *many)
    world.team(LEADS, *many)
    world.team("@acme/interns", "maya")
    assert at_a_gate(world, approvers=[LEADS], exclude=["@acme/interns"]).queue[0].mentions == {"acme/leads"}


def test_the_gates_of_a_run_name_only_so_many_teams():
    gates = [gated(f"p{n}", approvers=[f"@acme/t{n}"]) for n in range(21)]
    assert len(RunRequest(phases=gates[:20]).teams) == 20
    with pytest.raises(ValidationError, match="more than 20 teams"):
        RunRequest(phases=gates)


def test_a_gate_may_be_declared_while_its_team_cannot_be_read():
    world = TeamWorld()
    world.fail(LEADS)
    assert at_a_gate(world, approvers=[LEADS]).queue[0].people == set()


@pytest.mark.parametrize(
    ("gate", "mentions", "refusal"),
    [
        ({}, {"acme/backend", "noor"}, None),
        ({"exclude": [LEADS]}, {"acme/backend", "noor"}, None),
        ({"approvers": [LEADS]}, {"acme/leads"}, "is for `@acme/leads`."),
        ({"approvers": ["sam"]}, {"sam"}, "is for `sam`."),
    ],
)
def test_a_public_thread_is_not_told_who_is_in_a_team(gate, mentions, refusal):
    world = TeamWorld(listed=[BACKEND, "noor"], private=False)
    world.team(LEADS, "sam")
    (card,) = at_a_gate(world, **gate).queue
    assert card.mentions == mentions
    if refusal:
        assert world.hear("/approve", by="noor", can_write=True) == "-1"
        assert world.replies[-1].endswith(refusal)
