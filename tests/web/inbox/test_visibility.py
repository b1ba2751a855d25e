import re

import pytest

from app.store import keys
from tests.web.inbox.visitor import at_gate, path_of


def minutes_pass(stack):
    names = stack.redis.keys(keys.SESSION_ACCESS + "*")
    assert all(0 < stack.redis.ttl(name) <= 180 for name in names)
    for name in names:
        stack.redis.delete(name)


def assert_hidden(visitor, issue):
    for path in ("/", "/runs", "/runs?status=waiting", f"/runs?q={issue.repository.split('/')[1]}"):
        assert issue.name not in visitor.get(path).text
    assert_hidden_run(visitor, issue)


def assert_hidden_run(visitor, issue):
    hidden, missing = visitor.get(path_of(issue)), visitor.get("/runs/acme/no-such-thing/1")
    assert (hidden.status, hidden.html) == (404, missing.html)
    token = dict(visitor.get("/stop").forms["sign-out"][1])
    assert visitor.post(path_of(issue), token | {"do": "abort", "run": "1"}).status == 404
    assert visitor.post("/stop", token | {"do": "abort", "run": "0", "issue": issue.name}).status == 404
    assert issue.state["flow"] == "running"


def test_a_listed_person_does_not_see_a_repository_that_they_cannot_read(stack, visitor):
    secret = stack.add_issue()
    secret.ask("Rotate the keys?")

    assert_hidden(visitor, secret)
    assert "Nothing is waiting as of" in visitor.get("/").text
    assert "No runs yet" in visitor.get("/runs").text


def test_a_reader_does_not_see_a_repository_that_they_may_not_steer(stack, visitor, me, github_down):
    secret = stack.add_issue(stack.add_repository("acme/not-for-crew"))
    stack.github.set_role(secret.repository, me, "admin")
    secret.ask("Rotate the keys?")

    assert_hidden(visitor, secret)
    github_down()
    assert_hidden_run(visitor, secret)


def test_a_public_repository_needs_write_permission_to_see_and_at_the_moment_of_acting(stack, visitor, me):
    public = stack.add_issue(private=False)
    stack.github.set_role(public.repository, me, "read")
    public.ask("Rotate the keys?")
    assert_hidden(visitor, public)

    stack.github.set_role(public.repository, me, "write")
    minutes_pass(stack)
    page = visitor.get(path_of(public))
    assert visitor.submit(page, "steer", do="steer", text="gently").status == 200

    stack.github.set_role(public.repository, me, "read")
    assert "needs write permission" in visitor.submit(page, "steer", do="steer", text="wildly").text
    assert public.state["guidance"] == "gently"


def test_lost_access_is_noticed_within_minutes_and_pages_cost_no_calls_meanwhile(stack, visitor, issue, me):
    issue.ask("Which?")
    assert issue.name in visitor.get("/").text
    visitor.get("/runs")
    calls = stack.github.call_count("GET", "/user|/permission")

    for path in ("/", "/runs", path_of(issue)):
        assert issue.name in visitor.get(path).text
    assert stack.github.call_count("GET", "/user|/permission") == calls

    stack.github.set_role(issue.repository, me, "none")
    minutes_pass(stack)
    assert_hidden(visitor, issue)


def test_while_github_is_down_nothing_is_shown_and_it_is_not_asked_at_each_poll(stack, visitor, issue):
    issue.ask("Which?")
    visitor.get("/")
    minutes_pass(stack)
    stack.github.fail(502, path="/user/installations")
    calls = stack.github.call_count("GET", "/user")

    pages = [visitor.get("/") for _ in range(3)]

    assert all(page.status == 503 and "GitHub does not answer" in page.text for page in pages)
    assert stack.github.call_count("GET", "/user") == calls + 1


@pytest.mark.parametrize("private", [True, False])
def test_while_github_is_down_an_open_page_stops_its_run_and_does_nothing_else(
    stack, visitor, me, github_down, private
):
    issue = stack.add_issue(private=private)
    stack.github.set_role(issue.repository, me, "write")
    issue.transition()
    page = visitor.get(path_of(issue))
    github_down()

    assert visitor.submit(page, "steer", do="steer", text="wildly").status == 503
    assert visitor.submit(page, "cancel", do="cancel").status == 503
    after = visitor.submit(page, "abort", do="abort", text="then delete everything")

    assert "Aborted. Your note was left out" in after.text
    assert (issue.state["flow"], issue.state["guidance"]) == ("abort", None)
    stack.github.heal()
    minutes_pass(stack)
    visitor.submit(visitor.get(path_of(issue)), "resume", do="resume")
    assert "delete everything" not in issue.transition()["guidance"]


