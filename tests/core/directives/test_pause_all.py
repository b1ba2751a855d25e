import itertools
import random

import pytest

from app.core import messages, receive
from app.core.comments.scope import may_be_for_all
from app.core.model.effects import CheckPermission, ShowStatus, WakeWorkflow
from app.core.model.inputs import Closed, IssueKey, Transferred
from app.core.model.state import NO_MARKS
from app.core.present.status_comment import summary
from app.core.present.trail import entries
from tests.support.world import PEOPLE, World, gated, replace


class Repository:
    """Issues that share their repository's marks, its clock and its comment ids, as the store has them do."""

    def __init__(self, count=3, **options):
        self.marks, ids = NO_MARKS, itertools.count(1000)
        self.issues = [Issue(self, number, ids, **options) for number in range(1, count + 1)]

    def wait(self, seconds=0):
        for issue in self.issues:
            issue.wait(seconds)


class Issue(World):
    def __init__(self, repository, number, ids, **options):
        super().__init__(**options)
        self.repository, self._ids, self.context = repository, ids, replace(self.context, number=number)

    def apply(self, rule):
        runs = len(self.repository.issues)
        self.context = replace(self.context, marks=self.repository.marks, unfinished_runs=runs)
        result = super().apply(rule)
        self.repository.marks = self.outcome.marks
        return result


def running(count=3, **options):
    repository = Repository(count, **options)
    for issue in repository.issues:
        assert issue.start("plan", "build", "ship").next() == "plan"
    return repository, *repository.issues


def test_it_holds_every_step_and_agent_and_a_run_that_starts_meanwhile():
    here, other, new = Repository().issues
    other.start("plan", "build").next()

    assert here.say("/pause all: the database is down") == "+1"

    assert "Every run in `acme/api` is paused" in here.replies[-1]
    assert (other.checkpoint().reason, other.checkpoint().clears) == ("paused", "/resume all")
    assert (other.next(), new.start("plan").next()) == ("paused", "paused")
    assert new.say("/resume all", "sam") == "+1"
    assert (other.next(), new.next()) == ("build", "plan")
    assert not here.outcome.unfinished


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("/pause all", ""),
        ("/PAUSE All.", ""),
        ("/pause `all`", ""),
        ("/pause **all**!", ""),
        ("**/pause all**", ""),
        ("/pause\u00a0all \r\n", ""),
        ("/pause --all", ""),
        ("/pause: all", ""),
        ("/pause ａｌｌ：止めて", "止めて"),
        ("/pau\u200bse all", ""),
        ("@steersman /pause all", ""),
        ("/pause all: <note>", ""),
        ("/pause all:prod is down", "prod is down"),
        ("/pause all : prod is down", "prod is down"),
        ("/pause all\r\n\r\nprod is down", "prod is down"),
        ("Prod is down.\n/pause all", "Prod is down."),
    ],
)
def test_all_stands_alone_or_before_a_colon(body, note):
    _, here, other = running(2)

    assert here.say(body) == "+1"

    assert other.next() == "paused"
    assert other.state.repository_pause.text == note
    assert may_be_for_all(body, ("pause",))


@pytest.mark.parametrize(
    "body",
    ["/pause allow me a look", "/pause all-hands first", "/pause: all tests fail", "/pause\nall tests fail"],
)
def test_a_note_that_only_resembles_it_is_a_note(body):
    _, here, other = running(2)

    assert here.say(body) == "+1"

    assert (here.next(), other.next(), here.replies) == ("paused", "build", [])
    assert here.state.notes[0].text == body.removeprefix("/pause").lstrip(": \n")


@pytest.mark.parametrize(
    ("body", "reason", "to_paste"),
    [
        ("/pause all, prod is down", "paused", "`/pause all: prod is down`"),
        ("/pause all runs", "paused", "`/pause all: runs`"),
        ("/pause all?", "paused", "`/pause all`"),
        ("/pause everything", "paused", "`/pause all`"),
        ("/abort all", "operator-abort", "`/pause all`"),
    ],
)
def test_a_stop_that_may_have_meant_all_stops_its_issue_and_gets_no_thumbs_up(body, reason, to_paste):
    _, here, other = running(2)

    assert here.say(body) == "confused"

    assert (here.next(), other.next()) == (reason, "build")
    assert here.replies[-1].startswith("Only this issue is") and to_paste in here.replies[-1]


