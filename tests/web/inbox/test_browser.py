"""In a real browser, against real processes, with the sandbox in GitHub's place."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.inbox.browsing import PHONE, press, redrawn, told
from tests.web.inbox.visitor import at_gate, path_of

pytestmark = pytest.mark.slow
HOSTILE = """</textarea></title><img src=x onerror="window.hit=1"><script>window.hit=1</script>"'`{{7*7}}`"""


def test_signing_in_and_out(open_inbox):
    page = open_inbox()
    expect(page.get_by_text("Nothing is waiting as of")).to_be_visible()
    assert page.evaluate("document.cookie") == ""

    press(page, "Sign out")
    page.goto("/runs")

    expect(page.get_by_role("link", name="Sign in with GitHub")).to_be_visible()


FLAT = {
    "properties": {
        "tries": {"type": "integer"},
        "mode": {"enum": ["a", "b"]},
        "dry": {"type": "boolean"},
        "x": {"type": "string"},
    },
    "required": ["tries"],
}
ANSWERS = {
    "text": ({}, {"Your answer": "línea 1\nline 2"}, "línea 1\nline 2"),
    "choice": ({"options": ["Postgres", "SQLite"]}, {"SQLite": True}, "SQLite"),
    "multi": ({"options": ["red", "green", "blue"]}, {"red": True, "blue": True}, ["red", "blue"]),
    "boolean": ({}, {}, False),
    "number": ({}, {"Your answer": "-2.5"}, -2.5),
    "object": ({}, {"as JSON": '{"a": [1]}'}, {"a": [1]}),
    "object fields": (
        {"schema": FLAT},
        {"tries": "3", "mode": ["b"], "dry": ["No"]},
        {"tries": 3, "mode": "b", "dry": False},
    ),
}


@pytest.mark.parametrize("kind", ANSWERS)
def test_each_answer_type_has_a_form_that_suits_it(open_inbox, issue, kind):
    shape, entries, value = ANSWERS[kind]
    asked = issue.ask("Well?", type=kind.split()[0], **shape)
    page = open_inbox()

    for label, entry in entries.items():
        field = page.get_by_role("article").get_by_label(label)
        field.check() if entry is True else field.fill(entry) if isinstance(
            entry, str
        ) else field.select_option(label=entry)
    press(page, "No" if kind == "boolean" else "Answer")

    told(page, "Answered: ")
    assert issue.question(asked["id"])["value"] == value
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()


def test_a_gate_is_approved_beside_its_evidence_by_keyboard_alone(open_inbox, issue):
    at_gate(issue, summary="Three migrations", url="https://example.com/plan")
    page = open_inbox()
    expect(page.get_by_role("article")).to_contain_text("Three migrations")

    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", *"ok", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)

    told(page, "Approved.")
    assert issue.transition()["phase"] == "build"
    expect(page.locator("main")).to_be_focused()


def test_rejecting_needs_a_note_which_the_phase_then_gets(open_inbox, issue):
    at_gate(issue)
    page = open_inbox()

    press(page, "Reject")
    expect(page.get_by_role("alert")).to_contain_text("Say what is wrong")
    page.get_by_label("Note").fill("drops a column")
    redrawn(page)
    press(page, "Reject")

    told(page, "Rejected.")
    again = issue.transition()
    assert (again["phase"], again["redo"], "drops a column" in again["guidance"]) == ("plan", True, True)


def test_a_run_is_steered_paused_redone_resumed_and_aborted_from_its_page(open_inbox, issue):
    issue.start_run(phases=["plan", "build"])
    issue.transition()
    issue.transition(finished=1)
    page = open_inbox(path_of(issue))

    for text, button, reply in (("keep v1", "Steer", "Guidance set"), ("and v2", "Add", "Added")):
        page.get_by_label("Tell the agent").fill(text)
        press(page, button)
        told(page, reply)
    assert issue.state["guidance"] == "keep v1\nand v2"
    press(page, "Pause")
    told(page, "Paused")
    page.get_by_text("Redo a phase").click()
    page.get_by_label("Phase to redo").select_option("plan")
    page.get_by_label("What should be different").fill("wrong table")
    press(page, "Redo")
    told(page, "run again")
    assert issue.transition(finished=2)["reason"] == "paused"
    press(page, "Resume")
    told(page, "Resumed")
    again = issue.transition()
    assert (again["phase"], "wrong table" in again["guidance"]) == ("plan", True)

    for look, count in (("redo", 1), ("step", 2), ("paused", 1)):
        expect(page.locator(f"svg .bar.{look}")).to_have_count(count)
    page.get_by_text("Abort", exact=True).click()
    press(page, "Abort the run")
    told(page, "Aborted")
    assert issue.transition()["action"] == "abort"


