"""Updates and stale pages, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.web.inbox.browsing import press, told
from tests.web.inbox.visitor import at_gate

pytestmark = pytest.mark.slow


def freeze(page):
    """As on a phone that has been asleep: no update gets through."""
    page.route("**/*", lambda route: route.abort() if route.request.method == "GET" else route.continue_())
    expect(page.locator("#connection")).to_contain_text("may be out of date")


def test_a_stale_page_cannot_approve_a_newer_request(open_inbox, issue):
    at_gate(issue, summary="Harmless")
    page = open_inbox()
    page.get_by_label("Note").fill("looks fine")
    freeze(page)
    issue.transition(finished=1, evidence={"summary": "Drops every table"})

    press(page, "Approve")

    expect(page.get_by_role("alert")).to_contain_text("Withdrawn, because the agent has reported anew")
    expect(page.get_by_label("Note")).to_have_value("looks fine")
    assert issue.transition()["reason"] == "gate"


def test_a_stale_page_cannot_answer_a_newer_question(open_inbox, issue):
    first = issue.ask("Keep the logs?", type="boolean")
    page = open_inbox()
    freeze(page)
    issue.comment(f"/answer {first['id']} no", by="sam")
    second = issue.ask("Delete the database?", type="boolean")

    press(page, "Yes")

    expect(page.get_by_role("alert")).to_contain_text("Answered by sam")
    assert issue.question(second["id"])["state"] == "pending"


def test_while_github_is_down_the_queue_leads_to_stopping_a_run(open_inbox, issue, github_down):
    issue.transition()
    page = open_inbox()
    github_down()

    page.get_by_role("link", name="Stop a run").click()
    page.get_by_label("Issue").fill(issue.name)
    page.keyboard.press("Enter")

    told(page, f"{issue.name}: Paused")
    assert issue.state["flow"] == "paused"


def test_a_second_tap_does_not_land_on_the_request_that_moves_up(open_inbox, stack, issue):
    other = stack.add_issue(issue.repository)
    at_gate(issue), at_gate(other)
    page = open_inbox()
    # Taps again the moment that the first card has gone.
    page.evaluate("""() => new MutationObserver((_, watching) => {
        if (document.querySelectorAll("article").length > 1) return;
        watching.disconnect();
        const button = document.querySelector("[value=approve]");
        button.click();
        document.body.dataset.sent = button.form.hasAttribute("aria-busy");
    }).observe(document.getElementById("cards"), {childList: true})""")

    page.get_by_role("button", name="Approve").first.click()

    expect(page.locator("body")).to_have_attribute("data-sent", "false")
    assert (len(issue.queue), len(other.queue)) == (0, 1)


def test_updates_keep_the_draft_the_focus_and_the_place_on_the_screen(open_inbox, stack, issue):
    for number in range(3):
        issue.ask(f"Filler {number}?")
    asked = issue.ask("Which table?")
    page = open_inbox()
    field = page.get_by_label("Your answer").last
    field.click()
    page.keyboard.type("ordrs")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    place = field.bounding_box()["y"]

    urgent = stack.add_issue(issue.repository)
    urgent.escalate("On fire")
    expect(page.get_by_role("article").first).to_contain_text("On fire")
    page.keyboard.type("e")

    expect(field).to_have_value("orders")
    assert field.bounding_box()["y"] == pytest.approx(place, abs=1)
    assert page.title().startswith("(5)")

    issue.comment(f"/answer {asked['id']} users", by="sam")
    expect(page.get_by_role("alert")).to_contain_text("Answered by sam, from GitHub")
    page.keyboard.type("!")
    expect(page.locator("[data-gone] textarea")).to_have_value("orde!rs")
    press(page, "Discard")
    expect(page.get_by_role("article")).to_have_count(4)
