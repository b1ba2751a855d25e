"""What a person has typed stays with its own request, whatever happens meanwhile."""

import pytest
from playwright.sync_api import expect

from tests.web.inbox.browsing import card_of, on_every_screen, poll_now, press, told
from tests.web.inbox.visitor import path_of

pytestmark = [pytest.mark.slow, on_every_screen]


def test_after_back_no_draft_has_moved_to_another_question(open_inbox, issue):
    first, second = issue.ask("Which table?"), issue.ask("Drop what?")
    choices = [issue.ask(text, type="choice", options=["keep", "drop"]) for text in ("Logs?", "Backups?")]
    page = open_inbox()
    card_of(page, first).get_by_label("Your answer").fill("orders")
    card_of(page, choices[0]).get_by_label("drop").check()
    card_of(page, first).get_by_role("link").click()
    page.wait_for_url("**" + path_of(issue))
    issue.comment(f"/answer {first['id']} users", by="sam")

    page.evaluate("history.back()")

    kept = page.locator("[data-gone]")
    expect(page.get_by_role("heading", name="Waiting on you")).to_be_visible()
    expect(kept).to_contain_text(
        "Answered by sam, from GitHub. The answer is users. Your draft was not sent."
    )
    expect(kept).to_contain_text("Which table?")
    expect(kept.get_by_label("Your draft")).to_have_value("orders")
    expect(card_of(page, second).get_by_label("Your answer")).to_have_value("")
    expect(card_of(page, choices[0]).get_by_label("drop")).to_be_checked()
    expect(page.locator("input:checked")).to_have_count(1)

    press(page, "Discard")
    page.reload()
    expect(card_of(page, choices[0]).get_by_label("drop")).to_be_checked()
    assert "orders" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_a_reload_keeps_drafts_until_they_are_sent_or_the_person_signs_out(open_inbox, stack, issue):
    other = stack.add_issue(issue.repository)
    for each in (issue, other):
        each.start_run(phases=["plan", "build"])
    page = open_inbox(path_of(issue))
    page.get_by_label("Tell the agent").fill("  keep v1\n")
    page.get_by_text("Redo a phase").click()
    page.get_by_label("Phase to redo").select_option("build")
    page.get_by_label("What should be different").fill("faster")

    page.goto(path_of(other))
    expect(page.get_by_label("Tell the agent")).to_have_value("")
    page.goto(path_of(issue))
    page.reload()

    expect(page.get_by_label("Tell the agent")).to_have_value("  keep v1\n")
    expect(page.get_by_label("Phase to redo")).to_have_value("build")
    expect(page.get_by_label("What should be different")).to_be_visible()
    press(page, "Steer")
    told(page, "Guidance set")
    page.reload()
    expect(page.get_by_label("What should be different")).to_have_value("faster")
    expect(page.get_by_label("Tell the agent")).to_have_value("")
    press(page, "Sign out")
    expect(page.get_by_role("link", name="Sign in with GitHub")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0


def test_a_deadline_that_passes_during_typing_keeps_the_draft_and_says_so_in_view(open_inbox, issue):
    page = open_inbox()
    asked = issue.ask("Which table?", ttl=6)
    poll_now(page)
    card_of(page, asked).get_by_label("Your answer").fill("orders, I think")

    gone = page.locator("[data-gone]")

    expect(gone).to_contain_text("Nobody answered in time. Your draft was not sent.")
    expect(page.locator("#toast")).to_contain_text("Nobody answered in time")
    expect(gone.get_by_label("Your answer")).to_have_value("orders, I think")
    expect(gone.get_by_role("button", name="Answer")).to_be_disabled()
    expect(page.get_by_label("Note for the agent")).to_have_value("")


def test_a_card_that_is_pushed_to_the_next_page_can_still_be_answered(open_inbox, stack, issue):
    asked = issue.ask("Which table?")
    page = open_inbox()
    card_of(page, asked).get_by_label("Your answer").fill("orders")
    for each in (issue, stack.add_issue(issue.repository)):
        for number in range(13):
            each.escalate(f"Fire {number}")
    poll_now(page)
    expect(page.get_by_text("27 items are waiting")).to_be_attached()
    expect(page.locator("[data-gone]")).to_have_count(0)

    page.reload()
    card_of(page, asked).get_by_role("button", name="Answer").click()

    told(page, "Answered: orders.")
    assert issue.question(asked["id"])["value"] == "orders"
