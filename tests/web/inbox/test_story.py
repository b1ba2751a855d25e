"""What a run's page and the lists tell of a run."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.conversation import Issue
from tests.support.waiting import eventually
from tests.web.inbox.browsing import on_every_screen, poll_now
from tests.web.inbox.visitor import at_gate, path_of

PLAN = (Path(__file__).parents[2] / "cases" / "plan.md").read_text()


def titled(stack, repository, title, **more):
    made = Issue(stack, stack.github.add_issue(repository, title=title, **more))
    made.transition()
    eventually(lambda: made.state["title"] == title)
    return made


def post_activity(issue, text, **more):
    assert issue.call("POST", "activity", {"text": text, **more}).status == 200


def test_the_trail_renders_the_agents_markdown_and_leaves_a_persons_words_as_typed(visitor, issue):
    issue.transition()
    issue.escalate("It ends:\n\n````\nCredit balance is too low\n````")
    issue.comment("/resume **topped** up")

    page = visitor.get(f"/runs/{issue.repository}/{issue.number}")

    assert "It ends: Credit balance is too low" in page.text and "**topped** up" in page.text


def test_the_trail_quotes_notes_and_answers_and_links_their_comments(stack, visitor, issue):
    issue.start_run(phases=["plan", "build"], budget=2e6)
    issue.transition()
    asked = issue.ask("Which table?")
    answer = issue.comment(f"/answer {asked['id']} orders", by="sam")
    issue.transition(finished=1, cost=1234567.891)
    issue.comment("/redo plan keep v1")
    issue.comment("/abort it is deleting the wrong table", by="noor")

    page = visitor.get(path_of(issue))

    for words in (
        "Aborted by noor. noor wrote it is deleting the wrong table",
        "sam answered Which table? on GitHub",
        "maya asked to redo plan on GitHub",
        "keep v1",
        "spent $1,234,567.89 of $2,000,000",
    ):
        assert words in page.text
    assert f'{stack.github.issue_url(issue.name)}#issuecomment-{answer.id}"' in page.html
    assert asked["id"] not in page.text
    assert "wrong table" in visitor.get("/").text
    assert "wrong table" not in str(issue.events)


def test_an_earlier_approvers_note_stands_beside_approve(visitor, issue):
    at_gate(issue, {"approvals": 2})
    issue.next_reply()
    issue.comment("/approve: fine, but not on Friday", by="sam")

    assert "fine, but not on Friday" in visitor.get("/").text


def test_each_version_of_a_summary_can_be_read_with_what_changed(stack, visitor, issue):
    at_gate(issue, summary="Keep v1.\n\nDrop the table.")
    issue.comment("/redo plan gently")
    issue.transition()
    issue.transition(finished=2, evidence={"summary": "Keep v1.\n\nRename the table."})

    def version(number, run=1):
        return visitor.get(f"{path_of(issue)}/summary?run={run}&phase=plan&version={number}")

    assert "<del>Drop the table.</del><ins>Rename the table.</ins>" in visitor.get("/").html
    assert "summary?run=1&amp;phase=plan&amp;version=1" in visitor.get(path_of(issue)).html
    assert "<p>Drop the table.</p>" in version(1).html
    assert "What changed since version 1" in version(2).text
    assert version(3).status == version(1, run=2).status == 404


def test_another_persons_summaries_logs_and_endings_are_not_told(stack, visitor, issue):
    secret = stack.add_issue()
    at_gate(secret, summary="The secret plan")
    asked = secret.ask("Which?")
    secret.comment(f"/answer {asked['id']} the secret one")
    key = stack.steering.find_named(secret.repository, secret.number).key
    drafts = {"Steersman-Drafts": f"{asked['id']}.question.{key.repository_id}.{key.number} x..y"}

    for rest in ("summary?run=1&phase=plan&version=1", "activity"):
        assert visitor.get(f"{path_of(secret)}/{rest}").status == 404
    assert "Answered by" not in visitor.get("/", headers=drafts).html
    assert "No runs match" in visitor.get("/runs", params={"q": secret.name}).text


def test_search_finds_titles_and_puts_an_exact_name_first(stack, visitor, issue):
    four = titled(stack, issue.repository, "Orders come back twice", number=4)
    forty = titled(stack, issue.repository, "Straße is misspelt", number=40)

    def found(search):
        text = visitor.get("/runs", params={"q": search}).html
        places = {each: text.find(f'id="run-{each.name}"') for each in (four, forty)}
        return sorted((each for each in places if places[each] >= 0), key=places.get)

    assert found("") == [forty, four]
    assert found("TWICE orders") == [four]
    assert found("strasse") == [forty]
    assert found(four.name) == found(stack.github.issue_url(four.name) + "#issuecomment-1") == [four, forty]
    four.escalate("Stuck")
    for path in ("/", "/runs", path_of(four)):
        assert "Orders come back twice" in visitor.get(path).text


def test_a_run_that_skipped_phases_says_so(visitor, issue):
    issue.start_run(phases=["plan", "docs"])
    issue.transition()
    issue.comment("/skip docs")
    issue.transition(finished=1)

    assert "1 of 2 phases" in visitor.get("/runs").text


def test_an_issue_that_is_paused_before_its_first_run_is_listed_with_its_title(visitor, issue):
    issue.comment("/pause")

    eventually(lambda: "Retry failed requests" in visitor.get("/runs", params={"status": "paused"}).text)
    assert "no run yet" in visitor.get("/runs").text


def test_a_waiting_runs_page_is_not_sent_again_at_each_poll(stack, visitor, issue):
    at_gate(issue, summary=PLAN)
    script, statuses = {"Steersman-Script": "1"}, []

    # The minute may turn, and the title arrive, between one pair each.
    while len(statuses) < 3 and 304 not in statuses:
        seen = visitor.get(path_of(issue), headers=script).response.headers["ETag"]
        stack.next_second()
        statuses.append(visitor.get(path_of(issue), headers={"If-None-Match": seen, **script}).status)

    assert statuses[-1] == 304


def test_a_long_log_shows_its_end_and_links_to_the_rest(visitor, issue):
    issue.start_run(phases=["plan", "build"])
    issue.transition()
    post_activity(issue, "the first line\n" + "x" * 20_000 + "\n<b>the last line")
    issue.transition(finished=1)
    post_activity(issue, "building")

    assert "the last line" not in visitor.get(path_of(issue)).text
    page = visitor.get(path_of(issue), params={"step": 1})

    assert ("<b>the last line" in page.text, "the first line" in page.text) == (True, False)
    whole = visitor.get(page.links["whole-log"]).response
    assert (whole.text[:14], whole.headers["Content-Type"]) == ("the first line", "text/plain; charset=utf-8")


@pytest.mark.slow
@on_every_screen
def test_a_plan_is_shown_whole_above_approve_and_activity_follows_live(open_inbox, issue):
    at_gate(issue, summary=PLAN)
    page = open_inbox(path_of(issue))
    card = page.get_by_role("article")

    expect(card.get_by_role("cell", name="high")).to_be_visible()
    assert card.locator(".table").evaluate("(table) => table.scrollWidth <= table.clientWidth")
    drop = card.locator("pre", has_text="DROP TABLE").bounding_box()
    assert drop["y"] + drop["height"] < page.get_by_role("button", name="Approve").bounding_box()["y"]
    clipped = "(card) => [...card.querySelectorAll('div, pre')].filter((e) => e.scrollHeight > e.clientHeight + 1).length"
    assert card.evaluate(clipped) == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.get_by_role("button", name="Approve").click()
    expect(card).to_have_count(0)
    issue.transition()
    for text in ("line\n" * 100, "3 passed"):
        post_activity(issue, text, tool="pytest")
        poll_now(page)
        expect(page.locator(".log")).to_contain_text(text[:4])
    expect(page.locator("#tool")).to_have_text("Running pytest")
    assert page.locator(".log").evaluate("(log) => [log.scrollHeight > log.clientHeight, log.scrollTop]") == [
        True,
        0,
    ]
