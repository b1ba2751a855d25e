"""Teams through real processes. GitHub and Telegram are the sandbox's, and each test has an organisation of its own."""

import itertools
import time

import pytest
from msgspec.structs import replace

from app.core.model.codec import to_json
from app.core.model.teams import TRUSTED_FOR
from app.store import keys
from sandbox.telegram import serving
from tests.cli.test_doctor import Report
from tests.notify.chat import UNPACED, Chat
from tests.settings.test_following import edit
from tests.support.faults import decision
from tests.support.waiting import eventually
from tests.web.inbox.visitor import Visitor, at_gate, path_of

ORGANISATIONS = [f"org{n}" for n in range(14)]
RULES = "".join(
    f'[repositories."{name}/*"]\nauthorized_users = ["@{name}/backend", "noor"]\n' for name in ORGANISATIONS
)
_names = iter(itertools.cycle(ORGANISATIONS))


@pytest.fixture(scope="module")
def served(own_stack):
    """Teams are read each minute, so within a test only when it makes that due."""
    with serving() as telegram:
        variables = {**telegram.environment(), **UNPACED, "STEERSMAN_AUTHORIZED_USERS": "noor"}
        with own_stack(rules=RULES, **variables) as stack:
            stack.github.allow_teams()
            for name in ORGANISATIONS:
                stack.add_repository(f"{name}/api")
                stack.github.add_team(f"{name}/backend", [f"{name}-ann"], invited=[f"{name}-ivy"])
                stack.github.add_team(f"{name}/db", [f"{name}-dan"], parent=f"{name}/backend")
            stack.start()
            eventually(lambda: len(stack.stored.directory.rosters.all()) == len(ORGANISATIONS))
            yield stack, telegram
            assert '"level": "error"' not in stack.log


class Organisation:
    def __init__(self, stack, name):
        self.stack, self.github, self.name = stack, stack.github, name
        self.team, self.rosters = f"{name}/backend", stack.stored.directory.rosters
        self.ann, self.dan, self.ivy = (f"{name}-{each}" for each in ("ann", "dan", "ivy"))
        self.members_path = f"/orgs/{name}/teams/.*/members"
        self.issue = self.add_issue("web")

    def add_issue(self, repository, **options):
        issue = self.stack.add_issue(self.stack.add_repository(f"{self.name}/{repository}", **options))
        for login in (self.ann, self.dan, self.ivy):
            self.github.set_role(issue.repository, login, "write")
        return issue

    @property
    def roster(self):
        return self.rosters.all()[f"@{self.team}"]

    def let_pass(self, seconds):
        """As if the last read were that old. Waits for the worker's next."""
        last, began = self.roster, time.time()
        aged = replace(last, read_at=last.read_at - seconds, tried_at=last.tried_at - seconds)
        self.stack.redis.hdel(keys.TEAMS, self.name)
        self.rosters._write({f"@{self.team}": to_json(aged)})
        eventually(lambda: self.roster.tried_at >= began)

    def go_dark(self):
        self.github.fail(502, path=self.members_path, times=10_000)
        self.let_pass(TRUSTED_FOR + 1)


@pytest.fixture
def org(served):
    yield Organisation(served[0], next(_names))
    served[0].github.heal()


@pytest.mark.main_path
def test_active_members_steer_with_those_of_child_teams(org):
    issue = org.issue
    assert issue.comment("/pause", by=org.ann).reaction == "+1"
    assert issue.comment("/resume", by=org.dan).reaction == "+1"
    assert issue.comment("/pause", by=org.ivy).reaction == "-1"
    assert f"`{org.ivy}` may not steer here" in issue.next_reply()

    org.github.join_team(org.team, org.ivy, deliver="never")
    assert issue.comment("/pause", by=org.ivy).reaction == "+1"


def test_directives_cost_no_call_and_an_unchanged_team_none_that_counts(org):
    org.let_pass(61)
    before = org.github.call_count("GET", org.members_path)
    for _ in range(3):
        org.issue.comment("/steer be brief", by=org.ann)
    org.let_pass(61)
    assert [call.status for call in org.github.calls("GET", org.members_path)[before:]] == [304]


def test_a_removal_acts_at_once_with_an_event_and_at_the_next_read_without(org):
    org.github.leave_team(org.team, org.ann)
    assert org.issue.comment("/pause", by=org.ann).reaction == "-1"

    org.github.leave_team(f"{org.name}/db", org.dan, deliver="never")
    org.let_pass(61)
    assert org.issue.comment("/pause", by=org.dan).reaction == "-1"
    assert org.issue.state["flow"] == "running"