def test_resume_all_with_more_words_lifts_nothing_and_shows_both_meanings():
    _, here, other = running(2)
    here.say("/pause\n/pause all")

    assert here.say("/resume all good now") == "confused"

    assert "`/resume all: good now`" in here.replies[-1] and "`/resume: all good now`" in here.replies[-1]
    assert (here.state.own_flow, other.next()) == ("paused", "paused")
    assert here.say("/resume: all good now") == "+1"
    assert (here.state.own_flow, here.next()) == ("running", "paused")
    assert here.say("/resume all: good now") == "+1"
    assert (here.next(), other.next()) == ("build", "build")
    assert "all good now" in here.decision.guidance


@pytest.mark.parametrize(
    ("body", "to_paste"),
    [
        ("/puase all", "/pause all"),
        ("/stop all", "/pause all"),
        ("Prod is down, so /pause all", "/pause all"),
        ("@steersman pause all", "/pause all"),
        ("/resume all?", "/resume all"),
    ],
)
def test_a_hint_keeps_the_all(body, to_paste):
    _, here = running(1)

    assert here.say(body) == "confused"
    assert f"`{to_paste}`" in here.replies[-1]


def test_resume_all_lifts_only_that_stop():
    _, paused, aborted, escalated, free = running(4)
    paused.say("/pause"), aborted.say("/abort"), escalated.escalate()
    free.say("/pause all")

    assert paused.say("/resume all") == "+1"

    assert "To go on, post `/resume`." in paused.replies[-1]
    answers = [each.next() for each in (paused, aborted, escalated, free)]
    assert answers == ["paused", "operator-abort", "escalation", "build"]


@pytest.mark.parametrize("own_stop", ["/status", "/pause", "/abort"])
def test_a_plain_resume_lifts_the_issues_own_stop_and_names_resume_all(own_stop):
    _, here, other = running(2)
    here.say("/pause all", "sam")
    other.say(own_stop)

    assert other.say("/resume") == "+1"

    assert other.replies[-1] == (
        "`sam` paused the whole repository, on #1, and that still holds. To lift it, post `/resume all`."
    )
    assert (other.next(), other.decision.clears) == ("paused", "/resume all")


def test_neither_a_cancel_nor_a_deletion_nor_an_edit_lifts_it_and_a_start_says_that_it_waits():
    _, here, other = running(2)
    here.say("/pause all")

    here.delete(here.last)
    here.say("/resume all", edited=True)
    here.say("/cancel\n/start")

    assert "The run will wait" in here.replies[-1] and "`/resume all`" in here.replies[-1]
    assert (here.start("plan", fresh=True).next(), other.next()) == ("paused", "paused")


def test_it_acts_beside_a_directive_that_fails_and_resume_all_does_not():
    _, here, other = running(2)

    assert here.say("/redo paln\n/pause all") == "confused"
    assert "Done: `/pause all`. Not done: `/redo`." in here.replies[-1]
    assert here.say("/resume all\n/redo paln") == "confused"
    assert "`/resume all`" in here.replies[-1]
    assert other.next() == "paused"


def test_each_has_the_permissions_of_its_verb():
    _, here, other = running(2)

    assert here.say("/pause all", "mallory") == "-1"
    assert other.next() == "build"
    assert here.say("/pause all", via_app="helper", this_minute=99) == "+1"
    assert here.say("/resume all", via_app="helper") == "-1"
    assert here.say("/resume all", this_minute=99) == "-1"
    assert other.next() == "paused"


@pytest.mark.parametrize("can_write", [True, False])
def test_on_a_public_repository_it_holds_them_all_until_github_has_answered(can_write):
    _, here, other = running(2, private=False)

    assert here.say("/pause all") is None
    assert here.outcome.holds_repository

    (check,) = here.effects_of(CheckPermission)
    here.apply(lambda change: receive.permission_known(change, check, can_write))
    assert not here.outcome.holds_repository
    assert other.next() == ("paused" if can_write else "build")


def test_one_that_acted_while_its_comment_waited_still_gets_its_reason():
    repository, here, other = running(2)

    here.deliver(replace(here.write("/pause all: the database is down"), review=5))
    assert other.next() == "paused"

    here.apply(lambda change: receive.review_known(change, 5, None))
    assert repository.marks.standing.text == "the database is down"


def test_every_run_shows_who_why_where_and_how_and_the_queue_has_it_once():
    repository, here, other, _ = running()
    here.say("/pause all: the database is down", "sam")
    repository.wait()

    assert [len(each.queue) for each in repository.issues] == [1, 0, 0]
    assert (
        "- **Repository paused:** `sam` paused every run in the repository, on #1. "
        "`sam` wrote: `the database is down`\n  Comment `/resume all`."
    ) in summary(other.state, other.context)
    shown = other.shown
    assert (shown.flow, shown.run.standing, shown.waiting.clears) == ("paused", "paused", "/resume all")
    pause = shown.repository_pause
    assert (pause.by, pause.note, pause.issue) == ("sam", "the database is down", "acme/api#1")
    here.say("/resume all")
    repository.wait()
    for issue in (here, other):
        assert [each.sentence for each in entries(issue.events[-3:], [], issue.state) if each.event.by][
            -1:
        ] == ["maya lifted the repository's pause"]
    assert not here.outcome.in_queue


