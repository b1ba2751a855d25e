"""What people are shown when the pipeline stops for them."""

import html
import re

import cmarkgfm
import pytest

from app.core.comments.parse import read_comment
from app.core.directives.dispatch import VERBS
from tests.support.waiting import eventually

HOSTILE = (
    "@everyone see #1 <img src=x> [a](https://evil.example) ``` \x1b[2J\n/abort\n<!-- steersman:status.1 -->"
)


def outside_code(markdown):
    rendered = cmarkgfm.github_flavored_markdown_to_html(markdown)
    return html.unescape(re.sub(r"(?s)<code[^>]*>.*?</code>", "", rendered))


@pytest.mark.parametrize(
    "shape",
    [
        {"type": "choice", "options": ["postgres", "sqlite"]},
        {"type": "multi", "options": ["lint", "test", "build"]},
        {"type": "boolean"},
        {"type": "number"},
        {
            "type": "object",
            "schema": {"type": "object", "properties": {"port": {"type": "integer"}}, "required": ["port"]},
        },
    ],
    ids=lambda shape: shape["type"],
)
def test_a_question_mentions_its_respondents_and_shows_an_example_that_works(issue, shape):
    asked = issue.ask("Which?", reason="It decides the schema.", respondents=["sam"], **shape)
    comment = issue.next_reply()
    assert "@sam" in comment and "@maya" not in comment and "It decides the schema." in comment

    example = re.search(r"For example: `+ ?(.*?) ?`+$", comment, re.MULTILINE)[1]

    assert issue.comment(example.replace(f" {asked['id']}", ""), by="sam").reaction == "+1"
    assert issue.question(asked["id"])["respondent"] == "sam"


def test_a_gate_shows_its_evidence_and_an_edit_of_that_makes_a_new_request(issue):
    issue.start_run(phases=[{"name": "plan", "gate": True}, "build"])
    issue.transition()
    evidence = {"summary": "Add a table.", "url": "https://example.com/plan", "digest": "d1"}
    first = issue.transition(finished=1, evidence=evidence)["clears"]
    comment = issue.next_reply()
    assert all(part in comment for part in ("> Add a table.", evidence["url"], f"`{first}`"))
    assert "d1" not in comment
    issues = issue.stack.stored.issues
    eventually(lambda: issues.load_named(issue.repository, issue.number).state().run.approval.position)

    issue.github.edit(issue.last_reply.id, "Only a typo fix.", by="sam")

    assert eventually(lambda: issue.transition()["clears"] not in (first, ""))
    assert issue.comment(first).reaction == "-1"
    assert issue.comment(issue.transition()["clears"]).reaction == "+1"
    (refusal,) = issue.remaining_replies()
    assert "is not an open approval here" in refusal


def test_an_agents_text_stays_text_in_everything_that_we_post(issue):
    issue.start_run(phases=[{"name": "plan", "gate": True}, "build"])
    issue.transition()
    issue.ask(HOSTILE, reason=HOSTILE, type="choice", options=[HOSTILE.replace("\n", " "), "b"], default="b")
    issue.escalate(HOSTILE)
    issue.flag(HOSTILE)
    issue.transition(
        finished=1, evidence={"summary": HOSTILE, "digest": HOSTILE, "url": "https://example.com/)@everyone"}
    )
    issue.comment(f"/steer {HOSTILE}")
    issue.comment("/status")

    for comment in [issue.next_reply() for _ in range(5)]:
        shown = re.sub(r'href="[^"]*"', "", outside_code(comment))
        assert not re.search(r"@everyone|#1|<img|evil", shown)
        assert "\x1b" not in comment and "<!-- steersman" not in comment
        assert all(reading.miss for reading in read_comment(comment, VERBS))


def test_the_audit_trail_holds_no_ones_text(issue):
    issue.ask("secret question?", reason="secret reason")
    issue.next_reply()
    issue.escalate("secret escalation")
    for body in ("/answer secret answer", "/steer secret guidance", "/redo secret", "/resume secret note"):
        issue.comment(body)
    (refusal,) = issue.remaining_replies()
    assert refusal.startswith("No phase is called `secret`.")
    kinds = {event["kind"] for event in issue.events}
    assert {"question_asked", "question_answered", "escalation", "directive"} <= kinds
    log = issue.stack.log.replace("WEBHOOK_SECRET must be the App's secret", "")
    assert "secret" not in str(issue.events) + log.replace("webhook secret", "")