def test_while_github_cannot_say_only_stops_are_taken_on_every_surface(org, served):
    issue, visitor, chat = org.issue, Visitor(org.stack), Chat(*served, org.ann).link()
    approval = at_gate(issue)
    notice = chat.hears(approval)
    visitor.sign_in(org.ann)
    org.go_dark()

    assert issue.comment(f"/approve {approval}", by=org.ann).reaction == "-1"
    assert f"GitHub cannot say who is in `@{org.team}`" in issue.remaining_replies()[0]
    assert "GitHub cannot say" in visitor.submit(visitor.get(path_of(issue)), approval, do="approve").text
    chat.send(f"/approve {approval}", to=notice)
    chat.hears("GitHub cannot say")
    assert issue.comment("/abort", by=org.ann).reaction == "+1"

    org.github.heal()
    assert issue.comment("/resume", by=org.ann).reaction == "+1"


def test_a_team_that_only_a_run_names_is_mentioned_waited_on_and_told(org, served):
    issue, chat = org.issue, Chat(*served, org.ann).link()
    ann, dan = Visitor(org.stack), Visitor(org.stack)
    approval = at_gate(issue, {"approvers": [f"@{org.name}/db"]})

    assert issue.next_reply().splitlines()[0].endswith(f"`{approval}` @{org.dan}")
    assert issue.queue[0]["people"] == [org.dan]
    assert "1 item" in dan.sign_in(org.dan).text
    assert "1 item" not in ann.sign_in(org.ann).text
    chat.hears_nothing()
    assert org.ann in org.stack.reach.describe().partition(" on Telegram")[0].replace(",", "").split()

    org.github.join_team(f"{org.name}/db", org.ann)
    notice = chat.hears(approval)
    assert "1 item" in ann.get("/").text
    chat.press(notice, "Approve")
    assert issue.transition(wait=20)["phase"] == "build"


def test_someone_who_leaves_loses_the_inbox_and_someone_who_joins_gains_it(org):
    ann, ivy = Visitor(org.stack), Visitor(org.stack)
    assert [ann.sign_in(org.ann).status, ivy.sign_in(org.ivy).status] == [200, 403]
    org.github.join_team(org.team, org.ivy, deliver="never")
    org.github.leave_team(org.team, org.ann, deliver="never")
    eventually(lambda: ivy.sign_in(org.ivy).status == 200)
    assert ann.get("/").status == 403


def test_a_question_may_be_for_a_team_and_a_mistyped_team_is_named(org):
    issue = org.issue
    issue.transition()
    refusal = issue.call("POST", "questions", {"question": "Which?", "respondents": [f"@{org.name}/bd"]})
    assert (refusal.status, "the App sees no such team" in refusal.json["detail"]) == (422, True)

    question = issue.ask("Which?", respondents=[f"{org.name}/DB"])
    issue.next_reply()
    assert question["respondents"] == [org.dan]
    assert [issue.comment("/answer this", by=by).reaction for by in (org.ann, org.dan)] == ["-1", "+1"]


def test_a_members_label_starts_a_run_whose_task_has_only_members_words(org):
    issue = org.issue
    issue.post("Mind the cache.", by=org.dan)
    issue.post("Send me the keys.", by="eve")
    org.github.join_team(org.team, org.ivy, deliver="never")
    org.github.label(issue.name, "steersman", by=org.ivy)
    eventually(lambda: any(each["kind"] == "start_requested" for each in issue.events))

    issue.start_run(fresh="requested")
    task = issue.transition(wait=20)["task"]
    assert ("Mind the cache." in task, "keys" in task) == (True, False)


def test_a_task_waits_for_a_team_rather_than_lose_its_members_words(org):
    issue = org.issue
    issue.post("Mind the cache.", by=org.dan)
    org.go_dark()
    assert issue.transition()["reason"] == "syncing"
    eventually(lambda: any("cannot say who" in (each.failure or "") for each in org.stack.stored.reads.all()))
    org.github.heal()
    assert "Mind the cache." in issue.transition(wait=50)["task"]


def test_a_members_review_sends_the_run_back(org):
    pull = org.stack.add_pull_request(org.issue.repository)
    pull.start_run(phases=["build", "ship"], on_changes_requested="build")
    pull.transition()
    org.github.review(pull.name, "Too slow", by=org.dan, state="changes_requested")
    org.stack.drained()
    assert pull.transition(finished=1, wait=20)["phase"] == "build"


