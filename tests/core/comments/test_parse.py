import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.comments.parse import read_comment
from app.core.model.inputs import Reading

VERBS = frozenset(
    {"steer", "unsteer", "pause", "resume", "redo", "abort", "cancel"}
    | {"answer", "approve", "reject", "skip", "dismiss", "status", "help"}
)
CASES = json.loads((Path(__file__).parents[2] / "cases/comments.json").read_text())["cases"]
REFUSED_BY_THE_RULES = {"unknown phase", "no phase", "no guidance"}


def read(body):
    return read_comment(body, VERBS)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_every_sample_comment_is_read_as_labelled(case):
    reading = read(case["body"])
    if case["first_reaction"] is None:
        assert reading is None or reading.mention == "steersman-two"
    else:
        acts = case["first_reaction"] == "+1" or case["name"] in REFUSED_BY_THE_RULES
        assert (reading.miss is None) == acts
        assert reading.text == case["state"].get("guidance", reading.text)


@pytest.mark.parametrize(
    "body",
    [
        "\ufeff/steer use x",
        "\u200b/steer\u200b use x",
        "\u3000/steer\u2003use x\u00a0",
        "\r\r/steer\ruse x",
        "/steer: use x",
        "/steer:use x",
        "/steer, use x",
        "**/steer** use x",
        "**/steer use x**",
        "_/steer_ use x",
        "\\/steer use x",
        "<!-- template -->\n/steer use x",
        "<!-- a\n\n/abort\n-->\n\n/steer use x",
        "<!-- a --> /steer use x",
        "<!--> /steer use x",
        "/steer use <!-- never -->x",
        "/steer use x\n\n<!-- never closed\nsecret",
        "> ready\n<!-- c -->\n/steer use x",
        "> ready\n/abort\n\n/steer use x",
        "> ```\n> /abort\n\n/steer use x",
        "<blockquote>\n/abort\n</blockquote>\n\n/steer use x",
        '<div class="email-fragment">/steer use x</div>\n<span class="email-hidden-toggle"><a href="#">…</a>'
        '</span><div class="email-hidden-reply" style="display:none">\n/abort</div>',
    ],
)
def test_other_ways_of_typing_a_directive_give_the_clean_result(body):
    assert read(body) == Reading(verb="steer", text="use x")


