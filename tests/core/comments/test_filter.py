import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.comments.parse import read_comment
from app.core.directives.addressing import is_a_guess
from app.core.directives.dispatch import VERBS
from app.core.receive import may_concern_us

CASES = json.loads((Path(__file__).parents[2] / "cases" / "comments.json").read_text())["cases"]
PIECES = [
    *(
        "/pause",
        "/puase",
        "/steer x",
        "／abort",
        "@steersman ",
        "Words ",
        "1. ",
        "- ",
        "> ",
        " ",
        "    ",
        "*",
        "`",
    ),
    *("\n", "\n", "\n\n", "\r\n", "\r", "```", "\n```\n", "\n```py\n", "````", "~~~", "\ufeff"),
    *("<!--", "-->", "<pre>", "</pre>", "<div>", "<a", ">", "\n-- \n"),
]


def kept(body, listed=True, private=True, edited=False):
    return may_concern_us(body, listed=listed, private=private, edited=edited)


@pytest.mark.parametrize(
    "case", [case for case in CASES if case["first_reaction"]], ids=lambda case: case["name"]
)
def test_every_sample_that_gets_a_reaction_is_kept(case):
    assert kept(case["body"])


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_nothing_is_dropped_that_is_answered_on_an_issue_with_no_run(body):
    for reading in read_comment(body, VERBS):
        assert kept(body) or is_a_guess(reading)
        assert reading.miss or kept(body, listed=False)


@pytest.mark.parametrize(
    "body", ["```\n```py\n```\n/pause", "<!--\n```\n-->\n/pause\n```", "~~~\n```\n~~~\n/pause\n```"]
)
def test_what_only_looks_fenced_is_kept(body):
    assert kept(body)


@pytest.mark.parametrize(
    "body", ["Looks good.", "/lgtm", "Shall we /pause?", "> /abort", "See:\n```sh\n/abort\n```"]
)
def test_talk_needs_a_run(body):
    assert not kept(body)


def test_a_stranger_is_kept_only_to_be_told_how_to_be_listed():
    assert kept("/pause", listed=False)
    assert not kept("/pause", listed=False, private=False)
    assert not kept("/pause", listed=False, edited=True)
    assert not kept("/puase", listed=False)
    assert kept("/puase", private=False, edited=True)
