"""Without JavaScript."""

import pytest

from tests.web.inbox.visitor import Visitor, at_gate, path_of

SCRIPT = {"Steersman-Script": "1"}


@pytest.mark.main_path
def test_an_answer_is_stored_recorded_on_the_issue_and_leaves_the_queue(visitor, issue, me):
    asked = issue.ask("Which table?")
    issue.next_reply()

    after = visitor.submit(visitor.get("/"), asked["id"], do="answer", text="a-team owns it\r\nask thém ")

    assert "Answered: a-team owns it ask thém." in after.text
    assert "Nothing is waiting" in after.text
    answer = issue.question(asked["id"])
    assert (answer["value"], answer["respondent"], answer["surface"]) == (
        "a-team owns it\nask thém",
        me,
        "web",
    )
    assert f"`{me}` gave `/answer` from the web inbox" in issue.next_reply()


def test_options_that_are_numbers_mean_themselves(visitor, issue):
    asked = issue.ask("How many?", type="multi", options=["3", "1", "2", "a, b"])

    visitor.submit(visitor.get("/"), asked["id"], do="answer", option=["0", "3"])

    assert issue.question(asked["id"])["value"] == ["3", "a, b"]


def test_a_form_gives_its_parts_so_nothing_in_them_is_read_as_a_comment(visitor, issue):
    at_gate(issue)
    visitor.submit(visitor.get("/"), issue.queue[0]["id"], do="approve", text="not on Friday\n/abort")
    assert "not on Friday\n/abort" in issue.transition()["guidance"]

    for shape, text, value in (
        ({"type": "number"}, "1 234,5", 1234.5),
        ({"type": "choice", "options": ["a"], "other": True}, "b", "b"),
    ):
        asked = issue.ask(f"Which {text}?", **shape)
        visitor.submit(visitor.get("/"), asked["id"], do="answer", text=text)
        assert issue.question(asked["id"])["value"] == value


def test_a_refused_answer_says_why_and_stays_in_its_field(visitor, issue):
    asked = issue.ask("Settings?", type="object")

    page = visitor.submit(visitor.get("/"), asked["id"], do="answer", text="{a: </textarea>")

    assert (page.status, "is not valid JSON" in page.text) == (409, True)
    assert page.html.count("\n{a: &lt;/textarea&gt;</textarea>") == 2
    assert 'name="text" aria-invalid="true"' in page.html
    assert "/answer" not in page.text


@pytest.mark.parametrize("field", ["text", "note", "field-0"])
def test_what_was_typed_survives_a_session_that_has_ended(visitor, issue, field):
    issue.start_run()
    page = visitor.get(path_of(issue))
    visitor.http.cookies.clear()

    door = visitor.submit(page, "steer", do="steer", **{field: "a long thought"})

    assert (door.status, "a long thought" in door.text) == (401, True)
    assert "é" * 5000 in visitor.submit(page, "steer", do="steer", **{field: "é" * 5000}).text
    assert visitor.submit(page, "steer", do="steer", **{field: "x" * 1_100_000}).status == 401


def test_the_second_answer_is_told_who_won(visitor, issue):
    asked = issue.ask("Which?")
    page = visitor.get("/")
    issue.comment(f"/answer {asked['id']} this", by="sam")

    told = visitor.submit(page, asked["id"], do="answer", text="that").text
    assert "Answered by sam, from GitHub. The answer is this." in told
    assert issue.question(asked["id"])["value"] == "this"


@pytest.mark.parametrize("verb", ["cancel", "redo", "skip"])
def test_a_stale_page_does_not_act_on_a_newer_run(visitor, issue, verb):
    issue.start_run(phases=["plan", "build"])
    page = visitor.get(path_of(issue))
    issue.comment("/cancel")
    issue.start_run(fresh=True)
    before = issue.state

    assert visitor.submit(page, verb, do=verb, phase="build").status == 409
    assert (issue.state, issue.queue) == (before, [])
    assert visitor.submit(visitor.get(path_of(issue)), verb, do=verb, phase="build").status == 200
    assert (issue.state, issue.queue) != (before, [])