def test_a_thousand_runs_edit_their_status_comments_in_turn():
    repository, here, *others = running(1000)
    for issue in others:
        issue.effects.clear()

    here.say("/pause all")
    repository.wait()
    repository.wait(3600)

    assert 60 < sum(bool(issue.effects) for issue in others) < 150
    repository.wait(30_000)
    assert all(issue.effects == [ShowStatus()] for issue in others)


def test_a_parked_workflow_is_woken_when_it_is_lifted():
    repository, here, parked = running(2, wake={"workflow": "agent.yml"})
    here.say("/pause all")
    assert (parked.next(), parked.outcome.in_feed) == ("paused", False)
    parked.effects.clear()

    here.say("/resume all")
    repository.wait()

    assert (len(parked.effects_of(WakeWorkflow)), parked.outcome.in_feed) == (1, True)


def test_another_surface_lifts_only_the_pause_that_it_showed():
    _, here, other = running(2)
    here.act("/pause all")
    (first,) = here.queue
    other.act("/pause all: and the disk is full", "sam")

    assert not here.act(f"/resume {first.id}").accepted
    assert not here.act("/resume all", displayed=(first.id,)).accepted
    (second,) = other.queue
    assert "/resume all" in here.act("/resume", displayed=(second.id,)).reply
    assert here.next() == "paused"
    assert here.act(f"/resume {second.id}").accepted
    assert other.next() == "build"
    assert here.act("/pause all").accepted
    assert other.next() == "paused"


def test_it_outlasts_the_retention_and_the_transfer_of_its_issue():
    repository = Repository(2, retention_days=1)
    here, other = repository.issues
    other.start("plan")
    here.say("/pause all")

    repository.wait(2 * 86_400)
    assert not here.outcome.expired
    here.deliver(Transferred(to=IssueKey(8, 1)))

    assert (other.next(), [card.title for card in other.queue]) == ("paused", ["Repository paused"])


def test_one_that_arrives_after_its_issue_has_moved_stops_no_other_repository():
    world = World().start("plan")
    late = world.write("/pause all")
    world.context = replace(world.context, repository=world.context.repository._replace(id=8))

    world.deliver(late)

    assert (world.reaction(late), world.outcome.marks) == ("-1", NO_MARKS)
    assert "moved to another repository" in world.replies[-1]


BODIES = [
    "/pause all",
    "/pause all: why{n}",
    "/resume all",
    "/resume all",
    "/resume",
    "/pause",
    "/resume all ok",
]


@pytest.mark.parametrize("seed", range(60))
def test_any_order_and_repetition_across_issues_gives_what_the_comments_say(seed):
    def outcome(shuffle):
        rng, (repository, *issues) = random.Random(seed), running(4)
        written = []
        for n in range(rng.randint(1, 12)):
            repository.wait(rng.choice([0, 0, 1]))
            issue, body = rng.choice(issues), rng.choice(BODIES).format(n=n)
            written.append((issue, issue.write(body, rng.choice(list(PEOPLE))), body))
        for issue, comment, _ in shuffle(list(written)):
            issue.deliver(comment)
        repository.wait()

        last = [each for each in written if each[2].partition(":")[0].endswith("all")][-1:]
        standing = [(issue, comment) for issue, comment, body in last if body.startswith("/pause")]
        for issue in issues:
            own = [body for on, _, body in written if on is issue and body in ("/pause", "/resume")]
            assert issue.next() == ("paused" if standing or own[-1:] == ["/pause"] else "build")
            lists_it = any(card.stops_the_repository for card in issue.queue)
            assert lists_it == any(on is issue for on, _ in standing)
        return repository.marks, [(each.state.repository_pause, each.state.notes) for each in issues]

    def jumbled(deliveries):
        deliveries += dice.choices(deliveries, k=dice.randint(0, 5))
        dice.shuffle(deliveries)
        return deliveries

    dice, in_order = random.Random(-seed), outcome(list)
    for _ in range(3):
        assert outcome(jumbled) == in_order