@pytest.mark.parametrize(
    "tail",
    [
        "On Mon, Jan 4, 2027 at 9:12 AM steersman[bot] ***@***.***>\nwrote:\n\n> /abort\n>\n",
        "On Mon, Jan 4, 2027 at 9:12 AM steersman[bot] <\nnotifications@github.com> wrote:\n"
        "\n> hi\n\n-- \nMaya",
        "Sent from my iPhone\n\n> On Jan 4, 2027, at 09:12, Sam ***@***.***> wrote:\n> \n> \ufeff\n> /abort",
        "On Jan 4, 2027, at 09:12, Sam ***@***.***> wrote:\n\n\ufeff\nReady.\n\n—\n"
        "Reply to this email directly, view it on GitHub, or unsubscribe.",
        "Am Mo., 4. Jan. 2027 um 09:12 Uhr schrieb steersman[bot] <\n***@***.***>:\n\n> /abort",
        "Get Outlook for iOS<https://aka.ms/o0ukef>\n________________________________\n"
        "From: Sam ***@***.***>\n"
        "Sent: Monday, January 4, 2027 9:12 AM\nTo: acme/api ***@***.***>\n"
        "Subject: Re: [acme/api] Fix (#42)\n\n/abort",
        "-----Original Message-----\nFrom: Sam\n\n/abort",
        "-- \nMaya\nAcme Ltd",
        "Sent from my iPhone",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_quoted_mail_and_signatures_are_not_part_of_the_text(tail, gap):
    assert read(f"/steer use x\nand y{gap}{tail}".replace("\n", "\r\n")).text == "use x\nand y"


@pytest.mark.parametrize(
    "text",
    [
        "follow this:\n\n> never drop a table",
        "follow this\n\nOn Monday Sam wrote:\n> never drop a table",
        "see\n\nOn 4 Jan 2027 at 09:12, Sam wrote:\n> drop it\n\nbut do not",
        "keep `<!-- this -->` in the page",
        "use\n```html\n<!-- this -->\n```",
        "use\n\n    <!-- this -->",
        "use\n```sql\n-- \nselect 1\n```",
        "an arrow <!-- that never closes",
        "one\n--\ntwo",
        "why not postgres?",
        "+ and tests",
        "a\n/abort",
    ],
)
def test_guidance_is_kept_as_typed(text):
    assert read(f"/steer {text}") == Reading(verb="steer", text=text)


@pytest.mark.parametrize(
    ("body", "verb", "miss"),
    [
        ("/aprove", "approve", "typo"),
        ("/resuem now", "resume", "typo"),
        ("/ pause", "pause", "typo"),
        ("／pause", "pause", "typo"),
        ("/abort ?", "abort", "question"),
        ("/abort!?", "abort", "question"),
        ("**/abort**?", "abort", "question"),
        ("/redo plan?", "redo", "question"),
        ("Thanks\n/abort", "abort", "later_line"),
        ("![shot](a.png)\n\n/abort", "abort", "later_line"),
        ("```\nlog\n```\n/abort", "abort", "later_line"),
        ("<details><summary>More</summary>\n\n/abort\n</details>", "abort", "later_line"),
        ("> > ready\n/abort", "abort", "quoted"),
        ("``/redo plan``.", "redo", "inline_code"),
        ("- /abort", "abort", "formatted"),
        ("1. /abort", "abort", "formatted"),
        ("# /abort", "abort", "formatted"),
        ("<details>\n\n/abort\n</details>", "abort", "formatted"),
    ],
)
def test_a_near_miss_is_named(body, verb, miss):
    reading = read(body)
    assert (reading.verb, reading.miss) == (verb, miss)


@pytest.mark.parametrize(
    "body",
    [
        *(f"/{word}" for word in ("close", "hold", "rebase", "review", "test", "label", "assign", "reopen")),
        *(f"/{word}" for word in ("retry", "repo", "ship", "helm", "about", "stats", "undo", "release")),
        *("/repo/x", "/status/page", "/help.md", "/skip-ci", "/pause_all", "/status?x=1", "/redo2"),
        "https://example.com/status",
        "    /abort",
        "\t/abort",
        "~~~\n/abort",
        "~~/abort~~",
        "<pre>\n/abort\n</pre>",
        "<blockquote>\n\n/abort\n\n</blockquote>",
        "1. > /abort",
        "> a\n> /abort",
        "[docs](/help)",
        "[docs]: /help",
        '<a title="\n/abort\n">x</a>',
        "`/pause` is broken",
        "Logs are in\n/pase",
    ],
)
def test_what_is_not_ours_is_left_alone(body):
    assert read(body) is None


@pytest.mark.parametrize("lead", ["@Steersman ", "@steersman[bot] ", "@steersman, ", "> hi\n\n@steersman: "])
def test_a_leading_mention_is_reported(lead):
    assert read(f"{lead}/pause") == Reading(verb="pause", mention="steersman")


PIECES = ["/abort", "/steer ", "\n", "\n\n", "\r", " ", "    ", "> ", "`", "```", "<!--", "-->", "<pre>"]
PIECES += ["</pre>", "</blockquote>", "*", "- ", "x", "@a ", "\0", "\ud800", "[", "](", ")", "\\", "-- \n"]
comments = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(comments)
def test_nothing_acts_once_it_is_quoted_or_fenced(body):
    lines = body.replace("\r", "\n").split("\n")
    assert read("\n".join(f"> {line}" for line in lines)) is None
    assert read(f"~~~\n{body}\n~~~") is None


@settings(derandomize=True, deadline=None, max_examples=400)
@given(comments)
def test_nothing_under_a_directive_changes_it(body):
    reading = read(f"/pause\n{body}")
    assert (reading.verb, reading.miss) == ("pause", None)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(comments)
def test_nothing_acts_under_a_line_of_prose(body):
    reading = read(f"Hello\n{body}")
    assert reading is None or reading.miss