def test_resume_lifts_only_the_stops_that_the_page_showed(visitor, issue):
    issue.transition()
    issue.comment("/pause")
    page = visitor.get(path_of(issue))
    issue.comment("/abort", by="sam")

    visitor.submit(page, "resume", do="resume", text="a-team agreed")
    assert [item["kind"] for item in issue.queue] == ["abort"]

    issue.comment("/pause")
    visitor.submit(visitor.get(path_of(issue)), "resume", do="resume")
    assert "a-team agreed" in issue.transition()["guidance"]


def test_a_run_stopped_by_closing_its_issue_can_be_resumed(stack, visitor, issue):
    issue.transition()
    stack.github.close(issue.name)
    stack.drained()
    stack.next_second()
    stack.next_second()

    assert "Resumed." in visitor.submit(visitor.get(path_of(issue)), "resume-closed", do="resume").text
    assert issue.transition()["action"] == "run"


def test_an_escalation_is_settled_and_a_flag_dismissed(visitor, issue):
    issue.transition()
    escalation, flag = issue.escalate("Tests are red"), issue.flag("New dependency")
    page = visitor.get("/")

    visitor.submit(page, flag["id"], do="dismiss")
    visitor.submit(page, escalation["id"], do="resume", text="skip that test")

    assert issue.queue == []
    assert "skip that test" in issue.transition()["guidance"]


def test_a_gate_that_excludes_the_web_says_where_to_decide(visitor, issue):
    at_gate(issue, {"surfaces": ["github"]})

    page = visitor.get("/")

    assert "can only be decided from GitHub" in page.text
    assert 'value="approve"' not in page.html


def test_malformed_and_oversized_forms_change_nothing(visitor, issue):
    id_ = at_gate(issue)
    page = visitor.get("/")

    for fields in ({"do": "status"}, {"request": ""}, {"request": "fine by me"}, {"run": "²"}, {"run": None}):
        assert visitor.submit(page, id_, **{"do": "approve"} | fields).status == 400
    assert "over 65,536 characters" in visitor.submit(page, id_, do="approve", text="x" * 70_000).text
    assert visitor.submit(page, id_, do="approve", text="x" * 1_100_000).status == 413
    assert [item["id"] for item in issue.queue] == [id_]


def test_the_audit_trail_pages_back_to_its_start(visitor, issue):
    issue.start_run(phases=["work"], max_loops=12)
    issue.transition()
    for step in range(1, 13):
        issue.transition(finished=step, next="work")

    newest = visitor.get(path_of(issue))
    oldest = visitor.get(newest.links["older"])

    assert "Step 13 started" in newest.text
    assert "Run 1 started" in oldest.text
    assert "older" not in oldest.links
    assert (newest.html + oldest.html).count('<li id="event-') == len(issue.events)


def test_a_poll_gets_no_body_until_something_of_ones_own_changes(stack, visitor, issue):
    seen = {"If-None-Match": visitor.get("/runs", headers=SCRIPT).response.headers["ETag"], **SCRIPT}

    stack.add_issue().start_run()
    assert visitor.get("/runs", headers=seen).status == 304
    issue.start_run()
    assert visitor.get("/runs", headers=seen).status == 200


def test_a_mistyped_issue_number_has_no_page(visitor, issue):
    issue.start_run()

    assert visitor.get(f"{path_of(issue)}0").status == 404


def test_a_refusal_is_shown_after_a_redirect_to_its_own_session_until_the_next(stack, visitor, issue, me):
    id_ = at_gate(issue)
    page, elsewhere = visitor.get("/"), Visitor(stack)
    elsewhere.sign_in(me)

    refusal = visitor.submit(page, id_, do="reject")
    path = refusal.response.url.removeprefix(stack.url)

    assert [each.status_code for each in refusal.response.history] == [303]
    assert (visitor.get(path).status, "Say what is wrong" in visitor.get(path).text) == (409, True)
    assert "Say what is wrong" not in elsewhere.get(path).text
    visitor.submit(page, id_, do="reject")
    assert visitor.get(path).response.url == stack.url + path_of(issue)