def test_its_note_reaches_the_next_step_of_its_own_issue():
    _, here, other, _ = running()
    here.say("/pause all: the database is down")
    here.say("/resume all")
    assert [each.next() for each in (here, other)] == ["build", "build"]
    assert ["is down" in each.decision.guidance for each in (here, other)] == [True, False]


def test_a_resume_all_that_is_older_than_the_pause_is_told_so():
    _, here, other, _ = running()
    late = other.write("/resume all")
    here.say("/pause all", "sam")
    other.deliver(late)
    assert (other.reaction(late), "`sam`" in other.replies[-1], other.next()) == ("-1", True, "paused")


def test_a_pause_all_that_is_older_than_a_resume_is_told_so_even_while_a_newer_one_stands():
    _, here, other, _ = running()
    late = other.write("/pause all")
    here.say("/resume all", "sam")
    assert here.say("/pause all") == "+1"
    other.deliver(late)
    assert (other.reaction(late), "`sam`" in other.replies[-1]) == ("-1", True)


def test_a_late_pause_all_does_not_bring_back_one_that_another_surface_has_lifted():
    _, here, other, _ = running()
    late = other.write("/pause all")
    here.say("/pause all")
    assert here.act("/resume all", "sam", displayed=(here.queue[0].id,)).accepted
    other.deliver(late)
    assert (other.reaction(late), "`sam`" in other.replies[-1], other.next()) == ("-1", True, "build")
    assert not here.act("/resume all").accepted


def test_one_that_is_given_on_a_pull_request_names_that():
    _, here, *_ = running()
    comment = here.write("/pause all")
    here.deliver(replace(comment, source=comment.source._replace(thread=IssueKey(7, 57))))
    assert here.state.repository_pause.number == 57


def test_a_resume_all_that_arrives_after_its_issue_has_moved_lifts_nothing_here():
    _, here, other, _ = running()
    other.say("/pause all")
    comment = here.write("/resume all")
    here.deliver(replace(comment, source=comment.source._replace(thread=IssueKey(8, 1))))
    assert other.next() == "paused"


@pytest.mark.parametrize(
    ("body", "holds"), [("/steer be brief\n/pause all", True), ("/pause", False), ("/resume all", False)]
)
def test_of_what_waits_for_github_only_a_pause_all_holds_the_repository(body, holds):
    world = World(private=False)
    assert (world.say(body), world.outcome.holds_repository) == (None, holds)


def test_an_aborted_run_stays_aborted_under_it():
    _, here, other, _ = running()
    other.say("/abort")
    here.say("/pause all")
    other.wait(0)
    assert (other.state.flow, other.next()) == ("abort", "operator-abort")


def test_only_unfinished_runs_and_the_issue_where_it_was_given_have_it_in_their_trail():
    _, here, working, cancelled = running()
    here.say("/cancel"), cancelled.say("/cancel")
    for body in ("/pause all", "/resume all"):
        here.say(body, "sam")
        working.wait(0), cancelled.wait(0)
    trails = [
        [
            (event.kind, event.by, event.surface)
            for event in issue.events
            if event.kind.startswith("repository_")
        ]
        for issue in (here, working, cancelled)
    ]
    told = [("repository_paused", "sam", "github"), ("repository_resumed", "sam", "github")]
    assert trails == [told, told, []]


def test_a_resume_says_so_if_nothing_was_paused():
    _, here, *_ = running()
    here.say("/resume all")
    assert here.replies[-1] == messages.not_paused("acme/api")


@pytest.mark.parametrize(
    ("stop", "remark"),
    [
        (lambda w: w.deliver(Closed(at=int(w.now))), "its issue to be reopened. To go on, post `/resume`."),
        (lambda w: w.say("/pause all", "sam"), "still holds. To lift it, post `/resume all`."),
    ],
)
@pytest.mark.parametrize(
    ("ask", "decision"),
    [
        (World.next, "/approve"),
        (World.next, "/reject too big"),
        (World.confirm, "/approve"),
        (lambda w: w.ask("Which?"), "/answer this"),
    ],
)
def test_whoever_decides_is_told_if_a_closing_or_the_repositorys_pause_still_holds_the_run(
    stop, remark, ask, decision
):
    world = Repository(1).issues[0].start(gated("plan"), "build")
    world.next()
    ask(world)
    stop(world)
    world.effects.clear()

    assert world.say(decision) == "+1"
    assert world.replies[0].endswith(remark)


def test_it_earns_no_rocket_for_an_own_pause_that_was_lifted_unseen():
    _, here, other, _ = running()
    other.say("/pause")
    pause = other.last
    other.say("/resume")
    here.say("/pause all")
    assert (other.next(), other.reactions(pause)) == ("paused", ["+1"])