def test_while_github_is_down_a_run_is_stopped_by_name_without_being_shown(
    stack, visitor, issue, github_down
):
    issue.ask("Rotate the keys?")
    github_down()

    down = visitor.get(path_of(issue))
    page = visitor.get(down.links["stop"])
    assert f'value="{issue.name}"' in page.html
    assert visitor.submit(page, "stop", do="pause", issue="the api one").status == 400
    assert visitor.submit(page, "stop", do="pause", issue=f"{issue.repository}#999").status == 404
    after = visitor.submit(page, "stop", do="pause", issue=f" {stack.github.issue_url(issue.name)} ")

    assert f"{issue.name}: Paused." in after.text
    assert issue.state["flow"] == "paused"
    assert "Rotate" not in down.html + page.html + after.html


def test_a_stop_is_refused_when_github_says_that_access_is_gone(stack, visitor, issue, me):
    issue.transition()
    page = visitor.get(path_of(issue))
    stack.github.set_role(issue.repository, me, "none")

    assert visitor.submit(page, "pause", do="pause").status == 404
    assert issue.state["flow"] == "running"


def test_someone_found_to_have_lost_access_can_do_nothing_more_even_if_github_then_fails(
    stack, visitor, issue, me
):
    issue.transition()
    page = visitor.get(path_of(issue))
    stack.github.set_role(issue.repository, me, "none")

    assert visitor.submit(page, "cancel", do="cancel").status == 404
    assert visitor.get(path_of(issue)).status == 404
    stack.github.fail(502, path="/permission", times=1000)
    try:
        assert [visitor.submit(page, verb, do=verb).status for verb in ("cancel", "abort")] == [503, 404]
    finally:
        stack.github.heal()
    assert issue.state["run"]["standing"] == "working"


def test_a_wrong_address_gets_a_page_in_a_browser_and_a_problem_elsewhere(visitor):
    def answer(path, accept):
        response = visitor.get(path, headers={"Accept": accept}).response
        return response.status_code, response.headers["Content-Type"].partition(";")[0]

    browser = "text/html,*/*;q=0.8"
    assert answer("/inbox", browser) == (404, "text/html")
    assert answer("/auth/sign-out", browser) == (405, "text/html")
    assert answer("/runs/", browser) == (200, "text/html")
    assert answer("/inbox", "*/*") == answer("/v1/inbox", browser) == (404, "application/problem+json")


def test_pages_and_counts_hold_all_of_ones_own_and_nothing_else(stack, visitor, issue):
    others, own = stack.add_repository(), []
    for _ in range(27):
        own.append(stack.add_issue(issue.repository))
        for each in (own[-1], stack.add_issue(others)):
            each.flag("Look")

    def names(page):
        return re.findall(r"acme/repo\d+#\d+", page.text)

    first = visitor.get("/")
    assert "27 items are waiting" in first.text
    assert names(first) + names(visitor.get(first.links["next"])) == [each.name for each in own]
    stack.drained()
    first = visitor.get("/runs")
    second = visitor.get(first.links["older"])
    assert (len(names(first)), "older" in second.links) == (25, False)
    assert sorted(names(first) + names(second)) == sorted(each.name for each in own)


def test_runs_are_filtered_by_status_and_by_name(stack, visitor, issue):
    paused = stack.add_issue(issue.repository)
    for each in (issue, paused):
        each.transition()
    paused.comment("/pause")

    def shown(**query):
        text = visitor.get("/runs", params=query).text
        return [each for each in (issue, paused) if each.name in text]

    assert shown() == shown(status="nonsense", before="nan") == [issue, paused]
    assert shown(status="paused") == shown(q=f" {paused.name.upper()}") == [paused]
    assert shown(status="working") == shown(q=stack.github.issue_url(issue.name)) == [issue]
    assert shown(status="done") == []


def test_what_waits_on_others_has_no_form_and_is_not_counted(visitor, issue):
    at_gate(issue, {"approvers": ["sam"]})

    queue = visitor.get("/")
    assert "Nothing is waiting" in queue.text
    assert "Waiting on others 1" in queue.text
    run = visitor.get(path_of(issue))
    assert "Waiting on sam." in run.text
    assert 'value="approve"' not in queue.html + run.html


@pytest.mark.parametrize("path", ["/", "/runs"])
def test_an_empty_page_names_single_sign_on_whether_or_not_anything_is_hidden(stack, visitor, path):
    before = visitor.get(path).text
    hidden = stack.add_issue()
    at_gate(hidden)
    after = visitor.get(path).text

    assert "SAML single sign-on" in before and "SAML single sign-on" in after
    assert hidden.repository not in after
