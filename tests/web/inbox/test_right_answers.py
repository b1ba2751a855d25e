"""What is sent is what the person meant, and the page then says what is so."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.web.inbox.browsing import card_of, on_every_screen, press, redrawn, told
from tests.web.inbox.visitor import at_gate, path_of

pytestmark = [pytest.mark.slow, on_every_screen]


def test_a_tap_on_the_toast_does_not_reach_the_button_under_it(open_inbox, issue):
    asked = [issue.ask(f"Delete {name}?\n\n" + "Think.\n\n" * 12, type="boolean") for name in "abcd"]
    page = open_inbox()
    card_of(page, asked[0]).get_by_role("button", name="No").click()
    told(page, "Answered: no.")
    expect(page.get_by_role("article")).to_have_count(3)
    yes = card_of(page, asked[2]).get_by_role("button", name="Yes")
    expect(yes).to_be_enabled()
    # Shown anew, so that it is still there however slow the machine is.
    page.evaluate("import('/static/toast.js').then((toast) => toast.announce('Answered. '.repeat(12)))")
    toast, button = page.locator("#toast").bounding_box(), yes.bounding_box()
    x, y = max(toast["x"], button["x"]) + 5, toast["y"] + toast["height"] / 2
    page.evaluate("(by) => scrollBy(0, by)", button["y"] + button["height"] / 2 - y)
    assert yes.evaluate("(yes, at) => document.elementsFromPoint(...at).includes(yes)", [x, y])

    page.mouse.dblclick(x, y)

    expect(page.locator("#toast")).to_be_empty()
    assert issue.question(asked[2]["id"])["state"] == "pending"


def test_a_number_is_read_as_in_a_comment_and_the_wheel_leaves_it_alone(open_inbox, issue):
    comma, wheel = (issue.ask(text, type="number") for text in ("How long?", "How many?"))
    page = open_inbox()
    fields = [card_of(page, each).get_by_label("Your answer") for each in (comma, wheel)]

    fields[0].press_sequentially("10.000")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("could mean two numbers")
    expect(fields[0]).to_have_attribute("aria-invalid", "true")
    fields[0].fill("2,5")
    redrawn(page)
    page.keyboard.press("Enter")
    told(page, "Answered: 2.5.")
    fields[1].press_sequentially("100")
    fields[1].hover()
    page.mouse.wheel(0, 120)
    expect(page.get_by_role("article")).to_have_count(1)
    press(page, "Answer")

    told(page, "Answered: 100.")
    assert [issue.question(each["id"])["value"] for each in (comma, wheel)] == [2.5, 100]


def test_nothing_in_a_form_is_read_as_a_comment_would_be(open_inbox, issue):
    at_gate(issue)
    issue.comment("/steer old")
    ticks, text = issue.ask("Which?", type="multi", options=["1", "2", "1, 2"]), issue.ask("The patch?")
    page = open_inbox(path_of(issue))

    page.get_by_label("Tell the agent").fill("+ means added")
    press(page, "Replace")
    told(page, "Guidance set")
    for option in "12":
        card_of(page, ticks).get_by_label(option, exact=True).check()
    card_of(page, ticks).get_by_role("button", name="Answer").click()
    told(page, "Answered: 1, 2.")
    card_of(page, text).get_by_label("Your answer").fill("\n    if x:\n        y\n")
    card_of(page, text).get_by_role("button", name="Answer").click()
    told(page, "Answered: if x")
    page.get_by_label("Note (needed").fill("A-list users first")
    press(page, "Approve")
    told(page, "Approved.")

    assert issue.state["guidance"] == "+ means added"
    assert [issue.question(each["id"])["value"] for each in (ticks, text)] == [
        ["1", "2"],
        "    if x:\n        y",
    ]
    assert "A-list users first" in issue.transition()["guidance"]


def test_an_object_form_shows_its_schema_and_marks_the_field_at_fault(open_inbox, issue):
    properties = {
        "name": {"type": "string", "default": "orders"},
        "rows": {"type": "integer", "description": "In one batch.", "minimum": 1, "maximum": 1234567.0},
    }
    asked = issue.ask(
        "Settings?", type="object", schema={"description": "For the copy.", "properties": properties}
    )
    page = open_inbox()
    card, rows = card_of(page, asked), page.get_by_label("rows")
    for words in (
        "For the copy.",
        "Default: orders.",
        "In one batch. A whole number, at least 1, at most 1234567.",
    ):
        expect(card).to_contain_text(words)

    rows.fill("0")
    press(page, "Answer")
    expect(rows).to_have_attribute("aria-invalid", "true")
    expect(rows).to_be_focused()
    expect(page.get_by_role("alert")).to_be_in_viewport()
    assert not re.search(rf"/answer|{asked['id']}", card.inner_text())
    rows.fill("1 000")
    redrawn(page)
    press(page, "Answer")

    told(page, "Answered")
    assert issue.question(asked["id"])["value"] == {"name": "orders", "rows": 1000}


def test_the_queue_opens_with_what_cannot_wait_and_counts_no_sleeping_run(open_inbox, stack, issue):
    paused, stuck, asleep = (stack.add_issue(issue.repository) for _ in range(3))
    paused.transition()
    paused.comment("/pause")
    asleep.declare_wait("CI", datetime.now(UTC) + timedelta(minutes=10))
    stuck.escalate("On fire")
    issue.ask("Which table?", ttl=1200, default="orders")

    page = open_inbox()

    expect(page.locator("article .pill")).to_have_text(["Question", "Escalation", "Paused"])
    expect(page.get_by_text("3 items are waiting")).to_be_visible()
    expect(page.locator("#sleeping")).to_contain_text(asleep.name)


def test_a_pause_that_is_accepted_while_github_is_down_shows(open_inbox, issue, github_down):
    issue.transition()
    page = open_inbox(path_of(issue))
    expect(page.locator("#standing")).to_have_text("Working")
    github_down()

    press(page, "Pause")

    expect(page.locator("#connection")).to_contain_text("GitHub does not answer")
    expect(page.locator("#standing")).to_have_text("Paused")
    assert page.title().startswith("Paused")