def test_hostile_text_in_every_field_stays_text(open_inbox, stack, issue):
    wide = "W" * 300
    issue.start_run(phases=[{"name": "p" * 64, "gate": True}, "build"], pipeline=HOSTILE)
    issue.transition()
    issue.ask(HOSTILE + "\u202e" + wide, reason=HOSTILE, default=HOSTILE)
    issue.ask("Pick", type="choice", options=[HOSTILE, wide])
    fields = {HOSTILE: {"title": HOSTILE, "description": HOSTILE, "enum": [HOSTILE + wide]}}
    issue.ask("Fill", type="object", schema={"properties": fields})
    nested = issue.ask(
        "Nest", type="object", schema={"properties": {HOSTILE: {"type": "array"}}, "required": [HOSTILE]}
    )
    issue.escalate(HOSTILE), issue.flag(HOSTILE + wide)
    url = 'https://example.com/"><script>window.hit=1</script>'
    issue.transition(finished=1, evidence={"summary": HOSTILE, "url": url, "digest": HOSTILE})
    issue.comment(f"/redo build {HOSTILE}")
    page = open_inbox(path_of(issue))

    def assert_harmless():
        assert page.evaluate(
            "[window.hit, document.querySelectorAll('body img[src=x], body script').length]"
        ) == [None, 0]
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    page.get_by_label("Tell the agent").fill(HOSTILE)
    press(page, "Steer")
    expect(page.locator("#standing-guidance .typed")).to_have_text([HOSTILE, HOSTILE])
    card = page.locator(f"article[id^={nested['id']}]")
    card.get_by_label("as JSON").fill("{}")
    card.get_by_role("button", name="Answer").click()
    expect(card.get_by_role("alert")).to_contain_text("<img src=x")
    assert_harmless()

    page.goto("/")
    expect(page.get_by_role("article")).to_have_count(7)
    # A question is Markdown, so its backticks make a code span. The rest is shown as it was written.
    expect(page.get_by_text(HOSTILE.replace("`", "") + "\\u202e")).to_be_visible()
    expect(page.get_by_role("link", name=url)).to_have_attribute("href", url)
    assert_harmless()

    page.goto("/runs")
    assert_harmless()
    page.get_by_role("searchbox").fill(HOSTILE)
    press(page, "Search")
    expect(page.get_by_text("No runs match")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_have_value(HOSTILE)
    assert_harmless()


def test_a_person_does_not_see_a_repository_that_is_not_theirs(open_inbox, stack, issue):
    secret = stack.add_issue()
    secret.ask("The secret question")
    issue.ask("The open question")
    page = open_inbox()

    expect(page.get_by_role("article")).to_have_count(1)
    expect(page.locator("main")).not_to_contain_text("secret")
    page.get_by_role("link", name="Runs", exact=True).click()
    expect(page.locator("#runs b")).to_have_text([re.compile(f"{issue.name}$")])
    assert page.goto(path_of(secret)).status == 404


def test_it_works_without_javascript(open_inbox, issue):
    asked = issue.ask(
        "How many?", type="object", schema={"properties": {"n": {"type": "integer", "maximum": 5}}}
    )
    page = open_inbox(java_script_enabled=False)

    page.get_by_label("at most 5").fill("9")
    press(page, "Answer")
    expect(page.get_by_role("alert")).to_contain_text("greater than the maximum")
    expect(page.get_by_label("at most 5")).to_have_value("9")
    page.get_by_label("at most 5").fill("4")
    redrawn(page)
    press(page, "Answer")

    expect(page.get_by_text('Answered: {"n": 4}.', exact=True)).to_be_visible()
    assert issue.question(asked["id"])["value"] == {"n": 4}
