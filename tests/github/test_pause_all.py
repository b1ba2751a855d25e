"""`/pause all` through real processes: no run of the repository gets past one, however it reaches us."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from app import core
from app.core.decide import decide
from app.core.model.pipeline import Report
from app.store.issues import Commit
from tests.cli.invoking import succeeds
from tests.support.by_hand import drain_batch
from tests.support.conversation import Issue
from tests.support.faults import decision, events, hurried, owner, stop_server
from tests.support.waiting import eventually

PAUSED = ("wait", "paused")


@pytest.fixture
def run(issue):
    assert decision(issue) == ("run", "discover")
    return issue


@pytest.fixture
def elsewhere(stack, issue):
    """An issue of the same repository, which has no run."""
    return stack.add_issue(issue.repository)


def in_feed(issue):
    return issue.name in [each["issue"] for each in issue.stack.call("GET", "/v1/feed").json["items"]]


@pytest.mark.main_path
def test_it_stops_one_repository_and_resume_all_wakes_whoever_waits(stack, run, elsewhere, new_issue):
    unrelated, parked, newcomer = (
        new_issue(),
        stack.add_issue(run.repository),
        stack.add_issue(run.repository),
    )
    parked.start_run()
    eventually(lambda: in_feed(parked))

    assert elsewhere.comment("/pause all: the database is down").reaction == "+1"

    assert (run.checkpoint()["action"], run.checkpoint()["clears"]) == ("hold", "/resume all")
    assert (decision(newcomer), decision(unrelated)) == (PAUSED, ("run", "discover"))
    eventually(lambda: not in_feed(parked))
    (item,) = [each for each in stack.queue()["items"] if each["issue"].startswith(f"{run.repository}#")]
    assert (item["issue"], item["command"]) == (elsewhere.name, "/resume all")
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(run.checkpoint, wait=55), pool.submit(newcomer.transition, wait=55)]
        parked.comment("/resume all", "sam")
        assert [each.result()["action"] for each in waiting] == ["continue", "run"]
    eventually(lambda: in_feed(parked) and not elsewhere.queue)
    assert [each["by"] for each in events(run, "repository_resumed")] == ["sam"]


def test_each_runs_status_comment_shows_it_and_then_no_longer(run, elsewhere):
    def shows_it():
        return any("`maya` paused every run" in each.body for each in run.status_comments())

    elsewhere.comment("/pause all")
    hurried(run, shows_it)
    elsewhere.comment("/resume all")
    hurried(run, lambda: not shows_it())


@pytest.mark.parametrize(
    ("body", "by", "meanwhile", "then"),
    [
        ("/pause all", "maya", "syncing", PAUSED),
        ("Not yet:\n\n~~x\n/pause all~~\n/status", "maya", "syncing", ("run", "shape")),
        ("/pause", "maya", None, ("run", "shape")),
        ("/pause all", "mallory", None, ("run", "shape")),
    ],
)
def test_no_run_passes_one_that_is_stored_but_unread(stack, run, elsewhere, body, by, meanwhile, then):
    stack.workers[0].stop()

    elsewhere.post(body, by)

    assert run.checkpoint().get("reason") == meanwhile
    assert run.transition(finished=1).get("reason") == meanwhile
    drain_batch(stack)
    stack.start()
    assert decision(run, finished=1) == then


@pytest.mark.parametrize("is_read", [False, True])
def test_nor_does_a_transition_that_was_decided_just_before(stack, run, elsewhere, is_read):
    stack.workers[0].stop()
    snapshot = stack.steering.find_named(run.repository, run.number)
    context = stack.steering.context(snapshot)
    outcome = decide(snapshot.stored, context, lambda change: core.transition(change, Report(finished=1)))
    assert outcome.result.step.phase == "shape"

    elsewhere.post("/pause all")
    if is_read:
        drain_batch(stack)
        assert stack.steering.load(snapshot.key).version == snapshot.version

    assert stack.stored.issues.commit([Commit(snapshot=snapshot, now=context.now, outcome=outcome)]) == [
        False
    ]


def test_nor_one_whose_authors_permission_is_unknown(stack, github, new_issue):
    run = new_issue(private=False)
    assert decision(run) == ("run", "discover")
    github.fail(502, path="/permission", times=10_000)

    stack.add_issue(run.repository).post("/pause all")
    stack.drained()

    assert run.transition(finished=1)["reason"] == "syncing"
    github.heal()
    assert decision(run, finished=1) == PAUSED


def test_nor_one_from_an_outage_of_which_github_cannot_say_whether_it_was_edited(
    stack, github, run, elsewhere
):
    stop_server(stack)
    elsewhere.post("/pause all", deliver="never")
    github.fail(502, path="^/graphql$", times=10_000)

    stack.start()

    assert run.transition(finished=1)["reason"] == "syncing"
    github.heal()
    assert decision(run, finished=1) == PAUSED


def test_one_that_was_edited_in_holds_nothing_once_that_is_known(stack, github, run, elsewhere):
    stop_server(stack)
    github.edit(elsewhere.post("Hello", deliver="never").id, "/pause all", by="mallory", deliver="never")
    github.fail(502, path="^/graphql$", times=10_000)
    stack.start()

    github.heal()

    assert decision(run, finished=1) == ("run", "shape")


@pytest.mark.parametrize("had_a_run", [False, True])
def test_a_first_step_finds_one_that_was_lost_while_nothing_ran(stack, issue, elsewhere, had_a_run):
    if had_a_run:
        earlier = stack.add_issue(issue.repository)
        earlier.start_run(phases=["only"])
        assert (decision(earlier), decision(earlier, finished=1)) == (("run", "only"), ("done", None))
    elsewhere.post("/pause all", deliver="never")

    assert decision(issue) == PAUSED


def test_a_rename_and_a_transfer_of_the_repository_keep_it(stack, github, run, elsewhere):
    elsewhere.comment("/pause all")

    github.rename_repo(run.repository, "service")
    github.transfer_repo(f"{owner(run)}/service", f"new-{owner(run)}")

    moved = Issue(stack, f"new-{owner(run)}/service#{run.number}")
    assert decision(moved, finished=1) == PAUSED
    moved.comment("/resume all")
    assert decision(moved, finished=1) == ("run", "shape")


def test_it_stays_behind_when_its_issue_is_transferred(stack, github, run, elsewhere):
    other = stack.add_issue(stack.add_repository(f"{owner(run)}/web"))
    elsewhere.comment("/pause all")

    github.transfer_issue(elsewhere.name, other.repository)

    eventually(lambda: [each["command"] for each in run.queue] == ["/resume all"])
    assert (decision(run, finished=1), decision(other)) == (PAUSED, ("run", "discover"))


def test_a_backup_keeps_it(new_stack):
    stack = new_stack().start()
    run = stack.add_issue()
    decision(run)
    # With its comment gone, only the backup can bring it back.
    stack.github.delete(stack.add_issue(run.repository).comment("/pause all").id, by="maya")
    succeeds(stack, "backup", "nightly")
    stack.kill()
    shutil.rmtree(stack.store.directory)

    succeeds(stack, "restore", "nightly")
    stack.start()
    succeeds(stack, "release")

    assert decision(run, finished=1) == PAUSED