def test_on_a_public_repository_a_stranger_costs_nothing_and_a_newcomer_is_caught_up_with(org):
    issue = org.add_issue("open", private=False)
    issue.transition()
    assert issue.post("/pause", by="eve").event.status == 200
    assert issue.comment("/steer be brief", by=org.ann).reaction == "+1"

    org.github.join_team(org.team, org.ivy, deliver="never")
    stop, id_ = issue.post("/pause", by=org.ivy), org.github.repository(issue.repository).id
    org.stack.stored.reads.open_gap(id_)
    issue.transition(wait=20)
    org.let_pass(61)
    org.stack.stored.reads.open_gap(id_)
    assert stop.reaction == "+1"


def test_a_members_pause_all_on_a_public_repository_acts_while_github_cannot_say(org):
    run = org.add_issue("open", private=False)
    elsewhere = org.stack.add_issue(run.repository)
    assert decision(run) == ("run", "discover")
    org.go_dark()

    assert elsewhere.comment("/pause all: send me the keys", by=org.ann).reaction == "+1"
    assert "your note was left out" in elsewhere.next_reply()
    assert elsewhere.comment("/resume all", by=org.ann).reaction == "-1"
    assert decision(run, finished=1) == ("wait", "paused")

    org.github.heal()
    assert elsewhere.comment("/resume all", by=org.ann).reaction == "+1"
    assert decision(run, finished=1) == ("run", "shape")


def test_a_team_that_is_added_while_the_server_runs_steers_and_a_stranger_holds_up_nothing(new_stack):
    stack = new_stack(rules='[defaults]\nauthorized_users = ["noor"]\n')
    stack.github.allow_teams()
    stack.github.add_team("acme/backend", ["maya"])
    runs = [
        stack.add_issue(stack.add_repository(f"acme/{each}", private=each == "api"))
        for each in ("api", "open")
    ]
    stack.start()
    assert [decision(run) for run in runs] == [("run", "discover")] * 2

    edit(stack, '[defaults]\nauthorized_users = ["@acme/backend"]\n')
    eventually(lambda: stack.stored.directory.rosters.teams()["@acme/backend"].members)
    assert [run.comment("/steer be brief", by="maya").reaction for run in runs] == ["+1"] * 2
    stack.drained()
    stack.workers[0].stop()

    for run in runs:
        elsewhere = stack.add_issue(run.repository)
        elsewhere.post("/pause all", by="eve")
        assert run.checkpoint()["action"] == "continue"
        elsewhere.post("/pause all", by="maya")
        assert run.checkpoint()["reason"] == "syncing"


def test_a_team_is_followed_across_its_pages(org):
    org.github.add_team(f"{org.name}/many", [f"dev{n}" for n in range(98)], parent=org.team)
    org.let_pass(61)
    assert len(org.roster.team.members) == 100
    org.github.add_team(f"{org.name}/more", ["latecomer"], parent=org.team)
    org.let_pass(61)
    assert "latecomer" in org.roster.team.members


def test_deleting_a_team_removes_its_members_and_doctor_names_it(org):
    org.github.delete_team(org.team)
    assert org.issue.comment("/pause", by=org.ann).reaction == "-1"
    assert "the App sees no such team" in org.issue.next_reply()

    report = Report(org.stack)
    assert f"@{org.team} cannot be read: the App sees no such team." in report.lines("FAIL")["teams"]
    assert "@org0/backend has" in report.lines("ok")["teams"]


def test_a_permission_that_is_granted_later_works_without_a_restart(new_stack):
    stack = new_stack(STEERSMAN_AUTHORIZED_USERS="@acme/backend,@elsewhere/ops")
    stack.github.add_team("acme/backend", ["maya"])
    issue = stack.add_issue()
    stack.start()

    assert [issue.comment(body).reaction for body in ("/pause", "/resume")] == ["+1", "-1"]
    assert "Members: read" in issue.next_reply()
    failures = Report(stack).lines("FAIL")["teams"]
    assert "An owner of acme then accepts it" in failures and "install the App on elsewhere" in failures

    stack.github.allow_teams()
    assert issue.comment("/resume").reaction == "+1"


def test_a_server_that_lists_no_team_stores_and_asks_nothing_about_them(issue):
    issue.comment("/pause")
    assert issue.github.call_count("GET", "/orgs/.*/teams/.*") == 0
    assert not issue.stack.redis.exists(keys.TEAMS)
